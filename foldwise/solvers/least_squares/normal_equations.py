"""One split's least-squares problem: its normal equations, and a way to score its validation rows."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from foldwise.numerics.arrays import Floats, Ints
from foldwise.solvers.linear.design import MAX_OFFSET, Design, centre

_LEAST_RESIDUAL = 1e-4


class NormalEquations(ABC):
    """Under a free intercept z and the targets are centred on the training rows' weighted means."""

    count: int
    """Training rows."""
    total_weight: float
    target_means: Floats  # [outputs]: what centring took from the targets
    cross: Floats  # [columns, outputs]: Σ weight·z·y
    squares: Floats  # [columns]: Σ weight·z²; exactly 0 for a column that the training rows say nothing about

    @abstractmethod
    def gram(self, columns: Ints) -> Floats:
        """Σ weight·z·zᵀ over the given columns, as a new array."""

    @abstractmethod
    def scores(self, weights: Floats, levels: Floats) -> Floats:
        """w·z + level of the validation rows: [models, columns] to [models, rows]."""

    @property
    @abstractmethod
    def rows(self) -> "RowEquations":
        """The same problem from its rows, for what normal equations are too coarse to decide."""


class RowEquations(NormalEquations):
    """Made from the split's own rows."""

    def __init__(
        self, design: Design, train: Ints, held: Ints, given: tuple[Floats, Floats | None] | None = None
    ) -> None:
        """`given` is the medians and the rows' weights, where they are not to be those of the training rows."""
        fill, weights = given or (None, design.weights(train))
        z, self.held = design.sides(train, held, fill)
        targets = design.targets[:, train]
        self.count, self.total_weight = len(train), float(len(train) if weights is None else weights.sum())
        self.centre, self.target_means = np.zeros(len(z)), np.zeros(len(targets))
        if not design.constant:
            self.centre, self.target_means = centre(z, weights), centre(targets, weights)
            self.held -= self.centre[:, None]
        if weights is not None:
            roots = np.sqrt(weights)
            z *= roots
            targets *= roots
        self.z, self.targets = z, targets  # [columns, rows] and [outputs, rows], times the roots of the weights
        self.cross, self.squares = z @ targets.T, np.vecdot(z, z)
        self.removed = self.total_weight * self.centre**2
        """What centring took from `squares`."""
        # No model is solved that has a column which overflowed, or of which centring left only rounding.
        sound = np.isfinite(self.squares) & ((self.squares == 0) | (self.squares * MAX_OFFSET**2 >= self.removed))
        self.cross[~sound], self.held[~sound] = np.nan, 0
        self._gram = np.empty((0, 0))

    def gram(self, columns: Ints) -> Floats:
        if len(columns) and columns[-1] >= len(self._gram):
            leading = self.z[: columns[-1] + 1]
            self._gram = leading @ leading.T
        return part_of(self._gram, columns)

    def scores(self, weights: Floats, levels: Floats) -> Floats:
        return np.asarray(weights @ self.held + levels[:, None])

    @property
    def rows(self) -> "RowEquations":
        return self


class GramEquations(NormalEquations):
    """Made from sums over the table's raw columns, which `change` maps to the split's terms."""

    def __init__(self, design: Design, split: tuple[Ints, Floats], sums: Floats, change: Floats) -> None:
        """`split` is the held rows and their raw columns, and `sums` the training rows' Gram matrix of those."""
        (self._held, self._raw), self._design, self._change = split, design, change
        first, end = design.first_term, design.first_term + change.shape[1]
        self.count, self.total_weight = len(design.training_data) - len(self._held), float(sums[-1, -1])
        self._means = sums[-1, :-1] / self.total_weight
        centred = sums[:-1, :-1] - np.outer(sums[-1, :-1], self._means)
        left = np.vstack([centred[:first], self._changed(centred[first:end])])
        self._gram = np.vstack([left.T[:first], self._changed(left.T[first:end])])
        self.cross, self.squares, self.target_means = left[:, end:], self._gram.diagonal(), self._means[end:].copy()
        self._target_squares = centred[end, end]

    def _changed(self, raw: Floats) -> Floats:
        """The change applied to each column. For the numbers themselves it is a diagonal, and then the flags' part."""
        if self._design.transform.degree > 1:
            return self._change @ raw
        terms = len(self._change)
        scaled: Floats = self._change.diagonal()[:, None] * raw[:terms]
        return scaled + self._change[:, terms:] @ raw[terms:] if len(raw) > terms else scaled

    def forget(self, columns: Ints) -> None:
        """Make exactly 0 what subtraction left of columns that are 0 in every training row."""
        self._gram[columns] = self._gram[:, columns] = self.cross[columns] = 0

    def gram(self, columns: Ints) -> Floats:
        return part_of(self._gram, columns)

    def scores(self, weights: Floats, levels: Floats) -> Floats:
        first = self._design.first_term
        raw = np.zeros((len(weights), len(self._raw)))
        raw[:, :first], raw[:, first : first + self._change.shape[1]] = (
            weights[:, :first],
            weights[:, first:] @ self._change,
        )
        raw[:, -1] = levels - raw[:, :-1] @ self._means
        return raw @ self._raw

    def mean_square(self, weights: Floats) -> float | None:
        """One model's mean squared residual on the training rows; None where that would be mostly rounding."""
        residual = self._target_squares - weights @ (2 * self.cross[:, 0] - self._gram @ weights)
        terms = (np.sqrt(self._target_squares) + np.abs(weights) @ np.sqrt(self.squares)) ** 2
        return float(residual / self.total_weight) if residual > _LEAST_RESIDUAL * terms else None

    @cached_property
    def rows(self) -> RowEquations:
        return RowEquations(self._design, np.delete(np.arange(len(self._design.training_data)), self._held), self._held)


def usable_columns(equations: NormalEquations, sizes: Ints) -> tuple[Ints, Ints, NDArray[np.bool_]]:
    """The columns that training says something about, how many each prefix has, and whether it can be solved."""
    columns = np.flatnonzero(equations.squares)
    sizes = np.searchsorted(columns, sizes)
    return columns, sizes, sizes <= np.logical_and.accumulate(np.isfinite(equations.cross[columns]).all(axis=1)).sum()


def part_of(matrix: Floats, columns: Ints) -> Floats:
    """A copy of the given rows and columns, which are in rising order."""
    if not len(columns) or columns[-1] == len(columns) - 1:
        return matrix[: len(columns), : len(columns)].copy()
    return matrix.take(columns, axis=0).take(columns, axis=1)
