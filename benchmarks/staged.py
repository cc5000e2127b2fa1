"""Neighbours, ensembles, kernels, a mixed grid and real tables, beside GridSearchCV."""

from collections.abc import Iterator

from benchmarks.contest import Options, Row, contest
from benchmarks.generated import generated
from benchmarks.grid_search import grid_search


def knn(options: Options) -> Iterator[Row]:
    rows = options.rows(10_000)
    spec = {"target": "y", "candidates": [{"learner": "knn", "n_neighbors": {"from": 1, "to": 50}}]}
    peers = [grid_search(splits=2, every=5)]
    return contest(f"kNN, {rows:,} × 20, k = 1 to 50", generated(rows, 20, classes=True), spec, peers, options)


BENCHMARKS = {"knn": knn}
