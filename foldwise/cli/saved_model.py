"""The model in a folder of `foldwise run`, which later commands load. Only a run with no service saves one."""

import hashlib
from contextlib import suppress
from pathlib import Path

import joblib
import sklearn
from pydantic import ValidationError

from foldwise.analysis.testing import TrainedModel
from foldwise.analysis.training_record import TrainingRecord
from foldwise.cli.folder import CARD, MODEL, PREDICTOR, RECORD, write_json
from foldwise.data_checks.drift import Quantiles
from foldwise.errors import InvalidInput, shown
from foldwise.local.selection import Selection
from foldwise.model import ChangedLibraries, Model
from foldwise.model.description import Description
from foldwise.model.old_pipelines import as_ensemble
from foldwise.model.recipe import ModelRecipe
from foldwise.model.requirements import require_same_libraries
from foldwise.planning.plan import Plan
from foldwise.planning.rerun import EarlierJob
from foldwise.schemas.base import Value
from foldwise.schemas.datasets import Profile
from foldwise.schemas.model_card import ModelCard

_FORMAT_VERSION = 2
_ONLY_FOR_EXPORTS = {"joblib", "skops", "onnx", "onnxruntime"}
_AGAIN = "Make it again with `foldwise run`."


class Predictor(Value):
    """What `foldwise predict` and `foldwise rerun` need beside the model."""

    format_version: int = _FORMAT_VERSION
    """In version 1, of releases 1.0 and 1.1, the model is the Pipeline in model.joblib."""
    scikit_learn: str
    model_hash: str
    """The hash of the model's file, so that no other pickle, such as one from a service, is loaded in its place."""
    plan: Plan
    profile: Profile
    """How the training file was read, without its rows."""
    required: list[str] | None = None
    """The features that the model needs. Release 1.0 saved none, and needed them all."""
    quantiles: Quantiles = {}
    """What `foldwise rerun` measures drift against. Release 1.0 saved none."""


def save_model(selection: Selection, folder: Path) -> None:
    selection._model.save(folder / MODEL)
    selection._trained.record.save(folder / RECORD)
    predictor = Predictor(
        scikit_learn=sklearn.__version__,
        model_hash=_hash(folder / MODEL),
        plan=selection._plan,
        profile=selection.dataset.model_copy(update={"first_rows": [], "notices": []}),
        required=selection._model.expected.names,
        quantiles=EarlierJob.of(selection.spec, selection._job_data.table).quantiles,
    )
    write_json(predictor, folder / PREDICTOR)


def read_predictor(folder: Path) -> Predictor:
    where = shown(str(folder), 200)
    if not (folder / PREDICTOR).is_file():
        remedy = "Name a folder that `foldwise run` made with no --url, or for a service's job give its ID."
        raise InvalidInput("model", f"{where} has no {PREDICTOR}. {remedy}")
    try:
        predictor = Predictor.model_validate_json((folder / PREDICTOR).read_bytes())
    except ValidationError:
        raise InvalidInput("model", f"{PREDICTOR} in {where} is damaged, or of a later Foldwise. {_AGAIN}") from None
    if predictor.format_version > _FORMAT_VERSION:
        raise InvalidInput("model", f"{where} was made by a later Foldwise. Upgrade this one.")
    return predictor


def load_model(folder: Path) -> Model:
    """Unpickle the model that `foldwise run` saved here."""
    predictor, where = read_predictor(folder), shown(str(folder), 200)
    file = folder / (MODEL if predictor.format_version > 1 else "model.joblib")
    if not file.is_file() or _hash(file) != predictor.model_hash:
        raise InvalidInput("model", f"{file.name} in {where} is not the file that the run saved. {_AGAIN}")
    try:
        return Model.load(file) if predictor.format_version > 1 else _old_model(predictor, file)
    except ChangedLibraries as error:
        raise InvalidInput("model", f"in {where}, {error.message} Its spec.json repeats the job.") from None


def load_trained(folder: Path) -> TrainedModel:
    """The model with the record of its training rows."""
    model = load_model(folder)
    if not (folder / RECORD).is_file():
        unknown = f"{shown(str(folder), 200)} has no {RECORD}, so the rows that its model was trained on are unknown."
        raise InvalidInput("model", f"{unknown} Make it again with `foldwise run` and its spec.json.")
    return TrainedModel(model, TrainingRecord.load(folder / RECORD))


def _old_model(predictor: Predictor, file: Path) -> Model:
    """A folder of release 1.0 or 1.1 has no recipe. Only its card names the libraries beyond scikit-learn."""
    versions, plan = {"scikit-learn": predictor.scikit_learn}, predictor.plan
    with suppress(OSError, ValidationError):
        named = ModelCard.model_validate_json(file.with_name(CARD).read_bytes()).versions
        versions = {name: named[name] for name in named.keys() - _ONLY_FOR_EXPORTS} | versions
    require_same_libraries(versions)
    pipeline, required = joblib.load(file), predictor.required or plan.features
    description = Description(
        name=plan.spec.name,
        target=plan.spec.target,
        labels=plan.labels,
        has_probabilities=hasattr(pipeline, "predict_proba"),
        positive_label=plan.spec.positive_label,
        weight_column=plan.spec.weight_column,
        profile=predictor.profile,
        inputs=required,
        required=required,
        limits=plan.limits,
        recipe=ModelRecipe(members=[], interval=getattr(pipeline, "interval_rule_", None)),
        rows=plan.shape.rows,
        entries=len(required),
        versions=versions,
    )
    return Model(description, as_ensemble(pipeline, plan.labels))


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
