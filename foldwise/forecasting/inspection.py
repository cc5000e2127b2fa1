"""What planning finds out about a table's series: their faults, their season, and how many backtests they allow."""

from math import ceil

import numpy as np
import pandas as pd

from foldwise.errors import InvalidInput, shown
from foldwise.forecasting.backtests import Backtests
from foldwise.forecasting.each_series import autocorrelations
from foldwise.forecasting.frequency import frequency_text
from foldwise.forecasting.layout import Layout, group_codes
from foldwise.forecasting.panel import Panel, Rows
from foldwise.schemas.notices import Notice
from foldwise.tables import Table

# A clock that is put back repeats one hour in a year. More repeats than this mean that several series are mixed.
_MOST_REPEATED = 0.01
_HELD_ROWS, _MANY_HELD_ROWS = 4_000, 100_000
_FEWEST_TIMES = 10
"""The scored periods that the interval of the error to expect needs."""
_LONGEST_SEASON, _SERIES_SEEN, _CLEAR_CORRELATION = 400, 200, 0.2


def check_repeats(layout: Layout, rows: Rows, table: Table) -> list[Notice]:
    """`rows` are all the table's. A few that repeat a series and a time are averaged, and many are refused."""
    valued = np.flatnonzero(~np.isnan(rows.y))
    keys = rows.keys[valued]
    ordered = np.sort(keys)
    if not (count := np.count_nonzero(is_repeat := ordered[1:] == ordered[:-1])):
        return []
    row = valued[(keys == ordered[is_repeat.argmax()]).argmax()]
    example = layout.describe(rows.series[row], rows.periods[row])
    has = f"{count:,} of the rows repeat a series and a time, such as {example}"
    if count <= max(1, _MOST_REPEATED * len(keys)):
        message = f"{has}. Their mean is used. If they are parts of a total, add them up first."
        return [Notice(code="repeated_times", message=message, column=layout.forecast.time_column)]
    taken, codes = {layout.target, layout.forecast.time_column, *layout.forecast.series}, pd.factorize(keys)[0]
    for column in sorted(table.profile.columns, key=lambda each: each.distinct)[:50]:
        if column.name not in taken and column.distinct <= len(keys) / 3:
            finer = codes * (column.distinct + 1) + group_codes(table.data, [column.name])[valued]
            if len(pd.unique(finer)) >= (1 - _MOST_REPEATED) * len(keys):
                raise InvalidInput("forecast.series", f"{has}. {shown(column.name)} tells them apart: add it here.")
    remedy = "Name every column that tells the series apart, or add the rows up to one for each series and time."
    raise InvalidInput("forecast.series", f"{has}. {remedy}")


def usual_folds(panel: Panel) -> int:
    """Few series need more origins for a steady choice. The backtests take at most half of the median series."""
    held = np.count_nonzero(panel.lengths) * panel.grid.horizon
    wanted = int(np.clip(_HELD_ROWS // held, 3, 8))
    wanted = 2 if held > _MANY_HELD_ROWS else max(wanted, ceil(_FEWEST_TIMES / panel.grid.horizon))
    return max(1, min(wanted, panel.typical_length // 2 // panel.grid.horizon))


def season_in(panel: Panel) -> int:
    """For times that are plain numbers: the lag at which the series' changes repeat, or 1."""
    longest = min(_LONGEST_SEASON, panel.typical_length // 3)
    series = np.flatnonzero(panel.lengths >= 3 * longest)[:_SERIES_SEEN]
    if longest < 2:
        return 1
    changes = [np.diff(panel.filled[panel.starts[each] : panel.starts[each + 1]][-10_000:]) for each in series]
    found = np.mean([autocorrelations(each, longest + 1) for each in changes], axis=0)
    lags = np.arange(2, longest + 1)
    lags = lags[(found[lags] > found[lags - 1]) & (found[lags] >= found[lags + 1])]
    if not len(lags) or found[lags].max() < max(_CLEAR_CORRELATION, 4 / np.sqrt(sum(map(len, changes)))):
        return 1
    return int(lags[found[lags] >= 0.8 * found[lags].max()][0])  # Its multiples repeat too.


def series_notices(backtests: Backtests, metric: str) -> list[Notice]:
    layout, panel, found = backtests.layout, backtests.panel, []
    target, season = shown(layout.target), panel.season

    def tell(code: str, which: np.typing.NDArray[np.bool_], what: str) -> None:
        if which.any():
            example = layout.describe(int(which.argmax()))
            who = f"{which.sum():,} of the {len(panel):,} series, such as {example}" if len(panel) > 1 else "the series"
            found.append(Notice(code=code, message=what.replace("{}", who, 1), column=layout.target))

    if gaps := np.count_nonzero(is_gap := np.isnan(panel.y)):
        which = (
            np.bincount(np.searchsorted(panel.starts, np.flatnonzero(is_gap), "right") - 1, minlength=len(panel)) > 0
        )
        tell(
            "series_gaps",
            which,
            f"There are gaps in {{}}: {gaps:,} periods of {frequency_text(panel.grid.frequency)} have no "
            f"{target}. They count as unknown, and are not scored. If they mean 0, add rows that say so.",
        )
    has_values = panel.lengths > 0
    last_time = layout.time(panel.end - 1)
    tell(
        "series_stopped",
        has_values & (panel.last < panel.end - 1),
        f"The values stop before {last_time} in {{}}. Those are forecast from further back, for the others' periods.",
    )
    tell(
        "short_series",
        has_values & (panel.lengths < 2 * season),
        f"There are fewer than two seasons of {season:,} periods in {{}}, so the season there is largely a guess.",
    )
    tell("new_series", ~has_values, "There is no value yet in {}. A new series gets the median of the others.")
    if metric == "mase":
        held = backtests.splits.held
        unscaled = np.bincount(backtests.rows.series[held], np.isinf(backtests.scales[held]), len(panel)) > 0
        what = 'Some backtests leave out {}: MASE needs a past that changes. The metric "mae" counts every row.'
        tell("series_not_scored", unscaled, what)
    if metric in ("mase", "mae") and (share := np.mean(backtests.rows.y == 0)) > 0.5:
        message = (
            f"{target} is 0 in {share:.0%} of the rows. {shown(metric)} rewards the median, which is then often 0, so "
            'the forecasts will add up to too little. For expected amounts, set `metric` to "rmse".'
        )
        found.append(Notice(code="mostly_zero", message=message, column=layout.target))
    return found
