"""`foldwise models`: the commands for a service's named models."""

from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from foldwise.cli.documents import read_document
from foldwise.cli.exits import Exit, exit_codes
from foldwise.cli.flags import PANEL, AsJson, DataFile, JobId, Options, Url, connect
from foldwise.cli.predict import History, Keep, OutFile, Warnings, check_out, deliver_table
from foldwise.cli.terminal import local_time, say, say_json, say_result, say_table

if TYPE_CHECKING:
    from foldwise.schemas.models import ModelVersion

commands = typer.Typer()
models = typer.Typer(no_args_is_help=True, help="Keep models under names, roll them back, and retrain them.")
commands.add_typer(models, name="models", rich_help_panel=PANEL)

Name = Annotated[str, typer.Argument(help="The model's name.")]
Version = Annotated[str, typer.Option(help="A version's number, or an alias.")]
_MOVES_SHOWN = 10


@models.command()
def add(name: Name, job: JobId, url: Url = None, as_json: AsJson = False) -> None:
    """Keep a job's model as the next version of a name. The first version gets the alias `live`."""
    with exit_codes(as_json), connect(url) as client:
        added = client.models.add(name, job)
        say_result(as_json, added, f"Added version {added.version} of {name}.")


@models.command("list")
def list_models(url: Url = None, as_json: AsJson = False) -> None:
    """Print your models, newest first."""
    with exit_codes(as_json), connect(url) as client:
        found = list(client.models)
        if as_json or not found:
            say_result(as_json, {"items": found}, "No models.")
        else:
            named = (", ".join(f"{alias}: {number}" for alias, number in each.aliases.items()) for each in found)
            say_table(("Model", "Aliases"), zip((each.name for each in found), named, strict=True), wrap=("Aliases",))


@models.command()
def show(name: Name, url: Url = None, as_json: AsJson = False) -> None:
    """Print a model's versions, and the latest moves of its aliases."""
    with exit_codes(as_json), connect(url) as client:
        model, moves = client.models.get(name), list(islice(client.models.alias_moves(name), _MOVES_SHOWN))
        if as_json:
            say_json(dict(model) | {"alias_moves": moves})
            return
        rows = (_version_row(version, model.aliases) for version in model.versions)
        say_table(("Version", "Aliases", "Added", "Expected error", "Dataset"), rows, wrap=("Dataset",))
        say()
        history = (
            [
                local_time(move.moved_at),
                move.alias,
                move.previous_version or "",
                move.version or "",
                move.moved_by or "",
            ]
            for move in moves
        )
        say_table(("Moved", "Alias", "From", "To", "Key"), history)


@models.command("alias")
def move_alias(
    name: Name,
    alias: Annotated[str, typer.Argument(help="Such as `live`.")],
    version: Annotated[int, typer.Argument(min=1, help="The version's number.")],
    reason: Annotated[str | None, typer.Option(help="A note for the history.")] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Have an alias name a version, as to promote it or to roll back."""
    with exit_codes(as_json), connect(url) as client:
        move = client.models.move_alias(name, alias, version, reason=reason)
        say_result(as_json, move, f"The alias {alias} of {name} now names version {version}.")


@models.command()
def retrain(
    name: Name,
    data: DataFile,
    alias: Annotated[str, typer.Option(help="The alias at stake.")] = "live",
    options: Options = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Train a new version on a table. It takes the alias unless it is worse, and then the exit code is 6."""
    with exit_codes(as_json), connect(url) as client:
        done = client.models.retrain(name, data, alias=alias, options=read_document(options, "--options"))
        unsaid = [notice for notice in done.job.notices if notice.message not in done.reason]
        say_result(as_json, done, done.reason, notices=unsaid)
    raise typer.Exit({"promoted": 0, "not_promoted": Exit.NOT_PROMOTED}.get(done.status, Exit.FAILED))


@models.command()
def predict(
    name: Name,
    data: DataFile,
    out: OutFile = None,
    version: Version = "live",
    keep: Keep = None,
    warnings: Warnings = False,
    options: Options = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Predict each row of a table, in the table's order."""
    with exit_codes(as_json), connect(url) as client:
        from foldwise.client.calls import saved_table

        check_out(out, data)
        save = partial(client.models.predict_file, name, data, version=version, keep=keep or (), warnings=warnings)
        deliver_table(*saved_table(partial(save, options=read_document(options, "--options"))), out, as_json)


@models.command()
def forecast(
    name: Name,
    history: History = None,
    out: OutFile = None,
    version: Version = "live",
    options: Options = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Forecast each series over the horizon, by a version whose job had a `forecast`."""
    with exit_codes(as_json), connect(url) as client:
        from foldwise.client.calls import saved_table

        check_out(out, history)
        save = partial(client.models.forecast_file, name, history=history, version=version)
        deliver_table(*saved_table(partial(save, options=read_document(options, "--options"))), out, as_json)


@models.command()
def usage(
    name: Name,
    version: Version = "live",
    days: Annotated[int, typer.Option(min=1, help="How many days count, with today.")] = 7,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Print a version's requests and their latency, and the columns that have drifted from its training table."""
    with exit_codes(as_json), connect(url) as client:
        used = client.models.usage(name, version, days=days)
        counts = f"{used.requests:,} requests with {used.rows:,} rows, and {used.refused:,} refused"
        lines = [f"Version {used.version} of {name}, since {used.since}: {counts}."]
        if used.latency:
            lines.append(f"Half took at most {used.latency.median:g} ms, and 99% at most {used.latency.p99:g} ms.")
            lines += [f"Drifted: {each.message}" for each in used.drift if each.drifted] or ["No column has drifted."]
        say_result(as_json, used, *lines)


@models.command()
def download(
    name: Name,
    file: Annotated[Path, typer.Argument(dir_okay=False, help="It ends in .joblib, .skops, .onnx or .json.")],
    version: Version = "live",
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Save a version as a file. The file is not loaded."""
    with exit_codes(as_json), connect(url) as client:
        client.models.export(name, file, version=version)
        say_result(as_json, {"files": [str(file)]}, f"Saved {file}")


@models.command()
def delete(
    name: Name,
    version: Annotated[int | None, typer.Option(min=1, help="Delete only this version.")] = None,
    alias: Annotated[str | None, typer.Option(help="Remove only this alias.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Delete the model although it has aliases.")] = False,
    url: Url = None,
) -> None:
    """Delete a model with all its versions. Its jobs stay."""
    with exit_codes(), connect(url) as client:
        if alias is not None:
            client.models.remove_alias(name, alias)
        if version is not None:
            client.models.delete_version(name, version)
        if alias is None and version is None:
            client.models.delete(name, force=force)
    print("Deleted.")


def _version_row(version: "ModelVersion", aliases: dict[str, int]) -> list[object]:
    named = ", ".join(alias for alias, number in aliases.items() if number == version.version)
    error = "" if version.e_out.estimate is None else f"{version.e_out.estimate:.4g} ({version.metric})"
    return [version.version, named, local_time(version.created_at), error, version.dataset_name]
