"""The commands that start a job: `foldwise run`, `rerun` and `example`."""

import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from foldwise.cli.documents import read_document
from foldwise.cli.exits import exit_codes
from foldwise.cli.flags import PANEL, AsJson, DataFile, FolderOrJob, Formats, Options, Out, Top, Url, connect, is_folder
from foldwise.cli.terminal import progress_bar, say, say_result
from foldwise.errors import InvalidInput

if TYPE_CHECKING:
    from foldwise.local.selection import Selection
    from foldwise.schemas.limits import Limits

commands = typer.Typer()

EXAMPLE = {
    "dataset_id": "sample_rentals",
    "name": "Example: rents",
    "target": "rent",
    "metric": "rmse",
    "effort": "quick",
}


def _key(help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="The spec's commonest keys, which override --spec", **more)


@commands.command(rich_help_panel=PANEL)
def run(
    data: DataFile,
    target: Annotated[str | None, _key("The column to predict.", metavar="COLUMN")] = None,
    auto: Annotated[bool | None, _key("Search beside the spec's candidates too.", "--auto/--no-auto")] = None,
    effort: Annotated[
        Literal["quick", "standard", "thorough"] | None, _key("How much a search tries.", show_default="standard")
    ] = None,
    features: Annotated[list[str] | None, _key("Predict from it. Repeatable.", "--feature", metavar="COLUMN")] = None,
    exclude: Annotated[list[str] | None, _key("Leave it out. Repeatable.", metavar="COLUMN")] = None,
    group_column: Annotated[str | None, _key("Keep each group on one side of a split.", metavar="COLUMN")] = None,
    independent: Annotated[bool, _key("Look for no groups or copies among the rows.", "--independent")] = False,
    test: Annotated[float | None, _key("Test on this share of the rows, such as 0.2.", metavar="SHARE")] = None,
    task: Annotated[Literal["regression", "classification"] | None, _key("Unless given, by the target.")] = None,
    metric: Annotated[str | None, _key("Such as rmse, r2, accuracy, log_loss or roc_auc.")] = None,
    also: Annotated[list[str] | None, _key("Report this metric too. Repeatable.", metavar="METRIC")] = None,
    costs: Annotated[
        str | None, _key("Each mistake's cost, by actual and predicted label.", metavar="FILE|JSON")
    ] = None,
    threshold: Annotated[str | None, _key("The probability that means yes.", metavar="NUMBER|tune")] = None,
    calibrate: Annotated[bool | None, _key("Calibrate the probabilities.", "--calibrate/--no-calibrate")] = None,
    interval: Annotated[float | None, _key("Give each prediction an interval, such as 0.9.", metavar="SHARE")] = None,
    ensemble: Annotated[bool | None, _key("Allow a mean of candidates.", "--ensemble/--no-ensemble")] = None,
    horizon: Annotated[int | None, _key("Forecast this many periods ahead.", metavar="PERIODS")] = None,
    time_column: Annotated[str | None, _key("A forecast's dates.", metavar="COLUMN")] = None,
    series: Annotated[list[str] | None, _key("It names a forecast's series. Repeatable.", metavar="COLUMN")] = None,
    known: Annotated[list[str] | None, _key("Its future will be given. Repeatable.", metavar="COLUMN")] = None,
    folds: Annotated[int | None, _key("How many folds.", show_default="10")] = None,
    seed: Annotated[int | None, _key("Seeds the splits and the learners.", show_default="0")] = None,
    time_budget: Annotated[float | None, _key("End the job by then.", metavar="SECONDS")] = None,
    name: Annotated[str | None, _key("A label for the job.")] = None,
    spec: Annotated[str | None, typer.Option(metavar="FILE|JSON", help="The spec, in JSON or YAML.")] = None,
    options: Options = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="How many cores to use without --url.", show_default="all")
    ] = None,
    reasons: Annotated[
        bool, typer.Option("--reasons", help="Also measure each column's importance and effect, by a few more fits.")
    ] = False,
    segments: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Also give the errors by this column. Repeatable.")
    ] = None,
    out: Out = None,
    formats: Formats = None,
    url: Annotated[
        str | None, typer.Option(envvar="FOLDWISE_URL", help="Run it on this service, not in this process.")
    ] = None,
    detach: Annotated[bool, typer.Option("--detach", help="With --url: print the job's ID, and do not wait.")] = False,
    top: Top = None,
    as_json: AsJson = False,
) -> None:
    """Compare models on a table. Prints the leaderboard and the verdict, and saves the model and the report."""
    with exit_codes(as_json):
        if independent and group_column:
            raise InvalidInput("--independent", "it says that there are no groups. Leave out it or --group-column.")
        keys: dict[str, Any] = {"target": target, "features": features, "exclude": exclude}
        keys["group_column"] = False if independent else group_column
        keys["test"] = None if test is None else {"fraction": test}
        more: dict[str, Any] = {"task": task, "metric": metric, "seed": seed, "time_budget": time_budget, "name": name}
        more |= {"auto": auto, "effort": effort, "ensemble": ensemble, "also": also, "threshold": threshold}
        more |= {"calibrate": calibrate, "interval": interval, "costs": costs and read_document(costs, "--costs")}
        forecast = {"time_column": time_column, "horizon": horizon, "series": series, "known": known}
        body = _merged(read_document(spec, "--spec"), keys | more, folds, forecast)
        reading = read_document(options, "--options")
        if detach and (not url or out or formats or reasons or segments):
            remedy = "Give --url, and save the files later with `foldwise download`."
            raise InvalidInput("--detach", f"it leaves a job running on a service, and saves nothing. {remedy}")
        if url and workers:
            raise InvalidInput("--workers", "a service decides how many of its workers a job gets. Leave it out.")

        from foldwise.cli.answer import Answer, follow
        from foldwise.cli.finishing import deliver, known_formats
        from foldwise.cli.folder import Source, claimed

        wanted = known_formats(formats)
        if detach:
            with connect(url) as client:
                job = client.submit(data, body, options=reading)
            say_result(as_json, job, job.id)
            return
        with claimed(out, data.name) as folder, ExitStack() as connected:
            if url:
                client = connected.enter_context(connect(url))
                job = client.submit(data, body, options=reading)
                say(f"Submitted {job.id} to {client.url}", stderr=True)
                answer, source = follow(client, job.id), Source.remote(client, job.id)
            else:
                from foldwise.local.selection import select

                with progress_bar("Validating") as advance:
                    found = select(
                        data, body, options=reading, limits=_stated_limits(), on_progress=advance, workers=workers or -1
                    )
                answer, source = Answer.local(found), Source.local(found)
            deliver(answer, source, folder, wanted, top, as_json, reasons, segments or ())


