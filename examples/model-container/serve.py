"""One exported model behind HTTP, with no Foldwise: POST /predictions with {"rows": [{...}, ...]}."""

from typing import Annotated, Any

import joblib
import pandas as pd
from fastapi import Body, FastAPI, HTTPException

model = joblib.load("model.joblib")
app = FastAPI()


@app.post("/predictions")
def predict(rows: Annotated[list[dict[str, Any]], Body(embed=True, min_length=1, max_length=1000)]) -> dict[str, Any]:
    frame = pd.DataFrame(rows)
    try:
        answer = {"predictions": model.predict(frame).tolist()}
    except ValueError as error:
        raise HTTPException(422, str(error)) from None
    if hasattr(model, "predict_proba"):
        labels = model.classes_.tolist()
        answer["probabilities"] = [dict(zip(labels, row, strict=True)) for row in model.predict_proba(frame).tolist()]
    return answer
