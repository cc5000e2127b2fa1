"""`foldwise forecast`."""

from pathlib import Path
from typing import Annotated

import typer

from foldwise.cli.exits import exit_codes
from foldwise.cli.flags import PANEL, AsJson, Options, Url, connect
from foldwise.cli.predict import ModelArgument, OutFile, check_arguments, deliver_table

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def forecast(
    model: ModelArgument,
    history: Annotated[
        Path | None, typer.Argument(help="Newer history. Rows without a target give the known columns' future.")
    ] = None,
    out: OutFile = None,
    options: Options = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Forecast each series over the horizon, by a job that has a `forecast`."""
    with exit_codes(as_json):
        from foldwise.cli.documents import read_document

        reading = read_document(options, "--options")
        if check_arguments(model, history, out):
            from foldwise.cli.folder import load_model
            from foldwise.local.selection import forecast_table

            table, notices = forecast_table(load_model(Path(model)), history, reading)
        else:
            import pyarrow.parquet as pq

            from foldwise.client.calls import scratch_file

            with connect(url) as client, scratch_file("forecast.parquet") as path:
                notices = client.forecast_file(model, path, history, options=reading)
                table = pq.read_table(path)
        deliver_table(table, notices, out, as_json)
