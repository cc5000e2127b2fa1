"""`select` on two cores against one, by the wall clock. It needs two idle cores."""

from collections.abc import Iterator
from statistics import median
from time import perf_counter

import foldwise
from benchmarks.contest import Options, Row, figure
from benchmarks.generated import generated


def default_grid(options: Options) -> Iterator[Row]:
    """The time of two workers includes starting the second process."""
    frame = generated(options.rows(3_000), 20, classes=True, curved=True)
    foldwise.select(frame.head(60), target="y", validation={"folds": 2})  # Warms up.
    seconds: dict[int, list[float]] = {1: [], 2: []}
    found = {}
    for _ in range(options.rounds):
        for workers, times in seconds.items():
            began = perf_counter()
            selection = foldwise.select(frame, target="y", workers=workers)
            times.append(perf_counter() - began)
            found[workers] = selection.result, selection.candidates
    one, two, same = median(seconds[1]), median(seconds[2]), found[1] == found[2]
    job, check = f"The default grid on two workers; {len(frame):,} × 20", "equal bits" if same else "results DIFFER"
    yield Row(job, f"{figure(two)} s", "One worker", f"{figure(one)} s", f"{figure(one / two)}×", check, same)


BENCHMARKS = {"local-workers": default_grid}
