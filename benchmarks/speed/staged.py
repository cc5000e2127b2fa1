"""Neighbours, ensembles, kernels, a mixed grid and real tables, beside GridSearchCV."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.contest import Options, Row, contest
from benchmarks.generated import generated
from benchmarks.speed.grid_search import grid_search
from foldwise.schemas.base import Params
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables import Table, read_table, table_from_frame

KNN = {"learner": "knn", "n_neighbors": {"from": 1, "to": 50}}
SIZES = [50, 100, 150, 200]
MIXED = [
    {"learner": "logistic_regression", "C": {"from": 1e-3, "to": 100, "count": 10, "log": True}},
    {"learner": "knn", "n_neighbors": [1, 3, 5, 9, 15, 25, 35, 50]},
    {"learner": "svm", "C": [0.3, 1, 3, 10], "gamma": [0.01, 0.05]},
    {"learner": "random_forest", "n_estimators": [25, 50, 75, 100]},
    {"learner": "hist_gradient_boosting", "max_iter": SIZES, "max_leaf_nodes": [7, 31]},
    {"learner": "decision_tree", "max_depth": [4, 8]},
]


GENERATED: dict[str, tuple[str, int, list[Params]]] = {  # The title, the rows and the candidates.
    "knn": ("kNN, k = 1 to 50", 10_000, [KNN]),
    "forest": ("Forest, 4 sizes", 2_000, [{"learner": "random_forest", "n_estimators": SIZES}]),
    "boosting": ("Boosting, 4 sizes", 1_000, [{"learner": "gradient_boosting", "n_estimators": SIZES}]),
    "hist-boosting": (
        "Histogram boosting, 4 sizes",
        10_000,
        [{"learner": "hist_gradient_boosting", "max_iter": SIZES}],
    ),
    "svm": (
        "SVM, 5 C × 3 gamma",
        3_000,
        [{"learner": "svm", "C": [0.1, 0.3, 1, 3, 10], "gamma": [0.01, 0.03, 0.1]}],
    ),
    "mixed": ("A mixed grid of 40", 5_000, MIXED),
}
LOGISTIC = {"learner": "logistic_regression", "C": [0.001, 0.01, 0.1, 1, 10, 100]}
FAMILIES: list[Params] = [
    {"learner": "constant"},
    {"learner": "decision_tree", "max_depth": [2, 4, 6, 9], "min_samples_leaf": 3},
    {"learner": "hist_gradient_boosting", "early_stopping": False, "max_iter": [25, 50, 100, 200]},
    {"learner": "knn", "n_neighbors": [1, 3, 5, 10, 20, 50]},
]
REAL: dict[str, list[Params]] = {
    "ames": [*FAMILIES, {"learner": "ridge", "alpha": [0.001, 0.01, 0.1, 1, 10, 100, 1_000, 10_000]}],
    "adult": [*FAMILIES, LOGISTIC, LOGISTIC | {"transform": "quadratic"}],
}


def job_of(name: str, options: Options) -> tuple[str, Table, dict[str, Any]] | None:
    """The title, the table and the spec. None for a real table whose path was not given."""
    if name in GENERATED:
        title, rows, blocks = GENERATED[name]
        frame = generated(rows := options.rows(rows), 20, classes=True, curved=True)
        return f"{title}; {rows:,} × 20", table_from_frame(frame), {"target": "y", "candidates": blocks}
    if not (path := (options.tables or {}).get(name)):
        return None
    table = read_table(Path(path), ReadOptions(), Limits())
    title = f"{name.title()}, five families; {table.profile.rows:,} × {len(table.profile.columns) - 1}"
    return title, table, {"target": table.profile.columns[-1].name, "candidates": REAL[name], "defaults": 1}


def beside_grid_search(name: str, options: Options) -> Iterator[Row]:
    if job := job_of(name, options):
        peer = grid_search(splits=1 if name in REAL else 2, every=3 if name == "knn" else 1)
        yield from contest(*job, [peer], options)


BENCHMARKS = {name: partial(beside_grid_search, name) for name in (*GENERATED, *REAL)}
