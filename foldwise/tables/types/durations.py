"""Durations such as `01:30:00`, `2 days 03:00:00`, `1h 30m` and `PT90M`, as seconds."""

import re
from typing import Literal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.schemas.datasets import Spelling
from foldwise.tables.types.text import map_distinct, mostly, narrow
from foldwise.tables.types.typed import RawColumn, Typed

FirstPart = Literal["hours", "minutes"]

_CLOCK = r"[0-9]{1,5}(?::[0-5][0-9]){1,2}(?:\.[0-9]{1,9})?"
_AMOUNT = r"[0-9]{1,6}(?:\.[0-9]{1,9})? ?(?:weeks?|w|days?|d|hours?|hrs?|h|minutes?|mins?|ms?|seconds?|secs?|s)"
# pandas reads these rightly. It would also take `1,5h` for 15 hours, and `P1M` for a minute.
_DURATION = re.compile(
    rf"-?(?:{_CLOCK}|(?:{_AMOUNT},? ?){{1,5}}|[0-9]{{1,5}} days?,? \+?{_CLOCK}"
    r"|p(?=.*[0-9])(?:[0-9]+w)?(?:[0-9]+d)?(?:t(?:[0-9]+h)?(?:[0-9]+m)?(?:[0-9]+(?:\.[0-9]+)?s)?)?)"
)
_UNITS = {"w": "W", "d": "days", "h": "h", "m": "min", "s": "s"}
_MOST_TIMES_OF_DAY = 24
_LONGEST = 60


def _text(cell: str) -> str | None:
    text = narrow(cell).lower() if len(cell) < _LONGEST else ""
    return text if _DURATION.fullmatch(text) else None


def as_durations(source: RawColumn, cells: pa.ChunkedArray, some: list[str]) -> Typed | None:
    """The cells as seconds. None if they are no durations, have one unit as in `45 min`, or are a few times of day."""
    if not mostly(_text, some):
        return None
    texts = [text for cell in some if (text := _text(cell))]
    units = {unit[0] for text in texts for unit in re.findall("[a-z]+", text)}
    if len(units) < 2 and not any(":" in text for text in texts):
        return None
    if "m" in units and units <= {"m", "w", "d"} and not any("min" in text or ":" in text for text in texts):
        return None  # Beside weeks and days alone, as in 1w and 3m, the m may well be months.
    are_times_of_day = all(re.fullmatch("(?:[01]?[0-9]|2[0-4]):[0-9]{2}(?::00)?", text) for text in texts)
    if are_times_of_day and not source.wanted and pc.count_distinct(cells).as_py() <= _MOST_TIMES_OF_DAY:
        return None
    counts_minutes = pc.any(pc.match_substring_regex(cells, r":.*[:.]|^ *(?:2[5-9]|[3-5][0-9]):")).as_py()
    has_two_parts = pc.any(pc.match_substring_regex(cells, "^[^:]*:[^:]*$")).as_py()
    first: FirstPart = "minutes" if counts_minutes and has_two_parts else "hours"
    example = next(cell for cell in some if _text(cell))
    message = (
        f"cells like {source.cite(example)} were read as durations in seconds"
        f"{f', with 1:30 as {90 if counts_minutes else 5400}' if has_two_parts else ''}. "
        "To keep them as written, upload with `column_types` set to category for it."
    )
    notices = [source.notice("durations_read", message)]
    return Typed(read_durations(cells, first), "number", Spelling(duration=first), notices=notices)


def read_durations(cells: pa.ChunkedArray, first: FirstPart) -> pa.ChunkedArray:
    """Each cell's seconds, or null. `first` is what the 1 of `1:30` counts."""
    return map_distinct(cells, lambda cell: seconds_in(cell, first), pa.float64())


def seconds_in(cell: str, first: FirstPart) -> float | None:
    if (text := _text(cell)) is None:
        return None
    try:
        return pd.Timedelta(_for_pandas(text, first)).total_seconds()
    except (ValueError, OverflowError):
        return None


def _for_pandas(text: str, first: FirstPart) -> str:
    if "p" in text:
        return text.upper()
    if text.count(":") != 1:
        return re.sub("([a-z])[a-z]*", lambda unit: unit[0] if unit[0] == "ms" else _UNITS[unit[1]], text)
    return f"{text}:00" if first == "hours" and "." not in text else re.sub("([0-9]+):", r"0:\1:", text)