@commands.command(rich_help_panel=PANEL)
def rerun(
    model: FolderOrJob,
    data: DataFile,
    options: Options = None,
    out: Out = None,
    formats: Formats = None,
    url: Url = None,
    top: Top = None,
    as_json: AsJson = False,
) -> None:
    """Repeat a job on a new table, and say whether the new model is better and which columns have drifted."""
    with exit_codes(as_json):
        from foldwise.cli.answer import Answer, follow
        from foldwise.cli.finishing import deliver, known_formats
        from foldwise.cli.folder import Source, claimed

        reading, wanted, is_local = read_document(options, "--options"), known_formats(formats), is_folder(model)
        with claimed(out, data.name) as folder, ExitStack() as connected:
            if is_local:
                found = _select_again(Path(model), data, reading)
                answer, source = Answer.local(found), Source.local(found)
            else:
                client = connected.enter_context(connect(url))
                job = client.rerun(model, data, options=reading)
                answer, source = follow(client, job.id), Source.remote(client, job.id)
            deliver(answer, source, folder, wanted, top, as_json)


def _merged(spec: dict[str, Any], keys: dict[str, Any], folds: int | None, forecast: dict[str, Any]) -> dict[str, Any]:
    body = spec | {key: value for key, value in keys.items() if value is not None}
    if "target" not in body:
        raise InvalidInput("--target", "it is required. Name the column to predict, here or in --spec.")
    given = {key: value for key, value in forecast.items() if value is not None}
    if given and isinstance(stated := body.get("forecast") or {}, dict):
        body["forecast"] = stated | given
    if folds is not None and isinstance(validation := body.get("validation", {}), dict):
        body["validation"] = ({"scheme": "backtest"} if body.get("forecast") else {}) | validation | {"folds": folds}
    return body


def _select_again(folder: Path, data: Path, options: dict[str, Any]) -> "Selection":
    from foldwise.cli.saved_model import load_trained, read_predictor
    from foldwise.local.selection import select_again
    from foldwise.planning.rerun import EarlierJob

    saved, trained = read_predictor(folder), None
    earlier = EarlierJob(saved.plan.spec, saved.profile, saved.quantiles)
    with suppress(InvalidInput):  # The job can be repeated without its model.
        trained = load_trained(folder)
    with progress_bar("Validating") as advance:
        return select_again(earlier, data, options, _stated_limits(), advance, -1, trained)


def _stated_limits() -> "Limits":
    """The limits that the environment sets, as it would for a service."""
    from foldwise.caller_input.field_errors import validated
    from foldwise.schemas.limits import Limits

    stated = {name: value for name in Limits.model_fields if (value := os.environ.get(f"FOLDWISE_{name.upper()}"))}
    return validated(Limits, stated)


@commands.command(rich_help_panel=PANEL)
def example(
    url: Url = None,
    wait: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long the service may take to start.")
    ] = 120,
) -> None:
    """Wait for a service, run a short automatic job on a made-up table, and print the leaderboard."""
    with exit_codes(), connect(url, wait) as client:
        from foldwise.cli.answer import follow

        job = client.submit(spec=EXAMPLE)
        say("An example: predict the rent of 600 made-up flats from their date, district, size and description.")
        say()
        follow(client, job.id).show()
        say()
        say("Open this job:", "bold")
        say(client.link(job), "bold")
        say("That link signs one browser in, which can then open these too. `foldwise link` prints another.")
        say(f"Its report:     {client.url}/v1/jobs/{job.id}/report")
        say(f"The API:        {client.url}/docs")
        say(f"The workbench:  {client.url}/")
