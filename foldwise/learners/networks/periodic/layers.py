"""The network's layers: scores from terms, and the gradient of a loss in the weights.

    x = smoothly clipped, robustly scaled terms           (Holzmüller, Grinsztajn and Steinwart, 2024)
    e_j = M_j sin(f_j x_j + p_j) for each embedded term j (Gorishniy, Rubachev and Babenko, 2022)
    scores = MLP([s x, e]), where s has a factor for each term, and a hidden unit gives h (1 + tanh h), a SiLU of 2h

Activations are [units, rows], so that each term's embedding is a contiguous block. They have the dtype of x.
"""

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

    scales: Array  # [terms, 1]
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
    def inputs(self) -> list[int]:
        """How many values each dense layer reads."""
        return [self.terms + len(self.embedded) * EMBEDDING_SIZE, *self.units[:-1]]

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        count = len(self.embedded)
        dense = [(outputs, inputs + 1) for inputs, outputs in zip(self.inputs, self.units, strict=True)]
        return [(self.terms, 1), (count, FREQUENCIES, 2), (count, EMBEDDING_SIZE, FREQUENCIES), *dense]

    @property
    def size(self) -> int:
        return sum(map(prod, self.shapes))

    def views(self, vector: Array) -> Weights:
        parts = np.split(vector, np.cumsum([prod(shape) for shape in self.shapes[:-1]]))
        scales, waves, mixes, *dense = (part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True))
        return Weights(scales, waves, mixes, dense)


class Batch:
    """The activations of a fixed number of rows, which each pass overwrites. Rows of ones meet the biases."""

    def __init__(self, layout: Layout, rows: int, dtype: type) -> None:
        count = len(layout.embedded)
        self._layout = layout
        self._numbers: Array = np.ones((count, 2, rows), dtype)
        self._inputs: list[Array] = [np.ones((width + 1, rows), dtype) for width in layout.inputs]
        self._embeddings = self._inputs[0][layout.terms : -1].reshape(count, EMBEDDING_SIZE, rows)

    def forward(self, weights: Weights, x: Array) -> Array:
        """The scores [outputs, rows] of x [rows, terms]."""
        self._terms = np.ascontiguousarray(x.T)
        np.multiply(self._terms, weights.scales, out=self._inputs[0][: self._layout.terms])
        self._numbers[:, 0] = self._terms[self._layout.embedded]
        self._angles = weights.waves @ self._numbers
        self._sines = np.sin(self._angles)
        np.matmul(weights.mixes, self._sines, out=self._embeddings)
        self._gates = []
        for layer, (inputs, following) in zip(weights.dense[:-1], pairwise(self._inputs), strict=True):
            hidden = np.matmul(layer, inputs, out=following[:-1])
            gates = np.tanh(hidden)
            gates += 1
            hidden *= gates
            self._gates.append(gates)
        return np.asarray(weights.dense[-1] @ self._inputs[-1])

    def backward(self, weights: Weights, errors: Array, gradient: Weights) -> None:
        """Fill `gradient` for the last pass, from the loss's derivatives in its scores."""
        for place, inputs in reversed(list(enumerate(self._inputs))):
            np.matmul(errors, inputs.T, out=gradient.dense[place])
            errors = np.dot(weights.dense[place].T, errors)[:-1]  # With one score, `matmul` would not use BLAS.
            if place:
                slopes = 2 - self._gates[place - 1]
                slopes *= inputs[:-1]
                slopes += self._gates[place - 1]
                errors *= slopes
        np.vecdot(errors[: self._layout.terms], self._terms, out=gradient.scales[:, 0])
        errors = errors[self._layout.terms :].reshape(self._embeddings.shape)
        np.matmul(errors, self._sines.mT, out=gradient.mixes)
        errors = weights.mixes.mT @ errors
        errors *= np.cos(self._angles)
        np.matmul(errors, self._numbers.mT, out=gradient.waves)
