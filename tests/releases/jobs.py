"""The table and the specs whose answers are recorded for the newest release.

Each release records what it adds. The specs of earlier ones stand in their own folders.
"""

import numpy as np
import pandas as pd

FEATURES = ["a", "b", "count", "place", "member"]
DATE_AND_TEXT = ["day", "note"]


def table(rows=120):
    """Numbers with gaps, categories, text, groups, times, weights, and a target of each kind."""
    random = np.random.default_rng(5)
    a, b = random.normal(size=(2, rows))
    count, member = random.integers(0, 40, rows), random.random(rows) < 0.4
    place = random.choice(["coast", "hill", "plain", None], rows, p=[0.3, 0.3, 0.3, 0.1])
    y = 2 * a - b**2 / 2 + (place == "hill") + member + count / 40 + random.normal(size=rows) * 0.7
    b[random.random(rows) < 0.1] = np.nan
    features = {"a": (50 + 10 * a).round(4), "b": b.round(4), "count": count, "place": place, "member": member}
    roles = {
        "shop": [f"shop {k}" for k in random.integers(0, 15, rows)],
        "day": pd.date_range("2024-01-01", periods=rows // 2).repeat(2).strftime("%Y-%m-%d"),
        "weight": random.uniform(0.5, 2, rows).round(2),
        "fold": np.arange(rows) % 3,
    }
    targets = {"y": y.round(4), "bought": y > 1.2, "grade": pd.qcut(y, 3, labels=["low", "mid", "top"]).astype(str)}
    words = random.choice(["quiet", "bright", "small", "old", "garden", "street", "view", "near", "shops"], (rows, 7))
    notes = [" ".join(some) + " and dear" * int(dear) for some, dear in zip(words, y > 1, strict=True)]
    return pd.DataFrame(features | roles | targets | {"note": notes})


def spec(target, *candidates, **keys):
    return {"target": target, "features": FEATURES, "validation": {"folds": 3}, "candidates": [*candidates], **keys}


def block(learner, **keys):
    return {"learner": learner, **keys}


RIDGE = block("ridge", alpha=[0.01, 1, 100, 10_000])
LOGISTIC = block("logistic_regression", C=[0.1, 10])
EVERY_KIND = {"features": [*FEATURES, *DATE_AND_TEXT]}

# Kept whole in a data folder.
STORED = {
    "raced and refined": spec(
        "y",
        RIDGE,
        block("knn", n_neighbors=[1, 60]),
        validation={"folds": 10, "repeats": 2},
        racing=True,
        refine=True,
        diagnostics=["learning_curve", "holdout_curve"],
    ),
    "a network beside generated features": spec(
        "y",
        block("periodic_mlp", epochs=20, text="svd", text_components=2),
        block("ridge", arithmetic=3, interactions=2, category_means=2),
        **EVERY_KIND,
        ensemble=True,
        interval=0.8,
    ),
    "a monotone decision with a test part": spec(
        "bought",
        LOGISTIC,
        block("lightgbm", n_estimators=[5, 20], min_child_samples=5),
        monotone={"a": "increasing"},
        test={"fraction": 0.2},
        costs={"true": {"false": 5}, "false": {"true": 1}},
        calibrate=True,
        ensemble=True,
    ),
}
RUN = STORED["a monotone decision with a test part"]
"""Kept as the folder of a `foldwise run`."""

FORECAST = {
    "target": "y",
    "forecast": {"time_column": "day", "horizon": 3, "series": ["fold"]},
    "candidates": [block(["seasonal_naive", "exponential_smoothing"]), block("lightgbm", n_estimators=10)],
    "ensemble": True,
    "interval": 0.8,
}
"""Kept as a named model, like the job of `RUN`."""


def series():
    """Three series of 40 days."""
    days = pd.date_range("2024-01-01", periods=40).repeat(3)
    return table()[["fold", "y"]].assign(day=days, y=lambda rows: rows.y + 3 * days.day_of_week)


# Only their answers are kept. `auto` is not among them, since a later release may search better.
REPEATED = {
    "generated features": spec("y", block("ridge", arithmetic=[None, 3], interactions=2, category_means=2)),
    "dates and text unasked": spec("y", RIDGE, **EVERY_KIND),
    "monotone": spec("y", block("lightgbm", n_estimators=[3, 9], min_child_samples=5), monotone={"a": "increasing"}),
    "a test part": spec("bought", LOGISTIC, test={"fraction": 0.2}, metric="kappa"),
}
