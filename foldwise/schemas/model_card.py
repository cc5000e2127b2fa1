"""What whoever receives a model needs to know of it."""

from typing import Literal, get_args

from foldwise.schemas.base import Direction, Label, Params, Task, Value
from foldwise.schemas.datasets import ColumnType
from foldwise.schemas.decisions import IntervalRule
from foldwise.schemas.reasons import Coefficients
from foldwise.schemas.results import OutOfSample

ModelFormat = Literal["joblib", "skops", "onnx", "json"]
MODEL_FORMATS: tuple[ModelFormat, ...] = get_args(ModelFormat)


class ModelInput(Value):
    """A column that the model takes."""

    name: str
    """Its name in the typed table."""
    type: ColumnType
    """How the column was read. The model takes it as the typed table or `pandas.read_csv` has it."""
    minimum: float | None
    """The least number in the dataset. Beyond these, the model extrapolates."""
    maximum: float | None
    """The greatest number in the dataset."""
    levels: list[str] | None
    """A category's commonest levels, at most 100. A level that the model never saw counts as none of them."""


class Retained(Value):
    """Something of the training rows that a model holds, and that whoever has its file can read."""

    column: str
    """The column that it comes from."""
    kind: str
    """What it is, such as `median`, `levels` or `n-grams`."""
    count: int | None
    """How many of them; null if that is not known."""


class ModelCard(Value):
    """What the model takes and gives, how well it will do, and how to load it."""

    format_version: int = 1
    """The version of this description."""
    name: str | None
    """The job's name."""
    target: str
    """The column that it predicts."""
    task: Task
    """Whether it predicts a number or a label."""
    params: Params
    """The best single candidate. Unless the model is an ensemble, it is that candidate's fit."""
    inputs: list[ModelInput]
    """The columns that it uses. Others in a frame are ignored."""
    labels: list[Label] | None
    """The labels that it predicts, in the order of its probabilities; null for regression."""
    metric: str
    """What the errors here measure. For a score, the error is 1 − score."""
    e_out: OutOfSample
    """The error to expect on new rows like the dataset's."""
    baseline: float | None
    """The error of the best constant prediction."""
    rows: int
    """How many rows it was fitted to."""
    dataset_hash: str
    """SHA-256 of the dataset's typed content."""
    versions: dict[str, str]
    """The libraries that made it and that check its exports."""
    requirements: list[str] = []
    """Pinned, as in a requirements.txt: all that the snippets need. The first line is a comment that names Python."""
    python: str | None = None
    """The version of Python that the exports were checked on."""
    retains: list[Retained] = []
    """What its steps hold of the training rows. `notes` say what its learners hold."""
    size_bytes: int | None = None
    """The size of the model as a joblib file."""
    prediction_seconds: float | None = None
    """The CPU time of one call of `predict` on one row, on the machine that made this card."""
    row_seconds: float | None = None
    """The same for Foldwise's own prediction of one made-up row. `max_row_seconds` limits this time."""
    weight_column: str | None = None
    """The column by which `e_out` and `baseline` are weighted, if they are."""
    threshold: float | None = None
    """It predicts `positive_label` where its probability, or else its decision score, is at least this."""
    positive_label: Label | None = None
    """The label that the threshold and `monotone` are for."""
    monotone: dict[str, Direction] | None = None
    """The columns with which its prediction, or the probability of `positive_label`, only rises or only falls."""
    coefficients: Coefficients | None = None
    """If it is one linear candidate, with steps that leave each column its unit."""
    interval_rule: IntervalRule | None = None
    """What gives its prediction intervals or sets, if the spec asks for an `interval`."""
    interval_snippet: str | None = None
    """Python that applies that rule to the answers of the model in any format, with no Foldwise."""
    notes: list[str]
    """What else to know before using it."""
    snippets: dict[ModelFormat, str]
    """For each format that is offered, Python that loads the file and predicts, with no Foldwise."""

    def __eq__(self, other: object) -> bool:
        """The size and the times are measurements, which differ a little between two cards of one model."""
        measured = {"size_bytes", "prediction_seconds", "row_seconds"}
        return isinstance(other, ModelCard) and self.model_dump(exclude=measured) == other.model_dump(exclude=measured)
