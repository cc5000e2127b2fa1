"""The folder that a job's files are saved in."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

from pydantic import ValidationError
from pydantic_core import to_json

from foldwise.cli.answer import Answer
from foldwise.client import Client, ServiceError
from foldwise.client.parsing import parse_answer
from foldwise.errors import InvalidInput, shown
from foldwise.export.tables import leaderboard_table, write_table
from foldwise.planning.rerun import spec_to_save
from foldwise.schemas.datasets import Profile
from foldwise.schemas.model_card import MODEL_FORMATS, ModelCard
from foldwise.schemas.reasons import Reasons
from foldwise.schemas.segments import Segments

if TYPE_CHECKING:
    from foldwise.local.selection import Selection

PREDICTOR, MODEL, CARD, SPEC = "predictor.json", "model.foldwise", "card.json", "spec.json"
REPORT, LEADERBOARD, RECORD = "report.html", "leaderboard.csv", "training-rows.npz"
REASONS, SEGMENTS = "reasons.json", "segments.json"
_EXPORTS = [f"model.{format}" for format in MODEL_FORMATS]
_NAMES = (PREDICTOR, MODEL, RECORD, CARD, SPEC, REPORT, LEADERBOARD, REASONS, SEGMENTS, *_EXPORTS)


@dataclass(frozen=True)
class Source:
    """Where a job's files come from."""

    export: Callable[[Path], object]
    report: Callable[[Path], object]
    card: Callable[[], ModelCard]
    dataset: Callable[[], Profile]
    segments: Callable[[str], Segments]
    reasons: Callable[[], Reasons]
    save_model: Callable[[Path], None] | None = None

    @classmethod
    def local(cls, selection: "Selection") -> Self:
        from foldwise.cli.saved_model import save_model

        return cls(
            selection.export,
            selection.report,
            selection.card,
            lambda: selection.dataset,
            selection.segments,
            selection.reasons,
            partial(save_model, selection),
        )

    @classmethod
    def remote(cls, client: Client, job_id: str) -> Self:
        return cls(
            partial(client.export, job_id),
            partial(client.report, job_id),
            partial(client.card, job_id),
            lambda: client.dataset(client.job(job_id).dataset_id),
            partial(client.segments, job_id),
            partial(client.reasons, job_id),
        )


@contextmanager
def claimed(out: Path | None, name: str) -> Iterator[Path]:
    """A folder that can be written, found out before the work is done: `out`, or a new one called after `name`."""
    stem = name.partition(".")[0] or "table"
    names = chain([f"{stem}-results"], (f"{stem}-results-{number}" for number in count(2)))
    folder = out or next(path for path in map(Path, names) if not path.exists())
    if (taken := [name for name in _NAMES if (folder / name).exists()]) and not _holds_a_job(folder):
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


def _holds_a_job(folder: Path) -> bool:
    """Whether the folder has a job's model card, and not merely a file of that name."""
    with suppress(OSError, ValidationError):
        return bool(parse_answer(ModelCard, (folder / CARD).read_bytes()))
    return False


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
        write_json(source.card(), draft / CARD)
        write_json(spec_to_save(answer.spec, source.dataset()), draft / SPEC)
        if source.save_model and (answer.spec.forecast or (draft / "model.joblib").exists()):
            source.save_model(draft)
        for stale in _NAMES:
            (folder / stale).unlink(missing_ok=True)
        files = [path.replace(folder / path.name) for path in sorted(draft.iterdir())]
    source.report(folder / REPORT)  # Last, so that the model is safe whatever becomes of the drawing.
    return [folder / REPORT, *files], refusals


def write_json(value: object, path: Path) -> None:
    path.write_bytes(to_json(value, indent=2, by_alias=True) + b"\n")
