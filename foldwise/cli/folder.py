"""The folder that a job's files are saved in."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import joblib
import sklearn
from pydantic import ValidationError

from foldwise.cli.answer import Answer
from foldwise.client import Client, ServiceError
from foldwise.data_checks.drift import Quantiles
from foldwise.errors import InvalidInput, shown
from foldwise.export.tables import leaderboard_table, write_table
from foldwise.local.selection import Selection
from foldwise.model import ChangedLibraries, Model
from foldwise.model.description import Description
from foldwise.model.old_pipelines import as_ensemble
from foldwise.model.recipe import ModelRecipe
from foldwise.model.requirements import require_same_libraries
from foldwise.model.stored import SUFFIX
from foldwise.planning.plan import Plan
from foldwise.planning.rerun import EarlierJob, spec_to_save
from foldwise.schemas.base import Value
from foldwise.schemas.datasets import Profile
from foldwise.schemas.model_card import MODEL_FORMATS, ModelCard
from foldwise.schemas.segments import Segments

PREDICTOR, MODEL, CARD, SPEC = "predictor.json", f"model{SUFFIX}", "card.json", "spec.json"
REPORT, LEADERBOARD, RECORD = "report.html", "leaderboard.csv", "training-rows.npz"
_NAMES = (PREDICTOR, MODEL, RECORD, SPEC, REPORT, LEADERBOARD, *(f"model.{format}" for format in MODEL_FORMATS))
_FORMAT_VERSION = 2
_ONLY_FOR_EXPORTS = {"joblib", "skops", "onnx", "onnxruntime"}
_AGAIN = "Make it again with `foldwise run`."


class Predictor(Value):
    """What `foldwise predict` and `foldwise rerun` need beside the model. Only a run with no service writes it."""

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


@dataclass(frozen=True)
class Source:
    """Where a job's files come from."""

    export: Callable[[Path], object]
    report: Callable[[Path], object]
    card: Callable[[], ModelCard]
    dataset: Callable[[], Profile]
    segments: Callable[[str], Segments]
    selection: Selection | None = None

    @classmethod
    def local(cls, selection: Selection) -> Self:
        return cls(
            selection.export, selection.report, selection.card, lambda: selection.dataset, selection.segments, selection
        )

    @classmethod
    def remote(cls, client: Client, job_id: str) -> Self:
        return cls(
            partial(client.export, job_id),
            partial(client.report, job_id),
            partial(client.card, job_id),
            lambda: client.dataset(client.job(job_id).dataset_id),
            partial(client.segments, job_id),
        )


@contextmanager
def claimed(out: Path | None, stem: str) -> Iterator[Path]:
    """A folder that can be written, found out before the work is done. Unless it is named, it is a new one."""
    names = chain([f"{stem}-results"], (f"{stem}-results-{number}" for number in count(2)))
    folder = out or next(path for path in map(Path, names) if not path.exists())
    if not (folder / CARD).exists() and (taken := [name for name in _NAMES if (folder / name).exists()]):
        lost = f"{shown(str(folder / taken[0]), 200)} would be replaced, and is not from an earlier job."
        raise InvalidInput("--out", f"{lost} Name another folder.")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=out is not None)
    try:
        with TemporaryDirectory(prefix=".foldwise-", dir=folder):
            pass
        yield folder
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # Only if nothing was saved.


def save(folder: Path, answer: Answer, source: Source, formats: Sequence[str]) -> tuple[list[Path], list[str]]:
    """The files saved, and why any format was refused. An earlier job's files go only when the model is ready."""
    refusals = []
    with TemporaryDirectory(prefix=".foldwise-", dir=folder) as name:
        draft = Path(name)
        for format in dict.fromkeys(formats if answer.spec.forecast else ["joblib", *formats]):
            try:
                source.export(draft / f"model.{format}")
            except (InvalidInput, ServiceError) as error:
                if isinstance(error, ServiceError) and error.problem.status != 422:
                    raise
                refusals.append(str(error))
        write_table(leaderboard_table(answer.candidates), "csv", draft / LEADERBOARD)
        _write(source.card(), draft / CARD)
        _write(spec_to_save(answer.spec, source.dataset()), draft / SPEC)
        if source.selection and (answer.spec.forecast or (draft / "model.joblib").exists()):
            source.selection._model.save(draft / MODEL)
            source.selection._trained.record.save(draft / RECORD)
            _write(_predictor(source.selection, draft / MODEL), draft / PREDICTOR)
        for stale in _NAMES:
            (folder / stale).unlink(missing_ok=True)
        files = [path.replace(folder / path.name) for path in sorted(draft.iterdir())]
    source.report(folder / REPORT)  # Last, so that the model is safe whatever becomes of the drawing.
    return [folder / REPORT, *files], refusals


def read_predictor(folder: Path) -> Predictor:
    where, again = shown(str(folder), 200), _AGAIN
    if not (folder / PREDICTOR).is_file():
        remedy = "Name a folder that `foldwise run` made with no --url, or for a service's job give its ID."
        raise InvalidInput("model", f"{where} has no {PREDICTOR}. {remedy}")
    try:
        predictor = Predictor.model_validate_json((folder / PREDICTOR).read_bytes())
    except ValidationError:
        raise InvalidInput("model", f"{PREDICTOR} in {where} is damaged, or of a later Foldwise. {again}") from None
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


def _predictor(selection: Selection, model: Path) -> Predictor:
    return Predictor(
        scikit_learn=sklearn.__version__,
        model_hash=_hash(model),
        plan=selection._plan,
        profile=selection._job_data.table.schema.model_copy(update={"first_rows": [], "notices": []}),
        required=selection._model.expected.names,
        quantiles=EarlierJob.of(selection.spec, selection._job_data.table).quantiles,
    )


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write(value: Value, path: Path) -> None:
    path.write_text(value.model_dump_json(indent=2, by_alias=True) + "\n", encoding="utf-8")
