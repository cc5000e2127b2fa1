"""Delimited text. A row of the wrong length is skipped and named, never shifted."""

import csv
import re
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from foldwise.arrays import Ints
from foldwise.errors import InvalidInput, shown
from foldwise.name_matching import clean
from foldwise.schemas.datasets import Reading
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables.cleanup.header import HEAD_ROWS, find_header
from foldwise.tables.formats.decoding import BLOCK, blocks
from foldwise.tables.formats.dialects import LONGEST_ROW, Dialect, find_dialect, first_rows, read_rows
from foldwise.tables.raw_table import CELL_BYTES, SPARE_LINES, RawTable, check_shape, check_unpacked, past_cell_length
from foldwise.tables.types.text import counted, listed, raw_bytes

_LINE_END = r"\r\n|\r|\n"
_SPARE_COLUMNS = 16_384  # A spreadsheet can save every one of its columns, however empty.


@dataclass
class _RaggedRows:
    """The records that do not have `width` cells, by their position in the body."""

    dialect: Dialect
    width: int
    named: int
    limits: Limits
    ragged: dict[int, str] = field(default_factory=dict)
    padded: dict[int, list[str]] = field(default_factory=dict)
    """Those that differ only by empty cells after the last named column."""
    blank: list[int] = field(default_factory=list)
    gave_up: bool = False

    def __call__(self, row: Any) -> str:
        record = row.number - 1
        try:
            cells = next(self.dialect.split([row.text]), [])
        except csv.Error:
            cells = [row.text]
        if not any(map(clean, cells)):
            self.blank.append(record)
        elif len(cells) >= self.named and not any(map(clean, cells[self.named :])):
            self.padded[record] = cells[: self.named] + [""] * (self.width - self.named)
        else:
            self.ragged[record] = row.text
        self.gave_up = len(self.ragged) > max(1000, record / 10) or record > self.limits.max_rows + SPARE_LINES
        return "error" if self.gave_up else "skip"


def read_delimited(path: Path, options: ReadOptions, limits: Limits, scratch: Path) -> RawTable:
    dialect = find_dialect(path, options.separator)
    with closing(read_rows(path, dialect, limits)) as rows:
        head = first_rows(rows, HEAD_ROWS, options.header_row or 0)
    for row in head:
        if len(row.cells) > limits.max_columns:
            check_shape(0, max(sum(map(bool, row.cells)), len(row.cells) - _SPARE_COLUMNS), limits)
    layout = find_header(head, options.header_row, "line")
    reading = Reading(format="delimited", separator=dialect.separator, header_row=layout.header_line)
    if layout.start == len(head):
        return RawTable(layout.names, [], reading, None, layout.notices)
    first_line = head[layout.start].line
    if dialect.separator == " " or dialect.padded:
        path, dialect = _rewritten(path, dialect, limits, scratch / "plain"), Dialect(",")
    width = len(layout.names)
    named = max((position for position, name in enumerate(layout.names, 1) if name), default=width)
    offset = _offset_of_line(path, first_line)
    dialect = replace(dialect, spans_lines=_may_span_lines(path, offset, dialect))
    columns, irregular = _read_body(path, offset, first_line, _RaggedRows(dialect, width, named, limits))
    raw = RawTable(layout.names, columns, reading, None, layout.notices)
    _place_rows(raw, irregular, first_line)
    _check_quotes(raw, path, dialect)
    return raw


def _rewritten(path: Path, dialect: Dialect, limits: Limits, copy: Path) -> Path:
    """As plain CSV, line for line: the quick parser cannot skip runs of spaces."""
    with copy.open("w", encoding="utf-8", newline="") as file:
        file.write("\n" * dialect.preamble)
        writer = csv.writer(file)
        for count, row in enumerate(read_rows(path, dialect, limits)):
            check_shape(count - SPARE_LINES, 0, limits)
            writer.writerow(row.cells)
    return copy


def _offset_of_line(path: Path, line: int) -> int:
    with path.open(encoding="latin-1", newline="") as file:
        return sum(len(file.readline()) for _ in range(line - 1))


def _read_body(
    path: Path, offset: int, first_line: int, fresh: _RaggedRows
) -> tuple[list[pa.ChunkedArray], _RaggedRows]:
    # A row must fit in a block. Small blocks keep memory low, so a large one is used only when a row needs it.
    for block in (max(BLOCK, 2048 * fresh.width), 2 * LONGEST_ROW):
        irregular = replace(fresh, ragged={}, padded={}, blank=[])
        try:
            return _parse(path, offset, block, irregular), irregular
        except pa.ArrowInvalid as error:
            if irregular.gave_up:
                check_shape(len(irregular.padded) + len(irregular.blank), 0, irregular.limits)
                record, text = next(iter(irregular.ragged.items()), (0, ""))
                raise _too_ragged(
                    f"over {len(irregular.ragged) - 1:,}", first_line + record, text, irregular
                ) from error
            if "straddl" not in str(error):
                raise InvalidInput("file", f"is not delimited text ({shown(str(error), 100)}).") from error
    raise past_cell_length("a row", fresh.limits)


