"""One JSON row, read without Arrow, each of whose calls costs more than a plain cell does.

A cell that may need a notice or an error goes to the reader of whole columns, so both give the same answer.
"""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from math import inf
from typing import Any

from foldwise.schemas.datasets import Column, Profile, Spelling
from foldwise.schemas.notices import Notice
from foldwise.tables.formats.records import flat_record
from foldwise.tables.new_rows.apply_schema import columns_named, keys_of, read_request_cells
from foldwise.tables.new_rows.values import Conventions
from foldwise.tables.new_rows.warnings import (
    RowWarnings,
    column_notices,
    far_notice,
    far_warning,
    lists_every_level,
    unseen_notice,
    unseen_warning,
    usual_range,
)
from foldwise.tables.profiling import capped
from foldwise.tables.types.codes import missing_codes
from foldwise.tables.types.dates import EPOCH, read_one
from foldwise.tables.types.durations import seconds_in
from foldwise.tables.types.numbers import EXACT_IN_FLOAT, numbers_among
from foldwise.tables.types.text import as_text, narrow

Cell = int | float | str | datetime | None

_NOT_PLAIN: Any = object()
_SIGN_OF_LIMIT = re.compile(r"[<>≤≥]|\+$")
_MOST_SHAPES = 16


class RowReader:
    """A reader of single rows for the columns `names` of a training table. Make it once: it prepares each column."""

    def __init__(self, profile: Profile, names: list[str]) -> None:
        self._columns, self._conventions = columns_named(profile, names), Conventions.of(profile)
        self._levels = {column.name: self._conventions.levels(column) for column in self._columns}
        self._readers = [self._plain_reader(column) for column in self._columns]
        self._keys_by_shape: dict[tuple[str, ...], list[str]] = {}

    def read(self, row: dict[str, Any], warnings: RowWarnings | None = None) -> tuple[list[Cell], list[Notice]]:
        """The typed values in the order of `names`, with the notices and errors of `conform_records`."""
        row = flat_record(row)
        if (keys := self._keys_by_shape.get(shape := tuple(row))) is None:
            keys = keys_of(row, self._columns, 0)
            if len(self._keys_by_shape) < _MOST_SHAPES and len(shape) <= 2 * len(keys) + 100:
                self._keys_by_shape[shape] = keys
        values = [
            None if (cell := row[key]) is None else read(cell) for key, read in zip(keys, self._readers, strict=True)
        ]
        notices: list[Notice] = []
        if _NOT_PLAIN not in values:
            return values, notices
        for position, value in enumerate(values):
            if value is _NOT_PLAIN:
                values[position] = self._with_notices(row[keys[position]], self._columns[position], notices, warnings)
        return values, capped(notices)

    def _plain_reader(self, column: Column) -> Callable[[Any], Cell]:
        if column.type == "number":
            return _number_reader(column, self._conventions, *usual_range(column))
        if column.type == "date":
            return _date_reader(column, self._conventions)
        levels = self._levels[column.name]
        known = {level.value: level.value for level in column.levels if levels.read(level.value) == level.value}
        return lambda cell: known.get(cell, _NOT_PLAIN) if type(cell) is str else _NOT_PLAIN

    def _with_notices(self, cell: Any, column: Column, notices: list[Notice], warnings: RowWarnings | None) -> Cell:
        is_number = column.type == "number" and type(cell) in (int, float)
        if is_number and (far := _number_reader(column, self._conventions)(cell)) not in (_NOT_PLAIN, None):
            notices.append(far_notice(column, far, 1))
            if warnings is not None:
                warnings.add_to_first(far_warning(column, far))
            return far
        text = as_text(cell)
        if column.type in ("number", "date"):
            read = read_request_cells([text], column, self._conventions)
            notices += column_notices(column, read, warnings)
            value: Cell = read.values[0].as_py()
            return value
        levels = self._levels[column.name]
        level = None if text is None else levels.read(text)
        if level is not None and lists_every_level(column) and not levels.is_listed(level):
            notices.append(unseen_notice(column, [level], 1))
            if warnings is not None:
                warnings.add_to_first(unseen_warning(column, level))
        return level


def _number_reader(
    column: Column, conventions: Conventions, low: float = -inf, high: float = inf
) -> Callable[[Any], Cell]:
    spelling, whole = column.spelling, column.whole
    low, high = max(low, 1 - EXACT_IN_FLOAT), min(high, EXACT_IN_FLOAT - 1)
    codes = set(missing_codes(column, conventions.trained))
    codes.update(numbers_among(spelling.read_as_missing))
    quiet_codes = set(spelling.missing_codes)
    takes_booleans = whole and {column.minimum, column.maximum} <= {0, 1}
    may_be_fraction = spelling.unit == "%"

    def read(cell: Any) -> Any:
        kind = type(cell)
        if kind is str:
            if cell in spelling.read_as_missing or (number := _spelled_as_trained(cell, spelling, conventions)) is None:
                return None if conventions.markers.among_values(cell) and not re.search("[0-9]", cell) else _NOT_PLAIN
            cell = number
        elif kind is not float and kind is not int and not (kind is bool and takes_booleans):
            return None if as_text(cell) is None else _NOT_PLAIN
        if not low <= cell <= high or cell in codes or (may_be_fraction and 0 < abs(cell) <= 1):
            return None if cell != cell or cell in quiet_codes else _NOT_PLAIN
        return int(cell) if whole and cell % 1 == 0 else cell + 0.0

    return read


def _spelled_as_trained(cell: str, spelling: Spelling, conventions: Conventions) -> float | None:
    """The number in a text that has no unit, limit or size that the training data lacked."""
    if not spelling.limits and _SIGN_OF_LIMIT.search(narrow(cell)):
        return None
    number = conventions.parser(spelling)(cell)
    if number and number.unit in ("", spelling.unit):
        return float(number.digits(spelling.decimal) or "nan")
    return seconds_in(cell, spelling.duration) if spelling.duration and not number else None


def _date_reader(column: Column, conventions: Conventions) -> Callable[[Any], Cell]:
    spelling, local = column.spelling, conventions.trained.local_times
    low, high = usual_range(column)

    def read(cell: Any) -> Any:
        if (text := as_text(cell)) is None:
            return None
        if text in spelling.read_as_missing or conventions.markers.is_declared(text):
            return _NOT_PLAIN
        moment = read_one(text, spelling, local)
        return moment if moment and low < (moment - EPOCH) // timedelta(microseconds=1) < high else _NOT_PLAIN

    return read
