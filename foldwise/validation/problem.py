"""The rows that a job uses, as arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.learners import Task
from foldwise.values import Floats, Ints


@dataclass(frozen=True)
class Target:
    """All that a metric needs to know of some rows."""

    y: NDArray[Any]  # [rows]: floats, or the codes 0..classes-1 of the sorted labels
    weights: Floats | None = None
    classes: int = 0
    """How many the dataset has; 0 for regression."""
    positive: int | None = None
    """The code of the positive label. Past two classes, None averages over the classes."""

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    def take(self, rows: Ints | slice) -> "Target":
        return Target(self.y[rows], None if self.weights is None else self.weights[rows], self.classes, self.positive)


@dataclass(frozen=True)
class Problem:
    """Features and target. Nothing in it has been fitted, and nothing may write to it."""

    numbers: Floats  # [rows, numbers], column by column in memory; NaN is missing
    codes: Ints  # [rows, categories]: each level's place in sorted order, missing last
    levels: tuple[int, ...]
    """How many codes each category has."""
    target: Target
    seed: int

    def __len__(self) -> int:
        return len(self.target.y)

    @cached_property
    def incomplete(self) -> Ints:
        """The numbers that have missing values."""
        return np.flatnonzero([np.isnan(column).any() for column in self.numbers.T])

    def numbers_of(self, rows: Ints) -> Floats:
        """A copy, column by column like a DataFrame's, so that sums round as they do in a Pipeline."""
        return self.numbers.T.take(rows, axis=1).T

    def take(self, rows: Ints) -> "Problem":
        return replace(self, numbers=self.numbers_of(rows), codes=self.codes[rows], target=self.target.take(rows))
