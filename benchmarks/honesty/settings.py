"""Generated problems whose true errors can be known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from foldwise.numerics.arrays import Floats

Random = np.random.Generator
Draw = Callable[[Random, int], tuple[pd.DataFrame, Floats | None]]
"""Rows with the target `y`; for regression, also the target without its noise."""

NOISE = 0.5
"""The deviation of every regression's noise. The signal's is 1."""

_FEATURES = 20
_SLOPES = 1 / np.arange(1, _FEATURES + 1) / np.linalg.norm(1 / np.arange(1, _FEATURES + 1))
_GROUP_ROWS = 10
_MEMORY = 0.8
_SERIES = {"scheme": "time_series"}

LEAST_SQUARES = {
    "learner": "linear_regression",
    "terms": [2, 4, 6, 8, 10, 12, 14, 16, 18, 20],
    "lambda": [0.001, 0.1, 1, 10, 100],
}
NEIGHBOURS = {"learner": "knn", "terms": [4, 8, 12, 16, 20], "n_neighbors": {"from": 1, "to": 40}}
POLYNOMIALS = {
    "learner": "linear_regression",
    "transform": "polynomial",
    "degree": {"from": 1, "to": 10},
    "lambda": [0.001, 0.1, 1, 10, 100],
}


@dataclass(frozen=True)
class Setting:
    title: str
    rows: int
    draw: Draw
    spec: dict[str, Any]
    fresh_rows: int = 2_000
    """How many more are drawn to measure the true errors."""
    chance: float | None = None
    """Every candidate's true error, where there is no signal."""


def _frame(x: Floats, y: Any) -> pd.DataFrame:
    return pd.DataFrame(np.column_stack([x, y]), columns=[*(f"x{place}" for place in range(x.shape[1])), "y"])


def noise(random: Random, rows: int) -> tuple[pd.DataFrame, None]:
    return _frame(random.normal(size=(rows, _FEATURES)), random.integers(2, size=rows)), None


def regression(random: Random, rows: int) -> tuple[pd.DataFrame, Floats]:
    x = random.normal(size=(rows, _FEATURES))
    return _frame(x, x @ _SLOPES + NOISE * random.normal(size=rows)), x @ _SLOPES


def curve(random: Random, rows: int) -> tuple[pd.DataFrame, Floats]:
    x = random.uniform(-1, 1, size=(rows, 1))
    signal = np.sqrt(2) * np.sin(np.pi * x[:, 0])
    return _frame(x, signal + NOISE * random.normal(size=rows)), signal


def heavy_tails(random: Random, rows: int) -> tuple[pd.DataFrame, Floats]:
    x = random.normal(size=(rows, _FEATURES))
    errors = (random.lognormal(size=rows) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1))
    return _frame(x, x @ _SLOPES + NOISE * errors), x @ _SLOPES


def classes(random: Random, rows: int) -> tuple[pd.DataFrame, None]:
    x = random.normal(size=(rows, _FEATURES))
    return _frame(x, x @ _SLOPES + 0.6 * random.normal(size=rows) > 0), None


def imbalanced(random: Random, rows: int) -> tuple[pd.DataFrame, None]:
    """One row in ten is positive."""
    x = random.normal(size=(rows, _FEATURES))
    return _frame(x, x @ _SLOPES + random.normal(size=rows) > 1.8), None


def grouped(random: Random, rows: int) -> tuple[pd.DataFrame, Floats]:
    """A group's rows share half of each feature's variance, and three quarters of the noise's."""
    groups = np.arange(rows) // _GROUP_ROWS
    shared = np.array([0.5] * _FEATURES + [0.75])
    values = np.sqrt(shared) * random.normal(size=(groups[-1] + 1, _FEATURES + 1))[groups]
    values += np.sqrt(1 - shared) * random.normal(size=values.shape)
    x = values[:, :-1]
    return _frame(x, x @ _SLOPES + NOISE * values[:, -1]).assign(group=groups), x @ _SLOPES


def time_ordered(random: Random, rows: int, memory: float = _MEMORY) -> tuple[pd.DataFrame, Floats]:
    """The features and the noise are stationary AR(1) series."""
    shocks = random.normal(size=(rows + 50, _FEATURES + 1))
    values = lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks, axis=0)[50:]
    x = values[:, :-1]
    return _frame(x, x @ _SLOPES + NOISE * values[:, -1]), x @ _SLOPES


def _spec(block: dict[str, Any] = LEAST_SQUARES, **keys: Any) -> dict[str, Any]:
    return {"target": "y", "candidates": [block], **keys}


MAIN = {
    "noise": Setting("Noise, N = 100, M = 200", 100, noise, _spec(NEIGHBOURS), chance=0.5),
    "regression": Setting("Regression, N = 100", 100, regression, _spec()),
    "regression_500": Setting("Regression, N = 500", 500, regression, _spec()),
    "classes": Setting("Classes, N = 200", 200, classes, _spec(), 5_000),
    "groups": Setting("50 groups of 10 rows", 500, grouped, _spec(group_column="group"), 4_000),
    "time": Setting("Time order, N = 500", 500, time_ordered, _spec(validation=_SERIES), 4_000),
    "imbalanced": Setting("AUC, 10% positive, N = 300", 300, imbalanced, _spec(metric="roc_auc"), 5_000),
    "heavy_tails": Setting("Log-normal noise, N = 100", 100, heavy_tails, _spec()),
}

VARIANTS = {
    "polynomials": Setting("Degrees 1 to 10, N = 100", 100, curve, _spec(POLYNOMIALS)),
    "one_se": Setting("`one_se`, N = 100", 100, regression, _spec(rule="one_se")),
    "racing": Setting("Racing, N = 200", 200, regression, _spec(racing=True)),
    "racing_noise": Setting("Racing on noise, N = 100", 100, noise, _spec(NEIGHBOURS, racing=True), chance=0.5),
    **{
        name: Setting(f"`{name}`, N = {rows}", rows, regression, _spec(validation=validation))
        for name, rows, validation in [
            ("holdout", 300, {"scheme": "holdout"}),
            ("loo", 100, {"scheme": "loo"}),
            ("monte_carlo", 100, {"scheme": "monte_carlo"}),
            ("repeats", 100, {"folds": 5, "repeats": 3}),
        ]
    },
    "short_series": Setting("Time order, N = 150", 150, time_ordered, _spec(validation=_SERIES), 4_000),
    "slow_series": Setting(
        "Time order, correlation 0.95, N = 500",
        500,
        partial(time_ordered, memory=0.95),
        _spec(validation=_SERIES),
        4_000,
    ),
    "series_mae": Setting(
        "Time order, `mae`, N = 500", 500, time_ordered, _spec(validation=_SERIES, metric="mae"), 4_000
    ),
    **{name: Setting(f"`{name}`, N = 100", 100, regression, _spec(metric=name)) for name in ("r2", "mae")},
    **{
        name: Setting(f"`{name}`, 10% positive, N = 300", 300, imbalanced, _spec(block, metric=name), 5_000)
        for name, block in [
            ("f1", {**LEAST_SQUARES, "class_weight": "balanced"}),
            ("balanced_accuracy", {**LEAST_SQUARES, "class_weight": "balanced"}),
            ("average_precision", LEAST_SQUARES),
            ("log_loss", {"learner": "logistic_regression", "C": [0.01, 0.1, 1, 10]}),
        ]
    },
}

SETTINGS = MAIN | VARIANTS
