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
from sklearn.pipeline import Pipeline

from foldwise.cli.answer import Answer
from foldwise.client import Client, ServiceError
from foldwise.data_checks.drift import Quantiles
from foldwise.errors import InvalidInput, shown
from foldwise.export.tables import leaderboard_table, write_table
from foldwise.local import Selection
from foldwise.planning.plan import Plan
from foldwise.planning.rerun import EarlierJob, spec_to_save
from foldwise.schemas.base import Value
from foldwise.schemas.datasets import Profile
from foldwise.schemas.model_card import MODEL_FORMATS, ModelCard

PREDICTOR, MODEL, CARD, SPEC = "predictor.json", "model.joblib", "card.json", "spec.json"
REPORT, LEADERBOARD = "report.html", "leaderboard.csv"
_NAMES = (PREDICTOR, SPEC, REPORT, LEADERBOARD, *(f"model.{format}" for format in MODEL_FORMATS))
_FORMAT_VERSION = 1
_AGAIN = "Make it again with `foldwise run`."


class Predictor(Value):
    """What `foldwise predict FOLDER` needs beside g. Only a run with no service writes it."""

    format_version: int = _FORMAT_VERSION
    scikit_learn: str
    model_hash: str
    """So that no other pickle, such as one from a service, is loaded in its place."""
    plan: Plan
    profile: Profile
    """How the training file was read, without its rows."""
    required: list[str] | None = None
    """The features that g needs. Release 1.0 saved none, and needed them all."""
    quantiles: Quantiles = {}
    """What `foldwise rerun` measures drift against. Release 1.0 saved none."""


@dataclass(frozen=True)
class Source:
    """Where a job's files come from."""

    export: Callable[[Path], object]
    report: Callable[[Path], object]
    card: Callable[[], ModelCard]
    dataset: Callable[[], Profile]
    selection: Selection | None = None

    @classmethod
    def local(cls, selection: Selection) -> Self:
        return cls(selection.export, selection.report, selection.card, lambda: selection.dataset, selection)

    @classmethod
    def remote(cls, client: Client, job_id: str) -> Self:
        return cls(
            partial(client.export, job_id),
            partial(client.report, job_id),
            partial(client.card, job_id),
            lambda: client.dataset(client.job(job_id).dataset_id),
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
    """The files saved, and why any format was refused. An earlier job's files go only when g is ready."""
    refusals = []
    with TemporaryDirectory(prefix=".foldwise-", dir=folder) as name:
        draft = Path(name)
        for format in dict.fromkeys(["joblib", *formats]):
            try:
                source.export(draft / f"model.{format}")
            except (InvalidInput, ServiceError) as error:
                if isinstance(error, ServiceError) and error.problem.status != 422:
                    raise
                refusals.append(str(error))
        write_table(leaderboard_table(answer.candidates), "csv", draft / LEADERBOARD)
        _write(source.card(), draft / CARD)
        _write(spec_to_save(answer.spec, source.dataset()), draft / SPEC)
        if source.selection and (draft / MODEL).exists():
            _write(_predictor(source.selection, draft / MODEL), draft / PREDICTOR)
        for stale in _NAMES:
            (folder / stale).unlink(missing_ok=True)
        files = [path.replace(folder / path.name) for path in sorted(draft.iterdir())]
    source.report(folder / REPORT)  # Last, so that g is safe whatever becomes of the drawing.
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


def load_predictor(folder: Path) -> tuple[Predictor, Pipeline]:
    """Unpickle the g that `foldwise run` saved here."""
    predictor, where, again = read_predictor(folder), shown(str(folder), 200), _AGAIN
    if predictor.scikit_learn != sklearn.__version__:
        versions = f"scikit-learn {predictor.scikit_learn}, and this is {sklearn.__version__}"
        raise InvalidInput("model", f"{where} was made by {versions}. {again} Its spec.json repeats the job.")
    if _hash(folder / MODEL) != predictor.model_hash:
        raise InvalidInput("model", f"{MODEL} in {where} is not the file that the run saved. {again}")
    return predictor, joblib.load(folder / MODEL)


def _predictor(selection: Selection, model: Path) -> Predictor:
    expected = selection._expected
    return Predictor(
        scikit_learn=sklearn.__version__,
        model_hash=_hash(model),
        plan=selection._plan,
        profile=expected.profile.model_copy(update={"first_rows": [], "notices": []}),
        required=expected.names,
        quantiles=EarlierJob.of(selection.spec, selection._job_data.table).quantiles,
    )


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _write(value: Value, path: Path) -> None:
    path.write_text(value.model_dump_json(indent=2, by_alias=True) + "\n", encoding="utf-8")
