"""The sign that a plain job's table is a set of series, which a forecast would serve better."""

import json

import numpy as np
import pandas as pd

from foldwise.errors import shown
from foldwise.forecasting.frequency import find_frequency, periods_of
from foldwise.forecasting.layout import group_codes
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.notices import Notice
from foldwise.schemas.spec import Spec
from foldwise.tables import Table

_FEWEST_TIMES, _MOST_COLUMNS, _MOST_ROWS = 24, 6, 2_000_000
_LEAST_NEIGHBOURS, _CLEAR_CORRELATION = 0.5, 0.3


def possible_series(spec: Spec, table: Table, rows: Ints, target: Target) -> list[Notice]:
    """A notice if a few columns give one row for each evenly spaced date, and the target follows its own past."""
    columns = table.profile.columns
    dates = [each for each in columns if each.type == "date" and each.distinct >= _FEWEST_TIMES and not each.missing]
    if spec.defaults == 1 or target.classes or not dates or not _FEWEST_TIMES <= len(rows) <= _MOST_ROWS:
        return []
    time = max(dates, key=lambda column: column.distinct)
    times = table.data[time.name].to_numpy()
    periods, is_on = periods_of(find_frequency(np.sort(pd.unique(times))), times[rows])
    if not is_on.all():
        return []
    possible = [
        column.name
        for column in sorted(columns, key=lambda column: (column.type != "category", column.distinct))
        if column.type != "date" and column.name != spec.target and 1 < column.distinct <= len(rows) / _FEWEST_TIMES
    ]
    names, series, places = list[str](), np.zeros(len(rows), np.intp), pd.factorize(periods)[0]
    told_apart = places.max() + 1
    for name in possible[:_MOST_COLUMNS]:
        if told_apart == len(rows):
            break
        finer = group_codes(table.data, [*names, name])[rows]
        if (count := len(pd.unique(finer * len(rows) + places))) > told_apart:
            names, series, told_apart = [*names, name], finer, count
    if told_apart < len(rows) or not _follows_its_past(series, periods, target.y):
        return []
    example = json.dumps({"time_column": time.name, "horizon": 12, "series": names}, ensure_ascii=False)
    each = f" for each {' and '.join(map(shown, names))}" if names else ""
    message = (
        f"The table has one row{each} at evenly spaced times of {shown(time.name)}, and {shown(spec.target)} follows "
        f'its own past, which this job does not use. To forecast it, add "forecast": {example}, with your own horizon.'
    )
    return [Notice(code="possible_series", message=message, column=time.name)]


def _follows_its_past(series: Ints, periods: Ints, y: Floats) -> bool:
    order = np.lexsort((periods, series))
    centred = (y - (np.bincount(series, y) / np.maximum(np.bincount(series), 1))[series])[order]
    is_next = (np.diff(series[order]) == 0) & (np.diff(periods[order]) == 1)
    if is_next.mean() < _LEAST_NEIGHBOURS:
        return False
    return bool(centred[1:][is_next] @ centred[:-1][is_next] > _CLEAR_CORRELATION * (centred @ centred))
