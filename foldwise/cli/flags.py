"""What several of the analyst's commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from foldwise.errors import InvalidInput, shown

if TYPE_CHECKING:
    from foldwise.client import Client

PANEL = "Select and use a model"
_RETRY_SECONDS = 120
_FIRST_CONTACT_SECONDS = 2

JobId = Annotated[str, typer.Argument(metavar="JOB", help="The job's ID, from `run` or `list`.")]
FolderOrJob = Annotated[
    str,
    typer.Argument(
        metavar="FOLDER|JOB", help="A service's job, or a folder from `run` that you trust: its model is unpickled."
    ),
]
DataFile = Annotated[Path, typer.Argument(help="A table: delimited text, a workbook, Parquet or JSON.")]
Url = Annotated[
    str | None,
    typer.Option(
        envvar="FOLDWISE_URL",
        help="The service. Unless you started it on this machine, put a key in FOLDWISE_API_KEY.",
        show_default="http://127.0.0.1:8000",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Top = Annotated[
    int | None,
    typer.Option(min=0, help="How many candidates to print.", show_default="10, or a search's best of each learner"),
]
Options = Annotated[
    str | None,
    typer.Option(metavar="FILE|JSON", help='How to read the table, such as {"sheet": 2}. Seldom needed.'),
]
Out = Annotated[
    Path | None,
    typer.Option(file_okay=False, help="The folder for the model and the report.", show_default="a new one, here"),
]
Formats = Annotated[
    list[str] | None,
    typer.Option("--format", metavar="skops|onnx|json", help="Save the model so too, beside joblib. Repeatable."),
]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


def connect(url: str | None, patience: float = _FIRST_CONTACT_SECONDS) -> "Client":
    """A client. A wrong address is told at once, while a service that has answered gets time to restart."""
    from foldwise.client import Client

    client = Client(url, retry_for=_RETRY_SECONDS)
    try:
        client.ping(patience)
    except BaseException:
        client.close()
        raise
    return client


def is_folder(model: str) -> bool:
    """Whether a `FolderOrJob` is a folder."""
    if not Path(model).is_dir() and not model.startswith("job_"):
        remedy = "Name the folder that `foldwise run` saved, or an ID from `foldwise list`."
        raise InvalidInput("model", f"{shown(model, 200)} is neither a folder nor a job's ID. {remedy}")
    return Path(model).is_dir()
