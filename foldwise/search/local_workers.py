"""A round's units on several cores of this machine. This process is one worker, and the others join once started.

They are started by loky, which neither forks nor imports the caller's main module, so that a notebook or a script
without a `__main__` guard is safe.
"""

import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread
from time import monotonic
from typing import Self

from joblib.externals.loky import ProcessPoolExecutor

from foldwise.embeddings.vectors import ArrayCache
from foldwise.execution.memory import MemoryArtifacts
from foldwise.execution.running import run_unit
from foldwise.execution.units import Artifacts, Outcome, Unit
from foldwise.metrics.function import ErrorFunction
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import Plan
from foldwise.process.imports import ONE_THREAD
from foldwise.schemas.datasets import Profile
from foldwise.tables.storage import open_mapped, write_mapped

# A process takes about this long to load the libraries, so a shorter job starts none.
_START_SECONDS = 2.0
_TABLE_FILE = "table.arrow"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Task:
    place: int
    unit: Unit
    is_late: Callable[[Unit], bool]


class LocalWorkers:
    """Leaving its `with` block ends the other processes."""

    def __init__(self, job_data: JobData, artifacts: Artifacts, count: int) -> None:
        self._job_data, self._artifacts, self._count, self._began = job_data, artifacts, count, monotonic()
        self._waiting: SimpleQueue[_Task | None] = SimpleQueue()
        self._returned: SimpleQueue[tuple[_Task, tuple[Outcome, MemoryArtifacts] | None]] = SimpleQueue()
        self._processes: list[ProcessPoolExecutor] = []
        self._closed, self._cleanup = False, ExitStack()
        if count > 1 and job_data.text_vectors:
            job_data.text_vectors.share_through(ArrayCache(self._folder))
            self._cleanup.callback(job_data.text_vectors.share_through, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._closed = True
        for process in self._processes:
            self._waiting.put(None)
            process.shutdown(kill_workers=True)
        self._cleanup.close()

    def run(self, units: list[Unit], is_late: Callable[[Unit], bool]) -> Iterator[tuple[int, Outcome]]:
        """Each unit's place and outcome as it ends. Units start in their order, and one that is late is skipped."""
        for place, unit in enumerate(units):
            self._waiting.put(_Task(place, unit, is_late))
        seconds = sum(unit.seconds for unit in units)
        for ended in range(len(units)):
            if monotonic() - self._began + seconds > _START_SECONDS:
                self._start(min(self._count, len(units) - ended) - 1)
            task, found = self._next()
            seconds -= task.unit.seconds
            if found is not None:
                yield task.place, found[1].moved_to(self._artifacts, found[0])
            elif task.is_late(task.unit):
                yield task.place, Outcome(skipped=True)
            else:
                yield task.place, run_unit(self._job_data, task.unit, self._artifacts)

    def _next(self) -> tuple[_Task, tuple[Outcome, MemoryArtifacts] | None]:
        """What another process has finished, or else a task for this one."""
        try:
            task = self._waiting.get_nowait() if self._returned.empty() else None
        except Empty:
            task = None
        return (task, None) if task else self._returned.get()

    def _start(self, wanted: int) -> None:
        while len(self._processes) < wanted and self._has_table_file:
            # loky replaces a process whose memory has grown, so each new one must load the job.
            job = (self._job_data.plan, self._job_data.table.profile, self._job_data.function, self._folder)
            self._processes.append(process := ProcessPoolExecutor(1, initializer=_load, initargs=job, env=ONE_THREAD))
            Thread(target=self._feed, args=(process,), daemon=True).start()

    @cached_property
    def _folder(self) -> Path:
        """For what the processes share."""
        return Path(self._cleanup.enter_context(TemporaryDirectory(prefix="foldwise-", ignore_cleanup_errors=True)))

    @cached_property
    def _has_table_file(self) -> bool:
        """It writes the table for the other processes to map. They then share one copy, and none is pickled."""
        try:
            write_mapped(self._job_data.table.data, self._folder / _TABLE_FILE)
        except OSError as error:
            log.warning("The table could not be written for other processes, so the job goes on in one: %s", error)
            return False
        return True

    def _feed(self, process: ProcessPoolExecutor) -> None:
        """A unit that the process does not finish comes back to this one, so a lost process changes no result."""
        task = None
        try:
            process.submit(int).result()  # It takes no unit until it has started.
            while task := self._waiting.get():
                self._returned.put(
                    (task, None if task.is_late(task.unit) else process.submit(_run, task.unit).result())
                )
        except Exception as error:
            if not self._closed:
                log.warning("A worker process failed, and the job goes on without it: %r", error)
            if task:
                self._returned.put((task, None))


# In another process, the one job that it serves.
_served: list[JobData] = []


def _load(plan: Plan, profile: Profile, function: ErrorFunction | None, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the caller's ends the others.
    _served.append(job_data := JobData(plan, open_mapped(folder / _TABLE_FILE, profile), function))
    if job_data.text_vectors:
        job_data.text_vectors.share_through(ArrayCache(folder))
    # Read later, the table would pass for a leak of memory, and loky would replace the process.
    for column in job_data.main.context.training_data.columns:
        column.max()


def _run(unit: Unit) -> tuple[Outcome, MemoryArtifacts]:
    artifacts = MemoryArtifacts()
    return run_unit(_served[0], unit, artifacts), artifacts
