"""The logistic loss of one split's training rows, for many weight vectors at once.

Weights are flat, [models, outputs × columns], and x is [columns, rows].
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from foldwise.numerics.arrays import Floats, Ints

_CHUNK_CELLS = 2**16
_TERMS_UNCOPIED = 14
"""OpenBLAS does a product of up to about this many times `_CHUNK_CELLS` terms without first copying its factors."""


@dataclass(frozen=True)
class Likelihood(ABC):
    """Its sums run over a few rows at a time, so that the scores stay in the cache."""

    x: Floats
    members: Floats  # [outputs, rows]
    weights: Floats
    conditioned: bool
    """Whether x is known to be far from collinear."""

    @property
    def outputs(self) -> int:
        return len(self.members)

    @property
    def size(self) -> int:
        return self.outputs * len(self.x)

    @cached_property
    def total_weight(self) -> float:
        return float(self.weights.sum())

    def part(self, rows: Ints) -> "Likelihood":
        return replace(self, x=self.x.take(rows, axis=1), members=self.members[:, rows], weights=self.weights[rows])

    def reweighted(self, weights: Floats) -> "Likelihood":
        return replace(self, weights=weights)

    def plain_x(self) -> Floats:
        return self.x

    def evaluate(self, w: Floats, valued: bool) -> tuple[Floats, Floats]:
        """The losses, NaN unless `valued`, and their gradients."""
        lines = w.reshape(-1, len(self.x))
        values, gradients = np.full(len(w), 0.0 if valued else np.nan), np.zeros(lines.shape)
        for rows in self._chunks(max(len(lines), lines.size // _TERMS_UNCOPIED), 256):
            scores = lines @ self.x[:, rows]
            if valued:
                values += self._losses(scores, rows) @ self.weights[rows]
            gradients += self._slopes(scores, rows, self.weights[rows]) @ self.x[:, rows].T
        return values, gradients.reshape(w.shape)

    def hessians(self, w: Floats) -> Floats:
        """[models, size, size]"""
        found = np.zeros((len(w), self.size, self.size))
        for rows in self._chunks(self.size, 512):
            x, roots = np.ascontiguousarray(self.x[:, rows]), np.sqrt(self.weights[rows])
            step = max(1, _CHUNK_CELLS // (self.outputs * x.size))
            for some in (slice(first, first + step) for first in range(0, len(w), step)):
                self._add_curvature(w[some].reshape(-1, len(x)) @ x, x, roots, found[some])
        return found

    def _chunks(self, lines: int, least: int) -> list[slice]:
        step = max(least, _CHUNK_CELLS // lines)
        return [slice(start, start + step) for start in range(0, len(self.weights), step)]

    @abstractmethod
    def _losses(self, scores: Floats, rows: slice) -> Floats: ...

    @abstractmethod
    def _slopes(self, scores: Floats, rows: slice, weights: Floats) -> Floats:
        """The slopes of the weighted losses along the scores, which it may overwrite."""

    @abstractmethod
    def _add_curvature(self, scores: Floats, x: Floats, roots: Floats, found: Floats) -> None: ...


class TwoClasses(Likelihood):
    """`members` is each row's sign, and x has been multiplied by it, which makes the scores margins."""

    def plain_x(self) -> Floats:
        return self.x * self.members

    def _losses(self, scores: Floats, rows: slice) -> Floats:
        return np.asarray(np.log(1 + np.exp(-np.abs(scores))) - np.minimum(scores, 0))

    def _slopes(self, scores: Floats, rows: slice, weights: Floats) -> Floats:
        np.exp(scores, out=scores)
        scores += 1
        return np.asarray(np.divide(-weights, scores, out=scores))

    def _add_curvature(self, scores: Floats, x: Floats, roots: Floats, found: Floats) -> None:
        root = np.exp(-np.abs(scores) / 2)
        rooted = x * (roots * root / (1 + root**2))[:, None]
        found += rooted @ rooted.mT


class ManyClasses(Likelihood):
    """`members` is 1 where the row is of that class, else 0."""

    def _losses(self, scores: Floats, rows: slice) -> Floats:
        logs = special.log_softmax(scores.reshape(-1, self.outputs, scores.shape[1]), axis=1)
        return np.asarray(-(logs * self.members[:, rows]).sum(axis=1))

    def _slopes(self, scores: Floats, rows: slice, weights: Floats) -> Floats:
        return ((self._fitted(scores) - self.members[:, rows]) * weights).reshape(scores.shape)

    def _add_curvature(self, scores: Floats, x: Floats, roots: Floats, found: Floats) -> None:
        fitted, x, width = self._fitted(scores), x * roots, len(x)
        spread = (fitted[:, :, None] * x).reshape(len(found), self.size, -1)
        between = -(spread @ spread.mT)
        for output in range(self.outputs):
            own, rooted = (
                slice(output * width, (output + 1) * width),
                np.sqrt(fitted[:, output] * (1 - fitted[:, output])),
            )
            rooted = rooted[:, None] * x
            between[:, own, own] = rooted @ rooted.mT
        found += between

    def _fitted(self, scores: Floats) -> Floats:
        scores = scores.reshape(-1, self.outputs, scores.shape[1])
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def likelihood(x: Floats, y: Ints, weights: Floats) -> Likelihood:
    """Over the classes that `y` has. It takes x for its own."""
    present = np.flatnonzero(np.bincount(y))
    if len(present) > 2:
        return ManyClasses(x, (y == present[:, None]) * 1.0, weights, False)
    signs = np.where(y == present[-1], 1.0, -1.0)[None]
    x *= signs
    return TwoClasses(x, signs, weights, _is_large_and_clear(x))


def _is_large_and_clear(x: Floats) -> bool:
    """Whether a sample of many rows shows x to be far from collinear."""
    if (stride := x.shape[1] // (20 * len(x))) < 4 or x.size < _CHUNK_CELLS:
        return False
    sample = x[:, ::stride].copy()
    values = np.linalg.eigvalsh(sample @ sample.T)
    return bool(values[-1] < 1e3 * values[0])
