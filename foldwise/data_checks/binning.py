"""Counts of a column's values in bins that its training table fixes. They add up, and keep none of the values."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.datasets import Column

_MOST_LEVELS = 100


class Bins:
    """The first bin counts missing values.

    A category then has one for each of its commonest levels, one for its other levels and one for new levels.
    Any other column has one for the values up to each of the training table's `points`, and one for those above.
    """

    def __init__(self, column: Column, points: list[float]) -> None:
        self.column, self.points = column, np.array(points)
        self._levels = sorted(column.levels, key=lambda level: -level.count) if column.type == "category" else []
        self.common_levels = [level.value for level in self._levels[:_MOST_LEVELS]]

    @cached_property
    def trained_level_counts(self) -> list[int]:
        """The training table's own counts in a category's bins, after the first."""
        counts = [level.count for level in self._levels]
        return [*counts[:_MOST_LEVELS], sum(counts[_MOST_LEVELS:]), 0]

    @cached_property
    def _known_levels(self) -> pa.Array:
        return pa.array([level.value for level in self._levels], pa.string())

    def count(self, values: pa.ChunkedArray) -> Ints:
        """The number of these typed values in each bin."""
        places: NDArray[Any]
        if self.column.type == "category":
            codes, other = pc.index_in(values.drop_null(), self._known_levels), len(self.common_levels)
            places, size = (
                pc.min_element_wise(codes, other, skip_nulls=False).fill_null(other + 1).to_numpy(),
                other + 2,
            )
        else:
            places, size = np.searchsorted(self.points, ordered_values(values)), len(self.points) + 1
        return np.concatenate([[values.null_count], np.bincount(places, minlength=size)])


def ordered_values(values: pa.ChunkedArray) -> Floats:
    """A column's numbers, its dates in microseconds or the lengths of its texts, sorted, without the missing."""
    values = values.drop_null()
    if values.type == pa.string():
        values = pc.utf8_length(values)
    return np.sort(np.asarray((values if values.type == pa.float64() else values.cast(pa.int64())).to_numpy(), float))
