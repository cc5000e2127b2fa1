"""Repeating a job on new data, and setting two jobs side by side."""

from typing import Literal

from pydantic import ConfigDict

from foldwise.schemas.base import Value
from foldwise.schemas.notices import Notice


class ColumnDrift(Value):
    """How one column of the new table differs from the old one's."""

    column: str
    """Its name in the old table."""
    distance: float
    """From 0 for the same distribution to 1 for no overlap: the largest difference between two shares of the rows."""
    p_value: float
    """The chance of such a distance between two samples of one population."""
    drifted: bool
    """Whether the distance is at least 0.1 and, allowing for the number of columns, is no chance."""
    message: str
    """What changed, in a sentence."""


class Rerun(Value):
    """Where a repeated job came from."""

    of: str
    """The job that it repeats, which may since have been deleted."""
    drift: list[ColumnDrift]
    """The target and the features, the most changed first."""
    model: str | None = None
    """If it retrains a named model: the name."""
    version: int | None = None
    """The version of that model which it repeats, and is compared with."""


class ComparisonRequest(Value):
    """Two jobs that have succeeded, with the same target and metric."""

    model_config = ConfigDict(extra="forbid")

    first: str
    """One job's `id`."""
    second: str
    """The other's."""
    dataset_id: str | None = None
    """A test set, of which this is one use. Without it, the rows that both jobs held out are compared."""


class JobComparison(Value):
    """Two jobs' models on the same rows, which neither was trained on."""

    difference: float
    """The first's error minus the second's: negative when the first is better."""
    low: float | None
    """The bottom of the difference's 95% interval; null if the rows are too few for one."""
    high: float | None
    """Its top."""
    first_error: float
    """The first's error on these rows."""
    second_error: float
    """The second's."""
    metric: str
    """For a score, the error is 1 − score."""
    on: Literal["test", "held_out"]
    """Whether the rows are a test set, or were held out in validation."""
    rows: int
    """How many rows were compared."""
    left_out: int = 0
    """How many more were left out, since a model knew them, their group or their time."""
    verdict: str
    """The result in a sentence."""
    notices: list[Notice]
    """What to know before trusting it."""
    prior_uses: int | None = None
    """How many of your tests used the test set's rows before. Only a service counts them."""


class KnownGroups(Value):
    """A test's new rows of groups that the model was trained on."""

    e_test: float
    """The model's error on them."""
    low: float | None
    """The bottom of its 95% interval."""
    high: float | None
    """Its top."""
    rows: int
    """How many they are."""
