"""A job's splits, and the request to cut a test part off a dataset."""

from typing import Annotated

from pydantic import Field

from foldwise.schemas.base import Value
from foldwise.schemas.schemes import Rows, SpecPart


class Split(Value):
    """Rows by their numbers in the dataset, from 0."""

    validation: list[int]
    """The rows that are held out."""
    train: list[int] | None
    """The rows that are fitted to; null for all others that the job uses."""


class HeldBackRows(Value):
    """The part that a spec's `test` keeps out of every choice."""

    rows: list[int]
    """Their numbers in the dataset, from 0."""


class SplitOff(SpecPart):
    """Which rows become the test part: at random, unless a column of times is named."""

    fraction: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The share of the rows; 0.2 unless this or `size` is given."""
    size: Rows | None = None
    """A count of rows, groups or distinct times, in place of `fraction`."""
    stratify_column: str | None = None
    """Both parts keep this column's shares."""
    group_column: str | None = None
    """Each of this column's groups stays in one part."""
    time_column: str | None = None
    """The latest times of this column become the test part."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Seeds the draw."""
