"""A round's units on several cores of this machine. This process is one worker, and the others join once started.

They are started by loky, which neither forks nor imports the caller's main module, so that a notebook or a script
without a `__main__` guard is safe.
"""

import logging
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass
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
from foldwise.tables import Table

# A process takes about this long to load the libraries, so a shorter job starts none.
_START_SECONDS = 2.0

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
        self._closed = False
        self._folder: TemporaryDirectory[str] | None = None
        if count > 1 and job_data.text_vectors:
            self._folder = TemporaryDirectory(prefix="foldwise-", ignore_cleanup_errors=True)
            job_data.text_vectors.share_through(ArrayCache(Path(self._folder.name)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._closed = True
        for process in self._processes:
            self._waiting.put(None)
            process.shutdown(kill_workers=True)
        if self._folder and self._job_data.text_vectors:
            self._job_data.text_vectors.share_through(None)
            self._folder.cleanup()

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
        while len(self._processes) < wanted:
            # loky replaces a process whose memory has grown, so each new one must load the job.
            job = (
                self._job_data.plan,
                self._job_data.table,
                self._job_data.function,
                self._folder and self._folder.name,
            )
            self._processes.append(process := ProcessPoolExecutor(1, initializer=_load, initargs=job, env=ONE_THREAD))
            Thread(target=self._feed, args=(process,), daemon=True).start()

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


def _load(plan: Plan, table: Table, function: ErrorFunction | None, folder: str | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the caller's ends the others.
    _served.append(job_data := JobData(plan, table, function))
    if folder and job_data.text_vectors:
        job_data.text_vectors.share_through(ArrayCache(Path(folder)))


def _run(unit: Unit) -> tuple[Outcome, MemoryArtifacts]:
    artifacts = MemoryArtifacts()
    return run_unit(_served[0], unit, artifacts), artifacts
