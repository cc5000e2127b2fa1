"""A column before and after it is given a type."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.caller_input.name_matching import clean
from foldwise.errors import shown
from foldwise.schemas.datasets import Column, ColumnType, DecimalMark, Spelling
from foldwise.schemas.notices import Notice
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables.types.missing import Markers

PLAIN = Spelling()
WantedType = ColumnType | Literal["words"]
"""A type that is asked for. Words are a category or text, whichever they look like."""


@dataclass(frozen=True)
class TypingContext:
    """What the rest of the file and the upload's options say about every column."""

    options: ReadOptions
    markers: Markers
    decimal: DecimalMark | None
    separator: str | None
    place: Callable[[int], str]
    room: int
    """How many characters of levels one column may put in the profile."""


@dataclass(frozen=True)
class Typed:
    """A column as it was read."""

    values: pa.ChunkedArray
    type: ColumnType
    spelling: Spelling = PLAIN
    date_ambiguous: bool = False
    notices: list[Notice] = field(default_factory=list)
    markers: Counter[str] = field(default_factory=Counter)
    """The cells that said in words that they are missing."""
    frequencies: Counter[str] | None = None
    """A category's levels, if they have been counted already."""
    encoded: pa.DictionaryArray | None = None
    """The same words by position in a list, which is quicker to hash."""


@dataclass(frozen=True)
class RawColumn:
    """A column as it came."""

    name: str
    cells: pa.ChunkedArray
    wanted: WantedType | None
    context: TypingContext
    earlier: Column | None = None
    """The same column in the table of the job that is being repeated."""

    def notice(self, code: str, message: str) -> Notice:
        return Notice(code=code, message=f"{shown(self.name)}: {message}", column=self.name)

    def cite(self, cell: str) -> str:
        return f"{shown(clean(cell), 40)} on {self.context.place(pc.index(self.cells, cell).as_py())}"
