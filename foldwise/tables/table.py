"""A typed table, and what is known of it without reading its rows."""

from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.notices import Notice
from foldwise.values import Value

ColumnType = Literal["number", "category", "date", "text"]


class Column(Value):
    """One column's profile."""

    name: str
    """Unique in the dataset, with no outer spaces."""
    type: ColumnType
    """How its cells were read."""
    missing: int
    """How many cells have no value."""
    distinct: int
    """How many different values it has, missing not counted."""
    is_id: bool = False
    """Whether it differs in every row, and either counts up by one or is named like an ID."""
    date_ambiguous: bool = False
    """Whether day and month could not be told apart. The upload option `date_format` settles it."""


class Profile(Value):
    """All that is stored about a table beside its rows."""

    rows: int
    """How many rows of data it has."""
    columns: list[Column]
    """Its columns, in order."""
    content_hash: str
    """SHA-256 of the typed content: the same table has the same hash in any file format."""
    notices: list[Notice]
    """What was skipped, converted or doubted while reading."""

    def column(self, name: str, field: str) -> Column:
        """The column that a caller means by `name`, whatever its case and outer spaces."""
        wanted = name.strip()
        matches = [column for column in self.columns if column.name == wanted] or [
            column for column in self.columns if column.name.casefold() == wanted.casefold()
        ]
        if len(matches) > 1:
            spellings = " and ".join(shown(column.name) for column in matches)
            raise InvalidInput(field, f"{shown(name)} could mean {spellings}. Spell it exactly.")
        if not matches:
            remedy = suggestion(wanted, (column.name for column in self.columns))
            raise InvalidInput(field, f"the dataset has no column {shown(name)}. {remedy}")
        return matches[0]


@dataclass(frozen=True)
class Table:
    """Numbers are int64 or float64, categories and text are strings, dates are timestamp[us]; missing is null.

    `data` may be memory-mapped, so touching a column is what reads it.
    """

    data: pa.Table
    profile: Profile
