"""Pack fits into units of seconds each. Nothing here depends on the machine, so neither does any result."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil

from foldwise.execution.units import Batch, Unit
from foldwise.schemas.base import Params
from foldwise.solvers import Cost, JobShape, Solver, groups_of
from foldwise.solvers.refit import Refit

_UNITS = 24
_MOST_UNITS = 2_000
_SHORTEST, _LONGEST = 0.1, 4.0
_MOST_BATCH_BYTES = 2**28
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
    required: bool = False
    """Whether a spent time budget may not skip it."""
    priority: Mapping[int, int] | None = None
    """By index, the order in which to fit, lowest first; None for the cheapest first."""


@dataclass(frozen=True)
class _Group:
    request: FitRequest
    solver: Solver
    indexes: list[int]
    cost: Cost

    @classmethod
    def of(cls, request: FitRequest, solver: Solver, indexes: list[int]) -> "_Group":
        return cls(
            request, solver, indexes, solver.cost([request.candidates[index] for index in indexes], request.shape)
        )

    @property
    def seconds(self) -> float:
        return self.cost.setup + self.cost.per_split * len(self.request.block)

    @property
    def order(self) -> tuple[bool, bool, float]:
        request, priority = self.request, self.request.priority
        place = self.seconds if priority is None else min(priority[index] for index in self.indexes)
        return request.alone, not request.required, place


def pack_units(requests: list[FitRequest], *, share: bool, keep_cheapest: bool) -> list[Unit]:
    """Cheap groups come first unless a request gives an order, and a group's splits follow one another.

    So a time budget, or an impatient caller, has finished candidates to look at. With `keep_cheapest`, no budget
    skips the cheapest group if it takes only a moment.
    """
    groups = [
        _Group.of(request, *found)
        for request in requests
        for found in groups_of(request.candidates, request.shape, share)
    ]
    total = sum(group.seconds for group in groups)
    aim = max(min(max(total / _UNITS, _SHORTEST), _LONGEST), total / _MOST_UNITS)
    groups = [piece for group in groups for piece in _divided(group, aim)]
    groups.sort(key=lambda group: group.order)
    cheapest = next((group for group in groups if keep_cheapest and group.request.resampling == "main"), None)
    units: list[Unit] = []
    for group in groups:
        needed = group.request.required or (group is cheapest and group.seconds <= _ALWAYS_AFFORDABLE)
        for batch in _batches(group, aim):
            unit = Unit(batches=[batch], seconds=batch.seconds, skippable=not needed)
            if units and not group.request.alone and units[-1].seconds + unit.seconds <= aim:
                unit = _joined(units.pop(), unit)
            units.append(unit)
    return units


def _joined(first: Unit, second: Unit) -> Unit:
    skippable = first.skippable and second.skippable
    return Unit(batches=first.batches + second.batches, seconds=first.seconds + second.seconds, skippable=skippable)


def _divided(group: _Group, aim: float) -> Iterator[_Group]:
    """Plain refits share only a fold's preprocessing, so they may be cut by candidates too."""
    if not isinstance(group.solver, Refit):
        yield group
        return
    shape, candidates = group.request.shape, group.request.candidates
    room = max(aim, 5 * shape.fold_seconds(candidates[group.indexes[0]]))
    chunk: list[int] = []
    filled = 0.0
    seconds = {index: shape.fit_seconds(candidates[index]) for index in sorted(group.indexes)}
    for index in sorted(seconds, key=(group.request.priority or seconds).__getitem__):
        if chunk and filled + seconds[index] > room:
            yield _Group.of(group.request, group.solver, chunk)
            chunk, filled = [], 0.0
        chunk.append(index)
        filled += seconds[index]
    yield _Group.of(group.request, group.solver, chunk)


def _batches(group: _Group, aim: float) -> Iterator[Batch]:
    """Blocks of splits, long enough that what each must set up anew stays a small share."""
    request, cost = group.request, group.cost
    affordable = max(aim - cost.setup, 3 * cost.setup) / max(cost.per_split, 1e-12)
    storable = _MOST_BATCH_BYTES / (8 * len(group.indexes) * (2 + request.shape.classes) * request.shape.held)
    count = ceil(len(request.block) / max(1, int(min(affordable, storable))))
    params = [request.candidates[index] for index in group.indexes]
    for number in range(count):
        first, stop = (request.block.start + len(request.block) * edge // count for edge in (number, number + 1))
        yield Batch(
            resampling=request.resampling,
            solver=group.solver.name,
            indexes=group.indexes,
            params=params,
            first=first,
            stop=stop,
            seconds=cost.setup + cost.per_split * (stop - first),
        )
