"""Dates as people write them. The order of day and month is decided for a whole column."""

import re
from collections import Counter
from datetime import UTC, date, datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.tables.cleanup.names import words_of
from foldwise.tables.types.text import blank, map_distinct, narrow, sample

DATE = pa.timestamp("us")
ORDERS = ("day_first", "month_first")

_DAY = 86_400_000_000
_EPOCH = date(1970, 1, 1).toordinal()
_FIRST, _LAST = (1 - _EPOCH) * _DAY, (date.max.toordinal() + 1 - _EPOCH) * _DAY - 1
_SERIAL_OF_EPOCH = 25_569
_MONTHS = {
    name: number
    for number, names in enumerate(
        [
            "january jan januar janvier janv enero ene janeiro gennaio januari",
            "february feb februar février févr febrero fevereiro fev febbraio februari",
            "march mar märz mär mrz mars marzo março maart",
            "april apr avril avr abril abr aprile",
            "may mai mayo maio maggio mei",
            "june jun juni juin junio junho giugno",
            "july jul juli juillet juil julio julho luglio",
            "august aug août agosto ago augustus",
            "september sep sept septembre septiembre setembro settembre",
            "october oct oktober okt octobre octubre outubro ottobre",
            "november nov novembre noviembre novembro",
            "december dec dezember dez décembre déc diciembre dic dezembro dicembre",
        ],
        1,
    )
    for name in names.split()
}
_NAME, _YEAR, _ORDINAL = r"(?P<m>[^\W\d_]{3,10})\.?", r"(?P<y>[0-9]{4}|[0-9]{2})", r"(?P<d>[0-9]{1,2})(?:st|nd|rd|th)?"
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_ONE_WAY = [
    re.compile(pattern)
    for pattern in (
        r"(?P<y>[0-9]{4})(?P<s>[-/.]) ?(?P<m>[0-9]{1,2})(?P=s) ?(?P<d>[0-9]{1,2})\.?",
        r"(?P<y>[0-9]{4})[年년] ?(?P<m>[0-9]{1,2})[月월](?: ?(?P<d>[0-9]{1,2})[日일])?",
        rf"{_ORDINAL}\.?[-/ ]?(?:of |de )?{_NAME},?[-/ ]?(?:de )?{_YEAR}",
        rf"{_NAME}[-/ ]{_ORDINAL}(?:, ?|[-/ ]){_YEAR}",
        rf"(?P<y>[0-9]{{4}})[-/ ]{_NAME}(?:[-/ ]{_ORDINAL})?",
        rf"{_NAME},?[-/ ](?P<y>[0-9]{{4}})",
        r"(?P<y>(?:19|20)[0-9]{2})-(?P<m>[0-9]{2})",
        r"(?P<m>[0-9]{1,2})/(?P<y>(?:19|20)[0-9]{2})",
    )
]
# A version such as 1.2.10 is no date, so with points and a short year the day and month need two digits.
_EITHER_WAY = re.compile(
    rf"(?![0-9]\.[0-9]+\.[0-9]{{2}}$|[0-9]+\.[0-9]\.[0-9]{{2}}$)([0-9]{{1,2}})([-/.]) ?([0-9]{{1,2}})\2 ?{_YEAR}"
)
_DAY_AND_CLOCK = r"(?s)^(?P<day>.*?)(?:(?:T|,? +(?:at )?)(?P<clock>[0-9]{1,2}:[0-9].*))?$"
_CLOCK = re.compile(
    r"([0-9]{1,2}):([0-5][0-9])(?::([0-5][0-9])(?:[.,]([0-9]{1,9}))?)? ?(?:([ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:([-+])([01][0-9]):?([0-5][0-9])?)?(?: utc)?"
)
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.]{5,15})?")
_DATE_WORDS = {"date", "day", "time", "datetime", "timestamp", "month", "week", "dob", "datum", "fecha", "at", "on"}


class Day(NamedTuple):
    """Days since 1970 if the day stands first, and if the month does; None where it cannot."""

    day_first: int | None
    month_first: int | None
    dotted: bool = False


class Order(NamedTuple):
    """How many different dates in a column fit only one order, and how many read differently in the two."""

    day_first: int
    month_first: int
    either: int
    dotted: bool


