"""The part of a cell that names a day, and the days that it can mean."""

import re
from datetime import date
from typing import NamedTuple

from foldwise.tables.types.dates.names import WORD, month_among, names_in, plain

Parts = tuple[int, int, int]
"""A year, a month and a day. A year of two digits is negative: 24 is 24 − 100."""

_NUMBERS_ALONE = re.compile(r"[0-9]+([-/.]) ?[0-9]+\1 ?[0-9]+\.?|[0-9]+[-/][0-9]+")
_VERSION = re.compile(r"[0-9]\.[0-9]+\.[0-9]{2}|[0-9]{1,2}\.[0-9]\.[0-9]{1,2}|[0-9]{1,2}\.[0-9]+\.[0-9]")
_WEEK = re.compile(r"([12][0-9]{3})[- ]?w([0-9]{1,2})(?:-?([1-7]))?")
_QUARTER = re.compile(r"(?=.*((?:19|20)[0-9]{2}))(?:\1[- ]?q[1-4]|q[1-4][-/ ]\1)")
_DATE_SIGNS = re.compile(r"[^\W_](?:[^\W_]|[-/.,' ()])*")
_LONGEST = 60


class Day(NamedTuple):
    """A cell's day under each order of its numbers; None where it cannot be read so."""

    day_first: Parts | None
    month_first: Parts | None
    year_first: Parts | None
    dotted: bool = False
    """Whether points part its numbers, which is a sign that the day stands first."""
    is_month: bool = False
    """Whether it names a month and no day."""

    def under(self, order: str | None) -> Parts | None:
        """The cell's day in a column of this order; with no order, the only day that it can be."""
        if order in ("day_first", "month_first"):
            return self.month_first if order == "month_first" else self.day_first
        if order == "year_first" and self.year_first:
            return self.year_first
        if self.dotted or self.month_first in (None, self.day_first):
            return self.day_first
        return None if self.day_first else self.month_first


def date_words(text: str) -> tuple[str, ...] | None:
    """The words of a text that is shaped like a date. Other texts are kept from the look-up, which loads languages."""
    numbers, words = re.findall("[0-9]+", text), tuple(re.findall(WORD, text))
    widths = sorted(map(len, numbers))
    if not 1 <= len(numbers) <= 3 or len(words) > 6 or not _DATE_SIGNS.fullmatch(text):
        return None
    if widths[-1] == 4:
        return words if len(widths) == 1 or widths[-2] <= 2 else None
    return words if widths[-1] == 2 and len(words) <= (5 if len(numbers) > 1 else 1) else None


def parse_day(cell: str, language: str | None = None) -> Day | None:
    text = plain(cell) if len(cell) < _LONGEST else ""
    if _NUMBERS_ALONE.fullmatch(text):
        return None if _VERSION.fullmatch(text) else _of_numbers(re.findall("[0-9]+", text), "." in text)
    if week := _WEEK.fullmatch(text):
        try:
            return _one_way(date.fromisocalendar(int(week[1]), int(week[2]), int(week[3] or 1)).timetuple()[:3])
        except ValueError:
            return None
    if quarter := _QUARTER.fullmatch(text):
        return _one_way((int(quarter[1]), 3 * int(text.partition("q")[2][0]) - 2, 1))
    if not (words := date_words(text)) or (month := month_among(words, language)) is None:
        return None
    numbers = re.findall("[0-9]+", text)
    if month:
        return _of_named_month(numbers, str(month), text)
    if len(numbers[0]) == 4 and len(numbers) > 1 and not text.isascii():  # 2024年1月31日
        return _one_way(_parts(*[*numbers, "1"][:3]))
    beside_weekday = re.sub(WORD + r"\.?|[,()]", "", text).strip()
    return parse_day(beside_weekday) if _NUMBERS_ALONE.fullmatch(beside_weekday) else None


def is_day_by_itself(cell: str) -> bool:
    """Whether it is a date whatever its column holds. `Jan-15` may be a day of any year, and `Pro 2015` a product."""
    if len(numbers := re.findall("[0-9]+", cell)) == 1 and len(cell) < _LONGEST:
        is_english = any(word in names_in("en").months for word in date_words(plain(cell)) or ())
        if len(numbers[0]) != 4 or not is_english:
            return False
    return parse_day(cell) is not None


def _of_numbers(numbers: list[str], dotted: bool) -> Day | None:
    if len(numbers) == 2:
        year, month = numbers if len(numbers[1]) == 2 else numbers[::-1]
        return _one_way(_parts(year, month, "1"), is_month=True) if re.fullmatch("(19|20)..", year) else None
    first, second, third = numbers
    if len(first) == 4:
        return _one_way(_parts(first, second, third))
    day = Day(_parts(third, second, first), _parts(third, first, second), _parts(first, second, third), dotted)
    return day if any(day[:3]) else None


def _of_named_month(numbers: list[str], month: str, text: str) -> Day | None:
    if len(numbers) == 1:
        # A spreadsheet shows January 2015 as Jan-15, and the 15th of January as 15-Jan.
        has_year = len(numbers[0]) == 4 or text.endswith(numbers[0])
        return _one_way(_parts(numbers[0], month, "1"), is_month=True) if has_year else None
    if len(numbers) > 2:
        return None
    first, second = numbers
    if len(first) == 4:
        return _one_way(_parts(first, month, second))
    usual = _parts(second, month, first)
    year_first = _parts(first, month, second) if text.startswith(first) else None
    return Day(usual, usual, year_first) if usual or year_first else None


def _one_way(parts: Parts | None, is_month: bool = False) -> Day | None:
    return Day(parts, parts, parts, is_month=is_month) if parts else None


def _parts(year: str, month: str, day: str) -> Parts | None:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    parts = int(year) if len(year) == 4 else int(year) - 100, int(month), int(day)
    return parts if parts[0] and as_date(parts, 2000) else None


def as_date(parts: Parts, first_year: int) -> date | None:
    year, month, day = parts
    try:
        return date(full_year(year, first_year) if year < 0 else year, month, day)
    except ValueError:
        return None


def full_year(year: int, first_year: int) -> int:
    """The year with these last two digits, among the hundred that begin with `first_year`."""
    return first_year + (year - first_year) % 100
