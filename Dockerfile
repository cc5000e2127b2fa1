FROM python:3.11.13-slim-bookworm AS build
WORKDIR /src
RUN python -m venv /opt/foldwise
# The dependencies come first, so that a change to the source does not install them again.
COPY requirements.lock ./
RUN /opt/foldwise/bin/pip install --no-cache-dir --only-binary :all: --no-deps -r requirements.lock
COPY pyproject.toml README.md ./
COPY foldwise foldwise
COPY app app
COPY worker worker
COPY migrations migrations
RUN /opt/foldwise/bin/pip install --no-cache-dir --no-deps '.[boosters]' && /opt/foldwise/bin/pip check

FROM python:3.11.13-slim-bookworm
# LightGBM's wheel needs the system's OpenMP library.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
# numba and matplotlib keep their caches in the home folder. A new volume takes the owner of /data.
RUN useradd --uid 10001 --create-home foldwise && install -d -o foldwise -g foldwise -m 700 /data
COPY --from=build /opt/foldwise /opt/foldwise
ENV PATH=/opt/foldwise/bin:$PATH FOLDWISE_DATA_DIR=/data
USER 10001
WORKDIR /data
EXPOSE 8000
CMD ["foldwise", "serve", "--host", "0.0.0.0", "--port", "8000"]
