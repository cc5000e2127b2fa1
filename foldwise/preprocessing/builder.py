"""A candidate's steps as one value, from which both the folds and g get their transformers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from foldwise.learners import learner_of
from foldwise.preprocessing.polynomial import Transform
from foldwise.preprocessing.registry import STEPS, other_steps, with_step_defaults
from foldwise.preprocessing.step import Branch, FeatureShape, Stage, Width
from foldwise.preprocessing.transformers import TargetScale
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params


@dataclass(frozen=True)
class Preprocessing:
    """Equal for candidates that see the same z."""

    transform: Transform
    others: tuple[tuple[str, Any], ...]
    """The other step keys that are not at their defaults."""
    is_sparse: bool = False

    @classmethod
    def of(cls, params: Params, shape: FeatureShape) -> "Preprocessing":
        others = tuple(other_steps(params).items())
        keys = with_step_defaults(params) if others else None
        is_sparse = keys is not None and any(step.is_sparse(keys, shape, learner_of(params)) for step in STEPS)
        return cls(Transform.of(params, shape.numbers), others, is_sparse)

    @cached_property
    def keys(self) -> Params:
        return with_step_defaults({**self.transform.keys, **dict(self.others), "sparse": self.is_sparse})

    def width(self, shape: FeatureShape) -> Width:
        width = Width()
        for step in STEPS:
            width = step.width(self.keys, shape, width)
        return width

    def branches(self, data: TrainingData) -> list[Branch]:
        found = [branch for step in STEPS for branch in step.branches(self.keys, data)]
        return sorted(found, key=lambda branch: not branch.is_categorical)

    def stages(self, data: TrainingData) -> list[Stage]:
        """What follows the branches."""
        return [stage for step in STEPS for stage in step.stages(self.keys, data)]

    def target_transformer(self) -> TargetScale | None:
        made = (step.target_transformer(self.keys) for step in STEPS)
        return next((transformer for transformer in made if transformer is not None), None)
