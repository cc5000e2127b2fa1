"""An automatic job on a generated table of a million rows, and of ten million: its time, cores, memory and error.

    python -m benchmarks.large [million] [ten-million] [--http]

Each job has two workers and should have two cores to itself, on Linux. It runs in a new process, from a Parquet file
to the result, or with `--http` on a new service, from the submission of a job on the uploaded table. The command fails
if a job misses a bound of its case.
"""

import argparse
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from math import inf
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import psutil

import foldwise
from benchmarks.auto.__main__ import TestedTable, large_table
from benchmarks.speed.scaling import peak_bytes
from foldwise.schemas.limits import Limits
from foldwise.schemas.results import Result
from tests.services import serve

_WORKERS = 2
_LARGEST_FILE = 2**32


@dataclass(frozen=True)
class Case:
    rows: int
    budget: float
    least_busy: float = 0
    most_error: float = inf
    most_gib: float = 8


CASES = {
    # The error is FLAML's best in 300 s on two cores: `python -m benchmarks.auto large --seconds 300 --cores 2`.
    "million": Case(1_000_000, 150, least_busy=0.9, most_error=1.035),
    "ten-million": Case(10_000_000, 600),
}


@dataclass
class Use:
    """What some processes used while they were watched."""

    seconds: float = 0
    peak: int = 0
    """The most bytes that any one of them has held."""
    first: dict[int, float] = field(default_factory=dict)
    last: dict[int, float] = field(default_factory=dict)
    """By process ID, its CPU seconds at the start and when it was last seen."""

    @property
    def busy(self) -> float:
        return (sum(self.last.values()) - sum(self.first.values())) / (_WORKERS * self.seconds)

    def look(self, root: psutil.Process) -> None:
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.NoSuchProcess, OSError, IndexError):  # It may just have ended.
                self.last[process.pid] = sum(process.cpu_times()[:2])
                self.peak = max(self.peak, peak_bytes(process.pid))


@contextmanager
def watched(root: psutil.Process) -> Iterator[Use]:
    use, ended = Use(), threading.Event()

    def watch() -> None:
        while not ended.wait(0.5):
            use.look(root)

    use.look(root)
    use.first, began = dict(use.last), time.monotonic()
    (watcher := threading.Thread(target=watch, daemon=True)).start()
    yield use
    use.seconds = time.monotonic() - began
    ended.set()
    watcher.join()
    use.look(root)


def in_python(table: TestedTable, spec: dict[str, Any]) -> tuple[Use, Result, float]:
    select, limits = foldwise.select, Limits(max_upload_bytes=_LARGEST_FILE)
    with watched(psutil.Process()) as use:
        selection = select(table.train, spec, workers=_WORKERS, limits=limits)
    return use, selection.result, table.error(selection.predict(table.test))


def over_http(table: TestedTable, spec: dict[str, Any]) -> tuple[Use, Result, float]:
    with (
        tempfile.TemporaryDirectory(prefix="foldwise-") as folder,
        serve(Path(folder), workers=_WORKERS, max_upload_bytes=_LARGEST_FILE) as server,
        foldwise.Client(server.url) as client,
    ):
        dataset = client.upload(table.train)
        with watched(psutil.Process(server.process.pid)) as use:
            job = client.run(dataset, spec)
        return use, job.result, table.error(client.predict(job, table.test))


def apart(work: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process, so that the memory of one piece of work counts for no other."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def table_in(folder: Path, rows: int) -> TestedTable:
    if (test := folder / "test.parquet").exists():  # It is written last.
        return TestedTable(f"{rows:,} × 30", "y", "rmse", folder / "train.parquet", test)
    folder.mkdir(parents=True, exist_ok=True)
    return apart(large_table, folder, rows)


def misses(case: Case, table: TestedTable, run: Callable[..., tuple[Use, Result, float]]) -> list[str]:
    use, result, error = apart(run, table, {"target": "y", "metric": "rmse", "time_budget": case.budget})
    gib, expected = use.peak / 2**30, f"{result.e_out.low:.3f} to {result.e_out.high:.3f}"
    cells = f"{case.budget:g} s | {use.seconds:.0f} s | {use.busy:.0%} | {gib:.1f} GiB | {error:.4f} | {expected}"
    print(f"| {table.name} | {cells} |", flush=True)
    kept = {
        "budget": use.seconds <= case.budget,
        "busy cores": use.busy >= case.least_busy,
        "memory": gib <= case.most_gib,
        "error": error <= case.most_error,
    }
    return [f"{table.name}: {name}" for name, holds in kept.items() if not holds]


def main() -> str | None:
    parser = argparse.ArgumentParser("python -m benchmarks.large", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; by default both")
    parser.add_argument("--http", action="store_true")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to keep the tables for another run")
    given, missed = parser.parse_args(), []
    if unknown := set(given.cases) - CASES.keys():
        parser.error(f"there is no case {min(unknown)}")
    print("| Table | Budget | Time taken | Cores busy | Largest process | Test RMSE | Expected |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.cases or CASES:
            table = table_in(Path(given.keep or scratch, name), CASES[name].rows)
            missed += misses(CASES[name], table, over_http if given.http else in_python)
    return f"Missed: {'; '.join(missed)}" if missed else None


if __name__ == "__main__":
    sys.exit(main())