def parse_day(cell: str) -> Day | None:
    text = _WEEKDAY.sub("", narrow(cell).lower()) if len(cell) < 60 else ""
    if parts := _EITHER_WAY.fullmatch(text):
        day = Day(_days(parts["y"], parts[3], parts[1]), _days(parts["y"], parts[1], parts[3]), parts[2] == ".")
        return None if day.day_first is None and day.month_first is None else day
    for pattern in _ONE_WAY:
        if parts := pattern.fullmatch(text):
            days = _days(parts["y"], parts["m"], parts.groupdict().get("d") or "1")
            return None if days is None else Day(days, days)
    return None


def _days(year: str, month: str, day: str) -> int | None:
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # As strptime has it.
    try:
        return date(century + int(year), _MONTHS.get(month) or int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return None


def _parse_clock(cell: str) -> int | None:
    """Microseconds from the day's midnight, in UTC if a zone is given."""
    if not cell:
        return 0
    parts = _CLOCK.fullmatch(narrow(cell).lower())
    if parts is None or int(parts[1]) > (12 if parts[5] else 24):
        return None
    hour = int(parts[1]) % 12 + 12 * (parts[5] == "p") if parts[5] else int(parts[1])
    zone = (int(parts[7] or 0) * 60 + int(parts[8] or 0)) * (-1 if parts[6] == "-" else 1)
    seconds = (hour * 60 + int(parts[2]) - zone) * 60 + int(parts[3] or 0)
    return seconds * 1_000_000 + int((parts[4] or "").ljust(6, "0")[:6])


def looks_like_date(cell: str) -> bool:
    parts = re.fullmatch(_DAY_AND_CLOCK, narrow(cell)) if len(cell) < 80 else None
    return parts is not None and parse_day(parts["day"]) is not None and _parse_clock(parts["clock"] or "") is not None


def by_pattern(cell: str, pattern: str) -> datetime | None:
    try:
        moment = datetime.strptime(narrow(cell), pattern)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None


class DateCells:
    """A column's cells, each cut into a day and a time of day. Both repeat, so few need parsing."""

    def __init__(self, cells: pa.ChunkedArray) -> None:
        self._cells = cells
        self._iso = _read_iso(cells)
        self._days: dict[str, Day | None] = {}
        if self._iso is None:
            if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
                cells = map_distinct(cells, narrow, pa.string())
            self._day, self._clock = pc.extract_regex(pc.ascii_trim_whitespace(cells), _DAY_AND_CLOCK).flatten()
            self._days = {cell: parse_day(cell) for cell in pc.unique(self._day).drop_null().to_pylist()}

    def order(self) -> Order:
        days = [day for day in self._days.values() if day and day.day_first != day.month_first]
        fits = Counter((day.day_first is not None, day.month_first is not None) for day in days)
        return Order(fits[True, False], fits[False, True], fits[True, True], all(day.dotted for day in days))

    def read(self, date_format: str | None) -> pa.ChunkedArray:
        """Each cell's moment, or null."""
        if date_format and date_format not in ORDERS:
            values = map_distinct(self._cells, lambda cell: by_pattern(cell, date_format), DATE)
            return pc.coalesce(values, self._read(None))
        return self._read(date_format)

    def _read(self, order: str | None) -> pa.ChunkedArray:
        if self._iso is not None:
            return self._iso

        def days(cell: str) -> int | None:
            day = self._days[cell]
            if day is None or order is not None:
                return day and (day.month_first if order == "month_first" else day.day_first)
            readings = {day.day_first, day.month_first} - {None}
            return day.day_first if day.dotted else readings.pop() if len(readings) == 1 else None

        midnights = pc.multiply(map_distinct(self._day, days, pa.int64()), _DAY)
        return in_calendar(pc.add(midnights, map_distinct(self._clock, _parse_clock, pa.int64())).cast(DATE))


def _read_iso(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    if not all(_ISO.fullmatch(cell) for cell in sample(cells)):
        return None
    try:
        return in_calendar(cells.cast(DATE))
    except pa.ArrowInvalid:
        return None


def in_calendar(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Null for a moment outside the years 1 to 9999, which Python cannot hold."""
    ticks = values.cast(pa.int64())
    outside = pc.or_(pc.less(ticks, _FIRST), pc.greater(ticks, _LAST))
    return blank(values, outside) if pc.any(outside).as_py() else values


def swap_day_and_month(values: pa.ChunkedArray) -> pa.ChunkedArray:
    swapped = [
        moment.replace(month=moment.day, day=moment.month) if moment and moment.day <= 12 else moment
        for moment in values.to_pylist()
    ]
    return pa.chunked_array([pa.array(swapped, DATE)])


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
