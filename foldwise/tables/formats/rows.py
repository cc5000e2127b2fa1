"""Rows that come one by one, from text, a workbook or JSON, as columns."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from foldwise.schemas.datasets import Reading
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables.cleanup.header import HEAD_ROWS, find_header
from foldwise.tables.cleanup.row_shapes import Row
from foldwise.tables.raw_table import CELL_BYTES, RawTable, check_shape, check_unpacked, line_word

_HEAD_CELLS, _HEAD_CHARACTERS = 300_000, 2**24
_BATCH_CELLS = 50_000


def table_from_rows(
    rows: Iterator[Row], reading: Reading, options: ReadOptions, limits: Limits, known: Sequence[str]
) -> RawTable:
    """The table among rows of one length."""
    head = first_rows(rows, HEAD_ROWS, options.header_row or 0)
    layout = find_header(head, options, line_word(reading), known)
    reading = reading.model_copy(update={"header_row": layout.header_line})
    raw = RawTable(layout.names, [], reading, None, layout.notices, skipped_lines=layout.skipped_lines)
    append_rows(raw, chain(head[layout.start :], rows), limits, HEAD_ROWS)
    return raw


def append_rows(raw: RawTable, rows: Iterator[Row], limits: Limits, spare: int = 0) -> None:
    """Add rows that have a cell for each name. `spare` of them may turn out to be no data, and pass the limits."""
    chunks: list[list[pa.Array]] = [[] for _ in raw.names]
    lines, count = [np.empty(0, np.intp)], raw.rows
    while batch := list(islice(rows, max(_BATCH_CELLS // len(chunks), 500))):
        lines.append(np.array([row.line for row in batch]))
        check_shape((count := count + len(batch)) - spare, 0, limits)
        check_unpacked(count * len(chunks) * CELL_BYTES, limits)
        for column, cells in zip(chunks, zip(*(row.cells for row in batch), strict=True), strict=True):
            column.append(pa.array([cell or None for cell in cells], pa.string()))
    raw.extend(chunks, np.concatenate(lines))


def first_rows(rows: Iterator[Row], count: int, past_line: int) -> list[Row]:
    """The first rows, until `count` past that line are not empty; fewer if they are wide or long."""
    head, cells, characters = [], 0, 0
    for row in islice(rows, 100_000):
        head.append(row)
        cells, characters = cells + len(row.cells), characters + sum(map(len, row.cells))
        count -= row.line > past_line and any(row.cells)
        if not count or ((cells > _HEAD_CELLS or characters > _HEAD_CHARACTERS) and row.line > past_line + 5):
            break
    return head
