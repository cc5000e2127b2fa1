"""Which rows and columns under the header are data: not the empty ones, repeated names, totals or notes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.caller_input.name_matching import clean
from foldwise.errors import shown
from foldwise.numerics.arrays import Ints
from foldwise.tables.cleanup.footnotes import skip_footnotes
from foldwise.tables.cleanup.row_shapes import kind_of
from foldwise.tables.cleanup.second_table import refuse_second_table
from foldwise.tables.cleanup.totals import skip_inner_totals, skip_last_totals
from foldwise.tables.raw_table import IsCase, RawTable, line_word
from foldwise.tables.types.text import counted, listed, raw_bytes, sample

_BLANK = " \t\r\n\x00\x1a\xa0\u3000\u200b\ufeff"


def keep_data(raw: RawTable, guess_layout: bool, is_case: IsCase = lambda raw, row: False) -> None:
    """A program wrote every row and column of a Parquet file or of JSON records on purpose, so those all stay."""
    if not raw.rows or raw.lines is None:
        return
    _drop_empty_columns(raw)
    _drop_empty_rows(raw)
    if guess_layout:
        _skip_other_rows(raw, is_case)
        _drop_empty_columns(raw)
        _note_second_header(raw)


def keep_cases(raw: RawTable, guess_layout: bool, is_case: IsCase) -> None:
    """Keep only the rows to predict. Among them, an empty row is a case whose every value is missing."""
    if not raw.rows or raw.lines is None:
        return
    lines = raw.lines
    if raw.reading.format == "workbook":  # A sheet stores no empty rows.
        lines = np.arange(max([raw.reading.header_row or lines[0] - 1, *raw.skipped_lines]) + 1, lines[-1] + 1)
    raw.drop_rows(_rows_where_all(raw, None))
    empty = np.setdiff1d(lines, raw.lines)
    if guess_layout and raw.rows:
        _skip_other_rows(raw, is_case)
    if any(raw.names) or raw.reading.format == "workbook":
        _drop_empty_columns(raw)
    if raw.rows and max(raw.skipped_lines, default=0) > raw.lines[-1]:
        empty = empty[empty < raw.lines[-1]]  # The rest only set a footer apart.
    if len(empty):
        _add_empty_rows(raw, raw.lines, empty)


def _add_empty_rows(raw: RawTable, filled: Ints, empty: Ints) -> None:
    raw.lines = np.union1d(filled, empty)
    sources = pa.array(np.searchsorted(filled, raw.lines), mask=np.isin(raw.lines, empty))
    raw.columns = [cells.take(sources) for cells in raw.columns]
    places = listed([f"{line_word(raw.reading)} {line}" for line in empty[:5]], len(empty))
    raw.notice("empty_rows", f"Predicted with every value missing: {counted(len(empty), 'empty row')}, on {places}.")


def _skip_other_rows(raw: RawTable, is_case: IsCase) -> None:
    if any(raw.names):
        repeats = [
            row for row in _rows_where_all(raw, raw.names).tolist() if len(raw.columns) > 1 or not is_case(raw, row)
        ]
        raw.skip_rows("repeated_header", repeats, "a repeat of the column names")
    if len(raw.columns) > 1:
        skip_footnotes(raw, is_case)
        skip_last_totals(raw, is_case)
        skip_inner_totals(raw, is_case)
        refuse_second_table(raw, is_case)


def _note_second_header(raw: RawTable) -> None:
    """Point out a row of questions under the names. Among words, it differs from answers only by never recurring."""
    if raw.rows < 20 or not raw.reading.header_row:
        return
    first = [clean(cell) for cell in raw.row(0)[:50]]
    if any(kind_of(cell) == "value" for cell in first):
        return
    recurs = []
    for cell, cells in zip(first, raw.columns, strict=False):
        some = sample(cells.slice(1))
        if cell and 3 * len(set(some)) <= len(some):
            recurs.append(pc.any(_equal(cells.slice(1), cell)).as_py())
    if recurs.count(False) >= max(2, recurs.count(True)):
        raw.notice(
            "possible_header",
            f"Kept as data: {raw.place(0)} ({shown(', '.join(filter(None, first)), 50)}), whose words recur in no "
            "other row. If it is a second row of names, delete it or upload with `header_row` set to it.",
        )


def _drop_empty_rows(raw: RawTable) -> None:
    rows = _rows_where_all(raw, None)
    if len(rows) and rows[0] == raw.rows - len(rows):
        raw.drop_rows(rows)  # Blank lines after the table are no part of it.
    else:
        raw.skip_rows("empty_rows", rows, "empty")


def _equal(cells: pa.ChunkedArray, text: str) -> pa.ChunkedArray:
    return pc.equal(pc.utf8_trim(cells, _BLANK), text).fill_null(not text)


def _may_hold(cells: pa.ChunkedArray, text: str) -> bool:
    """Many times quicker than `_equal`, and False for most columns of numbers."""
    if text:
        return any(text.encode() in raw for raw in raw_bytes(cells))
    plain = all(raw.translate(None, b"-./:_").isalnum() for raw in raw_bytes(cells))
    return not plain or cells.null_count > 0 or not pc.min(pc.binary_length(cells)).as_py()


def _drop_empty_columns(raw: RawTable) -> None:
    """Drop the empty columns without a name, which trailing separators leave. A named one stays, and is reported."""
    empty = {
        position
        for position, (name, cells) in enumerate(zip(raw.names, raw.columns, strict=True))
        if not name and not any(map(clean, sample(cells))) and pc.all(_equal(cells, ""), min_count=0).as_py()
    }
    if not any(raw.names):
        # Without names, a column is known by its position, which an empty column before it must not change.
        last = max(set(range(len(raw.names))) - empty, default=-1)
        first = min(set(range(len(raw.names))) - empty, default=0) if raw.reading.format == "workbook" else 0
        empty = {position for position in empty if not first <= position <= last}
    if empty and raw.rows:
        raw.names = [name for position, name in enumerate(raw.names) if position not in empty]
        raw.columns = [cells for position, cells in enumerate(raw.columns) if position not in empty]
        raw.notice("empty_columns", f"Left out {counted(len(empty), 'column')} with no name and no values.")


def _rows_where_all(raw: RawTable, texts: list[str] | None) -> Ints:
    """The rows whose every cell is its column's text, or is empty."""
    if not _may_hold(raw.columns[0], texts[0] if texts else ""):
        return np.empty(0, np.intp)
    rows = np.arange(raw.rows)
    mask = None
    for position, cells in enumerate(raw.columns):
        if not len(rows):
            break
        same = _equal(cells if mask is None else cells.filter(mask), texts[position] if texts else "").to_numpy()
        if not same.all():
            rows = rows[same]
            keep = np.zeros(raw.rows, bool)
            keep[rows] = True
            mask = pa.array(keep)
    return rows