def _parse(path: Path, offset: int, block: int, irregular: _RaggedRows) -> list[pa.ChunkedArray]:
    dialect, limits = irregular.dialect, irregular.limits
    names = [str(position) for position in range(irregular.width)]
    read = pa.csv.ReadOptions(use_threads=False, block_size=block, column_names=names)
    parse = pa.csv.ParseOptions(
        delimiter=dialect.separator,
        quote_char=dialect.quote,
        escape_char=dialect.escape or False,
        newlines_in_values=dialect.spans_lines,
        ignore_empty_lines=False,
        invalid_row_handler=irregular,
    )
    convert = pa.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True, check_utf8=False
    )
    batches, rows, filled = [], 0, 0
    with pa.OSFile(str(path)) as file:
        stream = file.get_stream(offset, file.size() - offset)
        with pa.csv.open_csv(stream, read, parse, convert) as reader:
            for batch in reader:
                batches.append(batch)
                rows += batch.num_rows
                filled += batch.num_rows - min(cells.null_count for cells in batch.columns)
                check_shape(max(filled, rows - SPARE_LINES), 0, limits)
                check_unpacked(rows * irregular.width * CELL_BYTES, limits)
            return list(pa.Table.from_batches(batches, reader.schema).columns)


def _may_span_lines(path: Path, offset: int, dialect: Dialect) -> bool:
    marks = [mark.encode() for mark in (dialect.quote, dialect.escape) if mark]
    return any(mark in block for block in blocks(path, offset) for mark in marks)


def _line_breaks(cells: pa.ChunkedArray) -> Ints | None:
    """How many each cell holds; None if there are none."""
    if not any(b"\n" in text or b"\r" in text for text in raw_bytes(cells)):
        return None
    breaks: Ints = pc.count_substring_regex(cells, _LINE_END).fill_null(0).to_numpy()
    return breaks


def _place_rows(raw: RawTable, irregular: _RaggedRows, first_line: int) -> None:
    """Give each row its line, put back those that only had trailing separators, and name the rest."""
    total = raw.rows + len(irregular.ragged) + len(irregular.padded) + len(irregular.blank)
    regular = np.ones(total, bool)
    regular[[*irregular.ragged, *irregular.padded, *irregular.blank]] = False
    records = np.flatnonzero(regular)
    heights = np.ones(total, np.intp)
    for cells in raw.columns if irregular.dialect.spans_lines else ():
        if (breaks := _line_breaks(cells)) is not None:
            heights[records] += breaks
    texts = irregular.ragged | {
        record: irregular.dialect.separator.join(cells) for record, cells in irregular.padded.items()
    }
    for record, text in texts.items():
        heights[record] += len(re.findall(_LINE_END, text))
    lines = np.cumsum(heights) - heights + first_line
    # Where the last column can be empty, an extra empty cell may just as well be a shifted row.
    could_be_shifted = irregular.named == irregular.width and raw.columns[-1].null_count > raw.columns[0].null_count
    ragged = texts if could_be_shifted else irregular.ragged
    if irregular.padded and not could_be_shifted:
        records = np.concatenate([records, list(irregular.padded)])
        order = np.argsort(records)
        records = records[order]
        for position, more in enumerate(zip(*irregular.padded.values(), strict=True)):
            added = pa.array([cell or None for cell in more], pa.string())
            raw.columns[position] = pa.chunked_array([*raw.columns[position].chunks, added]).take(order)
    raw.lines = lines[records]
    if not ragged:
        return
    skipped = sorted(ragged)
    within = [
        record for record in skipped if _is_row(ragged[record], irregular) or (len(records) and record < records[-1])
    ]
    if heights[within].sum() > max(3, total / 20) or len(within) > len(records):
        raise _too_ragged(f"{heights[within].sum():,}", lines[within[0]], ragged[within[0]], irregular)
    places = [
        f"line {lines[record]}" + (f" to {lines[record] + heights[record] - 1}" if heights[record] > 1 else "")
        for record in skipped[:20]
    ]
    raw.notice(
        "ragged_rows",
        f"Skipped {counted(len(skipped), 'row')} without the {irregular.width:,} cells of the others: "
        f"{listed(places, len(skipped), 20)}. The first is {shown(ragged[skipped[0]])}. To use such a row, add "
        "the cells that it lacks, or quote those that hold the separator.",
    )


def _is_row(text: str, irregular: _RaggedRows) -> bool:
    """As against a note under the table."""
    return 2 * (text.count(irregular.dialect.separator) + 1) > irregular.width


def _too_ragged(count: str, line: int, text: str, irregular: _RaggedRows) -> InvalidInput:
    cause = "opens a quote that is not closed there" if re.search(_LINE_END, text) else f"is {shown(text)}"
    return InvalidInput(
        "file",
        f"{count} lines do not have the {irregular.width:,} cells of the others; the first, line {line}, {cause}. Give "
        "every row all its cells and quote those that hold the separator, or give the `separator` or `header_row`.",
    )


def _check_quotes(raw: RawTable, path: Path, dialect: Dialect) -> None:
    """A stray quote makes one cell of all the lines up to the next quote, or to the end of the file."""
    if raw.lines is None or not raw.rows:
        return
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 4096, 0))
        closed = dialect.quote.encode() in file.read().rstrip().rsplit(b"\n", 1)[-1]
    if not closed and re.search(_LINE_END, (raw.columns[-1][-1].as_py() or "").strip()):
        raise InvalidInput("file", f"line {raw.lines[-1]} opens a quote that is never closed. Close or remove it.")
    separators = len(raw.columns) - 1
    swallowing = []
    for row in np.flatnonzero(np.diff(raw.lines, append=raw.lines[-1] + 2) > 1)[:200].tolist():
        for cells in raw.columns[:200] if separators else ():
            lines = re.split(_LINE_END, cells[row].as_py() or "")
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
