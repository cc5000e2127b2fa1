"""Neighbours, ensembles, kernels, a mixed grid and real tables, beside GridSearchCV."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.contest import Options, Row, contest
from benchmarks.generated import generated
from benchmarks.grid_search import grid_search
from foldwise.schemas.base import Params
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables import read_table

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


def on_generated(job: str, rows: int, blocks: list[Params], options: Options, **peer: float) -> Iterator[Row]:
    rows = options.rows(rows)
    frame, spec = generated(rows, 20, classes=True, curved=True), {"target": "y", "candidates": blocks}
    return contest(f"{job}; {rows:,} × 20", frame, spec, [grid_search(**{"splits": 2, **peer})], options)


def on_real(name: str, options: Options) -> Iterator[Row]:
    """With only `target`. A table whose path was not given is passed over."""
    if path := (options.tables or {}).get(name):
        table = read_table(Path(path), ReadOptions(), Limits())
        job = f"{name.title()}, the default grid; {table.profile.rows:,} × {len(table.profile.columns) - 1}"
        spec = {"target": table.profile.columns[-1].name}
        yield from contest(job, table, spec, [grid_search(splits=1)], options)


BENCHMARKS = {
    "knn": partial(on_generated, "kNN, k = 1 to 50", 10_000, [KNN], every=3),
    "forest": partial(on_generated, "Forest, 4 sizes", 2_000, [{"learner": "random_forest", "n_estimators": SIZES}]),
    "boosting": partial(
        on_generated, "Boosting, 4 sizes", 1_000, [{"learner": "gradient_boosting", "n_estimators": SIZES}]
    ),
    "hist-boosting": partial(
        on_generated, "Histogram boosting, 4 sizes", 10_000, [{"learner": "hist_gradient_boosting", "max_iter": SIZES}]
    ),
    "svm": partial(
        on_generated,
        "SVM, 5 C × 3 gamma",
        3_000,
        [{"learner": "svm", "C": [0.1, 0.3, 1, 3, 10], "gamma": [0.01, 0.03, 0.1]}],
    ),
    "mixed": partial(on_generated, "A mixed grid of 40", 5_000, MIXED),
    "ames": partial(on_real, "ames"),
    "adult": partial(on_real, "adult"),
}
