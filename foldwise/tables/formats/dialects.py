"""How a text file separates and quotes its cells, and its first rows read that way."""

import csv
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import clevercsv

from foldwise.errors import TooLarge
from foldwise.schemas.limits import Limits
from foldwise.tables.cleanup.header import holds_names
from foldwise.tables.cleanup.row_shapes import Row
from foldwise.tables.raw_table import check_shape, past_cell_length

LONGEST_ROW = 2**25

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # For a file of one column, whose cells may hold any of the others.
_TRAILED = {",": ";", ";": ","}
_TABS = re.compile(r'("[^"]*")|\t')
_ALIGNED = re.compile(r" *[-+0-9.?]+ {2,}[-+0-9.?][-+0-9.? ]*\t")
_SAMPLE_CHARACTERS, _SAMPLE_LINES = 4000, 60
_HEAD_CELLS, _HEAD_CHARACTERS = 300_000, 2**24


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None
    padded: bool = False
    """Whether spaces come between a separator and an opening quote."""
    preamble: int = 0
    """1 if the first line is a `sep=` line."""
    trailing: str = ""
    """A mark that pads the lines: a spreadsheet took it for the separator, and saved the file again."""

    spans_lines: bool = True
    """Whether a cell may hold a line break. The parser is quicker when none can."""

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.separator == " ":
            lines = (_TABS.sub(lambda found: found[1] or " ", line).strip(" \r\n") + "\n" for line in lines)
        elif self.trailing:
            lines = (line.rstrip("\r\n").rstrip(self.trailing) + "\n" for line in lines)
        return csv.reader(
            lines, delimiter=self.separator, quotechar=self.quote, escapechar=self.escape, skipinitialspace=True
        )


def find_dialect(path: Path, separator: str | None, known: Sequence[str] = ()) -> Dialect:
    """`known` are names that the file must have."""
    with path.open(encoding="utf-8", newline=None) as file:
        start = file.read(2**18).replace("\x00", "")
    stated = re.match(r'"?sep=([^\w"\n])"?[,;\t]*\n', start, re.ASCII | re.IGNORECASE)
    stated = stated if stated and stated[1].isascii() else None
    lines = [line for line in start.split("\n")[bool(stated) :] if line.strip()]
    lines = ([line for line in lines if not line.startswith("#")] or lines)[:_SAMPLE_LINES]
    text = "\n".join(lines)
    text = text if len(text) <= _SAMPLE_CHARACTERS else text[:_SAMPLE_CHARACTERS].rsplit("\n", 1)[0]
    separator = separator or (stated[1] if stated else None)
    trailing = _trailing_mark(lines)
    trailing = "" if trailing == separator else trailing
    separator = separator or _TRAILED.get(trailing) or _separator_of_names(lines, known) or _spaces_and_tab(lines)
    offered = _SEPARATORS + " " * (" " in text.partition("\n")[0].strip())
    found = clevercsv.Detector().detect(text, delimiters=list(separator or offered))
    separator = separator or (found and found.delimiter) or ","
    quote = "'" if found and found.quotechar == "'" and separator != "'" else '"'
    escape = "\\" if found and found.escapechar == "\\" and separator != "\\" else None
    return Dialect(separator, quote, escape, f"{separator} {quote}" in start, int(bool(stated)), trailing)


def _trailing_mark(lines: list[str]) -> str:
    """The comma of `a;b;c,,,` or the semicolon of `a,b,c;;;`."""
    for mark, separator in _TRAILED.items():
        rows = [line for line in lines if separator in line]
        names = rows[0] if 2 * len(rows) > len(lines) else ""
        if names.endswith(mark) and mark not in names.rstrip(mark):
            return mark
    return ""


def _separator_of_names(lines: list[str], known: Sequence[str]) -> str | None:
    for separator in (_NO_SEPARATOR, *_SEPARATORS, " ") if known else ():
        # A line too long for the parser holds no names.
        with suppress(csv.Error):
            if any(holds_names(next(Dialect(separator).split([line])), known) for line in lines):
                return separator
    return None


def _spaces_and_tab(lines: list[str]) -> str | None:
    """A space, if the lines have numbers that are aligned by spaces before their first tab."""
    return " " if 2 * sum(bool(_ALIGNED.match(line)) for line in lines) > len(lines) else None


def read_rows(path: Path, dialect: Dialect, limits: Limits) -> Generator[Row, None, None]:
    """Each row with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.max_cell_length))
    line = dialect.preamble

    def lines() -> Iterator[str]:
        nonlocal line
        for text in islice(iter(lambda: file.readline(LONGEST_ROW), ""), dialect.preamble, None):
            line += 1
            if len(text) == LONGEST_ROW:
                raise TooLarge("file", f"line {line} has more than {LONGEST_ROW:,} characters, the limit for a row.")
            if len(text) > 8 * limits.max_columns and dialect.quote not in text and dialect.separator != " ":
                check_shape(0, text.rstrip("\r\n" + dialect.separator).count(dialect.separator) + 1, limits)
            yield text

    with path.open(encoding="utf-8", newline="") as file:
        start = line + 1
        try:
            for cells in dialect.split(lines()):
                yield Row(start, cells)
                start = line + 1
        except csv.Error as error:
            raise past_cell_length(f"line {start}", limits) from error


def first_rows(rows: Iterator[Row], count: int, past_line: int) -> list[Row]:
    """About `count` rows that are not empty beyond a line; fewer if they are wide or long."""
    head, cells, characters = [], 0, 0
    for row in islice(rows, 100_000):
        head.append(row)
        cells, characters = cells + len(row.cells), characters + sum(map(len, row.cells))
        count -= row.line > past_line and any(row.cells)
        if not count or ((cells > _HEAD_CELLS or characters > _HEAD_CHARACTERS) and row.line > past_line + 5):
            break
    return head
