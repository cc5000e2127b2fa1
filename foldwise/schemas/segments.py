"""The model's held-out errors in parts of the table, such as each region."""

from typing import Literal

from foldwise.schemas.base import Value

SegmentKind = Literal["value", "range", "others", "missing"]


class Segment(Value):
    """The held-out rows that have one value of a column, or one range of its values."""

    column: str
    """That column."""
    segment: str
    """The value, a range such as `20 to 29` with both ends in it, `(others)` or `(missing)`."""
    kind: SegmentKind
    """Which of those four it is."""
    rows: int
    """How many of its rows were held out."""
    error: float | None
    """The job's metric on all their held-out predictions together; null if they have none, as one class has no AUC."""
    low: float | None
    """The bottom of the error's 95% interval; null where too few rows support one."""
    high: float | None
    """Its top."""
    actual: float | None
    """The target's mean, or the positive label's share. Null for classes without a positive label."""
    predicted: float | None
    """In a regression, the mean prediction."""
    flagged: float | None
    """The share of the rows for which the model predicts the positive label."""
    worse: bool
    """Whether its error is clearly above the other segments', allowing for how many were looked at."""


class Segments(Value):
    """One column's segments."""

    column: str
    """As the dataset spells it."""
    metric: str
    """What the errors measure."""
    items: list[Segment]
    """Numbers and dates in their order, and levels commonest first. There are at most 22."""


class SegmentsSection(Value):
    """The segments, of all columns, in which the model is clearly worse."""

    summary: str
    """What was looked at and found, in plain words."""
    worse: list[Segment]
    """At most ten, the clearest first."""
