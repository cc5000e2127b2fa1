"""`foldwise predict` and `foldwise forecast`."""

import shutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from foldwise.cli.documents import read_document
from foldwise.cli.exits import exit_codes
from foldwise.cli.flags import PANEL, AsJson, DataFile, FolderOrJob, Options, Url, connect, is_folder
from foldwise.cli.terminal import say, say_json, say_notices, say_table
from foldwise.errors import InvalidInput

if TYPE_CHECKING:
    import pyarrow as pa

    from foldwise.schemas.notices import Notice

commands = typer.Typer()
OutFile = Annotated[
    Path | None, typer.Option(dir_okay=False, help="A .csv or .parquet file.", show_default="standard output")
]
Keep = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Copy it beside the predictions. Repeatable.")]
Warnings = Annotated[bool, typer.Option("--warnings", help="Add a column that says what is doubtful in each row.")]
History = Annotated[
    Path | None, typer.Argument(help="Newer history. Rows without a target give the known columns' future.")
]
_ROWS_ON_A_TERMINAL = 20


@commands.command(rich_help_panel=PANEL)
def predict(
    model: FolderOrJob,
    data: DataFile,
    out: OutFile = None,
    keep: Keep = None,
    warnings: Warnings = False,
    options: Options = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Predict each row of a table, in the table's order."""
    with exit_codes(as_json):
        from foldwise.client.calls import saved_table

        reading = read_document(options, "--options")
        check_out(out, data)
        if is_folder(model):
            from foldwise.cli.saved_model import load_model
            from foldwise.local.reading import cells_of
            from foldwise.model.predict_table import predict_table

            saved = load_model(Path(model))
            found = predict_table(saved, cells_of(data, saved.expected, reading, saved.limits), keep or (), warnings)
        else:
            with connect(url) as client:
                found = saved_table(
                    partial(client.predict_file, model, data, keep=keep or (), warnings=warnings, options=reading)
                )
        deliver_table(*found, out, as_json)


@commands.command(rich_help_panel=PANEL)
def forecast(
    model: FolderOrJob,
    history: History = None,
    out: OutFile = None,
    options: Options = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Forecast each series over the horizon, by a job that has a `forecast`."""
    with exit_codes(as_json):
        from foldwise.client.calls import saved_table

        reading = read_document(options, "--options")
        check_out(out, history)
        if is_folder(model):
            from foldwise.cli.saved_model import load_model
            from foldwise.local.saved_models import forecast_table

            found = forecast_table(load_model(Path(model)), history, reading)
        else:
            with connect(url) as client:
                found = saved_table(partial(client.forecast_file, model, history=history, options=reading))
        deliver_table(*found, out, as_json)


def check_out(out: Path | None, data: Path | None) -> None:
    """Refuse, before any work, an `--out` that has no table's suffix or that is the input."""
    from foldwise.caller_input.arguments import table_format

    if out:
        table_format(out)
    if out and data and out.exists() and data.exists() and out.samefile(data):
        raise InvalidInput("--out", "it is the table to predict for, which would be lost. Name another file.")


def deliver_table(table: "pa.Table", notices: list["Notice"], out: Path | None, as_json: bool) -> None:
    """Save the predictions, or print them."""
    from foldwise.caller_input.arguments import table_format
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


def _show(table: "pa.Table") -> None:
    """Print CSV to a pipe, and to a terminal the first rows, as text that cannot act on it."""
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
