"""The steps before the transform, each fitted on training rows alone: medians, scaling and one-hot levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import MinMaxScaler, StandardScaler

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


def fit_scaler(scale: str, numbers: Floats) -> Any | None:
    """scikit-learn's own scaler, so that ties in distances and thresholds fall as they do in a Pipeline."""
    if scale == "none" or not numbers.shape[1]:
        return None
    return _standard_scaler(numbers) if scale == "standard" else MinMaxScaler((-1, 1)).fit(numbers)


def rescale(scaler: Any, numbers: Floats) -> Floats:
    """The arithmetic of the scaler's `transform`, in place and without its checks."""
    if isinstance(scaler, StandardScaler):
        numbers -= scaler.mean_
        numbers /= scaler.scale_
    else:
        numbers *= scaler.scale_
        numbers += scaler.min_
    return numbers


def _standard_scaler(numbers: Floats) -> Any:
    """The sums of `StandardScaler.fit`, in its order, but on a few columns at a time so that they stay in the cache."""
    count, width = numbers.shape
    step = max(1, 2**16 // count)
    mean, variance = np.empty((2, width))
    for some in (slice(first, first + step) for first in range(0, width, step)):
        mean[some] = numbers[:, some].sum(axis=0) / count
        centred = numbers[:, some] - mean[some]
        correction = centred.sum(axis=0) ** 2 / count
        variance[some] = (np.square(centred, out=centred).sum(axis=0) - correction) / count
    if not np.isfinite(variance).all():
        return StandardScaler().fit(numbers)
    return scaler_of(mean, variance, count)


def scaler_of(mean: Floats, variance: Floats, count: int) -> Any:
    """A StandardScaler as if fitted to `count` rows with these moments."""
    scaler, eps = StandardScaler(), np.finfo(float).eps
    constant = variance <= count * eps * variance + (count * mean * eps) ** 2
    scaler.mean_, scaler.var_, scaler.scale_ = mean, variance, np.sqrt(np.where(constant, 1.0, variance))
    scaler.n_features_in_, scaler.n_samples_seen_ = len(mean), np.float64(count)
    return scaler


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
