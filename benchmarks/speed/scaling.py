"""How time and memory grow with ten times the rows, or ten times the candidates. Each job runs in a new process.

Memory is that process's peak, and so counts the typed table, the held-out predictions and the refit of g.
"""

import resource
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.contest import Options, Row, cpu_seconds, figure
from benchmarks.speed.linear import LASSO, LEAVE_ONE_OUT, LOGISTIC, RIDGE, Job
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import plan_job
from foldwise.schemas.datasets import Profile
from foldwise.schemas.limits import Limits
from foldwise.schemas.spec import Spec
from foldwise.search.run import run_search
from foldwise.tables import Table, subset, table_from_frame
from foldwise.tables.storage import open_mapped, write_mapped


@dataclass(frozen=True)
class Use:
    seconds: float
    peak: int
    growth: int
    """Bytes past those of the idle process."""

    def __str__(self) -> str:
        return f"{figure(self.seconds)} s, {figure(self.peak / 1e9)} GB"


def peak_bytes(pid: int | str = "self") -> int:
    """The most memory that a process has held. Except on Linux, that of this one whichever is named."""
    if sys.platform == "linux":  # There ru_maxrss would inherit the parent's peak.
        status = Path(f"/proc/{pid}/status")
        return 1024 * int(status.read_text().split("VmHWM:")[1].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _run(path: Path, profile: Profile, spec: dict[str, Any]) -> Use:
    """The table is mapped from a file, as in a worker."""

    def search(table: Table, spec: dict[str, Any]) -> None:
        run_search(JobData(plan_job(Spec.model_validate(spec), table, Limits()), table))

    table = open_mapped(path, profile)
    search(subset(table, np.arange(60)), {**spec, "validation": {"folds": 2}})
    idle = peak_bytes()
    seconds = cpu_seconds(partial(search, table, spec))[0]
    return Use(seconds, peak_bytes(), peak_bytes() - idle)


def measured(job: Job, rows: int, candidates: int) -> Use:
    return use_of(job.frame(rows), job.spec(candidates))


def use_of(frame: pd.DataFrame, spec: dict[str, Any]) -> Use:
    table = table_from_frame(frame)
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as process:
        write_mapped(table.data, path := Path(folder, "table.arrow"))
        profile = table.profile
        del table, frame
        return process.submit(_run, path, profile, spec).result()


def growth(job: Job, rows: int, options: Options) -> Iterator[Row]:
    rows, name = (
        options.rows(rows),
        job.learner.replace("_", " ").capitalize() + ", leave-one-out" * (job.scheme == "loo"),
    )
    base = measured(job, rows, job.count)
    for more_rows, candidates in ((10 * rows, job.count), (rows, 10 * job.count)):
        use = measured(job, more_rows, candidates)
        yield Row(
            f"{name}, {candidates} candidates; {more_rows:,} × {job.columns}",
            str(use),
            f"a tenth of the {'rows' if more_rows > rows else 'candidates'}",
            str(base),
            f"{figure(use.seconds / base.seconds)}× the time",
            f"{figure(use.growth / max(base.growth, 1))}× the memory past the idle process's",
        )


BENCHMARKS = {
    "ridge-growth": partial(growth, RIDGE, 100_000),
    "leave-one-out-growth": partial(growth, LEAVE_ONE_OUT, 10_000),
    "lasso-growth": partial(growth, LASSO, 20_000),
    "logistic-growth": partial(growth, LOGISTIC, 20_000),
}
