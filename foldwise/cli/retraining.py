"""`foldwise test`, `foldwise rerun` and `foldwise compare`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from foldwise.cli.exits import exit_codes
from foldwise.cli.flags import PANEL, AsJson, DataFile, Formats, Options, Out, Top, Url, connect
from foldwise.cli.run import stated_limits
from foldwise.errors import InvalidInput, shown

if TYPE_CHECKING:
    from foldwise.analysis.testing import TrainedModel
    from foldwise.client import Client

commands = typer.Typer()
SavedJob = Annotated[
    str,
    typer.Argument(
        metavar="FOLDER|JOB", help="A service's job, or a folder from `run` that you trust: its model is unpickled."
    ),
]


@commands.command("test", rich_help_panel=PANEL)
def measure(
    model: SavedJob,
    data: Annotated[str, typer.Argument(metavar="FILE|DATASET", help="A test set. For a service, a file is uploaded.")],
    options: Options = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model's error on rows that it was not trained on."""
    with exit_codes(as_json):
        from foldwise.cli.documents import read_document
        from foldwise.cli.terminal import say, say_json, say_notices
        from foldwise.local.selection import tested
        from foldwise.report.headline import Tested
        from foldwise.report.verdict import evaluation_verdict

        reading = read_document(options, "--options")
        if _is_folder(model):
            trained = _trained(Path(model))
            found, metric = tested(trained, data, reading), trained.spec.metric
        else:
            with connect(url) as client:
                metric, found = client.job(model).spec.metric, client.test(model, _dataset(client, data, reading))
        if as_json:
            say_json(found)
        else:
            say(evaluation_verdict(Tested(Path(data).name, found), str(metric)), prose=True)
            say_notices(found.notices)


@commands.command(rich_help_panel=PANEL)
def rerun(
    model: SavedJob,
    data: DataFile,
    options: Options = None,
    out: Out = None,
    formats: Formats = None,
    url: Url = None,
    top: Top = 10,
    as_json: AsJson = False,
) -> None:
    """Repeat a job on a new table, and say whether the new model is better and which columns have drifted."""
    with exit_codes(as_json):
        from foldwise.cli.answer import Answer
        from foldwise.cli.documents import read_document
        from foldwise.cli.finishing import deliver, follow, known_formats
        from foldwise.cli.folder import Source, claimed, read_predictor
        from foldwise.cli.terminal import progress_bar
        from foldwise.local.selection import select_again
        from foldwise.planning.rerun import EarlierJob

        reading, wanted = read_document(options, "--options"), known_formats(formats)
        is_folder = _is_folder(model)
        with claimed(out, data.name.partition(".")[0] or "table") as folder:
            if not is_folder:
                with connect(url) as client:
                    job = client.rerun(model, data, options=reading)
                    deliver(follow(client, job.id), Source.remote(client, job.id), folder, wanted, top, as_json)
                return
            saved = read_predictor(Path(model))
            earlier = EarlierJob(saved.plan.spec, saved.profile, saved.quantiles)
            trained = None
            with suppress(InvalidInput):  # The job can be repeated without its model.
                trained = _trained(Path(model))
            with progress_bar("Validating") as advance:
                found = select_again(earlier, data, reading, stated_limits(), advance, -1, trained)
            answer = Answer(None, found.spec, found.result, found.candidates, found.notices)
            deliver(answer, Source.local(found), folder, wanted, top, as_json)


@commands.command(rich_help_panel=PANEL)
def compare(
    first: SavedJob,
    second: Annotated[str, typer.Argument(metavar="FOLDER|JOB", help="Another, with the same target and metric.")],
    test: Annotated[
        str | None,
        typer.Option(metavar="FILE|DATASET", help="A test set. Folders need one.", show_default="the held-out rows"),
    ] = None,
    options: Options = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Say whether one job's model is better than another's."""
    with exit_codes(as_json):
        from foldwise.cli.documents import read_document
        from foldwise.cli.terminal import say, say_json, say_notices
        from foldwise.local.selection import compared

        reading, folders = read_document(options, "--options"), _is_folder(first) + _is_folder(second)
        if folders == 1:
            raise InvalidInput("FOLDER|JOB", "a folder cannot be compared with a service's job. Name two of a kind.")
        if not folders:
            with connect(url) as client:
                found = client.compare(first, second, test and _dataset(client, test, reading))
        elif test:
            found = compared(_trained(Path(first)), _trained(Path(second)), test, reading)
        else:
            raise InvalidInput("--test", "a folder keeps no held-out predictions. Give a file to compare them on.")
        if as_json:
            say_json(found)
        else:
            say(found.verdict)
            say_notices(found.notices)


def _is_folder(model: str) -> bool:
    if not Path(model).is_dir() and not model.startswith("job_"):
        remedy = "Name the folder that `foldwise run` saved, or an ID from `foldwise list`."
        raise InvalidInput("model", f"{shown(model, 200)} is neither a folder nor a job's ID. {remedy}")
    return Path(model).is_dir()


def _dataset(client: "Client", name: str, options: dict[str, Any]) -> str:
    """The ID of a dataset, or of a file once it has been uploaded."""
    return client.upload(name, options=options).id if Path(name).exists() else name


def _trained(folder: Path) -> "TrainedModel":
    from foldwise.analysis.testing import TrainedModel
    from foldwise.analysis.training_record import TrainingRecord
    from foldwise.cli.folder import RECORD, load_model

    model = load_model(folder)
    if not (folder / RECORD).is_file():
        unknown = f"{shown(str(folder), 200)} has no {RECORD}, so the rows that its model was trained on are unknown."
        raise InvalidInput("model", f"{unknown} Make it again with `foldwise run` and its spec.json.")
    return TrainedModel(model, TrainingRecord.load(folder / RECORD))
