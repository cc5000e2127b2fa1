"""Run a whole job in this process, by the same steps and units as the workers."""

from collections.abc import Callable
from dataclasses import replace
from time import monotonic
from typing import Any

from threadpoolctl import ThreadpoolController

from foldwise.analysis.conclusion import Conclusion
from foldwise.arrays import Floats
from foldwise.execution.running import run_unit
from foldwise.execution.units import Clock, History, Outcome, Record, Round
from foldwise.planning.job_data import JobData
from foldwise.search.step import next_step

_THREADS = ThreadpoolController()


class MemoryArtifacts:
    """Artifacts that last as long as this object."""

    def __init__(self) -> None:
        self._kept: list[Any] = []

    def save_array(self, array: Floats) -> str:
        return self.save_model(array)

    def load_array(self, key: str) -> Floats:
        array: Floats = self.load_model(key)
        return array

    def save_model(self, model: Any) -> str:
        self._kept.append(model)
        return str(len(self._kept) - 1)

    def load_model(self, key: str) -> Any:
        return self._kept[int(key)]


def run_search(job_data: JobData, on_progress: Callable[[int, int], None] | None = None) -> tuple[Conclusion, History]:
    """`on_progress` gets the units done and the units known so far. One thread, as in a worker, gives the same bits."""
    history, began = History([], MemoryArtifacts()), monotonic()
    with _THREADS.limit(limits=1):
        while isinstance(step := next_step(job_data, replace(history, clock=Clock(monotonic() - began))), Round):
            history.steps.append(step.log)
            total = len(history.records) + len(step.units)
            for unit in step.units:
                late = unit.skippable and step.deadline is not None and monotonic() - began > step.deadline
                outcome = Outcome(skipped=True) if late else run_unit(job_data, unit, history.artifacts)
                history.records.append(Record(unit, outcome))
                if on_progress:
                    on_progress(len(history.records), total)
    return step, history
