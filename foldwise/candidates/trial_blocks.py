"""Blocks with `trials`, whose values are searched and not multiplied out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from foldwise.candidates.blocks import TRIALS, axes_by_learner, candidate_of
from foldwise.candidates.description import keys_of
from foldwise.candidates.spaces import Interval, Space
from foldwise.candidates.values import GridValues
from foldwise.errors import InvalidInput, shown
from foldwise.learners import Learner, Parameter, identity
from foldwise.schemas.base import Params, Task

_MOST_CHOICES = 10_000


@dataclass(frozen=True)
class TrialBlock:
    """One learner's share of a block with `trials`."""

    field: str
    learner: Learner
    space: Space
    trials: int

    def candidate(self, point: Params) -> Params | None:
        """The point's candidate, or None if its values do not go together."""
        try:
            return candidate_of(self.field, self.learner, point)
        except InvalidInput:
            return None

    def extremes(self) -> list[Params]:
        """Every combination of the choices, with all numbers at their lowest and at their highest.

        They stand for the trials when a job is checked against its table and its limits.
        """
        ends = {key: pair for key, values in self.space.items() if (pair := _ends(values))}
        choices = {
            key: values for key, values in self.space.items() if key not in ends and isinstance(values, Sequence)
        }
        if (count := math.prod(map(len, choices.values()))) > _MOST_CHOICES:
            message = f"its lists of choices make {count:,} combinations, and the limit is {_MOST_CHOICES:,}."
            raise InvalidInput(self.field, f"{message} Give fewer.")
        points = [
            dict(zip(choices, combination, strict=True)) | {key: both[end] for key, both in ends.items()}
            for combination in product(*choices.values())
            for end in (0, 1)
        ]
        found = {identity(params): params for params in map(self.candidate, points) if params}
        return list(found.values()) or [candidate_of(self.field, self.learner, points[0])]  # Raises, and says why.


def trial_blocks(blocks: Sequence[Params] | None, task: Task) -> list[TrialBlock]:
    """The blocks of a spec that have `trials`, checked."""
    return [
        found
        for number, block in enumerate(blocks or ())
        if TRIALS.name in block
        for found in _by_learner(block, f"candidates.{number}", task)
    ]


def _by_learner(block: Params, field: str, task: Task) -> Iterator[TrialBlock]:
    trials = TRIALS.checked(block[TRIALS.name], f"{field}.{TRIALS.name}")
    given = {key: value for key, value in block.items() if key != TRIALS.name}
    searched = {key for key, value in given.items() if isinstance(value, dict) and not value.keys() & {"count", "step"}}
    # As a grid of its two ends, an interval is checked like any other range.
    gridded = given | {key: given[key] | {"count": 2} for key in searched}
    for _, learner, axes in axes_by_learner(gridded, field, task):
        keys = {key.name: key for key in keys_of(learner, task)}
        space = {
            name: _interval(axis, keys[name], given[name]) if name in searched else _choices(axis, keys[name])
            for name, axis in axes.items()
        }
        yield TrialBlock(field, learner, space, trials)


def _interval(axis: GridValues, key: Parameter, given: Params) -> Interval | list[Any]:
    if len(ends := sorted(axis.values(key))) == 1:
        return ends
    low, high = ends
    if type(low) is not type(high):
        message = f"{shown(given)} has a share at one end and a count at the other. Give two shares, or two counts."
        raise InvalidInput(axis.field, message)
    return Interval(low, high, bool(given.get("log")), isinstance(low, int))


def _choices(axis: GridValues, key: Parameter) -> list[Any]:
    if axis.size > _MOST_CHOICES:
        raise InvalidInput(axis.field, "it has too many values to choose among. Leave out its `count` or `step`.")
    return axis.values(key)


def _ends(values: Interval | Sequence[Any]) -> tuple[float, float] | None:
    if isinstance(values, Interval):
        return values.low, values.high
    return (min(values), max(values)) if all(type(value) in (int, float) for value in values) else None
