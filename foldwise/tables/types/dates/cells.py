"""Cells as moments. Each is cut into a day and a time of day, which both repeat, so few need parsing."""

import re
from datetime import date, datetime, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import InvalidInput, shown
from foldwise.schemas.datasets import Spelling
from foldwise.tables.types.dates.clocks import parse_clock
from foldwise.tables.types.dates.days import Day, as_date, date_words, is_day_by_itself, parse_day
from foldwise.tables.types.dates.names import language_of, plain
from foldwise.tables.types.dates.patterns import by_pattern
from foldwise.tables.types.text import blank, map_distinct, narrow, sample

DATE = pa.timestamp("us")
EPOCH = datetime(1970, 1, 1)

_DAY = 86_400_000_000
_FIRST, _LAST = (1 - EPOCH.toordinal()) * _DAY, (date.max.toordinal() + 1 - EPOCH.toordinal()) * _DAY - 1
# Both Python and Arrow run this. `year` is the one that follows the time in `Tue Aug 8 18:07:50 2023`.
_DAY_AND_CLOCK = (
    r"(?s)^(?P<day>[^0-9]*[0-9].*?)(?:(?:T|:|,? +(?:(?:at|um|om|à|às|a las|alle|kl\.?|klo|-) )?)"
    r"(?P<clock>(?:[^\x00-\x7f]{2} ?)?[0-9]{1,2}(?:[:.][0-9]{2}| ?[AaPp]\.?[Mm]\b).*?)(?P<year> [12][0-9]{3})?)?$"
)
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.]{5,15}(Z|[-+][01][0-9]:[0-5][0-9])?)?")
_ISO_ZONE = r"(:[0-9]{2}(?:\.[0-9]+)?)(?:Z|[-+][01][0-9]:[0-5][0-9])$"
_LONGEST = 120
_MOST_PHRASES = 1000


def cut(cell: str) -> tuple[str, str]:
    """A cell's day and its time of day. Both are empty if it has no digit."""
    parts = re.match(_DAY_AND_CLOCK, narrow(cell)) if len(cell) < _LONGEST else None
    return (parts["day"] + (parts["year"] or ""), parts["clock"] or "") if parts else ("", "")


def looks_like_date(cell: str) -> bool:
    day, clock = cut(cell)
    return is_day_by_itself(day) and parse_clock(clock) is not None


def read_one(cell: str, spelling: Spelling, local: bool) -> datetime | None:
    """A cell's moment in a column of this spelling, as `DateCells.read` gives it."""
    if "%" in (pattern := spelling.date_format or "") and (moment := by_pattern(cell, pattern, spelling, local)):
        return moment
    day, clock = cut(cell)
    days, ticks = _days(parse_day(day, spelling.language), spelling), parse_clock(clock, local)
    if days is None or ticks is None or not _FIRST <= days * _DAY + ticks <= _LAST:
        return None
    return EPOCH + timedelta(days, 0, ticks)


def _days(day: Day | None, spelling: Spelling) -> int | None:
    """Days since 1970."""
    parts = day.under(spelling.date_format) if day else None
    found = as_date(parts, spelling.first_year) if parts else None
    return found.toordinal() - EPOCH.toordinal() if found else None


class DateCells:
    """A column's cells. If `local`, a time is the one that its cell shows; otherwise one with a zone becomes UTC."""

    def __init__(self, cells: pa.ChunkedArray, language: str | None = None, local: bool = True) -> None:
        self._cells, self._local, self.language = cells, local, language
        self._iso = _read_iso(cells, local)
        self._days: dict[str, Day | None] = {}
        if self._iso is not None:
            return
        if not pc.all(pc.ascii_is_printable(cells), min_count=0).as_py():
            cells = map_distinct(cells, narrow, pa.string())
        day, self._clock, year = pc.extract_regex(pc.ascii_trim_whitespace(cells), _DAY_AND_CLOCK).flatten()
        self._day = pc.binary_join_element_wise(day, year, "")
        written = pc.unique(self._day).drop_null().to_pylist()
        if language is None:
            some = written[:: len(written) // _MOST_PHRASES + 1]
            worded = (date_words(plain(text)) for text in some if not re.fullmatch("(?i)[-0-9/. wq]*", text))
            self.language = language_of({words for words in worded if words})
        self._days = {text: parse_day(text, self.language) for text in written}

    @property
    def is_iso(self) -> bool:
        return self._iso is not None

    @property
    def days(self) -> list[Day]:
        """The different days that can be read, in the order of the rows. Empty if all are in ISO 8601."""
        return [day for day in self._days.values() if day]

    def read(self, spelling: Spelling) -> pa.ChunkedArray:
        """Each cell's moment, or null."""
        values = self._iso
        if values is None:
            days = map_distinct(self._day, lambda text: _days(self._days[text], spelling), pa.int64())
            clocks = map_distinct(self._clock, lambda text: parse_clock(text, self._local), pa.int64())
            values = in_calendar(pc.add(pc.multiply(days, _DAY), clocks).cast(DATE))
        if "%" in (pattern := spelling.date_format or ""):
            fitting = map_distinct(self._cells, lambda cell: by_pattern(cell, pattern, spelling, self._local), DATE)
            return pc.coalesce(fitting, values)
        return values


def _read_iso(cells: pa.ChunkedArray, local: bool) -> pa.ChunkedArray | None:
    """The quick way; None if any cell is something else."""
    found = [_ISO.fullmatch(cell) for cell in sample(cells)]
    if not all(found):
        return None
    if local and any(parts and parts[1] for parts in found):
        cells = pc.replace_substring_regex(cells, _ISO_ZONE, r"\1")
    try:
        return in_calendar(cells.cast(DATE))
    except pa.ArrowInvalid:
        return None


def without_zone(values: pa.ChunkedArray, local: bool = True) -> pa.ChunkedArray:
    """A frame's or a Parquet file's times by their own zone's clock, or else in UTC. Other values pass unchanged."""
    if not pa.types.is_timestamp(values.type) or values.type.tz is None:
        return values
    if not local:
        return values.cast(DATE)
    # pandas follows a zone's rules past 2037, where Arrow stops. It cannot shift the calendar's first and last days.
    ticks = values.cast(pa.int64())
    inner = blank(values, pc.or_(pc.less(ticks, _FIRST + 2 * _DAY), pc.greater(ticks, _LAST - 2 * _DAY)))
    try:
        shown_times = pa.array(inner.to_pandas().dt.tz_localize(None), DATE)
    except (KeyError, ValueError, OSError, pa.ArrowException) as error:
        raise InvalidInput(
            "file", f"has times in the unknown zone {shown(values.type.tz)}. Use a known one."
        ) from error
    return pc.coalesce(pa.chunked_array([shown_times]), values.cast(DATE))


def in_calendar(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """The moments, with null for one outside the years 1 to 9999, which Python cannot hold."""
    ticks = values.cast(pa.int64())
    outside = pc.or_(pc.less(ticks, _FIRST), pc.greater(ticks, _LAST))
    return blank(values, outside) if pc.any(outside).as_py() else values


def swap_day_and_month(values: pa.ChunkedArray) -> pa.ChunkedArray:
    swapped = [
        moment.replace(month=moment.day, day=moment.month) if moment and moment.day <= 12 else moment
        for moment in values.to_pylist()
    ]
    return pa.chunked_array([pa.array(swapped, DATE)])
