"""A dataset that was typed by its own cells, brought back as near to those cells as is still possible.

This is for a dataset whose file cannot be read again: a part that was split off, or one that release 1.0 stored.
"""

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import InvalidInput, shown
from foldwise.schemas.datasets import Column
from foldwise.tables.types import dates, numbers
from foldwise.tables.types.columns import stored_as_text
from foldwise.tables.types.levels import folded_level
from foldwise.tables.types.missing import MARKERS
from foldwise.tables.types.text import STORED

_FIELD = "dataset_id"


def stored_cells(values: pa.ChunkedArray, theirs: Column, column: Column) -> pa.ChunkedArray:
    """`theirs` describes `values`, and `column` is the training table's."""
    if column.type in ("category", "text"):
        return _with_lost_level(values, theirs, column)
    if values.null_count == len(values):
        return pa.chunked_array([pa.nulls(len(values), pa.string())])
    if theirs.type == column.type == "number":
        _check_same_numbers(theirs, column)
        return _with_percent_signs(values, theirs, column)
    if theirs.type == column.type == "date":
        order = column.spelling.date_format
        differs = theirs.date_ambiguous and {order, theirs.spelling.date_format} == {"day_first", "month_first"}
        return dates.swap_day_and_month(values) if differs else values
    return values


def _with_percent_signs(values: pa.ChunkedArray, theirs: Column, column: Column) -> pa.ChunkedArray:
    if (theirs.spelling.unit == "%") == (column.spelling.unit == "%"):
        return values
    if theirs.spelling.percent_as_fraction:
        return pc.multiply(values, 100)
    signed = theirs.spelling.unit == "%"
    return pc.binary_join_element_wise(STORED, stored_as_text(values), "%", "") if signed else values


def _check_same_numbers(theirs: Column, column: Column) -> None:
    new, old = theirs.spelling, column.spelling
    if new.unit and old.unit and not numbers.same_unit(new.unit, old.unit):
        raise InvalidInput(
            _FIELD,
            f"{shown(theirs.name)} is in {shown(new.unit)}, but the model learnt it in {shown(old.unit)}. Convert it.",
        )
    if new.decimal_guessed and (old.decimal or ".") != new.decimal:
        raise InvalidInput(
            _FIELD,
            f"{shown(theirs.name)} was guessed to have the decimal mark {new.decimal!r}, which the training data does "
            "not have. Upload it again with its `decimal`.",
        )


def _with_lost_level(values: pa.ChunkedArray, theirs: Column, column: Column) -> pa.ChunkedArray:
    """The values, with any training level restored that their own file's few rows made look like a missing one."""
    exact = {level.value for level in column.levels}
    known, lost = set(map(folded_level, exact)), theirs.spelling.read_as_missing
    levels = [cell for cell in lost if folded_level(cell) in known and (cell not in MARKERS or cell in exact)]
    if not levels:
        return values
    if len(lost) > 1:
        raise InvalidInput(
            _FIELD,
            f"{shown(levels[0])} in {shown(theirs.name)} was read as missing, but is a level of the training data. "
            "Upload it again with `column_types` set to category for that column, and the level in `not_missing`.",
        )
    return (values if values.type == pa.string() else stored_as_text(values)).fill_null(levels[0])
