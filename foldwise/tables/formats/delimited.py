"""Delimited text. A row of the wrong length is skipped and named, never shifted.

Arrow reads for as long as each line is one row of the right length, which is most files whole. It does not say on
which line a row stands, so the `csv` module takes a turn at anything else, and each such turn is twice as long.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from foldwise.caller_input.name_matching import clean
from foldwise.errors import InvalidInput, shown
from foldwise.schemas.datasets import Reading
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables.cleanup.header import HEAD_ROWS, find_header
from foldwise.tables.cleanup.row_shapes import Row
from foldwise.tables.cleanup.short_rows import FullRows, padded, padded_to_names
from foldwise.tables.formats.dialects import Dialect, find_dialect, read_rows
from foldwise.tables.formats.rows import append_rows, first_rows
from foldwise.tables.raw_table import CELL_BYTES, SPARE_LINES, RawTable, check_shape, check_unpacked
from foldwise.tables.types.text import counted, listed, raw_bytes

_SPARE_COLUMNS = 16_384  # A spreadsheet can save every one of its columns, however empty.
_MOST_RAGGED = 1000
_FIRST_TURN_CELLS = 300_000


def read_delimited(path: Path, options: ReadOptions, limits: Limits, known: Sequence[str] = ()) -> RawTable:
    """`known` are names that the file must have, if it holds new rows for a model."""
    dialect = find_dialect(path, options.separator, known)
    with closing(read_rows(path, dialect, limits, dialect.preamble + 1)) as rows:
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
    first_line, width = head[header.start].line, len(raw.names)
    full = [row for row in head[header.start :] if len(row.cells) == width and any(row.cells)]
    misfits = _Misfits(raw, dialect.separator, FullRows(full) if may_omit and full else None)
    following: Row | None = head[header.start]
    turn = _FIRST_TURN_CELLS // width + 1
    while following:
        line = _append_regular_lines(raw, path, dialect, following.line, limits)
        with closing(read_rows(path, dialect, limits, line)) as rows:
            append_rows(raw, misfits.fitted(islice(rows, turn), first_line), limits, SPARE_LINES)
            following, turn = next(rows, None), 2 * turn
    misfits.settle()
    _note_rows_in_cells(raw, dialect.separator)
    _strip_padding(raw)
    if known:
        _drop_blank_lines(raw, path)
    return raw


def _append_regular_lines(raw: RawTable, path: Path, dialect: Dialect, first_line: int, limits: Limits) -> int:
    """Add lines from `first_line` up to a block in which one is not a row of the right length. Returns the next."""
    if dialect.separator == " " or dialect.padded:
        return first_line
    width = len(raw.names)
    schema = pa.schema([(str(position), pa.string()) for position in range(width)])
    with path.open(encoding="latin-1", newline="") as text:
        offset = sum(map(len, islice(text, first_line - 1)))
    read = pa.csv.ReadOptions(use_threads=False, block_size=max(2**20, 2048 * width), column_names=schema.names)
    parse = pa.csv.ParseOptions(
        delimiter=dialect.separator,
        quote_char=dialect.quote,
        escape_char=dialect.escape or False,
        newlines_in_values=True,
        ignore_empty_lines=False,
    )
    convert = pa.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True, check_utf8=False)
    batches, rows, filled = [], raw.rows, 0
    with (
        suppress(pa.ArrowInvalid),
        pa.OSFile(str(path)) as file,
        pa.csv.open_csv(file.get_stream(offset, file.size() - offset), read, parse, convert) as reader,
    ):
        for batch in reader:
            texts = (text for cells in batch.columns for text in raw_bytes(pa.chunked_array([cells])))
            if any(b"\n" in text or b"\r" in text for text in texts):
                break
            batches.append(batch)
            rows += batch.num_rows
            filled += batch.num_rows - min(cells.null_count for cells in batch.columns)
            check_shape(max(filled, rows - SPARE_LINES), 0, limits)
            check_unpacked(rows * width * CELL_BYTES, limits)
    added = pa.Table.from_batches(batches, schema)
    raw.extend([cells.chunks for cells in added.columns], first_line + np.arange(len(added)))
    return first_line + len(added)


@dataclass
class _Misfits:
    """The rows whose length is wrong. Those that may be data are put in the table until all have been seen."""

    raw: RawTable
    separator: str
    full: FullRows | None
    ragged: list[Row] = field(default_factory=list)
    short: list[Row] = field(default_factory=list)
    """Those that may only omit empty last cells."""
    long: list[Row] = field(default_factory=list)
    """Those that differ only by empty cells after the last named column."""

    def fitted(self, rows: Iterator[Row], first_line: int) -> Iterator[Row]:
        width = len(self.raw.names)
        named = max((position for position, name in enumerate(self.raw.names, 1) if name), default=width)
        for row in rows:
            if len(cells := row.cells) == width:
                yield row
            elif not any(map(clean, cells)):
                yield Row(row.line, [""] * width)
            elif len(cells) >= named and not any(map(clean, cells[named:])):
                self.long += [row] if named == width else []
                yield Row(row.line, padded(cells[:named], width))
            elif self.full and self.full.line_up_with(cells):
                self.short.append(row)
                yield Row(row.line, padded(cells, width))
            else:
                self.ragged.append(row)
                if len(self.ragged) > max(_MOST_RAGGED, (row.line - first_line) / 10):
                    raise self._refusal(f"over {len(self.ragged) - 1:,}", self.ragged[0])

    def settle(self) -> None:
        """Keep the rows that only lack or add empty last cells, and name the rest."""
        raw, doubtful = self.raw, []
        assert raw.lines is not None
        if self.full and self.full.are_omissions([row.cells for row in self.short], raw.rows - len(self.short)):
            raw.notice(
                "short_rows",
                f"Some rows end early, the first on line {self.short[0].line}. Their last cells were read as empty. "
                "If such a row lacks a cell further left, add that cell and upload again.",
            )
        else:
            doubtful += self.short
        # Where the last column can be empty, an extra empty cell may just as well be a shifted row.
        if raw.columns[-1].null_count - len(doubtful) > raw.columns[0].null_count:
            doubtful += self.long
        if doubtful:
            raw.drop_rows(raw.lines.searchsorted([row.line for row in doubtful]))
        if skipped := sorted(self.ragged + doubtful):
            self._skip(skipped, raw.lines[-1] if raw.rows else 0)

    def _skip(self, skipped: list[Row], last_line: int) -> None:
        raw, width = self.raw, len(self.raw.names)
        # A short line under the last row is a note.
        within = [row for row in skipped if 2 * len(row.cells) > width or row.line < last_line]
        count = sum(_last_line(row) - row.line + 1 for row in within)
        if count > max(3, (raw.rows + len(skipped)) / 20) or len(within) > raw.rows:
            raise self._refusal(f"{count:,}", within[0])
        places = [f"line {row.line}" + f" to {_last_line(row)}" * (_last_line(row) > row.line) for row in skipped[:20]]
        raw.notice(
            "ragged_rows",
            f"Skipped {counted(len(skipped), 'row')} without the {width:,} cells of the others: "
            f"{listed(places, len(skipped), 20)}. The first is {shown(self.separator.join(skipped[0].cells))}. To use "
            "such a row, add the cells that it lacks, or quote those that hold the separator.",
        )
        raw.skipped_lines += [row.line for row in skipped]
        raw.ragged = raw.notices[-1] if within else None

    def _refusal(self, count: str, first: Row) -> InvalidInput:
        text = self.separator.join(first.cells)
        cause = "opens a quote that is not closed there" if _last_line(first) > first.line else f"is {shown(text)}"
        return InvalidInput(
            "file",
            f"{count} lines do not have the {len(self.raw.names):,} cells of the others; the first, line {first.line}, "
            f"{cause}. Give every row all its cells and quote those that hold the separator, or give the `separator` "
            "or `header_row`.",
        )


def _last_line(row: Row) -> int:
    return row.line + sum(cell.count("\n") or cell.count("\r") for cell in row.cells)


def _note_rows_in_cells(raw: RawTable, separator: str) -> None:
    """Two stray quotes make one cell of the lines between them, which then has a row's separators for each."""
    assert raw.lines is not None
    tall = np.flatnonzero(np.diff(raw.lines, append=raw.lines[-1:] + 2) > 1)[:200].tolist()
    swallowing = [
        raw.place(row)
        for row in tall
        if any(0 < cell.count(separator) == cell.count("\n") * (len(raw.names) - 1) for cell in raw.row(row))
    ]
    if swallowing:
        raw.notice(
            "rows_in_cell",
            f"A quoted cell runs over several lines that look like rows, from {listed(swallowing)}. It was read as one "
            "cell. If they are rows, remove the stray quotes.",
        )


def _strip_padding(raw: RawTable) -> None:
    """A spreadsheet that opened `a;b;c` as separated by commas may save it as `a;b;c,,,`."""
    if len(raw.names) > 1 and (mark := raw.names[-1][-1:]) in (",", ";"):
        raw.names[-1], raw.columns[-1] = raw.names[-1].rstrip(mark), pc.utf8_rtrim(raw.columns[-1], mark)
        raw.notice("trailing_marks", f"Left out the {shown(mark)} at the ends of the lines.")


def _drop_blank_lines(raw: RawTable, path: Path) -> None:
    """A blank line is no row, unlike a line of separators. In a file of one column it is an empty cell."""
    if raw.lines is None or not all(cells.null_count for cells in raw.columns):
        return
    with path.open(encoding="latin-1", newline="") as file:
        is_blank = np.fromiter((not line.strip() for line in file), bool)
    blank = is_blank[raw.lines - 1]
    raw.drop_rows(np.flatnonzero(blank & ((raw.lines > np.flatnonzero(~is_blank)[-1] + 1) | (len(raw.columns) > 1))))
