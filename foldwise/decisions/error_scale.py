"""How large a row's error tends to be, as a product of one factor for each of a few columns.

    E|y − ŷ| ≈ s · Π f_j(x_j)

Each factor is a shrunken mean of the errors in a few bins of its column. Terms are added one at a time, while one
raises the Laplace likelihood of rows that it was not fitted to. The model is a few small tables, which JSON can hold.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.decisions.bounds import level_of
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.decisions import ScaleTerm

_MOST_TERMS = 8
_MOST_BINS, _MOST_LEVELS = 12, 30
_PRIOR_ROWS = 8
"""A bin's factor is pulled towards 1 as if by so many more rows."""


@dataclass(frozen=True)
class _Binned:
    """A column's bins. After them comes one for missing values, and last one for rare levels, which has no factor."""

    column: str | None
    bins: Ints  # [rows]
    values: Floats | None
    knots: list[float]
    levels: list[str]

    @property
    def count(self) -> int:
        return len(self.knots or self.levels)

    def at(self, log_factors: Floats, rows: Ints) -> Floats:
        if self.values is None:
            return log_factors[self.bins[rows]]
        smooth = np.interp(self.values[rows], self.knots, log_factors[: self.count])
        return np.where(self.bins[rows] == self.count, log_factors[self.count], smooth)


def fit_scale(
    columns: Mapping[str | None, "pd.Series[float]"], errors: Floats, weights: Floats, folds: Ints
) -> tuple[list[ScaleTerm], Floats]:
    """The terms, and each row's scale by terms that were fitted to the other folds."""
    weights, sizes = weights * weights.sum() / (weights @ weights), np.abs(errors)  # Now they count rows.
    candidates = [binned for name, cells in columns.items() if (binned := _binned(name, cells)).count]
    terms, everything = list[ScaleTerm](), np.arange(len(errors))
    parts = [np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)]
    held_out, fitted = np.zeros((2, len(errors)))
    for _ in range(_MOST_TERMS if candidates and sizes.any() else 0):
        left = _relative(sizes, held_out, weights)
        tables = [_log_factors(each, left, weights, folds) for each in candidates]
        steps = [table[folds, each.bins] for each, table in zip(candidates, tables, strict=True)]
        gains = [weights @ (left - step - left * np.exp(-step)) for step in steps]
        if max(gains) < np.log(2 * len(candidates)):  # The best of many columns gains a little by luck.
            break
        best, table = candidates[int(np.argmax(gains))], tables[int(np.argmax(gains))]
        for rows, log_factors in zip(parts, table, strict=False):
            held_out[rows] += best.at(log_factors, rows)
        log_factors = _log_factors(best, _relative(sizes, fitted, weights), weights, folds)[-1]
        fitted += best.at(log_factors, everything)
        *own, missing = log_factors[:-1].tolist()
        terms.append(
            ScaleTerm(column=best.column, knots=best.knots, levels=best.levels, log_factors=own, if_missing=missing)
        )
    return terms, np.exp(held_out)


def _relative(sizes: Floats, log_scale: Floats, weights: Floats) -> Floats:
    scaled = sizes * np.exp(-log_scale)
    return np.asarray(scaled / np.average(scaled, weights=weights))


def _log_factors(binned: _Binned, sizes: Floats, weights: Floats, folds: Ints) -> Floats:
    """Fitted without each fold in turn, and last to all rows. [folds + 1, bins]"""
    shape = folds.max() + 2, binned.count + 2
    cells = folds * shape[1] + binned.bins
    errors, rows = (np.bincount(cells, part, np.prod(shape)).reshape(shape) for part in (weights * sizes, weights))
    found = np.log((errors.sum(axis=0) - errors + _PRIOR_ROWS) / (rows.sum(axis=0) - rows + _PRIOR_ROWS))
    found[:, -1] = 0
    return np.asarray(found)


def _binned(name: str | None, cells: "pd.Series[float]") -> _Binned:
    missing = cells.isna().to_numpy()
    if not pd.api.types.is_float_dtype(cells):
        spelt = cells.map({cell: level_of(cell) for cell in cells[~missing].unique()})
        levels = spelt.value_counts().index[:_MOST_LEVELS]
        places = levels.get_indexer(pd.Index(spelt))
        bins = np.where(missing, len(levels), np.where(places < 0, len(levels) + 1, places))
        return _Binned(name, bins, None, [], [str(level) for level in levels])
    values: Floats = np.asarray(cells, float)
    if not len(present := np.sort(values[~missing])):
        return _Binned(name, np.zeros(len(values), np.intp), None, [], [])
    # Bins are narrower at both ends, where the errors change fastest.
    count = int(np.clip(len(present) ** (1 / 3) * 0.7, 2, _MOST_BINS))
    shares = np.linspace(0, 1, count + 1)[1:-1]
    cuts = present[((shares + np.sin(shares * np.pi / 2) ** 2) / 2 * len(present)).astype(int)]
    # A value that fills a bin, such as either side of a flag, gets a bin of its own.
    starts = np.r_[np.searchsorted(present, cuts), np.searchsorted(present, cuts, "right")]
    tied = np.tile(starts[len(cuts) :] - starts[: len(cuts)] > len(present) / count / 2, 2)
    starts = np.unique(np.r_[0, starts[: len(cuts)], starts[tied & (starts < len(present))]])
    knots = present[(starts + np.r_[starts[1:], len(present)]) // 2]
    bins = np.where(missing, len(knots), np.searchsorted(present[starts], values, "right") - 1)
    return _Binned(name, bins, values, knots.tolist(), [])
