"""The nearest rows by Euclidean distance, quickly, where no two of them are so close to a tie that rounding could tell.

A single-precision product scores every pair. The training rows are split into groups; the d-th lowest of the groups'
minima bounds the d-th distance from above, and only rows under that bound, widened by the worst rounding, are measured.
"""

import numpy as np

from foldwise.numerics.arrays import Floats, Ints

_FEWEST_GROUPS = 256
_DEEPEST = 512
_BLOCK_SCORES = 2**18
_LARGEST_SQUARE = 1e30


class Screen:
    """For the `depth` nearest of the training rows `x`."""

    def __init__(self, x: Floats, depth: int) -> None:
        self.x, self.depth, self.groups = x, depth, max(_FEWEST_GROUPS, 4 * depth)
        squares = np.einsum("ij,ij->i", x, x)
        self.longest = float(np.sqrt(squares.max()))
        members = -(-len(x) // self.groups)
        scorer = np.zeros((x.shape[1] + 1, members * self.groups), np.float32)
        scorer[:-1, : len(x)], scorer[-1, : len(x)] = -2 * x.T, squares
        scorer[-1, len(x) :] = np.finfo(np.float32).max
        # A product for each member of the groups is small enough for BLAS not to copy its factors first.
        self.scorer = scorer.reshape(-1, members, self.groups).swapaxes(0, 1).copy()
        self._scores = np.empty((max(32, _BLOCK_SCORES // len(x)), members, self.groups), np.float32)

    @staticmethod
    def pays(rows: int, held: int, depth: int) -> bool:
        return rows >= 4 * max(_FEWEST_GROUPS, 4 * depth) and held >= 16 and depth <= _DEEPEST

    def nearest(self, held: Floats, weighs: bool) -> tuple[Floats, Ints] | None:
        """Squared distances and rows, rising: each [held, depth]. None if rounding could matter.

        `weighs` says that distances will be inverted, which magnifies the rounding of small ones.
        """
        from foldwise.solvers.neighbours.screening_loops import measure

        reach = (np.linalg.norm(held, axis=1) + self.longest) ** 2  # No term of a squared distance is larger.
        if not 1 / _LARGEST_SQUARE < reach.min() <= reach.max() < _LARGEST_SQUARE:
            return None
        error, tolerance = (4 * reach * (held.shape[1] + 4) * np.finfo(kind).eps for kind in (np.float32, float))
        single = np.column_stack([held, np.ones(len(held))]).astype(np.float32)
        distances, rows = np.empty((len(held), self.depth)), np.empty((len(held), self.depth), np.intp)
        for first in range(0, len(held), len(self._scores)):
            part = slice(first, first + len(self._scores))
            scores = self._scores[: len(held) - first]
            np.matmul(single[part], self.scorer, out=scores.swapaxes(0, 1))  # ‖x − y‖² − ‖x‖²
            if not measure(scores, error[part], held[part], self.x, distances[part], rows[part]):
                return None
        tied = (np.diff(distances) <= tolerance[:, None]).any() or (
            weighs and (distances[:, 0] <= 1e8 * tolerance).any()
        )
        return None if tied else (distances, rows)
