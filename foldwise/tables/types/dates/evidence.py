"""What a whole column shows and no one cell does: the order of day, month and year, and the century."""

import math
from calendar import monthrange
from collections import Counter
from datetime import date
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from foldwise.tables.types.dates.days import Day, as_date, full_year

USUAL_FIRST_YEAR = 1969  # As strptime has it.

_DECISIVE = math.log(1000)
_YEARS_AHEAD = 5
_FEWEST_FOR_YEAR_FIRST = 20


class Fits(NamedTuple):
    """How many different dates fit only day first, only month first, and both with different results."""

    day_first: int
    month_first: int
    either: int

    @classmethod
    def of(cls, days: list[Day]) -> "Fits":
        fits = Counter((bool(day.day_first), bool(day.month_first)) for day in days if day.day_first != day.month_first)
        return cls(fits[True, False], fits[False, True], fits[True, True])

    @property
    def shown(self) -> str | None:
        """The order of most of the dates that fit only one."""
        return "day_first" if self.day_first > self.month_first else "month_first" if self.month_first else None


def readable(days: list[Day], order: str) -> int:
    """How many of the days can be read in this order."""
    return sum(getattr(day, order) is not None for day in days)


def spread(days: list[Day], order: str) -> int:
    """How many days, weeks, months or quarters the dates span, counted in the longest of these that they all keep to.

    A wrong order scatters dates: the months of eight years become the first twelve days of each January.
    """
    found = [as_date(parts, USUAL_FIRST_YEAR) for day in days if (parts := day.under(order))]
    dates = sorted(set(filter(None, found)))
    if len({each.day for each in dates}) == 1 or all(
        each.day == monthrange(each.year, each.month)[1] for each in dates
    ):
        ticks, longer = np.array([each.year * 12 + each.month for each in dates], int), 3
    else:
        ticks, longer = np.array([each.toordinal() for each in dates]), 7
    unit = longer if not (np.diff(ticks) % longer).any() else 1
    return int(np.ptp(ticks)) // unit + 1 if dates else 1


def is_far_tighter(days: list[Day], order: str, other: str) -> bool:
    """Whether dates drawn evenly from their span are a thousand times as likely in `order` as in the `other`."""
    ratio = spread(days, other) / spread(days, order)
    return ratio >= 2 and (len(days) - 2) * math.log(ratio) > _DECISIVE


def year_stands_first(days: list[Day], order: str) -> bool | None:
    """Whether `21/01/02` is of 2021, as against reading it in `order`. None if it may well be, but need not."""
    if all(day.year_first in (None, day.under(order)) for day in days):
        return False
    first, last = readable(days, "year_first"), sum(bool(day.day_first or day.month_first) for day in days)
    if first != last:
        return first > last
    if first > readable(days, order):  # Otherwise some would be day first, and some month first.
        return True
    if len(days) >= _FEWEST_FOR_YEAR_FIRST and is_far_tighter(days, "year_first", order):
        return True
    return None if len(days) > 2 and 2 * spread(days, "year_first") <= spread(days, order) else False


def are_the_months_of_a_year(days: list[Day]) -> bool:
    """Whether these are 1/1 to 12/1, which as days of January would stop at the twelfth by chance."""
    return len(days) == 12 and all(day.month_first and day.month_first[2] == 1 for day in days)


def are_no_months(days: list[Day]) -> bool:
    """Whether cells that each look like a month are seasons, as `2011/12` is, or days of no year, as `Jan-15` is."""
    months = [day.day_first for day in days if day.is_month and day.day_first]
    if len(months) < max(len(days), 2):
        return False
    if all(year > 0 and month == (year + 1) % 100 for year, month, _ in months):
        return True
    numbers = {year + 100 for year, _, _ in months}
    if not numbers <= set(range(1, 32)):
        return False
    run_in_month = sum(one[1] == other[1] and abs(one[0] - other[0]) in (1, 7) for one, other in pairwise(months))
    return max(numbers) > date.today().year % 100 + 2 or 2 * run_in_month > len(months)


def first_year_of(two_digit_years: set[int], are_past: bool) -> int:
    """The start of the hundred years that hold the dates closest together, if the usual ones put some far ahead.

    `are_past` says that the dates cannot be in the future, as births cannot.
    """
    today = date.today().year
    by_start = {start: [full_year(year, start) for year in two_digit_years] for start in range(1900, 1970)}
    usual = by_start[USUAL_FIRST_YEAR]
    if not usual or (max(usual) <= today + _YEARS_AHEAD and not are_past):
        return USUAL_FIRST_YEAR
    spans = {start: max(years) - min(years) for start, years in by_start.items()}
    if min(spans.values()) >= 95:
        return today - 99
    if are_past:
        spans = {start: span for start, span in spans.items() if max(by_start[start]) <= today + 1}
    least = min(spans.values())
    closest = [start for start, span in spans.items() if span == least]
    if not are_past and USUAL_FIRST_YEAR in closest and min(usual) <= today + _YEARS_AHEAD:
        return USUAL_FIRST_YEAR
    starts = [start for start in closest if by_start[start] == by_start[closest[-1 if are_past else 0]]]
    # New rows may be a little older or younger, so there is room on both sides, but for no future that is not needed.
    return max(min((starts[0] + starts[-1]) // 2, today - 99), starts[0])
