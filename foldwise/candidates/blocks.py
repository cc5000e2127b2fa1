"""Blocks of candidates, checked and expanded into their product."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from foldwise.candidates.description import keys_of
from foldwise.candidates.values import GridValues
from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.learners import LEARNERS, Learner, Parameter, identity, learner_of
from foldwise.learners.registry import BoundName
from foldwise.preprocessing.polynomial import TRANSFORM, WITH_DEGREE
from foldwise.preprocessing.registry import inactive_steps, step_conflict, step_parameters
from foldwise.schemas.base import Params, Task

TRIALS = Parameter("trials", "How many candidates to search for, in place of the product.", None, integer=(1, 1_000))
# Keys that make no difference are only found by expanding, so a product may be this much larger than its candidates.
_SLACK = 3


def expand(blocks: list[Params], task: Task, limit: int) -> list[Params]:
    """The distinct candidates, in the order of the spec. Blocks with `trials` get theirs during the search."""
    products = [
        found
        for number, block in enumerate(blocks)
        if TRIALS.name not in block
        for found in axes_by_learner(block, f"candidates.{number}", task)
    ]
    count = sum(math.prod(axis.size for axis in axes.values()) for _, _, axes in products)
    if count <= _SLACK * limit:
        distinct = {
            identity(params): params
            for field, learner, axes in products
            for params in _candidates(field, learner, axes, task)
        }
        if (count := len(distinct)) <= limit:
            return list(distinct.values())
    size = f"{count:,}" if count < 10**18 else "over a billion billion"
    raise InvalidInput(
        "candidates",
        f"the blocks make {size} candidates, and the limit is {limit:,}. "
        'Try fewer values of each key, for instance with {"from": ..., "to": ..., "count": 10}.',
    )


def differ_only_in(key: str, first: Params, second: Params) -> bool:
    """Whether two candidates that have `key` lie on one line of the grid."""
    ignored = {key, "regularizer"} if 0 in (first[key], second[key]) else {key}  # At 0 the regularizer is dropped.
    return all(first.get(name) == second.get(name) for name in (first.keys() | second.keys()) - ignored)


def axes_by_learner(block: Params, field: str, task: Task) -> Iterator[tuple[str, Learner, dict[str, GridValues]]]:
    """For each of the block's learners, the axes that it has a key for."""
    if "learner" not in block:
        raise InvalidInput(f"{field}.learner", f"a block needs a learner. {suggestion('', LEARNERS)}")
    learners = _learners(GridValues.of(block["learner"], f"{field}.learner"))
    _refuse_unknown_keys(block, field, learners)
    axes = {key: GridValues.of(value, f"{field}.{key}") for key, value in block.items() if key != "learner"}
    for learner in learners:
        if task not in learner.tasks:
            raise InvalidInput(
                f"{field}.learner",
                f"{shown(learner.name)} is for {learner.tasks[0]}, and this job's task is {task}. "
                "Choose another learner, or set `task`.",
            )
        own = {key.name for key in keys_of(learner, task)}
        for key in (*keys_of(learner), *step_parameters()):
            if key.name in axes and key.name not in own:  # A value is checked even where it is dropped.
                axes[key.name].check_ends(key)
        yield field, learner, {name: axis for name, axis in axes.items() if name in own}


def _learners(names: GridValues) -> list[Learner]:
    listed = [name for name in names.given if isinstance(name, str)] if isinstance(names.given, list) else []
    for name in listed:
        if name not in LEARNERS and name in LEARNERS.plugins.failures:
            raise InvalidInput(names.field, LEARNERS.plugins.failures[name])
    known = (*LEARNERS, *(name for name in listed if isinstance(name, BoundName)))
    learners = [learner_of({"learner": name}) for name in names.values(Parameter("learner", "", None, choices=known))]
    if reason := next(filter(None, (learner.unavailable() for learner in learners)), None):
        raise InvalidInput(names.field, reason)
    return learners


def _refuse_unknown_keys(block: Params, field: str, learners: list[Learner]) -> None:
    declared = [key for learner in learners for key in learner.declared()]
    known = dict.fromkeys(["learner", *(key.name for key in (TRIALS, *declared, *step_parameters()))])
    names = " or ".join(learner.name for learner in learners)
    for key in block:
        if key not in known:
            place = f"{field}.{key}" if key.isidentifier() and len(key) < 60 else field
            raise InvalidInput(place, f"{shown(key)} is no key of {names}. {suggestion(key, known)}")
    transforms = GridValues.of(block.get("transform", TRANSFORM.default), f"{field}.transform").values(TRANSFORM)
    if "degree" in block and not set(transforms) & set(WITH_DEGREE):
        own = next((name for name in ("kernel_degree", "learner__degree") if name in known), None)
        kernel = f", or use `{own}` for the learner's own degree" if own else ""
        raise InvalidInput(
            f"{field}.degree",
            f'no transform in this block has a degree. Add "transform": "polynomial" or "legendre"{kernel}.',
        )


def _candidates(field: str, learner: Learner, axes: dict[str, GridValues], task: Task) -> Iterator[Params]:
    keys = {key.name: key for key in keys_of(learner, task)}
    values: list[list[Any]] = [axis.values(keys[name]) for name, axis in axes.items()]
    for combination in product(*values):
        yield candidate_of(field, learner, dict(zip(axes, combination, strict=True)))


def candidate_of(field: str, learner: Learner, values: Params) -> Params:
    """The candidate of checked values, less those that make no difference. Raises InvalidInput if they conflict."""
    params = {"learner": learner.name, **values}
    if conflict := learner.conflict(params) or step_conflict(params, learner):
        raise InvalidInput(field, conflict)
    inactive = learner.inactive(params) | inactive_steps(params)
    return {key: value for key, value in params.items() if key not in inactive}
