"""`foldwise rerun` and `foldwise compare`."""

from pathlib import Path
from typing import Annotated

import typer

from foldwise.cli.exits import exit_codes
from foldwise.cli.flags import PANEL, AsJson, DataFile, Formats, Options, Out, Top, Url, connect
from foldwise.cli.run import stated_limits
from foldwise.errors import InvalidInput, shown

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def rerun(
    model: Annotated[str, typer.Argument(metavar="FOLDER|JOB", help="A service's job, or a folder from `run`.")],
    data: DataFile,
    options: Options = None,
    out: Out = None,
    formats: Formats = None,
    url: Url = None,
    top: Top = 10,
    as_json: AsJson = False,
) -> None:
    """Repeat a job on a new table, read as the old one was, and say which columns have drifted."""
    with exit_codes(as_json):
        from foldwise.cli.answer import Answer
        from foldwise.cli.documents import read_document
        from foldwise.cli.finishing import deliver, follow, known_formats
        from foldwise.cli.folder import Source, claimed, read_predictor
        from foldwise.cli.terminal import progress_bar
        from foldwise.local import select_again
        from foldwise.planning.rerun import EarlierJob

        reading, wanted = read_document(options, "--options"), known_formats(formats)
        if not Path(model).is_dir() and not model.startswith("job_"):
            remedy = "Name the folder that `foldwise run` saved, or an ID from `foldwise list`."
            raise InvalidInput("model", f"{shown(model, 200)} is neither a folder nor a job's ID. {remedy}")
        with claimed(out, data.name.partition(".")[0] or "table") as folder:
            if not Path(model).is_dir():
                with connect(url) as client:
                    job = client.rerun(model, data, options=reading)
                    deliver(follow(client, job.id), Source.remote(client, job.id), folder, wanted, top, as_json)
                return
            saved = read_predictor(Path(model))
            earlier = EarlierJob(saved.plan.spec, saved.profile, saved.quantiles)
            with progress_bar("Validating") as advance:
                found = select_again(earlier, data, reading, stated_limits(), advance, -1)
            answer = Answer(None, found.spec, found.result, found.candidates, found.notices)
            deliver(answer, Source.local(found), folder, wanted, top, as_json)


@commands.command(rich_help_panel=PANEL)
def compare(
    first: Annotated[str, typer.Argument(metavar="JOB", help="A service's job.")],
    second: Annotated[str, typer.Argument(metavar="JOB", help="Another, with the same target and metric.")],
    test: Annotated[
        str | None,
        typer.Option(metavar="FILE|DATASET", help="A test set. A file is uploaded.", show_default="the held-out rows"),
    ] = None,
    options: Options = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Say whether one job's g is better than another's."""
    with exit_codes(as_json):
        from foldwise.cli.documents import read_document
        from foldwise.cli.terminal import say, say_json, say_notices

        if folders := [name for name in (first, second) if Path(name).is_dir()]:
            remedy = "Run both jobs with --url, or use `Selection.compare` in Python."
            raise InvalidInput("JOB", f"{shown(folders[0], 200)} is a folder, which keeps no training rows. {remedy}")
        with connect(url) as client:
            if test and Path(test).exists():
                test = client.upload(test, options=read_document(options, "--options")).id
            found = client.compare(first, second, test)
        if as_json:
            say_json(found)
        else:
            say(found.verdict)
            say_notices(found.notices)
