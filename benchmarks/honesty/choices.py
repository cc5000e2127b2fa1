"""Jobs in which g rests on more choices than m*: an adaptive search, ensemble weights or a tuned threshold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import foldwise
from benchmarks.honesty import settings
from benchmarks.honesty.large_tables import IN_GROUPS, IN_TIME_ORDER, TUNED_ON, UNSEEN
from benchmarks.public_tables import PublicTable

_FRESH_ROWS = 5_000
_QUICK = {"auto": True, "effort": "quick"}
_NEIGHBOURS = {"learner": "knn", "terms": [4, 8, 20], "n_neighbors": [1, 3, 5, 9, 15, 25, 40]}
_LOGISTIC = {"learner": "logistic_regression", "C": [0.01, 0.1, 1, 10]}
_COSTS = {"costs": {"1": {"0": 10}, "0": {"1": 1}}, "threshold": "tune", "candidates": [_LOGISTIC]}


@dataclass(frozen=True)
class Case:
    train: pd.DataFrame
    fresh: pd.DataFrame | None
    """None for noise, on which every g has the error 0.5."""
    spec: dict[str, Any]


@dataclass(frozen=True)
class Run:
    truth: float
    e_cv: float
    """That of the ensemble, if g is one."""
    estimate: float
    covered: bool
    no_better: bool


def _noise(spec: dict[str, Any], rows: int, seed: int) -> Case:
    return Case(settings.noise(np.random.default_rng(seed), rows)[0], None, {"target": "y", **spec})


def _generated(draw: settings.Draw, spec: dict[str, Any], rows: int, seed: int) -> Case:
    frame = draw(np.random.default_rng(seed), rows + 4 * _FRESH_ROWS)[0]
    return Case(frame[:rows], frame[rows:], {"target": "y", **spec})


def _real(tables: Sequence[PublicTable], rows: int, seed: int) -> Case:
    """The seeds go round the tables."""
    table = tables[seed % len(tables)]
    return Case(*table.sample(rows, seed), table.spec | _QUICK)


def _ensemble(*blocks: dict[str, Any], **keys: Any) -> dict[str, Any]:
    return {"ensemble": True, "validation": {"folds": 5}, "candidates": list(blocks), **keys}


Setting = tuple[str, Callable[[int], Case]]

AUTO: dict[str, Setting] = {
    "noise": ("200 rows of noise", partial(_noise, {**_QUICK, "metric": "roc_auc"}, 200)),
    **{f"real_{rows}": (f"{rows:,} real rows", partial(_real, UNSEEN, rows)) for rows in (200, 1_000, 10_000)},
    "groups": ("1,000 real rows in groups", partial(_real, IN_GROUPS, 1_000)),
    "time": ("1,000 real rows in time order", partial(_real, IN_TIME_ORDER, 1_000)),
    "tuned_on": ("1,000 rows of the tables that it was designed on", partial(_real, TUNED_ON, 1_000)),
}
ENSEMBLES: dict[str, Setting] = {
    "noise": ("AUC on noise, N = 150", partial(_noise, _ensemble(_NEIGHBOURS, metric="roc_auc"), 150)),
    "regression": (
        "Regression, N = 100",
        partial(_generated, settings.regression, _ensemble(settings.LEAST_SQUARES, _NEIGHBOURS), 100),
    ),
    "classes": ("Classes, N = 200", partial(_generated, settings.classes, _ensemble(_LOGISTIC, _NEIGHBOURS), 200)),
}
THRESHOLDS: dict[str, Setting] = {
    f"positives_{rows // 10}": (
        f"Costs of 10 to 1, about {rows // 10} positive rows",
        partial(_generated, settings.imbalanced, _COSTS, rows),
    )
    for rows in (300, 3_000)
}
SIMULATIONS = {"auto": AUTO, "ensembles": ENSEMBLES, "thresholds": THRESHOLDS}


def run_case(case: Case, seed: int) -> Run:
    found = foldwise.select(case.train, case.spec, seed=seed)
    result, e_out = found.result, found.result.e_out
    truth = 0.5 if case.fresh is None else found.test(case.fresh).e_test
    return Run(
        truth,
        (result.ensemble or result.best).e_cv,
        np.nan if e_out.estimate is None else e_out.estimate,
        e_out.low is not None and e_out.low <= truth <= e_out.high,
        any(notice.code == "no_better_than_baseline" for notice in found.notices),
    )


def table(chosen: Sequence[Setting], seeds: range, workers: int) -> Iterator[Sequence[str]]:
    """Biases and mean distances are shares of the true error, so that tables of different units can be averaged."""
    yield "Setting", "Runs", "CV bias", "`e_out` bias", "CV distance", "`e_out` distance", "Coverage", "No better"
    for title, case_of in chosen:
        runs = Parallel(workers)(delayed(run_case)(case_of(seed), seed) for seed in seeds)
        misses = np.array([[run.e_cv / run.truth - 1, run.estimate / run.truth - 1] for run in runs])
        biases, distances = np.nanmean(misses, axis=0), np.nanmean(np.abs(misses), axis=0)
        shares = np.mean([(run.covered, run.no_better) for run in runs], axis=0)
        yield title, str(len(runs)), *map("{:+.1%}".format, biases), *map("{:.1%}".format, (*distances, *shares))
