# Build it in a folder that also has serve.py, model.joblib and the model's requirements.txt.
FROM python:3.11.13-slim-bookworm
# LightGBM's wheel needs the system's OpenMP library.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
WORKDIR /model
COPY requirements.txt ./
RUN pip install --no-cache-dir -r requirements.txt fastapi uvicorn
COPY --chown=10001 serve.py model.joblib ./
USER 10001
EXPOSE 8000
CMD ["python", "-m", "uvicorn", "serve:app", "--host", "0.0.0.0", "--port", "8000"]
