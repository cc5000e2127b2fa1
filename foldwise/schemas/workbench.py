"""What a front end needs beside jobs and datasets: lists of them in brief, who is asking, and what can be chosen."""

from datetime import datetime
from typing import Annotated, Any, Generic, Literal

from pydantic import ConfigDict, Field, StringConstraints

from foldwise.schemas.api import Item, JobStatus, Page, Progress
from foldwise.schemas.base import Task, Value
from foldwise.schemas.report import KeyFigure, NoticeGroup
from foldwise.schemas.results import Evaluation, OutOfSample

JobOrder = Literal["newest", "oldest", "name", "error"]
DatasetOrder = Literal["newest", "oldest", "name", "size"]


class CountedPage(Page[Item], Generic[Item]):
    """One part of a list whose length is known."""

    total: int = Field(description="How many items pass the filters.")


class JobSummary(Value):
    """A job, with what it takes to judge its figure."""

    id: str
    """Its address is `/v1/jobs/{id}`."""
    name: str | None
    """Its label, if it has one."""
    target: str
    """The column that it predicts."""
    dataset_id: str
    """The dataset that it selects and trains on."""
    dataset_name: str
    """That dataset's name."""
    status: JobStatus
    """The last three are final."""
    progress: Progress
    """How far it is."""
    metric: str
    """What its errors measure."""
    learner: str | None
    """The best candidate's learner, once it has succeeded."""
    e_out: OutOfSample | None
    """The error to expect, once it has succeeded."""
    test: Evaluation | None
    """Its soundest test."""
    expected: KeyFigure | None
    """`e_out`, written for people."""
    tested: KeyFigure | None
    """`test`, written for people."""
    warnings: list[NoticeGroup]
    """The notices that cast doubt on those figures, gravest first."""
    created_at: datetime
    """When it was accepted."""


class DatasetSummary(Value):
    """A dataset without its columns."""

    id: str
    """Its address is `/v1/datasets/{id}`."""
    name: str
    """As given, or else the file's name."""
    rows: int
    """How many rows it has."""
    columns: int
    """How many columns it has."""
    bytes: int
    """The storage that it takes."""
    sealed: bool
    """A sealed dataset tests, and never selects or trains."""
    has_file: bool
    """False for a part that was split off another dataset."""
    jobs: int
    """How many of your jobs use it."""
    created_at: datetime
    """When it was stored."""


class NewName(Value):
    """What to call a job or a dataset."""

    model_config = ConfigDict(extra="forbid")

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00]*$")]
    """The label. Nothing else changes."""


class Caller(Value):
    """On whose behalf requests are made."""

    owner: str
    """The owner's name."""
    needs_key: bool
    """Whether the service asks for keys."""


class SampleInfo(Value):
    """A built-in dataset."""

    id: str
    """It serves as a `dataset_id`."""
    target: str
    """The column that it is usually asked to predict."""
    description: str
    """What its rows are."""


class MetricInfo(Value):
    """A value of a spec's `metric`."""

    name: str
    """What a spec calls it."""
    title: str
    """What people call it."""
    task: Task
    """What it measures."""
    is_score: bool
    """Whether people quote 1 − error."""
    is_share: bool
    """Whether they quote it as a percentage."""


class Histogram(Value):
    """The shape of a column of numbers or dates."""

    position: int
    """The column's place in the dataset, from 0."""
    counts: list[int]
    """Rows in bins of equal width, from its `minimum` to its `maximum`."""


class SignInLink(Value):
    """A link that signs a browser in."""

    path: str
    """What follows the service's address. Add `#/jobs/ID` to open a job."""


class ParameterInfo(Value):
    """A key that a block of candidates may hold."""

    name: str
    """The key."""
    description: str
    """What it does."""
    accepts: str
    """The values that it takes."""
    default: Any
    """Its value unless given."""
    task: Task | None
    """The only task that it applies to, if there is one."""


class LearnerInfo(Value):
    """A value of a block's `learner`."""

    name: str
    """What a block calls it."""
    description: str
    """What it is."""
    tasks: list[Task]
    """What it can learn."""
    takes_weights: bool
    """Whether it works with a `weight_column`."""
    has_probabilities: bool
    """Whether it gives the probabilities that `log_loss` and `brier` need."""
    parameters: list[ParameterInfo]
    """Its own keys, then those of the transform."""
