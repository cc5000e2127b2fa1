"""How a table's columns become series. The same layout reads the training table, newer history and rows to forecast."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import InvalidInput, shown
from foldwise.forecasting.frequency import Times, frequency_text, periods_of, time_text, times_of
from foldwise.forecasting.panel import Grid, Rows
from foldwise.numerics.arrays import Ints
from foldwise.schemas.forecasts import Forecast
from foldwise.tables.arrays import codes_among, floats

_LARGEST_SINGLE = 1e38


@dataclass(frozen=True)
class Layout:
    forecast: Forecast
    target: str
    grid: Grid
    columns: list[str]
    """The known columns, and then those that are used as they stood at the origin."""
    levels: dict[str, pa.Array]
    """Each category's, in the order in which time brought them, so that no code depends on a later row."""
    names: pd.MultiIndex | None
    """Each series' values of the columns that name it, as text; None if the table is one series."""
    naming: pa.Table | None = None
    """The same values as they were typed."""

    @classmethod
    def of(cls, forecast: Forecast, target: str, grid: Grid, columns: list[str], data: pa.Table) -> Self:
        categories = [name for name, is_one in zip(columns, grid.is_category, strict=True) if is_one]
        needed = data.select([*forecast.series, *categories])
        if needed.num_columns:
            needed = needed.take(pc.sort_indices(data[forecast.time_column]))
        levels = {name: pc.unique(needed[name]).drop_null() for name in categories}
        return cls(forecast, target, grid, columns, levels, None).with_series_of(needed)

    def __len__(self) -> int:
        return 1 if self.names is None else len(self.names)

    def with_series_of(self, data: pa.Table) -> Self:
        """The layout with the table's new series after those that it has."""
        if not (columns := self.forecast.series):
            return self
        naming = data.select(columns).take(np.unique(group_codes(data, columns), return_index=True)[1])
        if self.names is not None and self.naming is not None:
            new = naming.filter(self.names.get_indexer(_as_text(naming)) < 0)
            naming = pa.concat_tables([self.naming, new], promote_options="permissive")
        return replace(self, names=_as_text(naming), naming=naming)

    def rows(self, data: pa.Table, field: str) -> Rows:
        """From a typed table, whose series it has. The target and the columns that are not known may be absent."""
        series: Ints = np.zeros(len(data), np.intp)
        if self.names is not None:
            codes = group_codes(data, self.forecast.series)
            firsts = data.select(self.forecast.series).take(np.unique(codes, return_index=True)[1])
            series = self.names.get_indexer(_as_text(firsts))[codes]
        times = times_in(data, self.forecast.time_column, field)
        periods, is_on = periods_of(self.grid.frequency, times)
        if not is_on.all():
            spacing, example = frequency_text(self.grid.frequency), time_text(times[is_on.argmin()])
            raise InvalidInput(
                field,
                f"the times in {shown(self.forecast.time_column)} are {spacing} apart, but {(~is_on).sum():,} of them "
                f"fall in between, such as {example}. Round the times, and give each series one row for each.",
            )
        columns = np.full((len(data), len(self.columns)), np.nan, np.float32)
        for place, name in enumerate(self.columns):
            if name in self.levels and name in data.column_names:
                codes = codes_among(data[name], self.levels[name])
                columns[:, place] = np.where(codes < len(self.levels[name]), codes, np.nan)
            elif name in data.column_names:
                columns[:, place] = floats(data[name]).clip(-_LARGEST_SINGLE, _LARGEST_SINGLE)
        y = floats(data[self.target]) if self.target in data.column_names else np.full(len(data), np.nan)
        return Rows(series, periods, y, columns)

    def table(self, series: Ints, periods: Ints) -> pa.Table:
        """The columns that name the series, and the time."""
        times = pa.array(times_of(self.grid.frequency, periods))
        if pa.types.is_timestamp(times.type):  # A file then shows no digits that are always 0.
            coarser = (times.cast(kind, safe=False) for kind in (pa.date32(), pa.timestamp("s")))
            times = next((each for each in coarser if each.cast(times.type).equals(times)), times)
        named = (
            {}
            if self.naming is None
            else dict(zip(self.forecast.series, self.naming.take(series).columns, strict=True))
        )
        return pa.table({**named, self.forecast.time_column: times})

    def name(self, series: int) -> dict[str, str]:
        return {} if self.names is None else dict(zip(self.forecast.series, map(str, self.names[series]), strict=True))

    def describe(self, series: int, period: int | None = None) -> str:
        """A series, or one of its periods, as a message shows it."""
        name = ", ".join(map(shown, self.name(series).values())) or "the series"
        return name if period is None else f"{name} at {self.time(period)}"

    def time(self, period: int) -> str:
        return time_text(times_of(self.grid.frequency, np.array([period]))[0])


def times_in(data: pa.Table, name: str, field: str) -> Times:
    if missing := data[name].null_count:
        raise InvalidInput(
            field, f"{shown(name)} is missing in {missing:,} of the rows. Fill those in, or remove them."
        )
    return np.asarray(data[name].to_numpy())


def group_codes(data: pa.Table, columns: list[str]) -> Ints:
    """A number for each distinct combination, in the order of appearance. A missing value is a value."""
    codes: Any = np.zeros(len(data), np.intp)
    for name in columns:
        encoded = data[name].combine_chunks().dictionary_encode(null_encoding="encode")
        codes = pd.factorize(codes * len(encoded.dictionary) + encoded.indices.to_numpy())[0]
    return np.asarray(codes)


def _as_text(naming: pa.Table) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([each.cast(pa.string()).fill_null("").to_pylist() for each in naming.columns])
