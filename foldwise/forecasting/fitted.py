"""A fitted forecaster: its members, their weights, and the history that they forecast from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import InvalidInput, shown
from foldwise.forecasting.backtests import mase_scales
from foldwise.forecasting.bands import band_ends, scales_and_steps
from foldwise.forecasting.layout import Layout
from foldwise.forecasting.methods import Method
from foldwise.forecasting.panel import Panel, Rows
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.forecasts import Band


@dataclass(frozen=True)
class FittedForecast:
    layout: Layout
    panel: Panel
    ahead: Rows
    """Rows without a target, which give the known columns' future."""
    members: list[Method]
    weights: list[float]
    band: Band | None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.layout, self.panel, self.ahead, self.members, self.weights, self.band)

    def with_rows(self, data: pa.Table, field: str) -> Self:
        """With newer history, which replaces any for the same series and time. Nothing is fitted again."""
        layout = self.layout.with_series_of(data)
        new = layout.rows(data, field)
        if (is_repeat := pd.Index(new.keys).duplicated()).sum() > max(1, len(new) // 100):
            example = layout.describe(new.series[is_repeat.argmax()], new.periods[is_repeat.argmax()])
            message = f"{is_repeat.sum():,} of the rows repeat a series and a time, such as {example}. Give each once."
            raise InvalidInput(field, message)
        is_ahead, earlier = np.isnan(new.y), self.panel.rows()
        valued = _replaced(earlier, new.take(~is_ahead))
        panel = Panel.of(layout.grid, valued, len(layout), field)
        return replace(self, layout=layout, panel=panel, ahead=_replaced(self.ahead, new.take(is_ahead)))

    def for_rows(self, data: pa.Table, field: str) -> tuple[Floats, Floats | None]:
        """The forecast for each row of a typed table, and the ends of its interval."""
        layout = self.layout.with_series_of(data)
        asked, panel = layout.rows(data, field), self.panel.with_new_series(len(layout))
        last, furthest = panel.last[asked.series], panel.origins[asked.series] + panel.grid.horizon - 1
        if (is_past := (panel.lengths[asked.series] > 0) & (asked.periods <= last)).any():
            row = int(is_past.argmax())
            raise InvalidInput(
                field,
                f"{is_past.sum():,} of the rows are not in the future, such as "
                f"{layout.describe(asked.series[row], asked.periods[row])}: the model has its values up to "
                f"{layout.time(last[row])}. Give only later times.",
            )
        if (is_far := asked.periods > furthest).any():
            row = int(is_far.argmax())
            raise InvalidInput(
                field,
                f"{is_far.sum():,} of the rows lie past the horizon of {panel.grid.horizon:,} periods, such as "
                f"{layout.describe(asked.series[row], asked.periods[row])}: the forecast ends at "
                f"{layout.time(furthest[row])}. Forecast from newer history, or run the job with a longer `horizon`.",
            )
        return self.forecast(panel, asked)

    def scales_and_periods(self, data: pa.Table) -> tuple[Floats, Ints]:
        """For rows that are to be scored: their `mase_scales`, and their periods."""
        layout = self.layout.with_series_of(data)
        rows, panel = layout.rows(data, "dataset_id"), self.panel.with_new_series(len(layout))
        return mase_scales(panel, rows.series, int(panel.origins.max())), rows.periods

    def future(self, field: str, series: Ints | None = None) -> Rows:
        """The horizon's periods for these series, or for all, with their known columns."""
        panel, grid = self.panel, self.panel.grid
        series = self._in_order if series is None else series
        periods = (panel.origins[series, None] + np.arange(grid.horizon)).ravel()
        columns = np.full((len(periods), len(self.layout.columns)), np.nan, np.float32)
        asked = Rows(np.repeat(series, grid.horizon), periods, np.full(len(periods), np.nan), columns)
        if not grid.known:
            return asked
        keys = asked.followed_by(self.ahead).keys
        places = pd.Index(keys[: len(asked)]).get_indexer(pd.Index(keys[len(asked) :]))
        columns[places[places >= 0]] = self.ahead.columns[places >= 0]
        # A series that has stopped needs no future, but one that has none at all cannot be meant.
        if not (is_given := np.isin(np.arange(len(asked)), places)).any():
            names = ", ".join(map(shown, self.layout.forecast.known[:3])) + ", …" * (grid.known > 3)
            raise InvalidInput(
                field,
                f"the forecast needs the future of {names}. Send a file with the series, the time and the known "
                f"columns for the periods from {self.layout.time(periods[0])} on.",
            )
        return asked.take(is_given)

    def forecast(self, panel: Panel, asked: Rows) -> tuple[Floats, Floats | None]:
        values = np.array(self.weights) @ np.array([member.forecast(panel, asked) for member in self.members])
        if self.band is None:
            return values, None
        return values, band_ends(self.band, values, *scales_and_steps(panel, asked), panel.is_never_negative)

    @cached_property
    def _in_order(self) -> Ints:
        if (naming := self.layout.naming) is None:
            return np.arange(1)
        return np.asarray(pc.sort_indices(naming, [(name, "ascending") for name in naming.column_names]), np.intp)


def _replaced(earlier: Rows, new: Rows) -> Rows:
    both = earlier.followed_by(new)
    keys = both.keys
    return both.take(np.concatenate([~np.isin(keys[: len(earlier)], keys[len(earlier) :]), np.ones(len(new), bool)]))
