"""Dates as people write them. A cell gives its possible readings, and the whole column decides among them."""

from foldwise.tables.types.dates.cells import (
    DATE,
    EPOCH,
    DateCells,
    in_calendar,
    looks_like_date,
    read_one,
    swap_day_and_month,
    without_zone,
)
from foldwise.tables.types.dates.from_numbers import dates_from_numbers, numbers_like_dates

__all__ = [
    "DATE",
    "EPOCH",
    "DateCells",
    "dates_from_numbers",
    "in_calendar",
    "looks_like_date",
    "numbers_like_dates",
    "read_one",
    "swap_day_and_month",
    "without_zone",
]
