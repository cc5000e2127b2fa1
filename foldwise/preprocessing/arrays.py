"""The default steps' medians and one-hot places on bare arrays, for the linear solvers, which never make z."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.numerics.arrays import Floats, Ints
from foldwise.preprocessing.transformers.encoders import level_places
from foldwise.preprocessing.transformers.numbers import median

MAX_LEVELS = 100


def medians(columns: Sequence[Floats] | Floats, wanted: Ints) -> Floats:
    """The median of each wanted column, missing values aside; 0 where all are missing, and for the others."""
    found = np.zeros(len(columns))
    for column in wanted:
        found[column] = median(columns[column])
    return found


def impute(numbers: Floats, fill: Floats, columns: Ints) -> Floats:
    """Replace the missing values of the given columns, in place."""
    for column in columns:
        values = numbers[:, column]
        values[np.isnan(values)] = fill[column]
    return numbers


@dataclass(frozen=True)
class OneHot:
    """The places of the default one-hot terms."""

    places: list[Ints]
    """For each category, the place in z of each level's code; -1 for a level that training did not see."""
    width: int

    @classmethod
    def fit(cls, codes: Ints, levels: tuple[int, ...]) -> "OneHot":
        places, width = [], 0
        for column, count in enumerate(levels):
            own = level_places(np.bincount(codes[:, column], minlength=count), MAX_LEVELS)
            places.append(np.where(own < 0, -1, width + own))
            width += int(own.max(initial=-1)) + 1
        return cls(places, width)
