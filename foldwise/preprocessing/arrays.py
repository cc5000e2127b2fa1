"""The default steps' medians and one-hot places on bare arrays, for the linear solvers, which never make z."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Floats, Ints

MAX_LEVELS = 100


def medians(columns: Sequence[Floats] | Floats, wanted: Ints) -> Floats:
    """The median of each wanted column, missing values aside; 0 where all are missing, and for the others."""
    found = np.zeros(len(columns))
    for column in wanted:
        values = columns[column]
        missing = np.isnan(values)
        if len(present := values[~missing] if missing.any() else values.copy()):
            found[column] = _median(present)
    return found


def _median(values: Floats) -> float:
    """`np.median` of a copy that it may reorder. Partitioning at one place is several times quicker than at two."""
    half = len(values) // 2
    values.partition(half)
    return float(values[half] if len(values) % 2 else (values[:half].max() + values[half]) / 2)


def impute(numbers: Floats, fill: Floats, columns: Ints) -> Floats:
    """Replace the missing values of the given columns, in place."""
    for column in columns:
        values = numbers[:, column]
        values[np.isnan(values)] = fill[column]
    return numbers


@dataclass(frozen=True)
class OneHot:
    """What `OneHotEncoder(handle_unknown="ignore", max_categories=100)` does, on levels that are already coded."""

    places: list[Ints]
    """For each category, the place in z of each level's code; -1 for a level that training did not see."""
    width: int

    @classmethod
    def fit(cls, codes: Ints, levels: tuple[int, ...]) -> "OneHot":
        places, width = [], 0
        for column, count in enumerate(levels):
            counts = np.bincount(codes[:, column], minlength=count)
            seen = np.flatnonzero(counts)
            rare = seen[np.argsort(counts[seen], kind="stable")[: max(0, len(seen) + 1 - MAX_LEVELS)]]
            kept = np.setdiff1d(seen, rare, assume_unique=True)
            place = np.full(count, -1)
            place[kept] = width + np.arange(len(kept))
            place[rare] = width + len(kept)
            places.append(place)
            width += min(len(seen), MAX_LEVELS)
        return cls(places, width)
