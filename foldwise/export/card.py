"""The model card of a finished job."""

from importlib.metadata import version
from typing import TYPE_CHECKING

from foldwise.export.formats import CARRIED, offered, snippet
from foldwise.schemas.base import Params
from foldwise.schemas.datasets import Column
from foldwise.schemas.model_card import ModelCard, ModelInput
from foldwise.schemas.results import Result

if TYPE_CHECKING:
    from foldwise.planning.job_data import JobData

_EXPORT_LIBRARIES = ("joblib", "skops", "onnx", "onnxruntime")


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
