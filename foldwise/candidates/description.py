"""The registry, as callers read it."""

from inspect import getdoc
from typing import Any

from foldwise.learners.learner import Learner
from foldwise.learners.parameters import Parameter
from foldwise.learners.registry import LEARNERS
from foldwise.preprocessing.polynomial import TRANSFORM_PARAMETERS
from foldwise.schemas.base import Task, Value


class ParameterInfo(Value):
    """A key that a block of candidates may hold."""

    name: str
    """The key."""
    description: str
    """What it does."""
    accepts: str
    """The values that it takes."""
    default: Any
    """Its value unless given."""
    task: Task | None
    """The only task that it applies to, if there is one."""


class LearnerInfo(Value):
    """A value of a block's `learner`."""

    name: str
    """What a block calls it."""
    description: str
    """What it is."""
    tasks: list[Task]
    """What it can learn."""
    takes_weights: bool
    """Whether it works with a `weight_column`."""
    has_probabilities: bool
    """Whether it gives the probabilities that `log_loss` and `brier` need."""
    parameters: list[ParameterInfo]
    """Its own keys, then those of the transform."""


def keys_of(learner: Learner, task: Task | None = None) -> list[Parameter]:
    """All that a block may say of this learner."""
    return [*learner.declared(task), *(TRANSFORM_PARAMETERS if learner.reads_features else ())]


def describe_learners() -> list[LearnerInfo]:
    """Every learner, simplest first."""
    return [
        LearnerInfo(
            name=learner.name,
            description=getdoc(learner) or "",
            tasks=list(learner.tasks),
            takes_weights=learner.takes_weights,
            has_probabilities=learner.has_probabilities,
            parameters=[
                ParameterInfo(
                    name=key.name, description=key.description, accepts=key.accepted, default=key.default, task=key.task
                )
                for key in keys_of(learner)
            ],
        )
        for learner in LEARNERS.values()
    ]
