"""The `foldwise` command. Its modules import the engine only inside a command, so that `--help` is quick."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from foldwise.cli import backups, explain, jobs, models, operate, predict, run, segments, testing
from foldwise.errors import FoldwiseError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for module in run, predict, explain, segments, testing, jobs, models, operate, backups:
    app.add_typer(module.commands)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"foldwise {version('foldwise')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Model selection with exact validation and an honest error estimate."""


def main() -> None:
    """An error that was raised on purpose ends a command with its message and exit code 1."""
    try:
        app()
    except FoldwiseError as error:
        sys.exit(f"Error: {error}")
