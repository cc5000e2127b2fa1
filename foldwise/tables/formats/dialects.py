"""How a text file separates and quotes its cells, and its rows read that way."""

import csv
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import clevercsv

from foldwise.errors import InvalidInput, TooLarge
from foldwise.schemas.limits import Limits
from foldwise.tables.cleanup.header import holds_names
from foldwise.tables.cleanup.row_shapes import Row
from foldwise.tables.raw_table import check_shape, past_cell_length

LONGEST_ROW = 2**25

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # For a file of one column, whose cells may hold any of the others.
_TABS = re.compile(r'("[^"]*")|\t')
_ALIGNED_NUMBERS = re.compile(r"[-+0-9.?]+ {2,}[-+0-9.?]")
_SAMPLE_CHARACTERS, _SAMPLE_LINES = 4000, 60


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None
    padded: bool = False
    """Whether spaces come between a separator and an opening quote."""
    preamble: int = 0
    """1 if the first line is a `sep=` line."""

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.separator == " ":
            lines = (_TABS.sub(lambda found: found[1] or " ", line).strip(" \r\n") + "\n" for line in lines)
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
    text = "\n".join(line.rstrip(",;") for line in lines)  # What pads a line says nothing of what parts its cells.
    text = text if len(text) <= _SAMPLE_CHARACTERS else text[:_SAMPLE_CHARACTERS].rsplit("\n", 1)[0]
    separator = separator or (stated and stated[1]) or _separator_of_names(lines, known)
    first = text.partition("\n")[0].strip()
    offered = " " if _ALIGNED_NUMBERS.match(first) else _SEPARATORS + " " * (" " in first)
    found = clevercsv.Detector().detect(text, delimiters=list(separator or offered))
    separator = separator or (found and found.delimiter) or ","
    quote = "'" if found and found.quotechar == "'" and separator != "'" else '"'
    escape = "\\" if found and found.escapechar == "\\" and separator != "\\" else None
    return Dialect(separator, quote, escape, f"{separator} {quote}" in start, int(bool(stated)))


def _separator_of_names(lines: list[str], known: Sequence[str]) -> str | None:
    for separator in (_NO_SEPARATOR, *_SEPARATORS, " ") if known else ():
        # A line too long for the parser holds no names.
        with suppress(csv.Error):
            if any(holds_names(next(Dialect(separator).split([line])), known) for line in lines):
                return separator
    return None


def read_rows(path: Path, dialect: Dialect, limits: Limits, first_line: int) -> Generator[Row, None, None]:
    """Each row from `first_line` on, with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.max_cell_length))
    line, has_ended = first_line - 1, False

    def lines() -> Iterator[str]:
        nonlocal line, has_ended
        for text in islice(iter(lambda: file.readline(LONGEST_ROW), ""), line, None):
            line += 1
            if len(text) == LONGEST_ROW:
                raise TooLarge("file", f"line {line} has more than {LONGEST_ROW:,} characters, the limit for a row.")
            if len(text) > 8 * limits.max_columns and dialect.quote not in text and dialect.separator != " ":
                check_shape(0, text.rstrip("\r\n" + dialect.separator).count(dialect.separator) + 1, limits)
            yield text
        has_ended = True

    with path.open(encoding="utf-8", newline="") as file:
        start = line + 1
        try:
            for cells in dialect.split(lines()):
                if has_ended and line > start:
                    raise InvalidInput("file", f"line {start} opens a quote that is never closed. Close or remove it.")
                yield Row(start, cells)
                start = line + 1
        except csv.Error as error:
            raise past_cell_length(f"line {start}", limits) from error
