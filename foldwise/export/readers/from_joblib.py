"""Needs the card's `requirements`. Loading runs code: load only a file that you trust."""

from typing import Any

import joblib


def load(path: str = "model.joblib") -> Any:
    model = joblib.load(path)

    def predict(frame: Any) -> tuple[Any, Any]:
        return model.predict(frame), model.predict_proba(frame) if hasattr(model, "predict_proba") else None

    return predict
