"""Many series on one grid of periods. A backtest gets a copy that ends at its origin, and so can read no further."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from foldwise.errors import InvalidInput
from foldwise.forecasting.frequency import frequency_text
from foldwise.forecasting.loops import carried_forward, running_sums, seasonally_filled
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.forecasts import Frequency

_MOST_CELLS_A_ROW, _FEW_CELLS = 30, 100_000


@dataclass(frozen=True)
class Rows:
    """A table's rows as numbers, in any order."""

    series: Ints
    periods: Ints
    y: Floats
    """NaN where the target is missing."""
    columns: NDArray[np.float32]  # [rows, columns]: the known ones first; a category as its level's code

    def __len__(self) -> int:
        return len(self.series)

    def take(self, rows: Any) -> Self:
        return type(self)(self.series[rows], self.periods[rows], self.y[rows], self.columns[rows])

    def followed_by(self, other: Self) -> Self:
        return type(self)(
            *(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def keys(self) -> Ints:
        """A number for each row, equal where both the series and the period are."""
        low = self.periods.min(initial=0)
        return np.asarray(self.series * (self.periods.max(initial=0) - low + 1) + self.periods - low)


@dataclass(frozen=True)
class Grid:
    """What all the series of a job share."""

    frequency: Frequency
    seasons: tuple[int, ...]
    horizon: int
    known: int
    """How many of the first columns are known of the future."""
    is_category: tuple[bool, ...]
    """For each column."""


@dataclass(frozen=True)
class Panel:
    """Each series has a cell for every period from its first value to its last. A new series has none."""

    grid: Grid
    starts: Ints  # [series + 1]: where each begins among the cells
    first: Ints  # [series]: the period of its first cell
    y: Floats  # [cells]: NaN in a gap
    columns: NDArray[np.float32]  # [cells, columns]

    @classmethod
    def of(cls, grid: Grid, rows: Rows, count: int, field: str = "forecast.time_column") -> Self:
        """From the rows of `count` series. Those without a target are passed over, and repeated ones averaged."""
        rows = rows.take(~missing) if (missing := np.isnan(rows.y)).any() else rows
        first, lengths = _spans(rows, count)
        if (periods := lengths.sum(dtype=float)) > _FEW_CELLS + _MOST_CELLS_A_ROW * len(rows):
            raise InvalidInput(
                field,
                f"{len(rows):,} rows are spread over {periods:,.0f} periods of {frequency_text(grid.frequency)}. Look "
                "for a mistyped time, or add the rows up by a longer period.",
            )
        starts = np.concatenate([[0], lengths.cumsum()])
        cells = (starts[:-1] - first)[rows.series] + rows.periods
        with np.errstate(invalid="ignore"):
            y = np.bincount(cells, rows.y, starts[-1]) / np.bincount(cells, minlength=starts[-1])
        columns = np.full((starts[-1], rows.columns.shape[1]), np.nan, np.float32)
        columns[cells] = rows.columns
        return cls(grid, starts, first, y, columns)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.grid, self.starts, self.first, self.y, self.columns)

    def __len__(self) -> int:
        return len(self.first)

    @property
    def season(self) -> int:
        return self.grid.seasons[0]

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def last(self) -> Ints:
        """The period of each series' last value."""
        return self.first + self.lengths - 1

    @cached_property
    def end(self) -> int:
        """The period after the last value of the median series."""
        return int(np.quantile(self.last[self.lengths > 0], 0.5, method="higher")) + 1

    @cached_property
    def origins(self) -> Ints:
        """The first period of each series' forecast: that of the others, unless it has later values."""
        return np.where(self.lengths > 0, np.maximum(self.last + 1, self.end), self.end)

    @property
    def is_never_negative(self) -> bool:
        return bool(self.lowest.min() >= 0)

    @cached_property
    def typical_length(self) -> int:
        return int(np.median(self.lengths[self.lengths > 0]))

    def rows(self) -> Rows:
        """The cells that have a value."""
        series = np.repeat(np.arange(len(self)), self.lengths)
        periods = np.arange(len(self.y)) + (self.first - self.starts[:-1])[series]
        return Rows(series, periods, self.y, self.columns).take(~np.isnan(self.y))

    def before(self, origin: int) -> Self:
        """A copy that holds nothing from the origin on."""
        lengths = np.clip(origin - self.first, 0, self.lengths)
        begun = np.flatnonzero(lengths)
        valued = np.flatnonzero(~np.isnan(self.y))
        ends = valued[np.searchsorted(valued, (self.starts[:-1] + lengths)[begun]) - 1]
        lengths[begun] = ends + 1 - self.starts[begun]
        starts = np.concatenate([[0], lengths.cumsum()])
        cells = np.arange(starts[-1]) + np.repeat(self.starts[:-1] - starts[:-1], lengths)
        return replace(self, starts=starts, y=self.y[cells], columns=self.columns[cells])

    def with_new_series(self, count: int) -> Self:
        """With series that have no past, up to `count` in all."""
        if not (more := count - len(self)):
            return self
        return replace(self, starts=np.pad(self.starts, (0, more), "edge"), first=np.pad(self.first, (0, more)))

    @cached_property
    def filled(self) -> Floats:
        """`y`, with each gap holding the value a season earlier, or else the one before it."""
        return seasonally_filled(self.y, self.starts, self.season) if np.isnan(self.y).any() else self.y

    @cached_property
    def latest_columns(self) -> NDArray[np.float32]:
        """`columns`, with each missing value replaced by the series' latest."""
        return carried_forward(self.columns, self.starts)

    def at(self, series: Ints, places: Ints, seen: Ints) -> Floats:
        """The values at places that count from each series' start, of which only the first `seen` may be read.

        A place before the start stands for the same point of the first season.
        """
        places = np.where(places < 0, places % self.season, places)
        return np.asarray(self.filled[self.starts[series] + np.minimum(places, seen - 1)])

    def mean(self, series: Ints, stop: Ints, count: Ints | int) -> Floats:
        """The mean of up to `count` values before the place `stop`, which is at least 1."""
        return self._summed(self._sums, series, stop, count) / np.minimum(stop, count)

    def naive_error(self, series: Ints, stop: Ints, count: Ints | int) -> Floats:
        """The seasonal naive forecast's MAE over the same values; the naive one's within the first season; else NaN."""

        def mean(sums: tuple[Floats, NDArray[np.int32]]) -> Floats:
            with np.errstate(invalid="ignore"):
                return self._summed(sums[0], series, stop, count) / self._summed(sums[1], series, stop, count)

        errors = mean(self._seasonal_changes)
        is_short = np.isnan(errors) & (stop <= 2 * self.season)
        return np.where(is_short, mean(self._changes), errors) if is_short.any() else errors

    def scale(self, series: Ints, stop: Ints) -> Floats:
        """The recent size of a series' errors, which is never 0."""
        recent = self.naive_error(series, stop, max(4 * self.season, 2 * self.grid.horizon, 24))
        ever, size = self.naive_error(series, stop, stop), np.abs(self.mean(series, stop, stop))
        scale = np.where(ever > 0, np.fmax(0.8 * recent + 0.2 * ever, 0.2 * ever), 0.1 * size)
        return np.where(scale > 0, np.maximum(scale, 1e-6 * size), 1.0)

    @cached_property
    def shifts(self) -> Floats:
        """What keeps each series clear of 0 before its logarithm is taken; NaN for one that has none."""
        with np.errstate(invalid="ignore"):
            means = self.mean(np.arange(len(self)), self.lengths, self.lengths)
        return np.where((self.lowest >= 0) & (means > 0), np.maximum(0.1 * means - self.lowest, 0), np.nan)

    @cached_property
    def logged(self) -> Self:
        shift = np.repeat(self.shifts, self.lengths)
        return replace(self, y=np.where(np.isnan(shift), self.y, np.log(self.y + shift)))

    @cached_property
    def lowest(self) -> Floats:
        return self._reduced(np.fmin)

    @cached_property
    def highest(self) -> Floats:
        return self._reduced(np.fmax)

    def _reduced(self, function: np.ufunc) -> Floats:
        """For each series; 0 for a new one."""
        found, begun = np.zeros(len(self)), self.lengths > 0
        found[begun] = function.reduceat(self.y, self.starts[:-1][begun])
        return found

    def _summed(self, sums: NDArray[Any], series: Ints, stop: Ints, count: Ints | int) -> Floats:
        ends = self.starts[series] + series + stop
        return np.asarray(sums[ends] - sums[ends - np.minimum(stop, count)])

    @cached_property
    def _sums(self) -> Floats:
        return running_sums(self.filled, self.starts, 0)[0]

    @cached_property
    def _seasonal_changes(self) -> tuple[Floats, NDArray[np.int32]]:
        return running_sums(self.y, self.starts, self.season)

    @cached_property
    def _changes(self) -> tuple[Floats, NDArray[np.int32]]:
        return running_sums(self.y, self.starts, 1)


def _spans(rows: Rows, count: int) -> tuple[Ints, Ints]:
    """The first period of each series, and the number of periods from there to its last."""
    first, last = np.full(count, np.iinfo(np.int64).max), np.full(count, np.iinfo(np.int64).min)
    np.minimum.at(first, rows.series, rows.periods)
    np.maximum.at(last, rows.series, rows.periods)
    is_new = last < first
    first[is_new], last[is_new] = 0, -1
    return first, last - first + 1


def same_phase(seen: Ints, steps: Ints, season: int) -> Ints:
    """The latest of the first `seen` places that lies a whole number of seasons before the step."""
    return np.asarray(seen - season + (steps - 1) % season)
