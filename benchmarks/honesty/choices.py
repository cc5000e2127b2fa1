"""Jobs in which g rests on more choices than m*: an adaptive search, ensemble weights or a tuned threshold."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import foldwise
from benchmarks.honesty import settings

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
    warned: bool
    no_better: bool


def _noise(spec: dict[str, Any], rows: int, seed: int, folder: Path | None) -> Case:
    return Case(settings.noise(np.random.default_rng(seed), rows)[0], None, {"target": "y", **spec})


def _generated(draw: settings.Draw, spec: dict[str, Any], rows: int, seed: int, folder: Path | None) -> Case:
    frame = draw(np.random.default_rng(seed), rows + 4 * _FRESH_ROWS)[0]
    return Case(frame[:rows], frame[rows:], {"target": "y", **spec})


def _real(spec: dict[str, Any], rows: int, seed: int, folder: Path | None) -> Case:
    """The seeds go round those of the folder's tables that leave at least 1,000 rows to measure the truth."""
    if folder is None:
        raise SystemExit("Settings with real rows need --tables.")
    listed = json.loads((folder / "index.json").read_text())
    tables = [(each, pd.read_csv(folder / f"{each['name']}.train.csv.gz", low_memory=False)) for each in listed]
    about, frame = (large := [pair for pair in tables if len(pair[1]) >= rows + 1_000])[seed % len(large)]
    frame = frame.sample(frac=1, random_state=seed)
    train, fresh = frame[:rows], frame[rows : rows + _FRESH_ROWS]
    if about["task"] == "classification":
        fresh = fresh[fresh[about["target"]].isin(train[about["target"]])]
    return Case(train, fresh, {key: about[key] for key in ("target", "task", "metric")} | spec)


def _ensemble(*blocks: dict[str, Any], **keys: Any) -> dict[str, Any]:
    return {"ensemble": True, "validation": {"folds": 5}, "candidates": list(blocks), **keys}


Setting = tuple[str, Callable[[int, Path | None], Case]]

AUTO: dict[str, Setting] = {
    "noise": ("`quick` on noise, N = 200", partial(_noise, {**_QUICK, "metric": "roc_auc"}, 200)),
    "real_200": ("`quick` on 200 real rows", partial(_real, _QUICK, 200)),
    "real_1000": ("`quick` on 1,000 real rows", partial(_real, _QUICK, 1_000)),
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
        e_out.caveat is not None,
        any(notice.code == "no_better_than_baseline" for notice in found.notices),
    )


def table(chosen: Sequence[Setting], seeds: range, folder: Path | None, workers: int) -> Iterator[Sequence[str]]:
    """Biases are shares of the true error, so that tables of different units can be averaged."""
    yield "Setting", "E_cv's bias", "`e_out`'s bias", "Optimism removed", "Covered", "Covered or caveat", "No better"
    for title, case_of in chosen:
        runs = Parallel(workers)(delayed(run_case)(case_of(seed, folder), seed) for seed in seeds)
        seen, told = (np.nanmean([getattr(run, name) / run.truth - 1 for run in runs]) for name in ("e_cv", "estimate"))
        shares = np.mean([(run.covered, run.covered or run.warned, run.no_better) for run in runs], axis=0)
        removed = f"{1 - told / seen:.0%}" if seen < 0 else "none to remove"
        yield title, f"{seen:+.1%}", f"{told:+.1%}", removed, *(f"{share:.1%}" for share in shares)
