"""What a caller can say about a file, to settle what reading would otherwise decide."""

import codecs
import re
from datetime import UTC, datetime
from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints, field_validator

from foldwise.errors import shown
from foldwise.schemas.base import Value, optional
from foldwise.schemas.datasets import ColumnType, DecimalMark, Profile

DATE_ORDERS = ("day_first", "month_first", "year_first")
Text = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00]*$")]


class ReadOptions(Value):
    """How to read a file. Whatever is left out is decided from the file's content."""

    model_config = ConfigDict(extra="forbid")

    encoding: Text | None = None
    """The text encoding, such as `utf-8`, `cp1252` or `shift_jis`."""
    separator: Text | None = None
    """The character between cells; `tab` for a tab, and `space` for any run of spaces."""
    decimal: DecimalMark | None = None
    """The decimal mark. The other of the two may then mark thousands."""
    header_row: Annotated[int, Field(ge=0, le=1000)] | None = None
    """The line or sheet row that holds the column names, counting from 1; 0 if there is none."""
    guess_layout: bool = optional(True)
    """Whether titles, units, totals and notes are looked for. If not, every row under `header_row` (or 1) is data."""
    sheet: Text | Annotated[int, Field(ge=1)] | None = None
    """A workbook's sheet, by name or by position from 1."""
    missing: Annotated[list[Text | int | float], Field(max_length=100)] | None = None
    """More values that mean missing in every column, such as `-200` or `unknown`."""
    not_missing: Annotated[list[Text | int | float], Field(max_length=100)] | None = None
    """Markers and codes that are values in this file, such as `NA`, `?` or `-999`."""
    merge_levels: bool = True
    """Whether levels that differ only by case, character width or a final period become one."""
    date_format: Text | None = None
    """`day_first`, `month_first`, `year_first`, or a `strptime` pattern such as `%d/%m/%Y`."""
    first_year: Annotated[int, Field(ge=1000, le=9900)] | None = optional()
    """The first of the hundred years that a two-digit year stands for: with 1930, `29` is 2029 and `30` is 1930."""
    column_types: dict[Text, ColumnType] | None = None
    """The type of each named column. A cell that does not fit its column becomes missing, with a notice."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f"{shown(name)} is no text encoding. Use a name such as utf-8 or cp1252.") from None
        known = codecs.lookup(name).name
        if known in ("idna", "punycode", "unicode-escape", "raw-unicode-escape"):
            raise ValueError(f"{shown(name)} is no encoding of files. Use a name such as utf-8 or cp1252.")
        return known

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        character = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
        if len(character) != 1 or not character.isascii() or character.isalnum() or character in '"\r\n':
            raise ValueError(f"{shown(separator)} is no separator. Use one ASCII sign such as `;`, `tab` or `space`.")
        return character

    @field_validator("date_format")
    @classmethod
    def _usable_format(cls, pattern: str | None) -> str | None:
        if pattern is None or pattern in DATE_ORDERS:
            return pattern
        try:
            if re.search("%[Yy]", pattern) and len(pattern) <= 100:
                datetime.strptime(datetime(2024, 1, 31, tzinfo=UTC).strftime(pattern), pattern)
                return pattern
        except (ValueError, re.error):
            pass
        raise ValueError(
            f"{shown(pattern)} is no date format. Use {', '.join(DATE_ORDERS)} or a pattern with a year, like %d/%m/%Y."
        )


class RerunOptions(ReadOptions):
    """The options for a table that follows an earlier one. No caller sends these."""

    earlier: Profile = Field(exclude=True)
    """The earlier table's profile, with those columns whose labels and formats are to be kept."""
