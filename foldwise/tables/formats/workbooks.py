"""Workbooks: xlsx, xlsm, xlsb, xls and ods."""

import json
import signal
import subprocess
import sys
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from foldwise.caller_input.name_matching import clean
from foldwise.errors import InvalidInput, TooLarge, shown, suggestion
from foldwise.schemas.datasets import Reading
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables.cleanup.row_shapes import Row
from foldwise.tables.formats import sheet_dump
from foldwise.tables.formats.rows import table_from_rows
from foldwise.tables.raw_table import RawTable, check_shape
from foldwise.tables.types.text import STORED, as_text, counted, listed

_LEAST_MEMORY, _MEMORY_PER_BYTE, _MOST_SECONDS = 2**29, 300, 600


def read_workbook(
    path: Path, options: ReadOptions, limits: Limits, scratch: Path, known: Sequence[str] = ()
) -> RawTable:
    """`known` are names that the sheet must have, if it holds new rows for a model. Those keep their percent signs."""
    with _dumped(path, options, limits, scratch / "sheet").open(encoding="ascii") as dump:
        about = json.loads(dump.readline())
        if about.get("locked"):
            raise InvalidInput("file", "is a workbook with a password. Save a copy without one.")
        if "sheet" not in about:
            remedy = suggestion(str(options.sheet), about["sheets"]) if about["sheets"] else "It has only charts."
            raise InvalidInput("sheet", f"the workbook has no sheet {shown(options.sheet or 1)}. {remedy}")
        check_shape(0, about["width"], limits)
        rows = (Row(line, [_text(cell, bool(known)) for cell in cells]) for line, cells in map(json.loads, dump))
        raw = table_from_rows(rows, Reading(format="workbook", sheet=clean(about["sheet"])), options, limits, known)
    if about["others"]:
        others = listed([shown(name) for name in about["others"]])
        raw.notice(
            "other_sheets", f"Read the sheet {shown(about['sheet'])}, not {others}. To choose, give the `sheet`."
        )
    _fill_merged(raw, about)
    _note_unread_cells(raw, about)
    raw.hides_formats = about.get("hides_formats", False)
    for column, last_line in about.get("percentages", ()):
        if last_line > (raw.reading.header_row or 0) and 0 <= (position := column - about["left"]) < len(raw.names):
            raw.percent_columns.add(raw.names[position] or f"column_{position + 1}")
    return raw


def sheet_names(path: Path, limits: Limits, scratch: Path) -> list[str]:
    """The sheets that hold anything, first the one that is read unless another is named."""
    try:
        with _dumped(path, ReadOptions(), limits, scratch / "sheet").open(encoding="ascii") as dump:
            about = json.loads(dump.readline())
    except InvalidInput:  # It is no workbook that opens, and reading it will say why.
        return []
    return [clean(name) for name in (about["sheet"], *about["others"])] if "sheet" in about else []


def _text(cell: object, with_percent_sign: bool) -> str:
    """A percentage comes as a list of its one number."""
    if isinstance(cell, list):
        return f"{STORED}{Decimal(repr(cell[0])).scaleb(2):f}%" if with_percent_sign else as_text(cell[0]) or ""
    return as_text(cell) or ""


def _note_unread_cells(raw: RawTable, about: dict[str, Any]) -> None:
    if about.get("uncalculated"):
        raw.notice(
            "unread_cells",
            f"Read as empty: {counted(about['uncalculated'], 'formula')} with no stored result, the first in "
            f"{shown(about['first_uncalculated'])}. Open the workbook in a spreadsheet program and save it again.",
        )
    if about.get("hides_errors") and any(
        cells.null_count for name, cells in zip(raw.names, raw.columns, strict=True) if name or not any(raw.names)
    ):
        raw.notice(
            "unread_cells",
            "In this kind of workbook an error such as #DIV/0! is read as an empty cell, so some missing values may be "
            "errors. To have them named, save it as xlsx or CSV.",
        )


def _dumped(path: Path, options: ReadOptions, limits: Limits, dump: Path) -> Path:
    memory = min(max(limits.max_unpacked_bytes, _LEAST_MEMORY), _LEAST_MEMORY + _MEMORY_PER_BYTE * path.stat().st_size)
    request = {"sheet": options.sheet, "bytes": memory, "seconds": _MOST_SECONDS}
    command = [sys.executable, "-P", sheet_dump.__file__, str(path.absolute()), json.dumps(request)]
    with dump.open("wb") as output:
        status = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.DEVNULL).returncode
    if status in (sheet_dump.OUT_OF_MEMORY, -signal.SIGABRT):
        raise TooLarge(
            "file",
            f"needs more than {memory:,} bytes to open, the limit for a workbook of its size (at most "
            "max_unpacked_bytes). Delete any cells far outside the table, or save the sheet as CSV.",
        )
    if status in (-signal.SIGXCPU, -signal.SIGKILL):
        raise TooLarge("file", "is a workbook too large to read in time and memory. Save the sheet as CSV.")
    if status:
        raise InvalidInput("file", "is a damaged workbook, or another kind of document. Save it again as xlsx or CSV.")
    return dump


def _fill_merged(raw: RawTable, about: dict[str, Any]) -> None:
    """A label merged down a column is stored in its top row alone, but stands for all of them."""
    assert raw.lines is not None
    sources: dict[int, Any] = {}
    for top, bottom, column in about["merged"]:
        first, end = raw.lines.searchsorted([top + 1, bottom + 2])
        position = column - about["left"]
        if end - first > 1 and raw.lines[first] == top + 1 and 0 <= position < len(raw.columns):
            if position not in sources:
                sources[position] = np.arange(raw.rows)
            sources[position][first:end] = first
    for position, rows in sources.items():
        raw.columns[position] = raw.columns[position].take(rows)
    if sources:
        names = listed([shown(raw.names[position]) for position in sorted(sources)])
        raw.notice(
            "merged_cells",
            f"In {counted(len(sources), 'column')}, a merged cell gave its value to each of its rows: {names}.",
        )
