"""A time along which the rows were collected, so that new rows will come after them.

A date alone is no such time: new rows may lie between those of a shuffled sample, and a birth date orders nothing. It
is suspected where the file follows it or has a row for every tick of it, and confirmed where the target moves with it.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from foldwise.data_checks.autocorrelation import one_way_share, sorted_at_random
from foldwise.data_checks.evidence import MOST_ROWS, Evidence, is_even
from foldwise.data_checks.names import names_time, names_years
from foldwise.numerics.arrays import Ints
from foldwise.resampling.row_structure import filled_time_codes
from foldwise.schemas.datasets import Column
from foldwise.tables import Table
from foldwise.tables.arrays import coded

_FEWEST_ROWS, _FEWEST_UNDATED_ROWS, _FEWEST_TIMES = 30, 100, 6
_MOST_EXAMINED, _MOST_SUSPECTS = 20, 2
_HEAD_ROWS = 20_000
# Years, dates written as 20240131, and seconds and milliseconds since 1970.
_CALENDARS = ((1700, 2100), (19_000_101, 21_000_101), (6e8, 2.5e9), (6e11, 2.5e12))


@dataclass(frozen=True)
class TimeOrder:
    """A column's times, or with None the order of the rows."""

    column: Column | None
    codes: Ints
    """Each row's place among the distinct times, for the whole table."""
    is_followed: bool = True
    """Whether the file is in its order."""
    is_dated: bool = True
    """Whether some column shows that this order is one of time. If not, the targets must show it beyond doubt."""

    def matters(self, evidence: Evidence) -> bool:
        """Whether rows that are close in time have like targets, or the features' effects change over time."""
        if len(evidence.rows) < _FEWEST_ROWS / 2:
            return False
        order = sorted_at_random(self.codes[evidence.rows])
        if len(order) > MOST_ROWS:  # Short stretches from all over, which keep their neighbours.
            order = order[np.add.outer(np.linspace(0, len(order) - 50, MOST_ROWS // 50, dtype=int), range(50)).ravel()]
        sample, order = replace(evidence.take(order), has_level_means=True), np.arange(len(order))
        alike = 1 - sample.of_target.along(order)
        if not self.is_dated:
            return alike > 0.3 and not _is_sorted_by_target(sample) and 1 - sample.of_residuals.along(order) > 0.75
        least = max(0.1 if self.is_followed else 0.3, 3.3 / np.sqrt(len(order)))
        if max(alike, 1 - sample.of_residuals.along(order)) > least:
            return True
        # Where series stand one after another, a row's neighbours in time are its neighbours in the file.
        head = evidence.take(np.arange(min(len(evidence.rows), MOST_ROWS)))
        is_persistent = 1 - head.of_target.along(np.arange(len(head.rows))) > max(0.5, least)
        return self.is_followed and (is_persistent or sample.is_unstable(order))


def suspected_times(table: Table, columns: list[Column], features: list[Column]) -> list[TimeOrder]:
    """The likeliest first. It reads no target."""
    rows = table.profile.rows
    if rows < _FEWEST_ROWS:
        return []
    possible = [column for column in columns if _may_be_time(column) and 5 * column.missing < rows]
    possible.sort(key=lambda column: (column.type != "date", not _is_calendar(column), -column.distinct))
    found = [order for column in possible[:_MOST_EXAMINED] if (order := _by_column(table, column))]
    if found:
        return sorted(found, key=lambda order: not order.is_followed)[:_MOST_SUSPECTS]
    coarse = [column for column in columns if _names_times(column) and not column.missing and column.distinct > 2]
    if any((np.diff(table.data[column.name].to_numpy()) >= 0).all() for column in coarse[:_MOST_EXAMINED]):
        return [TimeOrder(None, np.arange(rows))]  # A few years or months, too few to make folds of.
    if rows < _FEWEST_UNDATED_ROWS or _is_sorted_by_feature(table, features):
        return []
    return [TimeOrder(None, np.arange(rows), is_dated=False)]


def _may_be_time(column: Column) -> bool:
    return column.distinct >= _FEWEST_TIMES and (_names_times(column) or (_is_calendar(column) and not column.is_id))


def _names_times(column: Column) -> bool:
    return column.type == "number" and names_time(column.name)


def _is_calendar(column: Column) -> bool:
    if column.type != "number":
        return column.type == "date"
    return any(low <= float(column.minimum or 0) and float(column.maximum or 0) <= high for low, high in _CALENDARS)


def _by_column(table: Table, column: Column) -> TimeOrder | None:
    if column.type == "number" and column.missing:
        return None
    codes = filled_time_codes(table, column.name)
    # Several series, one after another, each start anew. So do the days since each patient's first visit.
    may_restart = column.type == "date" or names_years(column.name) or (_is_calendar(column) and _names_times(column))
    if one_way_share(codes) >= (0.8 if may_restart else 0.98):
        return TimeOrder(column, codes)
    if not may_restart or (column.type == "number" and not is_even(np.bincount(codes))):
        return None
    ticks = np.diff(coded(table.data[column.name])[1].cast(pa.int64(), safe=False).to_numpy())
    # Months differ in length, and working days skip the weekend.
    tick = np.median(ticks)
    is_complete = np.mean(np.abs(ticks - tick) <= 0.15 * tick) >= 0.7 and ticks.mean() < 2 * tick
    return TimeOrder(column, codes, is_followed=False) if is_complete else None


def _is_sorted_by_feature(table: Table, features: list[Column]) -> bool:
    """Neighbouring rows are then alike because that feature is."""
    numbers = [column for column in features if column.type == "number" and not names_time(column.name)]
    heads = (table.data[column.name].slice(0, _HEAD_ROWS).to_numpy() for column in numbers[: 5 * _MOST_EXAMINED])
    return any(one_way_share(np.nan_to_num(head)) > 0.9 for head in heads)


def _is_sorted_by_target(sample: Evidence) -> bool:
    y, classes = sample.target.y, sample.target.classes
    return bool(np.count_nonzero(np.diff(y)) < 10 * classes) if classes else one_way_share(y) > 0.9
