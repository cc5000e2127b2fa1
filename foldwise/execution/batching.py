"""Cut work into units of seconds each. Nothing here depends on the machine, so neither does any result."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

from foldwise.execution.units import Batch, Unit
from foldwise.schemas.base import Params
from foldwise.solvers import Cost, JobShape, Solver, groups_of
from foldwise.solvers.refit import Refit

_UNITS = 24
_MOST_UNITS = 2_000
_SHORTEST, _LONGEST = 0.1, 4.0
_MOST_PART_BYTES = 2**28
_ALWAYS_AFFORDABLE = 1.0


@dataclass(frozen=True)
class FitRequest:
    """Candidates that still lack a block of a resampling's splits."""

    resampling: str
    shape: JobShape
    candidates: dict[int, Params]
    block: range
    alone: bool = False
    """Whether its units must hold nothing else, because its candidate may be what killed an earlier one."""


@dataclass(frozen=True)
class _Group:
    work: FitRequest
    solver: Solver
    indexes: list[int]
    cost: Cost

    @classmethod
    def of(cls, work: FitRequest, solver: Solver, indexes: list[int]) -> "_Group":
        return cls(work, solver, indexes, solver.cost([work.candidates[index] for index in indexes], work.shape))

    @property
    def seconds(self) -> float:
        return self.cost.setup + self.cost.per_split * len(self.work.block)


def cut(works: list[FitRequest], share: bool) -> list[Unit]:
    """Cheap groups come first, so that a time budget or an impatient caller has finished candidates to look at."""
    groups = [_Group.of(work, *found) for work in works for found in groups_of(work.candidates, work.shape, share)]
    total = sum(group.seconds for group in groups)
    aim = max(min(max(total / _UNITS, _SHORTEST), _LONGEST), total / _MOST_UNITS)
    groups = [piece for group in groups for piece in _divided(group, aim)]
    groups.sort(key=lambda group: (group.work.alone, group.work.resampling != "baseline", group.seconds))
    cheapest = next((group for group in groups if group.work.resampling == "main"), None)
    units: list[Unit] = []
    for group in groups:
        # Whatever the budget, there is a baseline, and an answer if one is to be had at once.
        needed = group.work.resampling == "baseline" or (group is cheapest and group.seconds <= _ALWAYS_AFFORDABLE)
        for part, seconds in _parts(group, aim):
            if units and not group.work.alone and units[-1].seconds + seconds <= aim:
                last = units.pop()
                parts, seconds, skippable = [*last.parts, part], last.seconds + seconds, last.skippable and not needed
            else:
                parts, skippable = [part], not needed
            units.append(Unit(parts=parts, seconds=seconds, skippable=skippable))
    return units


def _divided(group: _Group, aim: float) -> Iterator[_Group]:
    """Plain refits share only a fold's preprocessing, so they may be cut by candidates too."""
    if not isinstance(group.solver, Refit):
        yield group
        return
    shape, candidates = group.work.shape, group.work.candidates
    room = max(aim, 5 * shape.fold_seconds(candidates[group.indexes[0]]))
    chunk: list[int] = []
    filled = 0.0
    for seconds, index in sorted((shape.fit_seconds(candidates[index]), index) for index in group.indexes):
        if chunk and filled + seconds > room:
            yield _Group.of(group.work, group.solver, chunk)
            chunk, filled = [], 0.0
        chunk.append(index)
        filled += seconds
    yield _Group.of(group.work, group.solver, chunk)


def _parts(group: _Group, aim: float) -> Iterator[tuple[Batch, float]]:
    """Blocks of splits, long enough that what each must set up anew stays a small share."""
    work, cost = group.work, group.cost
    affordable = max(aim - cost.setup, 3 * cost.setup) / max(cost.per_split, 1e-12)
    storable = _MOST_PART_BYTES / (8 * len(group.indexes) * (2 + work.shape.classes) * work.shape.held)
    count = ceil(len(work.block) / max(1, int(min(affordable, storable))))
    params = [work.candidates[index] for index in group.indexes]
    for number in range(count):
        first, stop = (work.block.start + len(work.block) * edge // count for edge in (number, number + 1))
        part = Batch(
            resampling=work.resampling,
            solver=group.solver.name,
            indexes=group.indexes,
            params=params,
            first=first,
            stop=stop,
        )
        yield part, cost.setup + cost.per_split * (stop - first)
