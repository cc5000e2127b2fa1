"""Dates that are written as numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.tables.cleanup.names import words_of
from foldwise.tables.types.dates.cells import DATE, in_calendar
from foldwise.tables.types.dates.patterns import by_pattern
from foldwise.tables.types.text import blank, map_distinct

_SERIAL_OF_EPOCH = 25_569
_DATE_WORDS = {"date", "day", "time", "datetime", "timestamp", "month", "week", "dob", "datum", "fecha", "at", "on"}


def dates_from_numbers(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Years, spreadsheet serial numbers, 20240131, or seconds or milliseconds since 1970, by their usual size."""
    numbers = values.cast(pa.float64(), safe=False)
    usual = pc.approximate_median(numbers).as_py() or 0
    if 1000 <= usual <= 2200 or 1e7 <= usual < 1e8:
        pattern = "%Y" if usual < 1e7 else "%Y%m%d"
        return map_distinct(values.cast(pa.string()), lambda cell: by_pattern(cell, pattern), DATE)
    if usual < 1e6:
        milliseconds = pc.multiply(pc.subtract(numbers, _SERIAL_OF_EPOCH), 86_400_000)
    else:
        milliseconds = pc.multiply(numbers, 1000 if usual < 1e11 else 1)
    milliseconds = blank(milliseconds, pc.greater(pc.abs(milliseconds), 1e15))
    return in_calendar(pc.multiply(pc.round(milliseconds).cast(pa.int64()), 1000).cast(DATE))


def numbers_like_dates(name: str, ordered: np.ndarray) -> str | None:
    """What kind of dates these sorted numbers may be."""
    low, high = ordered[0], ordered[-1]
    if not 20_000 <= low < high <= 2.2e9:
        return None
    named = bool(_DATE_WORDS.intersection(words_of(name)))
    recent = len(ordered) >= 10 and ordered.dtype.kind == "i" and low >= 36_526 and high <= 49_310  # 2000 to 2034.
    if high <= 60_000 and (named or recent):
        return "a spreadsheet's serial numbers for dates"
    if ordered.dtype.kind == "i" and low >= 19_000_101 and high <= 21_001_231:
        months, days = ordered // 100 % 100, ordered % 100
        return "dates without separators" if ((months - 1) // 12 == 0).all() and ((days - 1) // 31 == 0).all() else None
    return "seconds since 1970" if named and low >= 6e8 else None
