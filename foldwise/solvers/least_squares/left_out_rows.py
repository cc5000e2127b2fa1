"""What leaving rows out does to the medians and to the merging of rare levels, without a pass over the other rows."""

import numpy as np
from numpy.typing import NDArray

from foldwise.numerics.arrays import Floats, Ints
from foldwise.preprocessing.arrays import MAX_LEVELS


class LeaveOutMedians:
    """Of the lines of [numbers, rows], missing values aside. A line with no value left has the median NaN."""

    def __init__(self, numbers: Floats) -> None:
        order = np.argsort(numbers, axis=1)  # NaN sorts last.
        self._sorted = np.pad(np.take_along_axis(numbers, order, axis=1), [(0, 0), (0, 1)], constant_values=np.nan)
        self._counts = np.count_nonzero(~np.isnan(numbers), axis=1)
        self._ranks = np.empty_like(order)
        np.put_along_axis(self._ranks, order, np.arange(numbers.shape[1]), axis=1)

    def without(self, rows: Ints) -> Floats:
        """The medians with all of these rows left out. [numbers]"""
        return self._medians(np.sort(self._ranks[:, None, rows], axis=2))[:, 0]

    def without_each(self, rows: Ints) -> Floats:
        """The medians with each of these rows left out in turn. [numbers, rows]"""
        return self._medians(self._ranks[:, rows, None])

    def _medians(self, gone: Ints) -> Floats:
        """The medians, from the rising ranks [numbers, sets, rows] of each set that is left out."""
        left = self._counts[:, None] - (gone < self._counts[:, None, None]).sum(axis=2)
        kept_below = gone - np.arange(gone.shape[2])
        low, high = (
            np.take_along_axis(self._sorted, place + (kept_below <= place[..., None]).sum(axis=2), axis=1)
            for place in (np.maximum(left - 1, 0) // 2, left // 2)
        )
        return np.asarray((low + high) / 2)


def keeps_levels(counts: Ints, held: Ints) -> bool:
    """Whether a high-cardinality category is coded as before once `held` of each level's `counts` rows are left out."""
    vanishes = ((held > 0) & (held == counts)).any()
    return not vanishes and np.array_equal(_commonest(counts), _commonest(counts - held))


def fragile_levels(counts: Ints) -> NDArray[np.bool_]:
    """For each level of a high-cardinality category, whether leaving out one of its rows changes the coding."""
    fragile = counts == 1
    for level in _commonest(counts):
        fragile[level] |= not keeps_levels(counts, (np.arange(len(counts)) == level) * 1)
    return np.asarray(fragile)


def _commonest(counts: Ints) -> Ints:
    """The levels that have a column of their own."""
    return np.sort(np.argsort(counts, kind="stable")[1 - MAX_LEVELS :])
