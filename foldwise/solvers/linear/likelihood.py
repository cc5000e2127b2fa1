"""The logistic loss of one split's training rows, for many weight vectors at once.

Weights are flat, [models, outputs × entries], and x is [entries, rows].
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from foldwise.arrays import Floats, Ints

_CHUNK_CELLS = 2**16
_TERMS_UNCOPIED = 14
"""OpenBLAS does a product of up to about this many times `_CHUNK_CELLS` terms without first copying its factors."""


@dataclass(frozen=True)
class Likelihood(ABC):
    """Its sums run over a few rows at a time, so that the scores stay in the cache."""

    x: Floats
    members: Floats  # [outputs, rows]
    weights: Floats
    single: NDArray[np.float32] | None
    """x in single precision, for sums that only steer the steps. None unless x is far from collinear."""

    @property
    def conditioned(self) -> bool:
        return self.single is not None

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
        x = self.x.take(rows, axis=1)
        single = x.astype(np.float32) if self.conditioned else None
        return type(self)(x, self.members[:, rows], self.weights[rows], single)

    def reweighted(self, weights: Floats) -> "Likelihood":
        return replace(self, weights=weights)

    def plain_x(self) -> Floats:
        return self.x

    def evaluate(self, w: Floats, valued: bool, rough: bool = False) -> tuple[Floats, Floats]:
        """The losses, NaN unless `valued`, and their gradients, which may be `rough` if they come alone."""
        x = self._rough_x if rough and not valued else self.x
        lines, unit = w.reshape(-1, len(x)).astype(x.dtype), self.total_weight / len(self.weights)
        weights = (self.weights / unit).astype(x.dtype)
        values, gradients = np.full(len(w), 0.0 if valued else np.nan), np.zeros(lines.shape)
        for rows in self._chunks(max(len(lines), lines.size // _TERMS_UNCOPIED), 256):
            scores = lines @ x[:, rows]
            if valued:
                values += self._losses(scores, rows) @ self.weights[rows]
            gradients += self._slopes(scores, rows, weights[rows]) @ x[:, rows].T
        return values, unit * gradients.reshape(w.shape)

    def hessians(self, w: Floats) -> Floats:
        """[models, size, size]"""
        found = np.zeros((len(w), self.size, self.size))
        for rows in self._chunks(self.size, 512):
            x = np.ascontiguousarray(self._rough_x[:, rows])
            roots = np.sqrt(self.weights[rows] / self.total_weight).astype(x.dtype)
            step = max(1, _CHUNK_CELLS // (self.outputs * x.size))
            for some in (slice(first, first + step) for first in range(0, len(w), step)):
                scores: Any = w[some].reshape(-1, len(x)).astype(x.dtype) @ x
                self._add_curvature(scores, x, roots, found[some])
        return found * self.total_weight

    @property
    def _rough_x(self) -> Any:
        return self.x if self.single is None else self.single

    def _chunks(self, lines: int, least: int) -> list[slice]:
        step = max(least, _CHUNK_CELLS // lines)
        return [slice(start, start + step) for start in range(0, len(self.weights), step)]

    @abstractmethod
    def _losses(self, scores: Floats, rows: slice) -> Floats: ...

    @abstractmethod
    def _slopes(self, scores: Floats, rows: slice, weights: Floats) -> Floats:
        """Of the weighted losses along the scores, which it may overwrite."""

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
        return ManyClasses(x, (y == present[:, None]) * 1.0, weights, None)
    signs = np.where(y == present[-1], 1.0, -1.0)[None]
    x *= signs
    return TwoClasses(x, signs, weights, x.astype(np.float32) if _is_large_and_clear(x) else None)


def _is_large_and_clear(x: Floats) -> bool:
    """Whether a sample of many rows shows x to be far from collinear."""
    if (stride := x.shape[1] // (20 * len(x))) < 4 or x.size < _CHUNK_CELLS:
        return False
    sample = x[:, ::stride].copy()
    values = np.linalg.eigvalsh(sample @ sample.T)
    return bool(values[-1] < 1e3 * values[0])
