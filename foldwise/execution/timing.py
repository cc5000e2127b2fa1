"""How long a job's fits have really taken, beside their estimates. Only a time budget may act on it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from foldwise.execution.threads import speedup
from foldwise.execution.units import Batch, Record, Unit
from foldwise.schemas.base import Params


@dataclass(frozen=True)
class Timing:
    """A batch that has ended. `batch.seconds` is its estimate."""

    batch: Batch
    measured: float
    """As if on one thread."""


def timings(records: Sequence[Record]) -> list[Timing]:
    return [
        Timing(batch, measured * speedup(record.unit.threads))
        for record in records
        for batch, measured in zip(record.unit.batches, record.outcome.seconds, strict=False)
        if batch.seconds and batch.resampling != "baseline"
    ]


class Slowdown:
    """Measured seconds over estimated ones, for each learner."""

    def __init__(self, found: Sequence[Timing]) -> None:
        by_learner: dict[str, list[Timing]] = defaultdict(list)
        for timing in found:
            for learner in {params["learner"] for params in timing.batch.params}:
                by_learner[learner].append(timing)
        # That some learners beat their estimates says little of another, but a slow machine slows them all.
        self._untried = max(1.0, _ratio(found)) if found else 1.0
        self._by_learner = {learner: _ratio(own) for learner, own in by_learner.items()}

    def of(self, group: Iterable[Params]) -> float:
        """The largest among the group's learners."""
        return max(self._by_learner.get(params["learner"], self._untried) for params in group)

    def seconds(self, unit: Unit) -> float:
        """What a unit's batches are likely to take."""
        return sum(batch.seconds * self.of(batch.params) for batch in unit.batches) / speedup(unit.threads)


def _ratio(found: Sequence[Timing]) -> float:
    return sum(timing.measured for timing in found) / sum(timing.batch.seconds for timing in found)
