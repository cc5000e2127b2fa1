"""The logistic loss of one split's training rows, for many weight vectors at once.

Weights are flat, [models, outputs × entries], and x is [entries, rows].
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from foldwise.values import Floats, Ints

_CHUNK_CELLS = 2**16


class Likelihood(ABC):
    """Its sums run over a few rows at a time, so that the scores stay in the cache."""

    def __init__(self, x: Floats, weights: Floats, outputs: int) -> None:
        self.x, self.weights, self.outputs, self.size = x, weights, outputs, outputs * len(x)
        self.total_weight = float(weights.sum())

    def evaluate(self, w: Floats, valued: bool) -> tuple[Floats, Floats]:
        """The losses, NaN unless `valued`, and their gradients."""
        lines = w.reshape(-1, len(self.x))
        values, gradients = np.full(len(w), 0.0 if valued else np.nan), np.zeros(lines.shape)
        for rows in self._chunks(len(lines), 256):
            scores = lines @ self.x[:, rows]
            if valued:
                values += self._losses(scores, rows) @ self.weights[rows]
            gradients += self._slopes(scores, rows) @ self.x[:, rows].T
        return values, gradients.reshape(w.shape)

    def hessians(self, w: Floats) -> Floats:
        """[models, size, size]"""
        lines, found = w.reshape(-1, len(self.x)), np.zeros((len(w), self.size, self.size))
        for rows in self._chunks(len(w) * self.size, 1_024):
            self._add_curvature(lines @ self.x[:, rows], rows, found)
        return found

    def _chunks(self, lines: int, least: int) -> list[slice]:
        step = max(least, _CHUNK_CELLS // lines)
        return [slice(start, start + step) for start in range(0, len(self.weights), step)]

    @abstractmethod
    def _losses(self, scores: Floats, rows: slice) -> Floats: ...

    @abstractmethod
    def _slopes(self, scores: Floats, rows: slice) -> Floats:
        """Of the weighted losses along the scores, which it may overwrite."""

    @abstractmethod
    def _add_curvature(self, scores: Floats, rows: slice, found: Floats) -> None: ...


class TwoClasses(Likelihood):
    """x is multiplied in place by each row's sign, which makes the scores margins."""

    def __init__(self, x: Floats, later: Ints, weights: Floats) -> None:
        x *= 2.0 * later - 1
        super().__init__(x, weights, 1)

    def _losses(self, scores: Floats, rows: slice) -> Floats:
        return np.asarray(np.log(1 + np.exp(-np.abs(scores))) - np.minimum(scores, 0))

    def _slopes(self, scores: Floats, rows: slice) -> Floats:
        np.exp(scores, out=scores)
        scores += 1
        return np.asarray(np.divide(-self.weights[rows], scores, out=scores))

    def _add_curvature(self, scores: Floats, rows: slice, found: Floats) -> None:
        root = np.exp(-np.abs(scores) / 2)
        rooted = self.x[:, rows] * (np.sqrt(self.weights[rows]) * root / (1 + root**2))[:, None]
        found += rooted @ rooted.mT


class ManyClasses(Likelihood):
    def __init__(self, x: Floats, places: Ints, weights: Floats) -> None:
        super().__init__(x, weights, int(places.max()) + 1)
        self.members = (places == np.arange(self.outputs)[:, None]) * 1.0  # [outputs, rows]

    def _losses(self, scores: Floats, rows: slice) -> Floats:
        logs = special.log_softmax(scores.reshape(-1, self.outputs, scores.shape[1]), axis=1)
        return np.asarray(-(logs * self.members[:, rows]).sum(axis=1))

    def _slopes(self, scores: Floats, rows: slice) -> Floats:
        return ((self._fitted(scores) - self.members[:, rows]) * self.weights[rows]).reshape(scores.shape)

    def _add_curvature(self, scores: Floats, rows: slice, found: Floats) -> None:
        fitted, x, width = self._fitted(scores), self.x[:, rows] * np.sqrt(self.weights[rows]), len(self.x)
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
