"""The network's layers: scores from terms, and the gradient of a loss in the weights.

    x = smoothly clipped, robustly scaled terms           (Holzmüller, Grinsztajn and Steinwart, 2024)
    e_j = M_j sin(f_j x_j + p_j) for each embedded term j (Gorishniy, Rubachev and Babenko, 2022)
    scores = MLP([x, e]), with rectified linear units

Activations are [units, rows], so that each term's embedding is a contiguous block. They have the dtype of x.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FREQUENCIES, EMBEDDING_SIZE = 8, 3
CLIP = 3.0
"""A scaled term stays within this distance of 0."""
FARTHEST = 1e9
"""Where a scaled term is cut before it is squared. The smooth clipping is flat there."""


@dataclass
class Scaling:
    centres: Array  # [terms]
    factors: Array  # [terms]

    @classmethod
    def of(cls, z: Array) -> Self:
        """By the median and the interquartile range; a term of two values by its mean and their distance."""
        lowest, lower, median, upper, highest = np.quantile(z, [0, 0.25, 0.5, 0.75, 1], axis=0)
        deviation, is_flag = z.std(axis=0), flags(z)
        spread = np.where(upper > lower, np.maximum(upper - lower, 0.3 * deviation), 2 * deviation)
        spread = np.where(is_flag, highest - lowest, spread)
        factors = np.divide(1, spread, out=np.zeros(len(spread)), where=spread > 1e-300)
        return cls(np.where(is_flag, z.mean(axis=0), median), factors)

    def scaled(self, z: Array) -> Array:
        x = ((z - self.centres) * self.factors).clip(-FARTHEST, FARTHEST)
        return np.asarray(x / np.sqrt(1 + x * x / CLIP**2))


def flags(z: Array) -> Array:
    """Whether each term has at most two values, as a one-hot term has. [terms]"""
    return np.asarray(((z == z.min(axis=0)) | (z == z.max(axis=0))).all(axis=0))


@dataclass
class Weights:
    """One number for each of a network's weights, by layer."""

    waves: Array  # [embedded, FREQUENCIES, 2]: a frequency and a phase
    mixes: Array  # [embedded, EMBEDDING_SIZE, FREQUENCIES]
    dense: list[Array]  # [outputs, inputs + 1] each, with the biases last


@dataclass
class Layout:
    """The sizes of a network, whose weights lie in one vector so that an update is a few long operations."""

    terms: int
    embedded: Array
    """The places of the terms that are embedded."""
    units: list[int]
    """Of each hidden layer, and then of the scores."""

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        count = len(self.embedded)
        widths = pairwise([self.terms + count * EMBEDDING_SIZE, *self.units])
        dense = [(outputs, inputs + 1) for inputs, outputs in widths]
        return [(count, FREQUENCIES, 2), (count, EMBEDDING_SIZE, FREQUENCIES), *dense]

    @property
    def size(self) -> int:
        return sum(map(prod, self.shapes))

    def views(self, vector: Array) -> Weights:
        parts = np.split(vector, np.cumsum([prod(shape) for shape in self.shapes[:-1]]))
        waves, mixes, *dense = (part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True))
        return Weights(waves, mixes, dense)


class Batch:
    """The activations of a fixed number of rows, which each pass overwrites. Rows of ones meet the biases."""

    def __init__(self, layout: Layout, rows: int, dtype: type) -> None:
        count = len(layout.embedded)
        self._layout = layout
        self._numbers = np.ones((count, 2, rows), dtype)
        self._inputs = [np.ones((width, rows), dtype) for _, width in layout.shapes[2:]]
        self._embeddings = self._inputs[0][layout.terms : -1].reshape(count, EMBEDDING_SIZE, rows)

    def forward(self, weights: Weights, x: Array, dropout: Iterator[Array] | None = None) -> Array:
        """The scores [outputs, rows] of x [rows, terms]. `dropout` gives factors for each hidden layer's units."""
        first = self._inputs[0]
        first[: self._layout.terms] = x.T
        self._numbers[:, 0] = first[self._layout.embedded]
        self._angles = weights.waves @ self._numbers
        self._sines = np.sin(self._angles)
        np.matmul(weights.mixes, self._sines, out=self._embeddings)
        self._slopes = []
        for layer, (inputs, following) in zip(weights.dense, pairwise(self._inputs), strict=False):
            hidden = np.matmul(layer, inputs, out=following[:-1])
            slopes = (hidden > 0).astype(hidden.dtype)
            if dropout:
                slopes *= next(dropout)
            hidden *= slopes
            self._slopes.append(slopes)
        return np.asarray(weights.dense[-1] @ self._inputs[-1])

    def backward(self, weights: Weights, errors: Array, gradient: Weights) -> None:
        """Fill `gradient` for the last pass, from the loss's derivatives in its scores."""
        for place in range(len(self._slopes), 0, -1):
            np.matmul(errors, self._inputs[place].T, out=gradient.dense[place])
            errors = np.dot(weights.dense[place].T, errors)[:-1]  # With one score, `matmul` would not use BLAS.
            errors *= self._slopes[place - 1]
        np.matmul(errors, self._inputs[0].T, out=gradient.dense[0])
        errors = (weights.dense[0][:, self._layout.terms : -1].T @ errors).reshape(self._embeddings.shape)
        np.matmul(errors, self._sines.mT, out=gradient.mixes)
        errors = weights.mixes.mT @ errors
        errors *= np.cos(self._angles)
        np.matmul(errors, self._numbers.mT, out=gradient.waves)
