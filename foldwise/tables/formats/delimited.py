"""Delimited text. A row of the wrong length is skipped and named, never shifted."""

import csv
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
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
from foldwise.tables.cleanup.short_rows import FullRows, padded, padded_to_names
from foldwise.tables.formats.decoding import BLOCK, blocks
from foldwise.tables.formats.dialects import LONGEST_ROW, Dialect, find_dialect, first_rows, read_rows
from foldwise.tables.formats.quotes import LINE_END, check_quotes
from foldwise.tables.raw_table import CELL_BYTES, SPARE_LINES, RawTable, check_shape, check_unpacked, past_cell_length
from foldwise.tables.types.text import counted, listed, raw_bytes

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

    def cells(self, text: str) -> list[str]:
        try:
            return next(self.dialect.split([text]), [])
        except csv.Error:
            return [text]

    def __call__(self, row: Any) -> str:
        record, cells = row.number - 1, self.cells(row.text)
        if not any(map(clean, cells)):
            self.blank.append(record)
        elif len(cells) >= self.named and not any(map(clean, cells[self.named :])):
            self.padded[record] = cells[: self.named] + [""] * (self.width - self.named)
        else:
            self.ragged[record] = row.text
        self.gave_up = len(self.ragged) > max(1000, record / 10) or record > self.limits.max_rows + SPARE_LINES
        return "error" if self.gave_up else "skip"


def read_delimited(
    path: Path, options: ReadOptions, limits: Limits, scratch: Path, known: Sequence[str] = ()
) -> RawTable:
    """`known` are names that the file must have, if it holds new rows for a model."""
    dialect = find_dialect(path, options.separator, known)
    with closing(read_rows(path, dialect, limits)) as rows:
        head = first_rows(rows, HEAD_ROWS, options.header_row or 0)
    for row in head:
        if len(row.cells) > limits.max_columns:
            check_shape(0, max(sum(map(bool, row.cells)), len(row.cells) - _SPARE_COLUMNS), limits)
    # Between spaces, an empty cell leaves no trace wherever it stands.
    may_omit = dialect.separator != " "
    header = find_header(padded_to_names(head) if may_omit else head, options, "line", known)
    reading = Reading(format="delimited", separator=dialect.separator, header_row=header.header_line)
    raw = RawTable(header.names, [], reading, None, header.notices, skipped_lines=header.skipped_lines)
    if header.start == len(head):
        return raw
    first_line = head[header.start].line
    if dialect.separator == " " or dialect.padded or dialect.trailing:
        if dialect.trailing:
            raw.notice("trailing_marks", f"Left out the {shown(dialect.trailing)} at the ends of the lines.")
        path, dialect = _rewritten(path, dialect, limits, scratch / "plain"), Dialect(",")
    irregular = _read_body(raw, path, dialect, first_line, limits)
    full = [row for row in head[header.start :] if len(row.cells) == len(raw.names) and any(row.cells)]
    if may_omit and full and (shape := _note_omitted_cells(raw, irregular, FullRows.of(full), first_line)):
        path, dialect = _rewritten(path, dialect, limits, scratch / "padded", shape), Dialect(",")
        irregular = _read_body(raw, path, dialect, first_line, limits)
    _place_rows(raw, irregular, first_line)
    check_quotes(raw, path, irregular.dialect)
    if known:
        _drop_blank_lines(raw, path)
    return raw


def _note_omitted_cells(raw: RawTable, irregular: _RaggedRows, shape: FullRows, first_line: int) -> FullRows | None:
    """`shape`, if the short rows only omit their empty last cells."""
    short = {record: irregular.cells(text) for record, text in islice(irregular.ragged.items(), 1000)}
    short = {record: cells for record, cells in short.items() if shape.line_up_with(cells)}
    if not shape.are_omissions(list(short.values()), max(short, default=0) if irregular.gave_up else raw.rows):
        return None
    raw.notice(
        "short_rows",
        f"Some rows end early, the first on line {first_line + min(short)}. Their last cells were read as empty. "
        "If such a row lacks a cell further left, add that cell and upload again.",
    )
    return shape


