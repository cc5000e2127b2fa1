"""A job's steps and units run one by one, on a clock that the test controls."""

from dataclasses import replace

from foldwise.execution.memory import MemoryArtifacts
from foldwise.execution.running import run_unit
from foldwise.execution.threads import speedup
from foldwise.execution.units import Clock, History, Outcome, Record, Round
from foldwise.search.scheduler import next_round


def stored(value):
    return type(value).model_validate_json(value.model_dump_json(by_alias=True))


def run_in_time(job_data, unit, history, slowdown=1):
    """A unit's outcome, as if each batch had taken `slowdown` times its estimate on any machine."""
    seconds = [slowdown * batch.seconds / speedup(unit.threads) for batch in unit.batches]
    return run_unit(job_data, unit, history.artifacts).model_copy(update={"seconds": seconds})


def drive(job_data, fate=lambda unit: None, history=None, rounds=None):
    """Run each round backwards and through JSON, as workers may; `fate` can stand in for a unit's outcome."""
    history = history or History([], MemoryArtifacts())
    while len(history.rounds) != rounds and isinstance(step := next_round(job_data, history), Round):
        assert step.units
        history.rounds.append(stored(step.log))
        units = list(map(stored, step.units))
        outcomes = [fate(unit) or run_in_time(job_data, unit, history) for unit in reversed(units)]
        history.records.extend(map(Record, units, map(stored, reversed(outcomes))))
    return step, history


def drive_in_time(job_data, slowdown, workers=1):
    """Every unit takes `slowdown` times its estimate, and is skipped at the deadline as a service skips it.

    Returns the conclusion, the history and the seconds that the job took.
    """
    history, now = History([], MemoryArtifacts()), 0.0
    while isinstance(step := next_round(job_data, replace(history, clock=Clock(now, workers))), Round):
        history.rounds.append(step.log)
        free = [now] * workers
        for unit in step.units:
            start = free.pop(free.index(min(free)))
            end = start + slowdown * unit.seconds / speedup(unit.threads)
            if unit.skippable and step.deadline is not None and end > step.deadline:
                outcome, end = Outcome(skipped=True), max(start, step.deadline)
            else:
                outcome = run_in_time(job_data, unit, history, slowdown)
            history.records.append(Record(unit, outcome))
            free.append(end)
        now = max(free)
    return step, history, now


def holds(unit, **keys):
    return any(keys.items() <= params.items() for batch in unit.batches for params in batch.params)
