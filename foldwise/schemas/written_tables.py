"""The report's tables, with every figure written for people. Text may hold users' names, so escape it."""

from typing import Literal

from foldwise.schemas.base import Value

TableName = Literal["members", "classes", "segments", "importances", "coefficients"]


class Heading(Value):
    """The head of one column of a table."""

    text: str
    """What its cells hold."""
    kind: Literal["rank", "name", "figure", "detail"]
    """How to set them. A `detail` is a figure that a narrow page may leave out."""


class Tag(Value):
    """A word or two that mark a row."""

    text: str
    """Such as `best`."""
    tone: Literal["best", "plain", "warning", "bad"]
    """How much it should stand out, and in which way."""


class Cell(Value):
    """A name or a figure."""

    text: str
    """As it is shown."""
    notes: list[str] = []
    """What stands beside it in smaller type, such as a candidate's settings."""
    tag: Tag | None = None
    """The row's mark."""


class WrittenTable(Value):
    """One of the report's tables."""

    caption: str = ""
    """How to read it."""
    headings: list[Heading]
    """One for each cell of a row."""
    rows: list[list[Cell]]
    """The most telling first."""
    total: int
    """How many rows there are, counting those that are not given here."""