def _rewritten(path: Path, dialect: Dialect, limits: Limits, copy: Path, full: FullRows | None = None) -> Path:
    """As plain CSV, line for line: the quick parser can neither skip runs of spaces nor fill up short rows."""
    with copy.open("w", encoding="utf-8", newline="") as file:
        file.write("\n" * dialect.preamble)
        writer = csv.writer(file)
        for count, row in enumerate(read_rows(path, dialect, limits)):
            check_shape(count - SPARE_LINES, 0, limits)
            is_short = full is not None and full.line_up_with(row.cells)
            writer.writerow(padded(row.cells, len(full.kinds)) if full and is_short else row.cells)
    return copy


def _drop_blank_lines(raw: RawTable, path: Path) -> None:
    """A blank line is no row, unlike a line of separators. In a file of one column it is an empty cell."""
    if raw.lines is None or not all(cells.null_count for cells in raw.columns):
        return
    with path.open(encoding="latin-1", newline="") as file:
        is_blank = np.fromiter((not line.strip("\r\n") for line in file), bool)
    blank = is_blank[raw.lines - 1]
    raw.drop_rows(np.flatnonzero(blank & ((raw.lines > np.flatnonzero(~is_blank)[-1] + 1) | (len(raw.columns) > 1))))


def _offset_of_line(path: Path, line: int) -> int:
    with path.open(encoding="latin-1", newline="") as file:
        return sum(len(file.readline()) for _ in range(line - 1))


def _read_body(raw: RawTable, path: Path, dialect: Dialect, first_line: int, limits: Limits) -> _RaggedRows:
    """Fill the columns, unless too many rows have the wrong length."""
    width, offset = len(raw.names), _offset_of_line(path, first_line)
    named = max((position for position, name in enumerate(raw.names, 1) if name), default=width)
    dialect = replace(dialect, spans_lines=_may_span_lines(path, offset, dialect))
    # A row must fit in a block. Small blocks keep memory low, so a large one is used only when a row needs it.
    for block in (max(BLOCK, 2048 * width), 2 * LONGEST_ROW):
        irregular = _RaggedRows(dialect, width, named, limits)
        try:
            raw.columns = _parse(path, offset, block, irregular)
            return irregular
        except pa.ArrowInvalid as error:
            if irregular.gave_up:
                check_shape(len(irregular.padded) + len(irregular.blank), 0, limits)
                return irregular
            if "straddl" not in str(error):
                raise InvalidInput("file", f"is not delimited text ({shown(str(error), 100)}).") from error
    raise past_cell_length("a row", limits)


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
    breaks: Ints = pc.count_substring_regex(cells, LINE_END).fill_null(0).to_numpy()
    return breaks


def _place_rows(raw: RawTable, irregular: _RaggedRows, first_line: int) -> None:
    """Give each row its line, put back those that only had trailing separators, and name the rest."""
    if irregular.gave_up:
        record, text = next(iter(irregular.ragged.items()), (0, ""))
        raise _too_ragged(f"over {len(irregular.ragged) - 1:,}", first_line + record, text, irregular)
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
        heights[record] += len(re.findall(LINE_END, text))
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
    raw.skipped_lines += lines[skipped].tolist()
    raw.ragged = raw.notices[-1] if within else None


def _is_row(text: str, irregular: _RaggedRows) -> bool:
    """As against a note under the table."""
    return 2 * (text.count(irregular.dialect.separator) + 1) > irregular.width


def _too_ragged(count: str, line: int, text: str, irregular: _RaggedRows) -> InvalidInput:
    cause = "opens a quote that is not closed there" if re.search(LINE_END, text) else f"is {shown(text)}"
    return InvalidInput(
        "file",
        f"{count} lines do not have the {irregular.width:,} cells of the others; the first, line {line}, {cause}. Give "
        "every row all its cells and quote those that hold the separator, or give the `separator` or `header_row`.",
    )
