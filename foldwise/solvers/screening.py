"""The nearest rows by Euclidean distance, quickly, where no two of them are so close to a tie that rounding could tell.

A single-precision product scores every pair. The training rows are dealt into groups; the d-th lowest of the groups'
minima bounds the d-th distance from above, and only rows under that bound, widened by the worst rounding, are measured.
"""

import numpy as np

from foldwise.values import Floats, Ints

_FEWEST_GROUPS = 256
_BLOCK_SCORES = 2**18
_MOST_GATHERED = 2**24
_LARGEST_SQUARE = 1e30


class Screen:
    """For the `depth` nearest of the training rows `x`."""

    def __init__(self, x: Floats, depth: int) -> None:
        self.x, self.depth, self.groups = x, depth, max(_FEWEST_GROUPS, 4 * depth)
        squares = np.einsum("ij,ij->i", x, x)
        self.longest = float(np.sqrt(squares.max()))
        self.scorer = np.zeros((x.shape[1] + 1, -(-len(x) // self.groups) * self.groups), np.float32)
        self.scorer[:-1, : len(x)], self.scorer[-1, : len(x)] = -2 * x.T, squares
        self.scorer[-1, len(x) :] = np.finfo(np.float32).max

    @staticmethod
    def pays(rows: int, held: int, depth: int) -> bool:
        return rows >= 4 * max(_FEWEST_GROUPS, 4 * depth) and held >= 16

    def nearest(self, held: Floats, weighs: bool) -> tuple[Floats, Ints] | None:
        """Squared distances and rows, rising: each [held, depth]. None if rounding could matter.

        `weighs` says that distances will be inverted, which magnifies the rounding of small ones.
        """
        reach = (np.linalg.norm(held, axis=1) + self.longest) ** 2  # No term of a squared distance is larger.
        if not 1 / _LARGEST_SQUARE < reach.min() <= reach.max() < _LARGEST_SQUARE:
            return None
        slack = reach * (held.shape[1] + 4)
        distances, rows = np.empty((len(held), self.depth)), np.empty((len(held), self.depth), np.intp)
        step = max(32, _BLOCK_SCORES // len(self.x))
        for first in range(0, len(held), step):
            part = slice(first, first + step)
            if (found := self._measured(held[part], slack[part] * np.finfo(np.float32).eps)) is None:
                return None
            distances[part], rows[part] = found
            doubt = 4 * slack[part, None] * np.finfo(float).eps
            if (np.diff(distances[part]) <= doubt).any() or (weighs and (distances[part, :1] <= 1e8 * doubt).any()):
                return None
        return distances, rows

    def _measured(self, held: Floats, error: Floats) -> tuple[Floats, Ints] | None:
        scores = np.column_stack([held, np.ones(len(held))]).astype(np.float32) @ self.scorer  # ‖x − y‖² − ‖x‖²
        minima = scores.reshape(len(held), -1, self.groups).min(axis=1)
        bounds = np.partition(minima, self.depth - 1)[:, self.depth - 1] + (4 * error).astype(np.float32)
        passed = np.flatnonzero(scores <= bounds[:, None])
        if len(passed) > 4 * self.groups * len(held) or len(passed) * held.shape[1] > _MOST_GATHERED:
            return None
        owners, rows = np.divmod(passed, scores.shape[1])
        starts = np.searchsorted(owners, np.arange(len(held)))
        places = np.arange(len(owners)) - starts[owners]
        apart = self.x.take(rows, axis=0)
        apart -= held.take(owners, axis=0)
        distances = np.full((len(held), places.max() + 1), np.inf)
        distances[owners, places] = np.einsum("ij,ij->i", apart, apart)
        order = distances.argsort(axis=1)[:, : self.depth]
        return np.take_along_axis(distances, order, axis=1), rows[starts[:, None] + order]
