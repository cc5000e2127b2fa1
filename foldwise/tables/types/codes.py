"""Numbers such as -999, which stand for a missing value."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from foldwise.errors import shown
from foldwise.schemas.datasets import Column, Reading
from foldwise.schemas.notices import Notice
from foldwise.tables.types.missing import Markers
from foldwise.tables.types.numbers import integers_if_possible, numbers_among, sorted_values, without
from foldwise.tables.types.text import counted
from foldwise.tables.types.typed import Typed

_NINES = re.compile(r"-?9{2,}(\.9+)?|-9{2,}[78]|-(7{3,}|8{3,})")
_ENDS_OF_TYPES = {-32768, -32767, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1}
_ALWAYS_CODES = (-999.0, -9999.0, -99999.0, -999999.0)
_FAR = 3
"""A number is far from the others if it lies this many of their ranges away."""
_MOST_AT_AN_END = 3


def missing_codes(column: Column, reading: Reading) -> list[float]:
    """The numbers that are missing in new rows of this column."""
    return [*numbers_among(reading.missing), *column.spelling.missing_codes, *unseen_codes(column, reading)]


def unseen_codes(column: Column, reading: Reading) -> list[float]:
    """The usual codes that the training data lacks, and that would have been read as missing there."""
    if reading.rules < 2 or column.type != "number" or column.distinct < 2:
        return []
    low, high = float(column.minimum or 0), float(column.maximum or 0)
    settled = [*numbers_among([*reading.missing, *reading.not_missing]), *column.spelling.missing_codes]
    return [code for code in _ALWAYS_CODES if code not in settled and _is_code(code, 1, low, high)]


def without_codes(
    columns: list[Typed], names: list[str], markers: Markers, earlier: dict[int, Column], earlier_reading: Reading
) -> list[Typed]:
    """A table's columns with their codes missing. `earlier` are those of the job that is being repeated, if any."""
    kept = numbers_among(markers.not_missing)
    found: dict[int, set[float]] = {}
    suspected: dict[int, float] = {}
    for position, typed in enumerate(columns):
        if typed.type != "number":
            continue
        found[position] = set()
        if any(end is not None and _may_be_code(end) for end in pc.min_max(typed.values).as_py().values()):
            ordered = sorted_values(typed.values)
            found[position] = set(_codes_among(ordered, kept))
            if suspect := suspected_code(ordered, len(np.unique(ordered))):
                suspected[position] = suspect[0]
    # An instrument writes one code in all its columns, though it is not far from the values of each.
    in_several = {code for code, count in Counter(chain(*found.values())).items() if count > 1}
    columns = list(columns)
    for position, codes in found.items():
        codes |= in_several & {suspected.get(position)}
        if before := earlier.get(position):
            if earlier_reading.rules > 1 and before.distinct:
                codes = {code for code in codes if not float(before.minimum or 0) <= code <= float(before.maximum or 0)}
            codes |= set(before.spelling.missing_codes).difference(kept)
        if codes:
            columns[position] = _without(columns[position], names[position], sorted(codes))
    return columns


def _without(typed: Typed, name: str, codes: list[float]) -> Typed:
    values = integers_if_possible(without(typed.values, codes))
    count = values.null_count - typed.values.null_count
    notices = [*typed.notices, code_notice(name, codes, count)] if count else typed.notices
    spelling = typed.spelling.model_copy(update={"missing_codes": codes})
    return replace(typed, values=values, spelling=spelling, notices=notices)


def code_notice(name: str, codes: list[float], count: int) -> Notice:
    which = " or ".join(f"{code:.15g}" for code in codes)
    message = (
        f"{shown(name)}: {which} is far from the other numbers, and was read as missing in {counted(count, 'row')}. "
        f"If it is a real value, upload with {which} in `not_missing`."
    )
    return Notice(code="missing_code", message=message, column=name)


def _codes_among(ordered: NDArray[Any], kept: Collection[float]) -> list[float]:
    """The ends of the sorted numbers that are surely codes. Those in `kept` were declared to be values."""
    start, end, ends = 0, len(ordered), dict[float, int]()
    for _ in range(_MOST_AT_AN_END):
        if start < end and (low := float(ordered[start])) < 0 and low not in kept and _may_be_code(low):
            ends[low] = int(ordered.searchsorted(ordered[start], "right")) - start
            start += ends[low]
        if start < end and (high := float(ordered[end - 1])) > 0 and high not in kept and _may_be_code(high):
            ends[high] = end - int(ordered.searchsorted(ordered[end - 1], "left"))
            end -= ends[high]
    if not ends or start >= end or ordered[start] == ordered[end - 1]:
        return []
    low, high = float(ordered[start]), float(ordered[end - 1])
    if _are_prices(ordered[start:end]):
        ends = {value: count for value, count in ends.items() if value < 0}
    # One that is no code is a value, and widens the range from which the next must stand apart.
    codes = []
    for value in sorted(ends, key=abs):
        if _is_code(value, ends[value], low, high):
            codes.append(value)
        else:
            low, high = min(low, value), max(high, value)
    return sorted(codes)


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(f"{value:.15g}"))


def _may_be_code(value: float) -> bool:
    return _is_nines(value) or value in _ENDS_OF_TYPES or (value < -100 and value % 100 == 0)


def _is_code(value: float, count: int, low: float, high: float) -> bool:
    """`low` and `high` are the ends of the other numbers."""
    distance, width = max(low - value, value - high), high - low
    if value < 0 and _is_nines(value):
        return distance > width or (low >= 0 and (value <= -999 or count > 1))
    return distance > _FAR * width and (count > 1 or (_is_nines(value) and value >= 999))


def _are_prices(ordered: NDArray[Any]) -> bool:
    """Whether most of the numbers end in 9. Among 19, 49 and 79, a 999 is one more price."""
    some = np.unique(ordered[:: len(ordered) // 1000 + 1]).tolist()
    return 2 * sum(f"{value:.15g}".endswith("9") for value in some) > len(some)


def suspected_code(ordered: NDArray[Any], distinct: int) -> tuple[float, int] | None:
    """An end of the sorted numbers that may be a code, and how often it occurs."""
    if distinct < 5:
        return None
    low, high = float(ordered[0]), float(ordered[-1])
    if low < 0 and (low.is_integer() or _is_nines(low)):
        count = int(ordered.searchsorted(ordered[0], "right"))
        following = float(ordered[count])
        far = following - low > (high - following) / 2
        among_positives = following >= 0 and (low < -1 or following > 0 or ordered.dtype.kind == "f")
        round_number = low % 100 == 0 or _is_nines(low)
        if (round_number and (far or among_positives)) or (count > 1 and among_positives):
            return low, count
    if high >= 99 and _is_nines(high):
        first = int(ordered.searchsorted(ordered[-1], "left"))
        before = float(ordered[first - 1])
        if high - before > (before - low) / 2:
            return high, len(ordered) - first
    return None
