"""The part of a cell that gives a time of day."""

import re
from functools import lru_cache

from foldwise.tables.types.dates.names import is_afternoon

_CLOCK = re.compile(
    r"(?P<before>\D*)(?P<hour>[0-9]{1,2})"
    r"(?:[:.](?P<minute>[0-5][0-9])(?:[:.](?P<second>[0-5][0-9])(?:[.,](?P<fraction>[0-9]{1,9}))?)?)?(?P<after>.*)"
)
ZONE = re.compile(
    r" ?(?i:z|utc|gmt)? ?(?:(?P<sign>[-+])(?P<hours>[01]?[0-9]):?(?P<minutes>[0-5][0-9])?)?(?i: utc)?"
    r"(?P<name> ?(?:[A-Z]{1,4}T|MSK|WIB|MES?Z|\[?\w+/[\w/]+\]?|\[UTC\]|\([^()]+\)))?$"
)


def parse_clock(cell: str, local: bool = True) -> int | None:
    """Microseconds from the day's midnight: by the clock that the cell shows if `local`, and otherwise in UTC."""
    if not cell:
        return 0
    parts = _CLOCK.fullmatch(cell) if len(cell) < 100 else None
    if parts is None or (said := _half_and_offset(parts["before"] + parts["after"], local)) is None:
        return None
    (afternoon, offset), hour = said, int(parts["hour"])
    if hour > (24 if afternoon is None else 12):
        return None
    hour = hour if afternoon is None else hour % 12 + 12 * afternoon
    seconds = (hour * 60 + int(parts["minute"] or 0) - offset) * 60 + int(parts["second"] or 0)
    return seconds * 1_000_000 + int((parts["fraction"] or "").ljust(6, "0")[:6])


@lru_cache(maxsize=256)
def _half_and_offset(text: str, local: bool) -> tuple[bool | None, int] | None:
    """Whether the text around the digits says PM or AM, and the minutes to take off for its zone."""
    zone = ZONE.search(text)
    assert zone, "Every part of the pattern is optional."
    half = text[: zone.start()].strip()
    afternoon = is_afternoon(half) if half else None
    if (half and afternoon is None) or (zone["name"] and not (local or zone["sign"])):
        return None
    offset = int(zone["hours"] or 0) * 60 + int(zone["minutes"] or 0)
    return afternoon, 0 if local else -offset if zone["sign"] == "-" else offset
