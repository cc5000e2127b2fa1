"""z for a group of linear candidates, laid out so that each candidate's z is a prefix of the widest.

The columns are the constant if it is penalised, then the levels, then the terms. Every level has its place in every
split, and is zero where training did not see it. Arrays are [columns, rows].
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.learners import Training
from foldwise.numerics.arrays import Floats, Ints
from foldwise.preprocessing.arrays import MAX_LEVELS, OneHot, impute, medians
from foldwise.preprocessing.polynomial import Transform
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params
from foldwise.solvers.linear.basis import basis_of

EPSILON = float(np.finfo(float).eps)
MAX_OFFSET = 1e6
"""A column whose mean is this many times its deviation is mostly rounding."""


def design_identity(params: Params, numbers: int) -> Hashable:
    """A value that is equal for candidates whose terms are prefixes of one another's, and whose rows weigh the same."""
    scale = Transform.of(params, numbers).scale
    return scale, params.get("transform") == "legendre", params.get("class_weight")


def centre(values: Floats, weights: Floats | None) -> Floats:
    """Subtract each line's weighted mean in place, and return it. A constant line becomes exactly 0."""
    first = values[:, 0 if weights is None else weights.argmax()].copy()
    values -= first[:, None]
    mean = values.sum(axis=1) / values.shape[1] if weights is None else values @ weights / weights.sum()
    values -= mean[:, None]
    return np.asarray(first + mean)


@dataclass(frozen=True)
class Scaling:
    """x becomes (x − centre) / spread."""

    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, scale: str, numbers: Floats) -> "Scaling":
        """What scikit-learn's scalers learn from [numbers, rows], without the time of their checks."""
        count = numbers.shape[1]
        if scale == "none":
            return cls(np.zeros(len(numbers)), np.ones(len(numbers)))
        if scale == "minmax":
            return cls.of_range(numbers.min(axis=1), numbers.max(axis=1))
        mean = numbers.sum(axis=1) / count
        centred = numbers - mean[:, None]
        variance = (np.vecdot(centred, centred) - centred.sum(axis=1) ** 2 / count) / count
        if not np.isfinite(variance).all():
            raise FloatingPointError("the numbers are too large to scale")
        constant = variance <= count * EPSILON * variance + (count * EPSILON * mean) ** 2
        return cls(mean, np.sqrt(np.where(constant, 1.0, variance)))

    @classmethod
    def of_range(cls, low: Floats, high: Floats) -> "Scaling":
        half = np.where(high - low < 10 * EPSILON, 1.0, high - low) / 2
        return cls(low + half, half)

    def apply(self, numbers: Floats) -> Floats:
        """Scale the numbers in place."""
        numbers -= self.centre[:, None]
        numbers /= self.spread[:, None]
        return numbers


@dataclass(frozen=True)
class Design:
    """How rows become z, targets and weights."""

    training_data: TrainingData
    transform: Transform
    """The widest of the group."""
    balanced: bool
    constant: bool
    """Whether the constant is a column; otherwise the intercept is free, and centring takes its place."""

    @classmethod
    def of(cls, training_data: TrainingData, group: list[Params], constant: bool) -> tuple["Design", Ints]:
        """The design, and how many of its columns each candidate uses."""
        transforms = [Transform.of(params, len(training_data.columns)) for params in group]
        widest = max(transforms, key=lambda transform: transform.terms)
        design = cls(training_data, widest, bool(group[0].get("class_weight")), constant)
        return design, design.first_term + np.array([transform.terms for transform in transforms])

    @cached_property
    def level_starts(self) -> Ints:
        """Where each category's columns begin, and last where the terms do."""
        return np.cumsum(
            [self.constant, *(min(count, MAX_LEVELS) for count in self.training_data.levels)], dtype=np.intp
        )

    @cached_property
    def first_term(self) -> int:
        return int(self.level_starts[-1])

    @property
    def width(self) -> int:
        return self.first_term + self.transform.terms

    @cached_property
    def odd(self) -> Floats:
        """1 for each column that `symmetry` penalises."""
        levels = np.arange(self.first_term) >= self.constant
        return np.concatenate([levels, self.transform.degrees % 2], dtype=float)

    @cached_property
    def high_cardinality(self) -> list[int]:
        """The categories that have so many levels that the training rows decide which are merged."""
        return [column for column, count in enumerate(self.training_data.levels) if count > MAX_LEVELS]

    @cached_property
    def targets(self) -> Floats:
        """y, or ±1 for the later of two classes or for each of more. [outputs, rows]"""
        target = self.training_data.target
        if not target.classes:
            return target.y[None]
        return np.where(target.y == np.arange(int(target.classes == 2), target.classes)[:, None], 1.0, -1.0)

    def weights(self, rows: Ints) -> Floats | None:
        """The weights of these rows when they are the training rows."""
        target = self.training_data.target.take(rows)
        if not self.balanced:
            return target.weights
        return Training(np.empty(0), target.y, target.weights, target.task, 0, rows[:0]).balanced().weights

    def places(self, train: Ints) -> dict[int, Ints]:
        """For each high-cardinality category, each code's place among that category's columns; -1 if unseen."""
        codes, levels = self.training_data.codes, self.training_data.levels
        return {
            column: OneHot.fit(codes[train, column, None], (levels[column],)).places[0]
            for column in self.high_cardinality
        }

    def numbers(self, rows: Ints, fill: Floats) -> Floats:
        """A copy with no missing values. [numbers, rows]"""
        return impute(self.training_data.numbers_of(rows), fill, self.training_data.incomplete).T

    def write(self, scaled: Floats, rows: Ints, places: dict[int, Ints], out: Floats) -> Floats:
        """Fill `out` [width, rows] with z."""
        out[: self.constant] = 1
        self.write_levels(rows, places, out)
        basis_of(self.transform).expand(scaled, out[self.first_term :])
        return out

    def write_levels(self, rows: Ints, places: dict[int, Ints], out: Floats) -> None:
        if not self.training_data.levels:
            return
        out[self.constant : self.first_term] = 0
        columns = self.training_data.codes[rows].T.astype(np.intp)
        for category, place in places.items():
            columns[category] = place[columns[category]]
        # An unseen level writes a 0, to its own category's first column.
        out[np.maximum(columns, 0) + self.level_starts[:-1, None], np.arange(len(rows))] = columns >= 0

    def sides(self, train: Ints, held: Ints, fill: Floats | None = None) -> tuple[Floats, Floats]:
        """z of the training rows and of the held rows, with every step fitted on the former."""
        numbers = self.training_data.numbers_of(train)
        fill = medians(numbers.T, self.training_data.incomplete) if fill is None else fill
        numbers = impute(numbers, fill, self.training_data.incomplete).T
        scaling, places = Scaling.fit(self.transform.scale, numbers), self.places(train)
        z = self._z(scaling.apply(numbers), train, places)
        if np.array_equal(train, held):
            return z, z.copy()
        return z, self._z(scaling.apply(self.numbers(held, fill)), held, places)

    def _z(self, scaled: Floats, rows: Ints, places: dict[int, Ints]) -> Floats:
        if self.transform.degree == 1 and not self.first_term:
            return scaled[: self.width]
        return self.write(scaled, rows, places, np.empty((self.width, len(rows))))
