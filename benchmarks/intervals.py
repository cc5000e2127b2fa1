"""Foldwise's 90% intervals beside MAPIE's cross-conformal ones, for the same model on real regression tables."""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from mapie.regression import CrossConformalRegressor
from sklearn.base import clone
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

import foldwise
from foldwise.numerics.arrays import Floats
from foldwise.tables import table_from_frame

_COVERAGE, _FOLDS = 0.9, 5
_CANDIDATE = {"learner": "hist_gradient_boosting"}


def judged(y: Floats, low: Floats, high: Floats) -> tuple[float, float]:
    """The share covered, and the interval score of Gneiting and Raftery (2007): the width, plus a charge for misses."""
    miss = np.maximum(low - y, 0) + np.maximum(y - high, 0)
    return float(np.mean(miss == 0)), float(np.mean(high - low + 2 / (1 - _COVERAGE) * miss))


def compare(train: pd.DataFrame, test: pd.DataFrame, target: str) -> tuple[float, float, float, float]:
    """Our coverage and score, and MAPIE's."""
    # Only Foldwise would read numbers that are written with units, so neither side gets them.
    numbers = [column.name for column in table_from_frame(train).profile.columns if column.type == "number"]
    with_units = [name for name in numbers if not pd.api.types.is_numeric_dtype(train[name])]
    spec = {"target": target, "exclude": with_units, "validation": {"folds": _FOLDS}, "candidates": [_CANDIDATE]}
    found = foldwise.select(train, spec, interval=_COVERAGE)
    said, y = found.predict(test), test[target].to_numpy(float)
    # MAPIE gets g's own terms and a clone of its learner.
    steps, learner = found.model[:-1], clone(found.model[-1])
    peer = CrossConformalRegressor(learner, confidence_level=_COVERAGE, cv=KFold(_FOLDS, shuffle=True, random_state=0))
    ends = peer.fit_conformalize(steps.transform(train), train[target]).predict_interval(steps.transform(test))[1]
    ours = judged(y, said.low.to_numpy(), said.high.to_numpy())
    return *ours, *judged(y, ends[:, 0, 0], ends[:, 1, 0])


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.intervals", description=__doc__)
    parser.add_argument("tables", type=Path, help="a folder with index.json, NAME.train.csv.gz and NAME.test.csv.gz")
    folder, ratios = parser.parse_args().tables, []
    print("| Table | Covered | MAPIE's | Interval score over MAPIE's |\n|" + " --- |" * 4)
    for about in json.loads((folder / "index.json").read_text()):
        if about["task"] == "regression":
            train, test = (pd.read_csv(folder / f"{about['name']}.{part}.csv.gz") for part in ("train", "test"))
            with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
                covered, score, their_covered, their_score = compare(train, test, about["target"])
            ratios.append(score / their_score)
            print(f"| {about['name']} | {covered:.1%} | {their_covered:.1%} | {ratios[-1]:.2f} |", flush=True)
    print(f"| Mean | | | {np.mean(ratios):.2f} |")


if __name__ == "__main__":
    main()
