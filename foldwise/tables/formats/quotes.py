"""Stray quotes in delimited text, which make one cell of many rows."""

import re
from pathlib import Path

import numpy as np

from foldwise.errors import InvalidInput
from foldwise.tables.formats.dialects import Dialect
from foldwise.tables.raw_table import RawTable
from foldwise.tables.types.text import listed

LINE_END = r"\r\n|\r|\n"


def check_quotes(raw: RawTable, path: Path, dialect: Dialect) -> None:
    """A stray quote makes one cell of all the lines up to the next quote, or to the end of the file."""
    if raw.lines is None or not raw.rows:
        return
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 4096, 0))
        closed = dialect.quote.encode() in file.read().rstrip().rsplit(b"\n", 1)[-1]
    if not closed and re.search(LINE_END, (raw.columns[-1][-1].as_py() or "").strip()):
        raise InvalidInput("file", f"line {raw.lines[-1]} opens a quote that is never closed. Close or remove it.")
    separators = len(raw.columns) - 1
    swallowing = []
    for row in np.flatnonzero(np.diff(raw.lines, append=raw.lines[-1] + 2) > 1)[:200].tolist():
        for cells in raw.columns[:200] if separators else ():
            lines = re.split(LINE_END, cells[row].as_py() or "")
            whole = [line.count(dialect.separator) == separators for line in lines[1:-1]]
            ends = lines[0].count(dialect.separator) + lines[-1].count(dialect.separator)
            if len(lines) > 1 and all(whole) and ends == separators:
                swallowing.append(raw.place(row))
    if swallowing:
        raw.notice(
            "rows_in_cell",
            f"A quoted cell runs over several lines that look like rows, from {listed(swallowing)}. It was read as one "
            "cell. If they are rows, remove the stray quotes.",
        )
