"""A linear g as plain JSON: its weights, and all that it takes to make z."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.arrays import Floats
from foldwise.export.fitted_steps import FittedSteps

FORMAT_VERSION = 1


def write_weights(model: Pipeline, target: str, path: Path) -> None:
    steps, learner = FittedSteps.of(model), model["learner"]
    weights = iter(np.atleast_2d(learner.coef_).T.tolist())  # [terms and indicators, outputs]
    document = {
        "format": "foldwise.weights",
        "format_version": FORMAT_VERSION,
        "target": target,
        "labels": learner.classes_.tolist() if hasattr(learner, "classes_") else None,
        "probabilities": hasattr(learner, "predict_proba"),
        "numbers": _numbers(steps),
        "basis": "legendre" if steps.legendre else "power",
        "intercept": np.atleast_1d(learner.intercept_).astype(float).tolist(),
        "terms": [
            {
                "factors": [{"column": steps.numbers[number], "degree": degree} for number, degree in term],
                "weights": next(weights),
            }
            for term in steps.terms
        ],
        "indicators": [
            {
                "column": column,
                "levels": [level for level in levels if level is not None],
                "missing": None in levels,
                "weights": next(weights),
            }
            for column, indicators in steps.categories.items()
            for levels in indicators
        ],
    }
    path.write_text(json.dumps(document, ensure_ascii=False, allow_nan=False, indent=1) + "\n", encoding="utf-8")


def _numbers(steps: FittedSteps) -> list[dict[str, Any]]:
    return [
        {"column": column, "median": float(median), "center": float(center), "scale": float(scale)}
        for column, median, center, scale in zip(steps.numbers, steps.medians, *_scaling(steps), strict=True)
    ]


def _scaling(steps: FittedSteps) -> tuple[Floats, Floats]:
    """Every scaler as (x − center) / scale."""
    scaler = steps.scaler
    if scaler is None:
        return np.zeros(len(steps.numbers)), np.ones(len(steps.numbers))
    if isinstance(scaler, StandardScaler):
        return scaler.mean_, scaler.scale_
    return -scaler.min_ / scaler.scale_, 1 / scaler.scale_
