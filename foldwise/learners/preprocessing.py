"""The steps before the transform, each fitted on training rows alone: medians, scaling and one-hot levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from foldwise.values import Floats, Ints

MAX_LEVELS = 100


def medians(numbers: Floats, columns: Ints) -> Floats:
    """The median of each given column, missing values aside; 0 where all are missing."""
    found = np.zeros(numbers.shape[1])
    for column in columns:
        values = numbers[:, column]
        if len(present := values[~np.isnan(values)]):
            found[column] = np.median(present)
    return found


def impute(numbers: Floats, fill: Floats, columns: Ints) -> Floats:
    """Replace the missing values of the given columns, in place."""
    for column in columns:
        values = numbers[:, column]
        values[np.isnan(values)] = fill[column]
    return numbers


def fit_scaler(scale: str, numbers: Floats) -> Any | None:
    """scikit-learn's own scaler, so that ties in distances and thresholds fall as they do in a Pipeline."""
    if scale == "none" or not numbers.shape[1]:
        return None
    return (StandardScaler() if scale == "standard" else MinMaxScaler((-1, 1))).fit(numbers)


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

    def append(self, terms: Floats, codes: Ints) -> Floats:
        """z: the terms, and after them an indicator for each level."""
        if not self.width:
            return terms
        z = np.zeros((len(terms), terms.shape[1] + self.width))
        z[:, : terms.shape[1]] = terms
        for column, place in enumerate(self.places):
            found = place[codes[:, column]]
            rows = np.flatnonzero(found >= 0)
            z[rows, terms.shape[1] + found[rows]] = 1
        return z
