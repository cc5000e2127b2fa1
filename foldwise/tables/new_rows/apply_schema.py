"""New rows in the types of the training table, for predictions and tests. Every source goes through `read_column`."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from foldwise.caller_input.name_matching import clean, match_names
from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.schemas.datasets import Column, Profile
from foldwise.schemas.notices import Notice
from foldwise.tables.formats.records import flat_record
from foldwise.tables.new_rows.stored import stored_cells
from foldwise.tables.new_rows.values import Conventions, ReadColumn, read_column
from foldwise.tables.new_rows.warnings import RowWarnings, column_notices, kind_of_values
from foldwise.tables.profiling import capped
from foldwise.tables.raw_table import RawTable
from foldwise.tables.table import Table
from foldwise.tables.types.columns import file_decimal
from foldwise.tables.types.parse_failures import LONGEST_SPELLING, MOST_SPELLINGS, is_failed_number
from foldwise.tables.types.text import as_text, counted, listed

NewRows = RawTable | Table
"""Cells as they were written, or a dataset that has been typed by its own cells."""


def names_of(other: NewRows) -> list[str]:
    return other.names if isinstance(other, RawTable) else list(other.data.column_names)


def conform_records(
    rows: list[dict[str, Any]], profile: Profile, names: list[str], warnings: RowWarnings | None = None
) -> tuple[pa.Table, list[Notice]]:
    """The columns `names` of JSON rows. Each row must have each of them, if only as null."""
    columns, conventions = columns_named(profile, names), Conventions.of(profile)
    keys_by_shape: dict[tuple[str, ...], list[str]] = {}
    picked = []
    for number, row in enumerate(map(flat_record, rows)):
        shape = tuple(row)
        if shape not in keys_by_shape:
            keys_by_shape[shape] = keys_of(row, columns, number)
        picked.append([as_text(row[key]) for key in keys_by_shape[shape]])
    values, notices = [], []
    for position, column in enumerate(columns):
        read = read_request_cells([row[position] for row in picked], column, conventions)
        values.append(read.values)
        notices += column_notices(column, read, warnings)
    return _table(values, columns, len(rows)), capped(notices)


def keys_of(row: dict[str, Any], columns: list[Column], number: int) -> list[str]:
    """The key under which the row of this number holds each column."""
    keys = list(row)
    positions = _positions(columns, list(map(str, keys)), f"rows[{number}]", "Give each row a value for it, or null.")
    return [keys[position] for position in positions]


def read_request_cells(cells: list[str | None], column: Column, conventions: Conventions) -> ReadColumn:
    """One column of JSON rows. A cell that does not fit is a mistake to report, unless the upload had the like."""
    read = read_column(pa.chunked_array([cells], pa.string()), column, conventions)
    if new := _new_failures(read, column):
        message = f"{shown(clean(new[0]))} is no {kind_of_values(column)}. Send one, or null if it is unknown."
        raise InvalidInput(f"rows[{cells.index(new[0])}].{column.name}", message)
    return read


def conform_table(
    other: NewRows, profile: Profile, names: list[str], field: str = "dataset_id", warnings: RowWarnings | None = None
) -> tuple[pa.Table, list[Notice]]:
    """The columns `names` of a file, a frame or another dataset. `field` names it in an error."""
    columns = columns_named(profile, names)
    positions = _positions(columns, names_of(other), field, "Send it again with that column.")
    conventions = (
        replace(Conventions.of(profile, other.reading, file_decimal(other.columns)), hides_formats=other.hides_formats)
        if isinstance(other, RawTable)
        else Conventions.of(profile)
    )
    values, notices = [], []
    for column, position in zip(columns, positions, strict=True):
        if isinstance(other, RawTable):
            read = read_column(other.columns[position], column, conventions)
        else:
            theirs = other.profile.columns[position]
            cells = stored_cells(other.data.column(position), theirs, column)
            read = read_column(cells, column, conventions, theirs.spelling.unit or "")
        if not conventions.states_type(column) or read.values.null_count == len(read.values):
            _check_failures(read, column, field)
        values.append(read.values)
        notices += column_notices(column, read, warnings)
    return _table(values, columns, other.rows if isinstance(other, RawTable) else len(other.data)), capped(notices)


def _new_failures(read: ReadColumn, column: Column) -> list[str]:
    """The cells that do not fit, and that the training file did not have."""
    seen = column.spelling.read_as_missing
    new = [cell for cell, _ in read.failures.most_common() if clean(cell)[:LONGEST_SPELLING] not in seen]
    return new if len(seen) < MOST_SPELLINGS else []


def _check_failures(read: ReadColumn, column: Column, field: str) -> None:
    new = [cell for cell in _new_failures(read, column) if not is_failed_number(cell)]
    count, rows = sum(read.failures[cell] for cell in new), len(read.values)
    if count > max(2, rows / 10) or (new and read.values.null_count == rows):
        option = "give their `date_format`, " if column.type == "date" else ""
        raise InvalidInput(
            field,
            f"{shown(column.name)} must hold {kind_of_values(column, 's')}, but has {counted(count, 'cell')} like "
            f"{shown(clean(new[0]))}. Correct them, {option}or send it with them in `missing`.",
        )


def columns_named(profile: Profile, names: list[str]) -> list[Column]:
    by_name = {column.name: column for column in profile.columns}
    return [by_name.get(name) or profile.column(name, "features") for name in names]


def _table(values: list[pa.ChunkedArray], columns: list[Column], rows: int) -> pa.Table:
    if not columns:
        return pa.table({"": pa.nulls(rows)}).select([])
    return pa.Table.from_arrays(values, [column.name for column in columns])


def _positions(columns: list[Column], given: list[str], field: str, remedy: str) -> list[int]:
    positions = match_names([column.name for column in columns], given, field)
    if absent := [column.name for column, position in zip(columns, positions, strict=True) if position is None]:
        spare = [given[position] for position in sorted(set(range(len(given))) - set(positions))]
        guess = suggestion(absent[0], spare)
        hint = f" {guess}" if guess.startswith("Did") else ""
        raise InvalidInput(field, f"has no column {listed([shown(name) for name in absent], most=10)}.{hint} {remedy}")
    return [position for position in positions if position is not None]
