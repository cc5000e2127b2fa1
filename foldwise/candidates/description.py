"""The registry, as callers read it."""

from inspect import getdoc

from foldwise.learners.learner import Learner
from foldwise.learners.parameters import Parameter
from foldwise.learners.registry import LEARNERS
from foldwise.preprocessing.registry import step_parameters
from foldwise.schemas.base import Task
from foldwise.schemas.workbench import LearnerInfo, ParameterInfo


def keys_of(learner: Learner, task: Task | None = None) -> list[Parameter]:
    """All that a block may say of this learner."""
    steps = [key for key in step_parameters() if task is None or key.task in (None, task)]
    return [*learner.declared(task), *(steps if learner.reads_features else ())]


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
