"""What whoever receives g needs to know of it."""

from importlib.metadata import version
from typing import TYPE_CHECKING

from foldwise.export.formats import CARRIED, ModelFormat, offered, snippet
from foldwise.schemas.base import Label, Params, Task, Value
from foldwise.schemas.datasets import Column, ColumnType
from foldwise.schemas.results import OutOfSample, Result

if TYPE_CHECKING:
    from foldwise.planning.job_data import JobData

_EXPORT_LIBRARIES = ("joblib", "skops", "onnx", "onnxruntime")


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


def model_card(job_data: "JobData", result: Result) -> ModelCard:
    spec, params, labels = job_data.plan.spec, result.best.params, job_data.plan.labels
    columns = {column.name: column for column in job_data.table.profile.columns}
    inputs = [columns[name] for name in job_data.plan.features]
    return ModelCard(
        name=spec.name,
        target=spec.target,
        task="classification" if labels else "regression",
        params=params,
        inputs=[_input(column) for column in inputs],
        labels=labels or None,
        metric=result.metric,
        e_out=result.e_out,
        baseline=result.baseline,
        rows=result.rows,
        dataset_hash=job_data.table.profile.content_hash,
        versions={name: version(name) for name in _EXPORT_LIBRARIES} | result.versions,
        notes=_notes(params),
        snippets={format: snippet(format) for format in offered(params)},
    )


def _input(column: Column) -> ModelInput:
    number = column.type == "number"
    return ModelInput.model_validate(
        {
            "name": column.name,
            "type": column.type,
            "minimum": column.minimum if number else None,
            "maximum": column.maximum if number else None,
            "levels": None if number else [level.value for level in column.levels],
        }
    )


def _notes(params: Params) -> list[str]:
    notes = [
        "g takes typed values: numbers as numbers, and levels as `inputs` spells them. It does none of the cleaning "
        "that reading a file does, of decimal commas, units, markers of missing values or variant spellings."
    ]
    if params["learner"] in CARRIED:
        notes.append(
            "The Pipeline's last step only carries the weights that Foldwise fitted. Use it to predict: "
            "calling `fit` on it would give another model."
        )
    if params["learner"] == "knn":
        notes.append("g holds every training row, so whoever has the file has the data.")
        notes.append("Neighbours at equal distances fall as they did in validation only with OMP_NUM_THREADS=1.")
    if params["learner"] == "svm":
        notes.append("g holds its support vectors, which are training rows, so whoever has the file has those.")
    return notes
