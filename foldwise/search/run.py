"""Run a whole job on this machine, by the same scheduler and units as a service's workers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import monotonic

from threadpoolctl import ThreadpoolController

from foldwise.analysis.conclusion import Conclusion
from foldwise.execution.memory import MemoryArtifacts
from foldwise.execution.threads import speedup
from foldwise.execution.timing import Slowdown, timings
from foldwise.execution.units import Clock, History, Record, Round, Unit
from foldwise.learners.sklearn_config import default_sklearn
from foldwise.planning.job_data import JobData
from foldwise.search.local_workers import LocalWorkers
from foldwise.search.scheduler import next_round

_THREADS = ThreadpoolController()


@default_sklearn()
def run_search(
    job_data: JobData, on_progress: Callable[[int, int], None] | None = None, workers: int = 1, spent: float = 0
) -> tuple[Conclusion, History]:
    """`on_progress` gets the units done and the units known so far. One thread, as in a worker, gives the same bits.

    `spent` is the seconds that reading and planning took, which count against a time budget.
    """
    history, began = History([], MemoryArtifacts()), monotonic() - spent * job_data.spec.budget_covers_fit
    ended: list[Record] = []

    def is_late(deadline: float | None, unit: Unit) -> bool:
        """A unit cannot be interrupted here, so one that would end too late does not start."""
        if deadline is None or not unit.skippable:
            return False
        needed = _likely_seconds(unit, job_data, Slowdown(timings(ended))) if job_data.spec.budget_covers_fit else 0
        return monotonic() - began + needed > deadline

    with _THREADS.limit(limits=1), LocalWorkers(job_data, history.artifacts, workers) as pool:
        while isinstance(
            scheduled := next_round(job_data, replace(history, clock=Clock(monotonic() - began, workers))), Round
        ):
            records = {}
            for place, outcome in pool.run(scheduled.units, partial(is_late, scheduled.deadline)):
                records[place] = Record(
                    scheduled.units[place], outcome.model_copy(update={"ended": monotonic() - began})
                )
                ended.append(records[place])
                if on_progress:
                    on_progress(len(ended), len(history.records) + len(scheduled.units))
            history.rounds.append(scheduled.log)
            history.records.extend(records[place] for place in sorted(records))
    return scheduled, history


def _likely_seconds(unit: Unit, job_data: JobData, slowdown: Slowdown) -> float:
    """A member of a small table counts as nothing, since it is soon fitted."""
    if unit.refit is None or not (shape := job_data.plan.shape).has_many_rows:
        return slowdown.seconds(unit)
    return unit.seconds * shape.refit_ratio(unit.refit) * slowdown.of([unit.refit]) / speedup(unit.threads)
