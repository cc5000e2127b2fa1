"""Tables that come with types: pandas frames, and any that speak Arrow, as polars does."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.caller_input.arguments import Frame, arrow_table
from foldwise.errors import InvalidInput, shown
from foldwise.schemas.datasets import Reading
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables.assembling import assemble
from foldwise.tables.raw_table import Declared, RawTable
from foldwise.tables.table import Table
from foldwise.tables.types.columns import stored_as_text
from foldwise.tables.types.dates import in_calendar, without_zone
from foldwise.tables.types.text import as_text, blank, listed

_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def table_from_frame(frame: Frame, options: ReadOptions | None = None) -> Table:
    """A frame's columns, without its index. A categorical column stays a category; strings are read as a file's are."""
    return assemble(raw_from_frame(frame), options or ReadOptions())


def frame_cells(frame: Frame) -> pa.Table:
    """A frame as an Arrow table whose Parquet file is read as `table_from_frame` reads the frame."""
    names, given = _columns(frame)
    columns = []
    for stored in given:
        cells = as_cells(stored)
        if cells is not None and pa.types.is_dictionary(stored.type):
            # Parquet remembers a dictionary only if it holds strings.
            stored = (cells if cells.type == pa.string() else stored_as_text(without_zone(cells))).dictionary_encode()
        columns.append(stored)
    return pa.Table.from_arrays(columns, names)


def raw_from_frame(frame: Frame) -> RawTable:
    raw = typed_cells(*_columns(frame), Reading())
    if not raw.rows:
        raise InvalidInput("data", f"has no {'rows' if raw.columns else 'columns'}. Give a table with some.")
    return raw


def _columns(frame: Frame) -> tuple[list[str], list[pa.ChunkedArray]]:
    if isinstance(frame, pd.DataFrame):
        return _labels(frame), [_from_series(series) for _, series in frame.items()]
    data = flattened(arrow_table(frame))
    return data.column_names, [_without_views(values) for values in data.columns]


def _without_views(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """polars keeps strings as views, which Arrow can neither decode from a dictionary nor write to Parquet."""
    kind = values.type
    if pa.types.is_dictionary(kind) and pa.types.is_string_view(kind.value_type):
        return values.cast(pa.dictionary(kind.index_type, pa.string()))
    return values.cast(pa.string()) if pa.types.is_string_view(kind) else values


def _labels(frame: pd.DataFrame) -> list[str]:
    parts = (label if isinstance(label, tuple) else (label,) for label in frame.columns)
    return [as_text(" ".join(map(str, label))) or "" for label in parts]


def flattened(data: pa.Table) -> pa.Table:
    """The table with a column `address.city` for each field of a column of records."""
    while any(pa.types.is_struct(kind) and kind.num_fields for kind in data.schema.types):
        data = data.flatten()
    return data


def typed_cells(names: list[str], columns: list[pa.ChunkedArray], reading: Reading) -> RawTable:
    raw = RawTable([], [], reading)
    left_out = []
    for name, stored in zip(names, columns, strict=True):
        cells = as_cells(stored)
        if cells is None:
            left_out.append(name)
            continue
        if pa.types.is_dictionary(stored.type):
            raw.declared[len(raw.names)] = Declared("category")
        elif pa.types.is_duration(stored.type):
            raw.declared[len(raw.names)] = Declared("number", is_duration=True)
        raw.names.append(name)
        raw.columns.append(cells)
    note_left_out(raw, left_out)
    return raw


def note_left_out(raw: RawTable, names: list[str]) -> None:
    if names:
        which = listed([shown(name) for name in names])
        raw.notice("nested_column", f"Left out, for holding lists or bytes and no single values: {which}.")


def as_cells(values: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The column as int64, float64, timestamp[us] with any zone, or strings; None for lists and bytes."""
    kind, types = values.type, pa.types
    if kind in (pa.float64(), pa.int64()):
        return values
    if types.is_dictionary(kind):
        return as_cells(values.cast(kind.value_type))
    if isinstance(kind, pa.BaseExtensionType):
        return _from_objects(values.to_pylist())
    if types.is_nested(kind):
        return None
    if types.is_integer(kind) and (kind != pa.uint64() or (pc.max(values).as_py() or 0) < 2**63):
        return values.cast(pa.int64())
    if types.is_floating(kind):
        return values.cast(pa.float64())
    if types.is_decimal(kind):
        digits = values.cast(pa.string())  # A direct cast can miss the nearest float.
        return digits if kind.scale == 0 else digits.cast(pa.float64())
    if types.is_duration(kind):
        return pc.divide(values.cast(pa.int64()).cast(pa.float64(), safe=False), _TICKS_A_SECOND[kind.unit])
    if types.is_date(kind) or types.is_timestamp(kind):
        return _moments(values if types.is_timestamp(kind) else values.cast(pa.timestamp("ms")))
    try:
        text = values.cast(pa.string())
        text.validate(full=True)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
    return pc.replace_substring_regex(text, r"\.0+$", "") if types.is_time(kind) else text


def _moments(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """The times in microseconds. The zone stays until it is known by which rules they are read."""
    ticks, per_second = values.cast(pa.int64()), _TICKS_A_SECOND[values.type.unit]
    if per_second > 10**6:
        ticks = pc.divide(ticks, 1000)
    else:
        bound = 10**12 * per_second
        ticks = blank(ticks, pc.or_(pc.greater(ticks, bound), pc.less(ticks, -bound)))
        ticks = pc.multiply(ticks, 10**6 // per_second)
    return in_calendar(ticks.cast(pa.timestamp("us", values.type.tz)))


def _from_series(series: "pd.Series[Any]") -> pa.ChunkedArray:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiu" and series.dtype.itemsize <= 8:
        # A copy, since the table must not change when the caller's frame does.
        return pa.chunked_array([pa.array(series.to_numpy(copy=True), from_pandas=True)])
    if series.dtype != object:
        try:
            values = pa.array(series)
            return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
        except (pa.ArrowException, ValueError, TypeError):
            pass  # Such as categories of mixed types, which are read below as text.
    values = _from_objects([None if absent else cell for cell, absent in zip(series, series.isna(), strict=True)])
    return values.dictionary_encode() if isinstance(series.dtype, pd.CategoricalDtype) else values


def _from_objects(cells: list[Any]) -> pa.ChunkedArray:
    return pa.chunked_array([[as_text(cell) for cell in cells]], pa.string())
