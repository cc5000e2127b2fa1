"""The rows that a job uses, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldwise.arrays import Floats, Ints
from foldwise.metrics.target import Target


@dataclass(frozen=True)
class TrainingData:
    """Features and target. Nothing in it has been fitted, and nothing may write to it."""

    columns: Sequence[Floats]
    """Each number, with NaN for missing. They lie apart so that they can be the mapped table's own memory."""
    codes: Ints  # [rows, categories]: each level's place in sorted order, missing last
    levels: tuple[int, ...]
    """How many codes each category has."""
    target: Target
    seed: int
    complete: frozenset[int] = frozenset()
    """Numbers that are known to have no missing value, which saves looking."""

    def __len__(self) -> int:
        return len(self.target.y)

    @cached_property
    def incomplete(self) -> Ints:
        """The numbers that have missing values."""
        doubtful = (number for number in range(len(self.columns)) if number not in self.complete)
        return np.array([number for number in doubtful if np.isnan(self.columns[number]).any()], np.intp)

    def numbers_of(self, rows: Ints) -> Floats:
        """A copy, column by column like a DataFrame's, so that sums round as they do in a Pipeline. [rows, numbers]"""
        found = np.empty((len(self.columns), len(rows)))
        for values, line in zip(self.columns, found, strict=True):
            values.take(rows, out=line, mode="clip")  # The default mode would copy twice.
        return found.T

    def stacked(self, numbers: Ints) -> Floats:
        """A copy of some numbers. [numbers, rows]"""
        return np.array([self.columns[number] for number in numbers]).reshape(len(numbers), len(self))

    def take(self, rows: Ints) -> "TrainingData":
        columns = [values[rows] for values in self.columns]
        return replace(self, columns=columns, codes=self.codes[rows], target=self.target.take(rows))
