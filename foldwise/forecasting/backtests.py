"""A table's series, and the rolling origins from which they are forecast. Each origin is one split."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from foldwise.errors import InvalidInput
from foldwise.forecasting.frequency import calendar_seasons, find_frequency
from foldwise.forecasting.layout import Layout, times_in
from foldwise.forecasting.panel import Grid, Panel, Rows
from foldwise.numerics.arrays import Floats, Ints
from foldwise.resampling.splits import Splits
from foldwise.schemas.schemes import Backtest
from foldwise.schemas.spec import Spec
from foldwise.tables import Table

_FEWEST_PERIODS = 3
_MOST_CELLS_KEPT = 2_000_000


def layout_of(spec: Spec, table: Table) -> Layout:
    """For a spec whose `features` are filled in."""
    assert spec.forecast is not None
    forecast, types = spec.forecast, {column.name: column.type for column in table.profile.columns}
    columns = list(dict.fromkeys([*forecast.known, *(spec.features or ())]))
    times_in(table.data, forecast.time_column, "forecast.time_column")
    frequency = find_frequency(np.sort(table.data[forecast.time_column].unique().to_numpy(zero_copy_only=False)))
    seasons, is_category = (
        forecast.seasons or calendar_seasons(frequency),
        [types[name] != "number" for name in columns],
    )
    grid = Grid(frequency, tuple(seasons), forecast.horizon, len(forecast.known), tuple(is_category))
    return Layout.of(forecast, spec.target, grid, columns, table.data)


@dataclass(frozen=True)
class Backtests:
    layout: Layout
    rows: Rows
    """The table's rows that have a target, in its order."""
    ahead: Rows
    """The others, which may give the known columns' future."""
    panel: Panel
    folds: int
    _pasts: dict[int, Panel] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, spec: Spec, table: Table) -> Self:
        assert isinstance(spec.validation, Backtest)
        layout = layout_of(spec, table)
        return cls.of_rows(layout, layout.rows(table.data, "forecast.time_column"), spec.validation.folds or 1)

    @classmethod
    def of_rows(cls, layout: Layout, rows: Rows, folds: int) -> Self:
        is_ahead = np.isnan(rows.y)
        valued = rows.take(~is_ahead) if is_ahead.any() else rows
        return cls(layout, valued, rows.take(is_ahead), Panel.of(layout.grid, valued, len(layout)), folds)

    @property
    def possible(self) -> Ints:
        """The origins that have rows before and after them, the latest first. No two horizons overlap."""
        horizon, end = self.panel.grid.horizon, self.panel.end
        back = (end - 1 - self.rows.periods[self.rows.periods < end]) // horizon
        origins = end - horizon * (1 + np.sort(pd.unique(back)))
        return np.asarray(origins[origins >= self.rows.periods.min() + _FEWEST_PERIODS])

    @cached_property
    def origins(self) -> Ints:
        origins, horizon = self.possible[: self.folds], self.panel.grid.horizon
        if len(origins) < self.folds:
            has = f"the table has room for {len(origins) or 'no'} backtests of {horizon:,} periods"
            if len(origins):
                raise InvalidInput("validation.folds", f"{has}. Use fewer folds.")
            raise InvalidInput("forecast.horizon", f"{has}. Use a shorter horizon, or add earlier rows.")
        return origins[::-1]

    @cached_property
    def splits(self) -> Splits:
        # The splits outlive planning, so they must not hold on to its series.
        periods, horizon, origins = self.rows.periods, self.panel.grid.horizon, self.origins
        held = [np.flatnonzero((periods >= origin) & (periods < origin + horizon)) for origin in origins]
        return Splits.of(len(periods), held, 1, lambda split: np.flatnonzero(periods < origins[split]))

    def past(self, split: int) -> Panel:
        """All that may be read at the split's origin. A large one is not kept: its sums take far more memory."""
        if (past := self._pasts.get(split)) is None:
            past = self.panel.before(self.origins[split])
            if len(self.panel.y) * (1 + len(self._pasts)) <= _MOST_CELLS_KEPT:
                self._pasts[split] = past
        return past

    def asked(self, split: int) -> Rows:
        """The split's validation rows, with only their known columns."""
        rows = self.rows.take(self.splits.validation(split))
        return replace(rows, y=np.full(len(rows), np.nan), columns=rows.columns[:, : self.panel.grid.known])

    def naive_errors(self, split: int) -> Floats:
        """For each of the split's validation rows, the seasonal naive forecast's MAE within its series' past."""
        return _naive_errors(self.panel, self.origins[split])[self.rows.series[self.splits.validation(split)]]

    @cached_property
    def scales(self) -> Floats:
        """For each validation row, `mase_scales` within its split; 1 for any other row."""
        scales = np.ones(len(self.rows))
        for split, origin in enumerate(self.origins):
            held = self.splits.validation(split)
            scales[held] = mase_scales(self.panel, self.rows.series[held], origin)
        return scales


def mase_scales(panel: Panel, series: Ints, origin: int) -> Floats:
    """What to divide these rows' absolute errors by, so that their mean is the mean of the series' MASE.

    A series that never changed before the origin has no MASE. Its scale is infinite, and it does not count.
    """
    naive, counts = _naive_errors(panel, origin), np.bincount(series, minlength=len(panel))
    has_one = (naive > 0) & (counts > 0)
    return np.where(has_one, naive * counts * has_one.sum() / len(series), np.inf)[series]


def _naive_errors(panel: Panel, origin: int) -> Floats:
    seen = np.clip(origin - panel.first, 0, panel.lengths)
    return panel.naive_error(np.arange(len(panel)), seen, seen)
