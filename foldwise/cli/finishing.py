"""From a job to its answer, printed and saved."""

from collections.abc import Callable, Sequence
from pathlib import Path

import typer
from pydantic_core import to_json

from foldwise.cli.answer import Answer
from foldwise.cli.exits import Exit
from foldwise.cli.explain import show_reasons
from foldwise.cli.folder import REPORT, Source, save
from foldwise.cli.segments import show_segments
from foldwise.cli.terminal import progress_bar, say, say_json
from foldwise.client import Client, ServiceError, Unreachable
from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.schemas.model_card import MODEL_FORMATS
from foldwise.schemas.reasons import Reasons

REASONS, SEGMENTS = "reasons.json", "segments.json"


def known_formats(formats: Sequence[str] | None) -> list[str]:
    for format in (wanted := [format.lower() for format in formats or ()]):
        if format not in MODEL_FORMATS:
            raise InvalidInput("--format", f"there is no format {shown(format)}. {suggestion(format, MODEL_FORMATS)}")
    return wanted


def follow(client: Client, job_id: str) -> Answer:
    """Wait for a service's job, with a progress bar."""
    try:
        with progress_bar("Validating") as advance:
            job = client.wait(job_id, on_progress=advance)
    except (KeyboardInterrupt, Unreachable):
        say(f"The job goes on. Follow it with: foldwise watch {job_id} --url {client.url}", stderr=True)
        raise
    return Answer.fetched(client, job)


def deliver(
    answer: Answer,
    source: Source,
    folder: Path,
    formats: Sequence[str],
    top: int,
    as_json: bool,
    measure_reasons: Callable[[], Reasons] | None = None,
    segment_columns: Sequence[str] = (),
) -> None:
    """The answer comes first, since the files can take some seconds. Any refusal makes the exit code 1."""
    if not as_json:
        answer.show(top)
    files, refusals = save(folder, answer, source, formats)
    for stale in (REASONS, SEGMENTS):
        (folder / stale).unlink(missing_ok=True)
    if measure_reasons:
        # After g is safe. The report is then drawn again, since it shows them.
        reasons = measure_reasons()
        (folder / REASONS).write_text(reasons.model_dump_json(indent=2) + "\n", encoding="utf-8")
        source.report(folder / REPORT)
        files.append(folder / REASONS)
        if not as_json:
            say()
            show_reasons(reasons)
    found = []
    for column in segment_columns:
        try:
            found.append(source.segments(column))
        except (InvalidInput, ServiceError) as error:
            refusals.append(str(error))
    if found:
        (folder / SEGMENTS).write_bytes(to_json(found, indent=2) + b"\n")
        files.append(folder / SEGMENTS)
    for each in () if as_json else found:
        say()
        show_segments(each)
    if as_json:
        say_json(answer.as_json() | {"files": [str(path) for path in files], "refused": refusals})
    else:
        say()
        say(f"Saved in {folder}: {', '.join(path.name for path in files)}")
    for refusal in refusals:
        say(f"Error: {refusal}", "red", stderr=True)
    if refusals:
        raise typer.Exit(Exit.FAILED)
