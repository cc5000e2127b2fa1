"""What a front end needs to know before it can offer a job: who is asking, and what there is to choose from."""

from foldwise.schemas.base import Task, Value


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
