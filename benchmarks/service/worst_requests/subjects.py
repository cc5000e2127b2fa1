"""Tables and specs that are each extreme in one way.

Each comes in two sizes. The large one is answered by a child process. The small one lies just under the bounds of
`foldwise/store/large_work.py`, so it is the worst that the API's own process takes on.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.generated import generated


@dataclass(frozen=True)
class Subject:
    frame: pd.DataFrame
    spec: dict
    later: pd.DataFrame | None = None
    """The rows that follow a forecast's table."""


def _subject(frame, learner, folds=2, **block):
    validation = {"folds": folds, "repeats": block.pop("repeats", 1)}
    return Subject(frame, {"target": "y", "validation": validation, "candidates": [{"learner": learner, **block}]})


def long(rows):
    return _subject(generated(rows, 4, classes=True).round(3), "logistic_regression", C=[0.1, 1])


def wide(columns):
    return _subject(generated(60, columns - 1).round(3), "ridge", alpha=[1, 10])


def candidates(count):
    return _subject(generated(100, 3), "ridge", 10, alpha={"from": 0.001, "to": 1000, "count": count, "log": True})


def splits(repeats):
    return _subject(generated(2_000, 3), "ridge", 5, alpha=[1, 10], repeats=repeats)


def classes(rows):
    frame = generated(rows, 3).round(3).assign(y=[f"class {row % 100}" for row in range(rows)])
    return _subject(frame, "lda", scale=["none", "standard"])


def text(rows):
    random = np.random.default_rng(0)
    words = np.array(["".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), 6)) for _ in range(20_000)])
    drawn = random.zipf(1.3, (rows, 30)) % len(words)
    frame = pd.DataFrame({"text": [" ".join(row) for row in words[drawn]], "y": (drawn == 3).sum(axis=1) > 1})
    return _subject(frame, "logistic_regression", text="tfidf", C=[0.1, 1])


def forest(trees):
    return _subject(generated(4_000, 3).round(3), "extra_trees", n_estimators=trees, min_samples_leaf=[1, 1000])


def series(count):
    periods, horizon = 400, 100
    frame = pd.DataFrame(
        {"shop": np.repeat([f"s{number}" for number in range(count)], periods), "t": np.tile(range(periods), count)}
    )
    frame["y"] = (50 + 10 * (frame.t % 7) + np.random.default_rng(0).normal(size=len(frame))).round(1)
    spec = {
        "target": "y",
        "forecast": {"time_column": "t", "horizon": horizon, "series": ["shop"]},
        "validation": {"scheme": "backtest", "folds": 2},
        "candidates": [
            {"learner": ["exponential_smoothing", "autoregression"]},
            {"learner": "lightgbm", "samples": 5_000},
        ],
        "ensemble": True,
        "interval": 0.8,
    }
    is_past = frame.t < periods - horizon
    return Subject(frame[is_past], spec, frame[~is_past])


SUBJECTS: dict[str, Callable[[], Subject]] = {
    f"{make.__name__}-{size}": partial(make, amount)
    for make, amounts in {
        long: (30_000, 1_000_000),
        wide: (500, 10_000),
        candidates: (1_000, 10_000),
        splits: (80, 1_000),
        classes: (4_500, 100_000),
        text: (600, 20_000),
        forest: (25, 500),
        series: (100, 2_000),
    }.items()
    for size, amount in zip(("small", "large"), amounts, strict=True)
}
