"""What a caller can say about a file, to settle what reading would otherwise decide."""

import codecs
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, StringConstraints, field_validator

from foldwise.errors import shown
from foldwise.tables.table import ColumnType
from foldwise.values import Value

Text = Annotated[str, StringConstraints(max_length=1000, pattern=r"^[^\x00]*$")]


class ReadOptions(Value):
    """How to read a file. Whatever is left out is decided from the file's content."""

    model_config = ConfigDict(extra="forbid")

    encoding: Text | None = None
    """The text encoding, such as `utf-8`, `cp1252` or `shift_jis`."""
    separator: Text | None = None
    """The character between cells; `tab` for a tab, and `space` for any run of spaces."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other of the two may then mark thousands."""
    header_row: Annotated[int, Field(ge=0, le=1000)] | None = None
    """The line or sheet row that holds the column names, counting from 1; 0 if there is none."""
    sheet: Text | Annotated[int, Field(ge=1)] | None = None
    """A workbook's sheet, by name or by position from 1."""
    missing: Annotated[list[Text | int | float], Field(max_length=100)] | None = None
    """More values that mean missing in every column, such as `-200` or `unknown`."""
    date_format: Text | None = None
    """`day_first`, `month_first`, or a `strptime` pattern such as `%d/%m/%Y`."""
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
        return codecs.lookup(name).name

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        character = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
        if len(character) != 1 or not character.isascii() or character in '"\r\n':
            raise ValueError(f"{shown(separator)} is no separator. Use one ASCII character, `tab` or `space`.")
        return character
