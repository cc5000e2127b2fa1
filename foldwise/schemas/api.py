"""The bodies of the API's requests and answers, which the service and the client share."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import AnyHttpUrl, ConfigDict, Field

from foldwise.schemas.base import Label, Params, Value, optional
from foldwise.schemas.datasets import Profile
from foldwise.schemas.decisions import PredictionInterval
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Candidate, Evaluation, Result
from foldwise.schemas.retraining import Rerun
from foldwise.schemas.spec import Spec

Item = TypeVar("Item")
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Page(Value, Generic[Item]):
    """One part of a list."""

    # Pydantic would search the whole stack for the source of each `Page[...]`, which slows every start by seconds.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[Item] = Field(description="At most `limit` items.")
    next_cursor: str | None = Field(description="Pass it as `cursor` for the next part; null at the end.")


class FieldError(Value):
    """One thing wrong with a request."""

    field: str
    """Where, such as `validation.folds`."""
    message: str
    """The value and the remedy."""


class Problem(Value):
    """An error, as RFC 9457 describes."""

    type: str
    """The kind of problem, for programs; `about:blank` where the status says it all."""
    title: str
    """The kind of problem, for people."""
    status: int
    """The HTTP status."""
    detail: str
    """What is wrong and what to do."""
    errors: list[FieldError] = Field(default_factory=list)
    """The same field by field, for bad input."""
    request_id: str | None = None
    """Finds the request in the service's log."""


class _StoredDataset(Value):
    id: str
    """What a job names as `dataset_id`."""
    name: str
    """As given, or else the file's name."""
    sealed: bool
    """A sealed dataset tests, and never selects or trains."""
    created_at: datetime
    """When it was stored."""


# The fields of the last base come first, so that `id` does not follow thousands of lines on columns.
class Dataset(Profile, _StoredDataset):
    """An uploaded table, as it was read."""


class DatasetParts(Value):
    """A dataset cut in two."""

    train: Dataset
    """The rows to select and train on."""
    test: Dataset
    """The other rows, sealed."""


class UploadSpec(Spec):
    """A spec for the file that comes with it."""

    webhook_url: AnyHttpUrl | None = None
    """Gets a signed POST when the job ends. The operator must have listed it."""


class JobSpec(UploadSpec):
    """A spec for a stored dataset."""

    dataset_id: str
    """The dataset to select and train on."""


class Progress(Value):
    """Work that a crash cannot lose."""

    done: int
    """Units finished."""
    total: int
    """Units known so far; it grows when a round of the search leads to another."""


class Delivery(Value):
    """How a job's webhook has fared."""

    status: Literal["pending", "delivered", "failed"]
    """`failed` once the retries are over."""
    attempts: int
    """How often it was sent."""
    error: str | None
    """What went wrong the last time."""


class Job(Value):
    """One run of a spec on a dataset."""

    id: str
    """Its address is `/v1/jobs/{id}`."""
    status: JobStatus
    """The last three are final."""
    progress: Progress
    """How far it is."""
    result: Result | None
    """The answer, once it has succeeded."""
    notices: list[Notice]
    """What to know before trusting the result."""
    error: str | None
    """Why it failed."""
    dataset_id: str
    """The dataset that it selects and trains on."""
    prior_candidates: int
    """How many candidates your earlier jobs tried on the same content, deleted jobs included."""
    spec: JobSpec
    """With every default filled in; submitting it again repeats the job."""
    rerun: Rerun | None = optional()
    """If it repeats another job on a new table: which, and how the columns have drifted."""
    webhook: Delivery | None
    """Once a job with a `webhook_url` has ended."""
    created_at: datetime
    """When it was accepted."""
    started_at: datetime | None
    """When a worker first took it up."""
    ended_at: datetime | None
    """When it succeeded, failed or was cancelled."""

    @property
    def ended(self) -> bool:
        """Whether its status is final."""
        return self.status not in ("queued", "running")


