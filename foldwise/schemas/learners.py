"""The learners, as callers read of them."""

from typing import Any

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
