"""`select` on two cores against one, by the wall clock. It needs two idle cores."""

from collections.abc import Iterator
from statistics import median
from time import perf_counter

import foldwise
from benchmarks.contest import Options, Row, figure
from benchmarks.generated import generated
from benchmarks.speed.staged import FAMILIES, LOGISTIC

FOREST = {"learner": "random_forest", "max_features": 0.33, "min_samples_leaf": [1, 5]}
SPEC = {"target": "y", "candidates": [*FAMILIES, LOGISTIC, FOREST]}


def two_workers(options: Options) -> Iterator[Row]:
    """The time of two workers includes starting the second process."""
    frame = generated(options.rows(3_000), 20, classes=True, curved=True)
    foldwise.select(frame.head(120), SPEC, validation={"folds": 2})  # Warms up.
    seconds: dict[int, list[float]] = {1: [], 2: []}
    found = {}
    for _ in range(options.rounds):
        for workers, times in seconds.items():
            began = perf_counter()
            selection = foldwise.select(frame, SPEC, workers=workers)
            times.append(perf_counter() - began)
            found[workers] = selection.result, selection.candidates
    one, two, same = median(seconds[1]), median(seconds[2]), found[1] == found[2]
    job, check = f"Six families on two workers; {len(frame):,} × 20", "equal bits" if same else "results DIFFER"
    yield Row(job, f"{figure(two)} s", "One worker", f"{figure(one)} s", f"{figure(one / two)}×", check, same)


BENCHMARKS = {"local-workers": two_workers}
