"""What an export must know of each input column, as the reader of new rows tells it."""

from collections import Counter
from contextlib import suppress
from itertools import product
from math import isfinite
from typing import Any

import numpy as np

from foldwise.model.parts.inputs import (
    CategoryColumn,
    DateColumn,
    NumberColumn,
    TextColumn,
    TypedColumns,
    fingerprints,
    loosely,
    text_of,
)
from foldwise.schemas.datasets import Column, Profile, Reading
from foldwise.tables import missing_codes
from foldwise.tables.new_rows.levels import Levels
from foldwise.tables.new_rows.values import Conventions
from foldwise.tables.types.missing import MARKERS, Markers
from foldwise.tables.types.text import as_text

_MISSING_TO_PANDAS = {"NA", "N/A", "n/a", "NaN", "nan", "-nan", "null", "NULL", "None", "#N/A", "#NA", "<NA>"}
_TRUTHS = ("True", "False", "true", "false", "TRUE", "FALSE", "0", "1", "0.0", "1.0")
_ORDERS = {"day_first": "%d{0}%m{0}{1}", "month_first": "%m{0}%d{0}{1}"}
# A level this long, in fewer rows than this, may be a person's number or address, so an export does not spell it.
_IDENTIFYING_LENGTH, _COMMON_ROWS = 7, 5


def typed_columns(profile: Profile, names: list[str]) -> TypedColumns:
    """The first step of a Pipeline that reads these columns. `profile` must list all their levels."""
    by_name, markers = {column.name: column for column in profile.columns}, Conventions.of(profile).markers
    return TypedColumns([_input(by_name[name], profile.reading, markers) for name in names])


def own_spellings(column: Column, profile: Profile) -> dict[str, str | None]:
    """The texts that stand for a level, or for a missing value, in this column and not in every other."""
    found = _input(column, profile.reading, Conventions.of(profile).markers)
    usual = MARKERS.difference(column.spelling.read_as_missing, profile.reading.missing) | {""}
    return {text: level for text, level in getattr(found, "spellings", {}).items() if text not in usual}


def fragile_columns(profile: Profile, names: list[str]) -> dict[str, dict[str, Any]]:
    """The columns in which `pd.read_csv` makes one value of `250.1` and `250.10`, or of `None` and a missing value."""
    return {
        each.name: {
            "lost_levels": each.lost_levels,
            "missing_share": each.missing_share,
            "has_equal_numbers": bool(each.ambiguous),
        }
        for each in typed_columns(profile, names).columns
        if isinstance(each, CategoryColumn) and (each.ambiguous or each.lost_levels)
    }


def _input(column: Column, reading: Reading, markers: Markers) -> NumberColumn | TextColumn | DateColumn:
    spelling = column.spelling
    if column.type == "number":
        has_points = column.whole and spelling.decimal == ","
        return NumberColumn(column.name, list(missing_codes(column, reading)), has_points)
    if column.type == "date":
        markings = [*spelling.read_as_missing, *reading.missing]
        return DateColumn(column.name, date_patterns(column), spelling.first_year, reading.local_times, markings)
    levels = Levels(column, markers)
    candidates = sorted({*MARKERS, *spelling.read_as_missing, *reading.missing})
    missing: dict[str, str | None] = {text: None for text in candidates if levels.read(text) is None}
    return TextColumn(column.name, missing) if column.type == "text" else _category(column, levels, missing, reading)


def _category(column: Column, levels: Levels, missing: dict[str, str | None], reading: Reading) -> CategoryColumn:
    counts = {level.value: level.count for level in column.levels}
    # What pandas makes of the levels that look like numbers, and of markers such as -1.
    numbers = {text: value for text in (*levels.known, *missing) if (value := _number(text)) is not None}
    written = {
        text: levels.read(as_text(value) or "")
        for value in numbers.values()
        for text in (text_of(column.name, value), repr(value))
    }
    found = written | {text: levels.read(text) for text in _TRUTHS} | column.spelling.merged
    spellings = {
        text: level
        for text, level in found.items()
        if text not in counts
        and (level is None or counts.get(level, 0) >= (_COMMON_ROWS if len(level) >= _IDENTIFYING_LENGTH else 1))
    }
    shared = Counter(text_of(column.name, numbers[level]) for level in counts if level in numbers)
    lost = sorted(_MISSING_TO_PANDAS.intersection(counts))
    return CategoryColumn(
        column.name,
        missing | spellings,
        levels=np.sort(fingerprints(counts)),
        loose_levels=np.unique(fingerprints(map(loosely, [*levels.known, *reading.missing]))),
        ambiguous=[text for text, count in shared.items() if count > 1],
        lost_levels=lost,
        missing_share=column.missing / (column.missing + sum(counts[level] for level in lost)) if lost else 1.0,
    )


def _number(text: str) -> float | None:
    with suppress(ValueError):
        if isfinite(value := float(text)) and abs(value) < 2**53 and "_" not in text:
            return value
    return None


def date_patterns(column: Column) -> list[str]:
    """A table of release 1.0 or 1.1 tells only the order of day and month, so each usual pattern of it is tried."""
    order = column.spelling.date_format or ""
    if pattern := (order if "%" in order else column.spelling.date_pattern):
        return [pattern]
    ways = product("/-.", ("%Y", "%y"), ("", " %H:%M", " %H:%M:%S")) if order in _ORDERS else ()
    return [_ORDERS[order].format(mark, year) + clock for mark, year, clock in ways]