class JobState(Value):
    """The data of a `progress` event."""

    status: JobStatus
    """The job's status."""
    progress: Progress
    """How far it is."""

    @property
    def ended(self) -> bool:
        """Whether the status is final."""
        return self.status not in ("queued", "running")


class CandidateDetail(Candidate):
    """A candidate with its error on each split."""

    fold_errors: list[float | None] | None
    """In the order of the splits, once the job has succeeded; null for a pooled metric."""


class Rows(Value):
    """Rows for the model to predict."""

    model_config = ConfigDict(extra="forbid")

    rows: list[dict[str, Any]] = Field(min_length=1)
    """Each maps the features' names to values, which are read as the upload's were."""
    warnings: bool = optional(False)
    """Whether to answer with each row's `warnings`."""
    explain: bool = False
    """Whether to give each column's contribution to each prediction, for at most 100 rows."""
    explain_label: Label | None = None
    """The class whose probability to explain; unless given, the positive one, or else that of the first row."""


class Predictions(Value):
    """What the model says of each row, in the rows' order."""

    predictions: list[Label]
    """A number, or one of the target's labels."""
    probabilities: list[dict[str, float]] | None
    """Each label's probability; null where the model has none."""
    notices: list[Notice]
    """What was doubtful in the rows."""
    intervals: list[PredictionInterval] | None = optional()
    """For a regression whose spec asks for an `interval`."""
    sets: list[list[Label]] | None = optional()
    """For classes, if the spec asks for an `interval`: the labels that each row may have."""
    warnings: list[list[str]] | None = optional()
    """On request, for each row: its unseen levels, cells that became missing and values far out of range."""
    base: float | None = optional()
    """With `explain`: the model's mean output on typical training rows."""
    contributions: list[dict[str, float]] | None = optional()
    """With `explain`: for each row, what each column adds to `base` to make its prediction or probability."""
    explained_label: Label | None = optional()
    """The class whose probability they add up to, or whose score if the model has no probabilities."""
    version: int | None = optional()
    """For a named model: the number of the version that made them."""


class EvaluationRequest(Value):
    """The dataset to test the model on."""

    model_config = ConfigDict(extra="forbid")

    dataset_id: str
    """It needs the job's features and target, which are matched by name."""


class RecordedEvaluation(Evaluation):
    """The model on another dataset, and how fresh that dataset was."""

    dataset_id: str
    """The dataset tested on, which may since have been deleted."""
    prior_uses: int
    """How many of your tests used the same rows, or some of them, before this one."""
    created_at: datetime
    """When the test was made."""


class WebhookSecret(Value):
    """What signs your webhooks."""

    secret: str
    """Give it to any Standard Webhooks library."""


class Health(Value):
    """The process answers."""

    status: Literal["ok"] = "ok"
    """Always `ok`."""


class SplitSize(Value):
    """How many rows a split has on each side."""

    train: int
    """Rows that are fitted to."""
    validation: int
    """Rows that are held out."""


class SolverGroup(Value):
    """Candidates that share work."""

    solver: str
    """The way that their fits would be computed."""
    candidates: list[int]
    """Their indexes."""
    seconds: float
    """A rough time for them on one worker."""


class DryRun(Value):
    """A job's plan. Nothing is stored."""

    spec: Spec
    """With every default filled in."""
    candidates: list[Params]
    """Each candidate's keys, by index."""
    rows: int
    """How many rows the job would use."""
    split_count: int
    """How many splits it would have."""
    splits: list[SplitSize]
    """The sizes of the first 1,000 of them."""
    fits: int
    """Candidates × splits: the fits that a plain search would make."""
    separate_fits: int
    """The fits that are left when solvers share their work."""
    groups: list[SolverGroup]
    """Which solver would serve which candidates."""
    seconds: float
    """A rough time for the selection on one worker; expect it to be off by a factor of two or three."""
    notices: list[Notice]
    """What is already known to deserve attention."""
