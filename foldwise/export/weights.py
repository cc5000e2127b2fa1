"""A linear g as plain JSON: its weights, and all that it takes to make z."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from foldwise.arrays import Floats
from foldwise.export.fitted_steps import FittedSteps, bare_estimator
from foldwise.model.final import FinalModel

if TYPE_CHECKING:
    from foldwise.planning.job_data import JobData

FORMAT_VERSION = 1


def write_weights(job_data: "JobData", g: FinalModel, path: Path) -> None:
    steps, learner = FittedSteps.of(job_data, g), bare_estimator(g)
    weights = iter(np.atleast_2d(learner.coef_).T.tolist())  # [terms and indicators, outputs]
    document = {
        "format": "foldwise.weights",
        "format_version": FORMAT_VERSION,
        "target": job_data.spec.target,
        "labels": g.labels,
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
                "levels": [level for level in indicator.levels if level is not None],
                "spellings": indicator.spellings,
                "missing": None in indicator.levels,
                "weights": next(weights),
            }
            for column, indicators in steps.categories.items()
            for indicator in indicators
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
