"""The rows on which a suspected dependence is confirmed, with what a linear model leaves of their targets."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.stats import chi2, rankdata

from foldwise.data_checks.autocorrelation import Autocorrelation
from foldwise.data_checks.names import named_kind
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.datasets import Column
from foldwise.tables.arrays import coded, floats

MOST_ROWS = 5_000
_MOST_TERMS, _ROWS_A_TERM = 30, 10
_FEW_LEVELS = 10
_STRETCHES = 6


@dataclass(frozen=True)
class Evidence:
    """Some of a table's rows, by their numbers in it, and their target."""

    data: pa.Table
    features: list[Column]
    rows: Ints
    target: Target
    has_level_means: bool = False
    """Whether the linear model also knows the mean of each shop or other level, which is what groups are tested by."""

    def take(self, places: Ints) -> "Evidence":
        return replace(self, rows=self.rows[places], target=self.target.take(places))

    def whole_groups(self, codes: Ints) -> tuple["Evidence", Ints]:
        """A sample of it in which rows that share a code stay neighbours, and their codes. `codes` are the table's."""
        codes = codes[self.rows]
        places = sample_of_groups(codes)
        return self.take(places), codes[places]

    @cached_property
    def of_target(self) -> Autocorrelation:
        return Autocorrelation.of(self.target)

    @cached_property
    def of_residuals(self) -> Autocorrelation:
        """A strong feature can hide from the target itself what the rows share beside it."""
        return Autocorrelation.of(Target(self._residuals))

    def is_unstable(self, order: Ints) -> bool:
        """Whether the linear model's weights differ between stretches of `order`, by a score test at 1 in 1,000."""
        scores = self._residuals[order, None] * self._basis[order]
        whitened = _orthonormal(scores)
        stretches = np.array_split(whitened, _STRETCHES)
        statistic = sum(float(np.square(part.sum(axis=0)).sum()) * len(order) / len(part) for part in stretches)
        return bool(chi2.sf(statistic, (_STRETCHES - 1) * whitened.shape[1]) < 1e-3)

    @cached_property
    def _values(self) -> Floats:
        y = self.target.y
        values = np.asarray(y == np.bincount(y).argmax() if self.target.classes else y, float)
        return np.asarray(values / (np.abs(values).max() or 1))

    @cached_property
    def _basis(self) -> Floats:
        """An orthonormal basis of a constant, the first features and, if there is room, their curves. [rows, terms]"""
        terms, most = [np.ones(len(self.rows))], min(_MOST_TERMS, len(self.rows) // _ROWS_A_TERM)
        curves: list[Floats] = []
        for column in self.features:
            if len(terms) > most:
                break
            is_code = column.type == "category" or (column.whole and named_kind(column.name))
            if self.has_level_means and is_code and _FEW_LEVELS < column.distinct <= len(self.rows) / _ROWS_A_TERM:
                codes = coded(self.data[column.name].take(self.rows))[0]
                terms.append((np.bincount(codes, self._values) / np.bincount(codes))[codes])
            elif column.type == "number":
                values = floats(self.data[column.name].take(self.rows))
                values = np.nan_to_num(values - (column.median or 0))
                terms.append(values / (np.abs(values).max() or 1))
                ranks = rankdata(values) / len(values) - 0.5
                curves += [ranks, ranks**2, ranks**3]
            elif column.type == "category" and column.distinct <= _FEW_LEVELS:
                codes = coded(self.data[column.name].take(self.rows))[0]
                terms += [1.0 * (codes == code) for code in range(1, codes.max() + 1)]
        return _orthonormal(np.column_stack(terms + curves if len(terms + curves) <= most else terms))

    @cached_property
    def _residuals(self) -> Floats:
        # Rounding keeps the last bits of an exact fit from passing for a pattern.
        return np.asarray(self._values - self._basis @ (self._basis.T @ self._values)).round(9)


def sample_of_groups(codes: Ints) -> Ints:
    """The places of about `MOST_ROWS` rows: of some groups, each whole unless that would leave only a few."""
    if len(codes) <= MOST_ROWS:
        return np.arange(len(codes))
    random = np.random.default_rng(0)
    sizes = np.bincount(codes)
    share = max(MOST_ROWS / len(codes), 100 / np.count_nonzero(sizes))
    places = np.flatnonzero((random.random(len(sizes)) < share)[codes])
    return places if len(places) <= 2 * MOST_ROWS else np.sort(random.choice(places, MOST_ROWS, replace=False))


def is_even(sizes: Ints) -> bool:
    """Whether the counts are far more equal than rows that were drawn one by one would make them."""
    dispersion = float(sizes.var() / sizes.mean())
    return dispersion < 0.4 and bool(chi2.cdf(dispersion * len(sizes), len(sizes) - 1) < 1e-3)


def _orthonormal(matrix: Floats) -> Floats:
    left, strengths, _ = np.linalg.svd(matrix, full_matrices=False)
    return np.asarray(left[:, strengths > 1e-8 * strengths[0]])
