"""`foldwise predict`."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from foldwise.cli.exits import exit_codes
from foldwise.cli.flags import PANEL, AsJson, DataFile, Options, Url, connect
from foldwise.errors import InvalidInput, shown

if TYPE_CHECKING:
    import pyarrow as pa

    from foldwise.schemas.notices import Notice

commands = typer.Typer()
ModelArgument = Annotated[
    str,
    typer.Argument(
        metavar="FOLDER|JOB", help="A service's job, or a folder from `run` that you trust: its model is unpickled."
    ),
]
OutFile = Annotated[
    Path | None, typer.Option(dir_okay=False, help="A .csv or .parquet file.", show_default="standard output")
]
_ROWS_ON_A_TERMINAL = 20


@commands.command(rich_help_panel=PANEL)
def predict(
    model: ModelArgument,
    data: DataFile,
    out: OutFile = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Copy it beside the predictions. Repeatable.")
    ] = None,
    warnings: Annotated[
        bool, typer.Option("--warnings", help="Add a column that says what is doubtful in each row.")
    ] = False,
    options: Options = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Predict each row of a table, in the table's order."""
    with exit_codes(as_json):
        from foldwise.cli.documents import read_document

        reading = read_document(options, "--options")
        if check_arguments(model, data, out):
            table, notices = _from_folder(Path(model), data, keep or (), warnings, reading)
        else:
            table, notices = _from_service(url, model, data, keep or (), warnings, reading)
        deliver_table(table, notices, out, as_json)


def check_arguments(model: str, data: Path | None, out: Path | None) -> bool:
    """Whether the model is a folder, and not a job."""
    from foldwise.caller_input.arguments import table_format

    if out:
        table_format(out)
    if out and data and out.exists() and data.exists() and out.samefile(data):
        raise InvalidInput("--out", "it is the table to predict for, which would be lost. Name another file.")
    if not Path(model).is_dir() and not model.startswith("job_"):
        remedy = "Name the folder that `foldwise run` saved, or an ID from `foldwise list`."
        raise InvalidInput("model", f"{shown(model, 200)} is neither a folder nor a job's ID. {remedy}")
    return Path(model).is_dir()


def deliver_table(table: "pa.Table", notices: list["Notice"], out: Path | None, as_json: bool) -> None:
    """Save the predictions, or print them."""
    from foldwise.caller_input.arguments import table_format
    from foldwise.cli.terminal import say, say_json, say_notices
    from foldwise.export.tables import write_table

    if out:
        write_table(table, table_format(out), out)
    if as_json:
        saved = {"files": [str(out)]} if out else {"items": table.to_pylist()}
        say_json({"rows": table.num_rows, **saved, "notices": notices})
        return
    say_notices(notices, stderr=True)
    if out:
        say(f"Saved {table.num_rows:,} predictions in {out}")
    else:
        _show(table)


def _from_folder(
    folder: Path, data: Path, keep: Sequence[str], warnings: bool, options: dict[str, Any]
) -> tuple["pa.Table", list["Notice"]]:
    from foldwise.cli.folder import load_model
    from foldwise.local.selection import cells_of
    from foldwise.model.predict_table import predict_table

    model = load_model(folder)
    return predict_table(model, cells_of(data, model.expected, options, model.limits), keep, warnings)


def _from_service(
    url: str | None, job: str, data: Path, keep: Sequence[str], warnings: bool, options: dict[str, Any]
) -> tuple["pa.Table", list["Notice"]]:
    import pyarrow.parquet as pq

    with connect(url) as client, TemporaryDirectory(prefix="foldwise-") as scratch:
        path = Path(scratch, "predictions.parquet")
        notices = client.predict_file(job, data, path, keep=keep, warnings=warnings, options=options)
        return pq.read_table(path), notices


def _show(table: "pa.Table") -> None:
    """CSV for a pipe. A terminal gets the first rows, as text that cannot act on it."""
    from foldwise.cli.terminal import say, say_table
    from foldwise.export.tables import write_table

    if sys.stdout.isatty():
        rows = table.slice(0, _ROWS_ON_A_TERMINAL).to_pylist()
        cells = ([f"{cell:.6g}" if isinstance(cell, float) else cell for cell in row.values()] for row in rows)
        say_table(table.column_names, cells, wrap=table.column_names)
        if rest := table.num_rows - len(rows):
            say(f"... and {rest:,} more. Use --out to save them all.", "dim")
        return
    with TemporaryDirectory(prefix="foldwise-") as scratch:
        write_table(table, "csv", path := Path(scratch, "predictions.csv"))
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
