"""A file's cells before they have types, and the limits on their number and size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import TooLarge
from foldwise.numerics.arrays import Ints
from foldwise.schemas.datasets import Reading
from foldwise.schemas.limits import Limits
from foldwise.schemas.notices import Notice
from foldwise.tables.types.text import counted, listed
from foldwise.tables.types.typed import WantedType

CELL_BYTES = 8
SPARE_LINES = 1_048_576
"""Empty lines that do not count as rows: a spreadsheet can save every one of its rows, however empty."""


@dataclass(frozen=True)
class Declared:
    """What a file states of a column."""

    type: WantedType
    lists_levels: bool = False
    """Whether the file lists the levels, so that each is one just as it is written."""
    is_duration: bool = False
    date_format: str | None = None


@dataclass
class RawTable:
    """Each stage of reading changes it in place, so that a large table is not held twice."""

    names: list[str]
    """As written; empty where there is none."""
    columns: list[pa.ChunkedArray]
    """Strings, or the numbers and dates of a format that has types."""
    reading: Reading
    lines: Ints | None = None
    """Each row's line or sheet row, in a format that people lay out by hand."""
    notices: list[Notice] = field(default_factory=list)
    declared: dict[int, Declared] = field(default_factory=dict)
    """What the file itself states of its columns, by position."""
    percent_columns: set[str] = field(default_factory=set)
    """The names of the columns whose fractions a workbook shows as percentages."""
    hides_formats: bool = False
    """Whether it is a workbook in which a percentage cannot be told from a plain number."""
    skipped_lines: list[int] = field(default_factory=list)
    """The lines under the names that hold a row and were left out. They still count in the numbers of later rows."""
    ragged: Notice | None = None
    """Set if rows within the table were left out for their length."""

    @property
    def rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def place(self, row: int) -> str:
        """Where a user finds this row."""
        return f"row {row}" if self.lines is None else f"{line_word(self.reading)} {self.lines[row]}"

    def row(self, row: int) -> list[str]:
        return [cells[row].as_py() or "" for cells in self.columns]

    def row_numbers(self) -> Ints:
        """Each row's number, from 0 for the first under the names."""
        numbers = np.arange(self.rows)
        return numbers if self.lines is None else numbers + np.searchsorted(sorted(self.skipped_lines), self.lines)

    def extend(self, chunks: list[list[pa.Array]], lines: Ints) -> None:
        """Add rows of text, given as the chunks of each column."""
        before = [cells.chunks for cells in self.columns] or [[] for _ in chunks]
        self.columns = [pa.chunked_array(old + new, pa.string()) for old, new in zip(before, chunks, strict=True)]
        self.lines = lines if self.lines is None else np.concatenate([self.lines, lines])

    def skip_rows(self, code: str, rows: Sequence[int] | Ints, why: str) -> None:
        """Leave rows out, and say so."""
        if len(rows) and self.lines is not None:
            places = listed([self.place(row) for row in rows[:5]], len(rows))
            self.notice(code, f"Skipped {counted(len(rows), 'row')} for being {why}: {places}.")
            self.skipped_lines += self.lines[np.asarray(rows)].tolist()
            self.drop_rows(rows)

    def drop_rows(self, rows: Sequence[int] | Ints) -> None:
        keep = np.ones(self.rows, bool)
        keep[rows] = False
        kept, mask = int(keep.sum()), pa.array(keep)
        only_last = keep[:kept].all()
        for position, cells in enumerate(self.columns):
            self.columns[position] = cells.slice(0, kept) if only_last else cells.filter(mask)
        self.lines = None if self.lines is None else self.lines[keep]

    def notice(self, code: str, message: str) -> None:
        self.notices.append(Notice(code=code, message=message))


IsCase = Callable[[RawTable, int], bool]
"""Whether a row is known to be data, however much it looks like a total or a note."""


def line_word(reading: Reading) -> str:
    return "line" if reading.format == "delimited" else "sheet row" if reading.format == "workbook" else "record"


def check_shape(rows: int, columns: int, limits: Limits) -> None:
    if columns > limits.max_columns:
        raise TooLarge(
            "file", f"has {columns:,} columns; the limit is {limits.max_columns:,} (max_columns). Leave some out."
        )
    if rows > limits.max_rows:
        raise TooLarge("file", f"has more than {limits.max_rows:,} rows, the limit (max_rows). Upload a sample.")
    check_unpacked(rows * columns * CELL_BYTES, limits)


def check_unpacked(size: int, limits: Limits) -> None:
    if size > limits.max_unpacked_bytes:
        raise TooLarge(
            "file",
            f"unpacks to more than {limits.max_unpacked_bytes:,} bytes, the limit (max_unpacked_bytes). "
            "Upload fewer rows or columns.",
        )


def past_cell_length(place: str, limits: Limits) -> TooLarge:
    return TooLarge(
        "file",
        f"{place} has a cell of more than {limits.max_cell_length:,} characters, the limit (max_cell_length). "
        "Shorten it, or close the quote that it opens.",
    )


def check_cell_lengths(raw: RawTable, limits: Limits) -> None:
    for cells in raw.columns:
        if cells.type != pa.string() or not any(_may_pass(chunk, limits.max_cell_length) for chunk in cells.chunks):
            continue
        row = pc.index(pc.greater(pc.utf8_length(cells), limits.max_cell_length), True).as_py()
        if row >= 0:
            raise past_cell_length(raw.place(row), limits)


def _may_pass(chunk: pa.StringArray, length: int) -> bool:
    """Whether a cell has more bytes than that. Often all of a chunk's cells together have fewer."""
    text = chunk.buffers()[2]
    return bool(text) and text.size > length and (pc.max(pc.binary_length(chunk)).as_py() or 0) > length
