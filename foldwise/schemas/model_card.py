"""What whoever receives g needs to know of it."""

from typing import Literal, get_args

from foldwise.schemas.base import Label, Params, Task, Value
from foldwise.schemas.datasets import ColumnType
from foldwise.schemas.results import OutOfSample

ModelFormat = Literal["joblib", "skops", "onnx", "json"]
MODEL_FORMATS: tuple[ModelFormat, ...] = get_args(ModelFormat)


class ModelInput(Value):
    """A column that g takes."""

    name: str
    """Its name in the typed table."""
    type: ColumnType
    """A `number` is a float or an integer; any other is a string. Missing is null or NaN."""
    minimum: float | None
    """The least number in the dataset. Beyond these, g extrapolates."""
    maximum: float | None
    """The greatest number in the dataset."""
    levels: list[str] | None
    """A category's commonest levels, at most 100. A level that g never saw counts as none of them."""


class ModelCard(Value):
    """What g takes and gives, how well it will do, and how to load it."""

    format_version: int = 1
    """The version of this description."""
    name: str | None
    """The job's name."""
    target: str
    """The column that g predicts."""
    task: Task
    """Whether it predicts a number or a label."""
    params: Params
    """m*, the candidate that g is a fit of."""
    inputs: list[ModelInput]
    """The columns that it takes, in order."""
    labels: list[Label] | None
    """The labels that it predicts, in the order of its probabilities; null for regression."""
    metric: str
    """What the errors here measure. For a score, the error is 1 − score."""
    e_out: OutOfSample
    """The error to expect on new rows like the dataset's."""
    baseline: float | None
    """The constant learner's error."""
    rows: int
    """How many rows g was fitted to."""
    dataset_hash: str
    """SHA-256 of the dataset's typed content."""
    versions: dict[str, str]
    """The libraries that made g and that check its exports. Load joblib and skops with this scikit-learn."""
    notes: list[str]
    """What else to know before using it."""
    snippets: dict[ModelFormat, str]
    """For each format that is offered, Python that loads the file and predicts, with no Foldwise."""
