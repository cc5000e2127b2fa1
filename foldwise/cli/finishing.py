"""The end of a command that runs a job: its answer is printed and its files are saved."""

from collections.abc import Sequence
from pathlib import Path

import typer

from foldwise.cli.answer import Answer
from foldwise.cli.exits import Exit
from foldwise.cli.explain import show_reasons
from foldwise.cli.folder import REASONS, REPORT, SEGMENTS, Source, save, write_json
from foldwise.cli.segments import show_segments
from foldwise.cli.terminal import say, say_json
from foldwise.client import ServiceError
from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.schemas.model_card import MODEL_FORMATS


def known_formats(formats: Sequence[str] | None) -> list[str]:
    for format in (wanted := [format.lower() for format in formats or ()]):
        if format not in MODEL_FORMATS:
            raise InvalidInput("--format", f"there is no format {shown(format)}. {suggestion(format, MODEL_FORMATS)}")
    return wanted


def deliver(
    answer: Answer,
    source: Source,
    folder: Path,
    formats: Sequence[str],
    top: int | None,
    as_json: bool,
    with_reasons: bool = False,
    segment_columns: Sequence[str] = (),
) -> None:
    """Print the answer, and then save the files, which can take some seconds. Any refusal makes the exit code 1."""
    if not as_json:
        answer.show(top)
    files, refusals = save(folder, answer, source, formats)
    if with_reasons:
        # After the model is safe. The report is then drawn again, since it shows them.
        write_json(reasons := source.reasons(), folder / REASONS)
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
        write_json(found, folder / SEGMENTS)
        files.append(folder / SEGMENTS)
    for each in () if as_json else found:
        say()
        show_segments(each)
    if as_json:
        say_json(answer.as_json() | {"files": [str(path) for path in files], "refused": refusals})
    else:
        say()
        say(f"Saved in {folder}:")
        say(", ".join(path.name for path in files), prose=True)
    for refusal in refusals:
        say(f"Error: {refusal}", "red", stderr=True)
    if refusals:
        raise typer.Exit(Exit.FAILED)
