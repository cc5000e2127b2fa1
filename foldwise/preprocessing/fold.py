"""One split's rows as a learner sees them. Every stage is fitted on its training rows alone, and only once."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.learners import Training
from foldwise.numerics.arrays import Floats, Ints
from foldwise.preprocessing.builder import Preprocessing
from foldwise.preprocessing.monotone import term_directions
from foldwise.preprocessing.step import Branch, FeatureShape, Sides, Stage, identity
from foldwise.preprocessing.transformers import TargetScale, Transformer
from foldwise.preprocessing.transformers.compose import NeverEmpty, side_by_side
from foldwise.preprocessing.transformers.selection import BestTerms
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params


@dataclass
class StageCache:
    """Stages' outputs, within a limit on their bytes. What was used longest ago goes first."""

    limit: int = 2**27
    size: int = 0
    _outputs: dict[Hashable, Sides] = field(default_factory=dict)

    def get(self, settings: Hashable) -> Sides | None:
        if (sides := self._outputs.pop(settings, None)) is not None:
            self._outputs[settings] = sides
        return sides

    def put(self, settings: Hashable, sides: Sides) -> None:
        if _bytes(sides) <= self.limit:
            self._outputs[settings] = sides
            self.size += _bytes(sides)
        while self.size > self.limit:
            self.size -= _bytes(self._outputs.pop(next(iter(self._outputs))))


class Fold:
    """The arrays that it returns are shared between candidates: never write to them."""

    def __init__(
        self, data: TrainingData, train: Ints, validation: Ints, cache: StageCache | None = None, split: int = 0
    ) -> None:
        self.data, self.train, self.validation, self.split = data, train, validation, split
        self.target = data.target.take(train)
        self._cache = cache or StageCache()
        self._latest: tuple[Preprocessing, Training, Any] | None = None

    @cached_property
    def present(self) -> Ints:
        """The codes of the classes that the training rows have."""
        return np.flatnonzero(np.bincount(self.target.y)) if self.target.classes else np.empty(0, np.intp)

    def transformed(self, params: Params) -> tuple[Training, Any]:
        """What the candidate's learner is fitted to, and z of the validation rows. The latest is kept."""
        steps = preprocessing_of(params, self.data)
        if self._latest is None or self._latest[0] != steps:
            self._latest = None  # Frees the previous z before the next is made.
            self._latest = (steps, *self._transformed(steps))
        return self._latest[1:]

    def featureless(self) -> tuple[Training, Floats]:
        """What `transformed` gives, for a learner that reads no features."""
        z = np.zeros((len(self.train), 1))
        return training_of(self.data, z, self.target.y, self.target.weights), np.zeros((len(self.validation), 1))

    def in_target_units(self, params: Params, predictions: Floats) -> Floats:
        """Undo the candidate's `target_transform`, if it has one."""
        transformer, _ = transformed_target(preprocessing_of(params, self.data), self.target.y)
        return predictions if transformer is None else transformer.inverse_transform(predictions)

    def _transformed(self, steps: Preprocessing) -> tuple[Training, Any]:
        branches, y = steps.branches(self.data), transformed_target(steps, self.target.y)[1]
        outputs = [self._output(branch, branch.stages, y) for branch in branches]
        z, held = (NeverEmpty().transform(side_by_side(side, steps.is_sparse)) for side in zip(*outputs, strict=True))
        selectors = [stage.make(self.train) for stage in steps.stages(self.data)]
        for transformer in selectors:
            z, held = transformer.fit_transform(z, y), transformer.transform(held)
        widths = [trained.shape[1] for trained, _ in outputs]
        return training_of(self.data, z, y, self.target.weights, branches, widths, selectors), held

    def _output(self, branch: Branch, stages: Sequence[Stage], y: Any) -> Sides:
        """The output of the branch's first `stages`."""
        if not stages:
            return branch.values(self.train, self.validation)
        *earlier, stage = stages
        if stage.is_only_for_new_rows:
            return self._output(branch, earlier, y)
        settings = (self.split, identity(branch.reader), *(each.settings for each in stages))
        if (sides := self._cache.get(settings)) is None:
            if stage.shortcut:
                sides = stage.shortcut(self.train, self.validation)[1]
            else:
                (trained, held), transformer = self._output(branch, earlier, y), stage.make(self.train)
                sides = transformer.fit_transform(trained, y), transformer.transform(held)
            if stage.is_shared:
                self._cache.put(settings, sides)
        return sides


def preprocessing_of(params: Params, data: TrainingData) -> Preprocessing:
    shape = FeatureShape.model_construct(
        rows=len(data), numbers=len(data.columns), levels=0, classes=data.target.classes, kinds=data.kinds
    )
    return Preprocessing.of(params, shape)


def transformed_target(steps: Preprocessing, y: Any) -> tuple[TargetScale | None, Any]:
    """The fitted transformer of the target, if the steps have one, and what is fitted to."""
    if (transformer := steps.target_transformer()) is None:
        return None, y
    return transformer, transformer.fit_transform(y)


def training_of(
    data: TrainingData,
    z: Any,
    y: Any,
    weights: Floats | None,
    branches: Sequence[Branch] = (),
    widths: Sequence[int] = (),
    later: Sequence[Transformer] = (),
) -> Training:
    """`widths` are the counts of the branches' terms, and `later` the fitted stages that followed them."""
    sized = list(zip(branches, widths, strict=True))
    own = [np.ones(width, np.intp) if branch.degrees is None else branch.degrees for branch, width in sized]
    degrees = np.concatenate(own) if sum(widths) else np.ones(1, np.intp)
    for transformer in later:
        degrees = degrees[transformer.kept_] if isinstance(transformer, BestTerms) else np.ones(z.shape[1], np.intp)
    categorical = sum(width for branch, width in sized if branch.is_categorical)
    directions = term_directions(data.kinds.monotone, sized, later)
    return Training(z, y, weights, data.target.task, data.seed, degrees, categorical, directions=directions)


def _bytes(sides: Sides) -> int:
    return sum(12 * side.nnz if sparse.issparse(side) else side.nbytes for side in sides)
