"""Needs pandas, skops and the card's version of scikit-learn. A file with any type but these is refused."""

from typing import Any

import skops.io

TRUSTED = [
    "numpy.dtype",
]


def load_pipeline(path: str) -> Any:
    return skops.io.load(path, trusted=TRUSTED)


def load(path: str = "model.skops") -> Any:
    model = load_pipeline(path)

    def predict(frame: Any) -> tuple[Any, Any]:
        return model.predict(frame), model.predict_proba(frame) if hasattr(model, "predict_proba") else None

    return predict
