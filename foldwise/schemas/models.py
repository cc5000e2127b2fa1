"""Named models: their versions, their aliases, retraining, and what they have served."""

from datetime import date, datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from foldwise.schemas.api import Job
from foldwise.schemas.base import Params, Value
from foldwise.schemas.notices import Notice
from foldwise.schemas.report import KeyFigure
from foldwise.schemas.results import Evaluation, OutOfSample
from foldwise.schemas.retraining import ColumnDrift

LIVE = "live"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"
# It starts with a letter, so that it cannot be taken for a version's number.
ALIAS_PATTERN = r"^[A-Za-z][A-Za-z0-9._-]{0,99}$"


class NewVersion(Value):
    """The job whose model is to become a version."""

    model_config = ConfigDict(extra="forbid")

    job_id: str
    """A job that has succeeded."""


class VersionFacts(Value):
    """A version's errors, and where it came from."""

    job_id: str
    """The job that made it, which may since have been deleted."""
    dataset_id: str
    """The dataset that it was trained on, likewise."""
    dataset_name: str
    """That dataset's name at the time."""
    dataset_hash: str
    """SHA-256 of that dataset's typed content."""
    rows: int
    """How many rows it was fitted to."""
    target: str
    """The column that it predicts."""
    params: Params
    """The job's best candidate."""
    metric: str
    """What its errors measure. For a score, the error is 1 − score."""
    e_cv: float | None
    """That candidate's validation error."""
    e_out: OutOfSample
    """The error to expect on new rows like the dataset's."""
    test: Evaluation | None
    """The error on the rows that its spec's `test` kept out of every choice."""
    notices: list[Notice]
    """The job's notices."""
    created_by: str | None
    """The ID of the key that added it; null where the service asks for no key."""


class _NumberedVersion(Value):
    name: str
    """The model's name."""
    version: int
    """Its number, counting from 1. No number is used twice."""
    bytes: int
    """The storage that it takes."""
    created_at: datetime
    """When it was added."""


class ModelVersion(VersionFacts, _NumberedVersion):
    """A trained model under a name and a number. It never changes, and outlives its job and dataset."""

    expected: KeyFigure
    """`e_out`, written for people."""


class ModelSummary(Value):
    """A named model without its versions."""

    name: str
    """Its address is `/v1/models/{name}`."""
    aliases: dict[str, int]
    """The version that each alias names."""
    created_at: datetime
    """When its first version was added."""


class NamedModel(ModelSummary):
    """A name under which versions are kept."""

    versions: list[ModelVersion]
    """Oldest first."""


class AliasTarget(Value):
    """Where to move an alias."""

    model_config = ConfigDict(extra="forbid")

    version: Annotated[int, Field(ge=1, lt=10**18, strict=True)]
    """The version's number."""
    reason: Annotated[str, Field(max_length=1000)] | None = None
    """A note for the history."""


class AliasMove(Value):
    """A change of an alias."""

    alias: str
    """Its name."""
    version: int | None
    """The version that it has named since; null if it was removed."""
    previous_version: int | None
    """The version that it named before; null if it was new."""
    moved_by: str | None
    """The ID of the caller's key, as `foldwise keys list` shows it; null where the service asks for no key."""
    moved_at: datetime
    """When it was moved."""
    reason: str | None
    """The caller's note, or why a retrained model took the alias."""


class Decision(Value):
    """What came of a retraining."""

    status: Literal["running", "promoted", "not_promoted", "failed"]
    """`not_promoted` added a version and left the alias. `failed` added none."""
    version: int | None = None
    """The version that was added."""
    reason: str
    """Why, in a few sentences."""


class Retraining(Decision):
    """A job whose model becomes a version, and takes an alias unless it is worse than the version that has it."""

    name: str
    """The model's name."""
    alias: str
    """The alias at stake."""
    job: Job
    """The job. `rerun.drift` says how the table has changed, and `result.against_earlier` holds the comparison."""


class Latency(Value):
    """The milliseconds that the service took for a request, from its body to its answer, to within a fifth."""

    median: float
    """Half of the requests took no longer."""
    p95: float
    """Nor did 95% of them take longer than this."""
    p99: float
    """Nor 99%."""


class Usage(Value):
    """A version's recent requests for predictions, and how their rows differ from its training table."""

    name: str
    """The model's name."""
    version: int
    """The version's number."""
    since: date
    """The first day that counts, in UTC."""
    requests: int
    """How many were answered with predictions."""
    rows: int
    """How many rows those had."""
    refused: int
    """How many requests had rows that it could not predict."""
    latency: Latency | None
    """Null without requests."""
    drift: list[ColumnDrift]
    """The columns that it reads, the most changed first. A request counts with at most 1,000 of its rows."""
