"""What a tuned threshold, calibration and intervals add to an automatic job of about a minute.

With a threshold the search takes another path, whose fits cost a little more or less. So the comparison is of the time
that each job spends outside its candidates' fits.
"""

from collections.abc import Iterator
from time import monotonic

from benchmarks.contest import Options, Row
from benchmarks.generated import generated
from benchmarks.honesty.trials import job_data_of
from foldwise.execution.timing import timings
from foldwise.search.run import run_search
from foldwise.tables import table_from_frame

_ADDED = {
    "Two classes, with a threshold, calibration and sets": {"threshold": "tune", "calibrate": True, "interval": 0.9},
    "Regression, with intervals": {"interval": 0.9},
}


def _seconds(rows: int, classes: bool, keys: dict[str, object]) -> tuple[float, float]:
    """Of the whole job, and of all but its candidates' fits."""
    table, started = table_from_frame(generated(rows, 20, classes, curved=True)), monotonic()
    _, history = run_search(job_data_of(table, {"target": "y", "auto": True, **keys}))
    whole = monotonic() - started
    return whole, whole - sum(timing.measured for timing in timings(history.records))


def decisions(options: Options) -> Iterator[Row]:
    rows = round(3_000 * options.scale)
    for title, keys in _ADDED.items():
        classes = "threshold" in keys
        _seconds(100, classes, keys | {"effort": "quick"})  # Imports and compiling.
        (whole, ours), (plain_whole, plain) = _seconds(rows, classes, keys), _seconds(rows, classes, {})
        share = (ours - plain) / plain_whole
        yield Row(
            f"{title}; {rows:,} × 20",
            f"{ours:.1f} s of {whole:.0f} s",
            "Without them",
            f"{plain:.1f} s of {plain_whole:.0f} s",
            f"{share:+.1%}",
            "outside the fits",
            share < 0.1,
        )


BENCHMARKS = {"decisions": decisions}
