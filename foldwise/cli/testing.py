"""`foldwise test` and `foldwise compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from foldwise.cli.documents import read_document
from foldwise.cli.exits import exit_codes
from foldwise.cli.flags import PANEL, AsJson, FolderOrJob, Options, Url, connect, is_folder
from foldwise.cli.terminal import say_result
from foldwise.errors import InvalidInput

if TYPE_CHECKING:
    from foldwise.client import Client

commands = typer.Typer()


@commands.command("test", rich_help_panel=PANEL)
def measure(
    model: FolderOrJob,
    data: Annotated[str, typer.Argument(metavar="FILE|DATASET", help="A test set. For a service, a file is uploaded.")],
    options: Options = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model's error on rows that it was not trained on."""
    with exit_codes(as_json):
        from foldwise.report.headline import Tested
        from foldwise.report.verdict import evaluation_verdict

        reading = read_document(options, "--options")
        if is_folder(model):
            from foldwise.cli.saved_model import load_trained
            from foldwise.local.saved_models import tested

            trained = load_trained(Path(model))
            found, metric = tested(trained, data, reading), trained.spec.metric
        else:
            with connect(url) as client:
                metric, found = client.job(model).spec.metric, client.test(model, _dataset(client, data, reading))
        verdict = evaluation_verdict(Tested(Path(data).name, found), str(metric))
        say_result(as_json, found, verdict, notices=found.notices)


@commands.command(rich_help_panel=PANEL)
def compare(
    first: FolderOrJob,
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
        reading, folders = read_document(options, "--options"), is_folder(first) + is_folder(second)
        if folders == 1:
            raise InvalidInput("FOLDER|JOB", "a folder cannot be compared with a service's job. Name two of a kind.")
        if not folders:
            with connect(url) as client:
                found = client.compare(first, second, test and _dataset(client, test, reading))
        elif test:
            from foldwise.cli.saved_model import load_trained
            from foldwise.local.saved_models import compared

            found = compared(load_trained(Path(first)), load_trained(Path(second)), test, reading)
        else:
            raise InvalidInput("--test", "a folder keeps no held-out predictions. Give a file to compare them on.")
        say_result(as_json, found, found.verdict, notices=found.notices)


def _dataset(client: "Client", name: str, options: dict[str, Any]) -> str:
    """The ID of a dataset, or of a file once it has been uploaded."""
    return client.upload(name, options=options).id if Path(name).exists() else name
