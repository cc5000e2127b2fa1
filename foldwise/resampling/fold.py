"""One split's rows as a learner sees them. Everything is fitted on its training rows alone, and only once."""

from functools import cached_property
from typing import Any

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.learners import Training
from foldwise.preprocessing.arrays import OneHot, fit_scaler, impute, medians, rescale
from foldwise.preprocessing.polynomial import Transform
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params


class Fold:
    """The arrays that it returns are shared between candidates: never write to them."""

    def __init__(self, training_data: TrainingData, train: Ints, validation: Ints) -> None:
        self.training_data, self.train, self.validation = training_data, train, validation
        self.target = training_data.target.take(train)
        self._scaled: dict[str, tuple[Any, Floats, Floats]] = {}
        self._latest: tuple[Transform, Training, Floats] | None = None

    @cached_property
    def present(self) -> Ints:
        """The codes of the classes that the training rows have."""
        return np.flatnonzero(np.bincount(self.target.y)) if self.target.classes else np.empty(0, np.intp)

    @cached_property
    def one_hot(self) -> OneHot:
        return OneHot.fit(self.training_data.codes[self.train], self.training_data.levels)

    def scaled(self, scale: str) -> tuple[Any, Floats, Floats]:
        """The fitted scaler or None, and the training and validation numbers, imputed and scaled."""
        if scale not in self._scaled:
            sides = [self.training_data.numbers_of(rows) for rows in (self.train, self.validation)]
            fill = medians(sides[0].T, self.training_data.incomplete)
            sides = [impute(side, fill, self.training_data.incomplete) for side in sides]
            if scaler := fit_scaler(scale, sides[0]):
                sides = [rescale(scaler, side) for side in sides]
            self._scaled[scale] = (scaler, sides[0], sides[1])
        return self._scaled[scale]

    def transformed(self, params: Params) -> tuple[Training, Floats]:
        """What the candidate's learner is fitted to, and z of the validation rows. The latest is kept."""
        transform = Transform.of(params, len(self.training_data.columns))
        if self._latest is None or self._latest[0] != transform:
            self._latest = None  # Frees the previous z before the next is made.
            _, *sides = self.scaled(transform.scale)
            z, held = (
                self.one_hot.append(transform.expand(side), self.training_data.codes[rows])
                for side, rows in zip(sides, (self.train, self.validation), strict=True)
            )
            degrees = np.concatenate([transform.degrees, np.ones(self.one_hot.width, np.intp)])
            self._latest = (transform, self._training(z, degrees), held)
        return self._latest[1:]

    def featureless(self) -> tuple[Training, Floats]:
        """The same for a learner that reads no features."""
        return self._training(np.zeros((len(self.train), 1)), np.ones(1, np.intp)), np.zeros((len(self.validation), 1))

    def _training(self, z: Floats, degrees: Ints) -> Training:
        return Training(z, self.target.y, self.target.weights, self.target.task, self.training_data.seed, degrees)
