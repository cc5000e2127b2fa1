"""The commands for a service's jobs."""

from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from foldwise.cli.exits import exit_codes
from foldwise.cli.flags import PANEL, AsJson, Formats, JobId, Out, Status, Top, Url, connect
from foldwise.cli.terminal import local_time, say_json, say_result, say_table

if TYPE_CHECKING:
    from foldwise.schemas.api import Job

commands = typer.Typer()


@commands.command("list", rich_help_panel=PANEL)
def list_jobs(
    status: Annotated[Status | None, typer.Option(help="Only jobs with this status.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**9, help="The most jobs to print.")] = 20,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Print your jobs on a service, newest first."""
    with exit_codes(as_json), connect(url) as client:
        jobs = list(islice(client.jobs(status) if status else client.jobs(), limit))
        if jobs and not as_json:
            say_table(("Job", "Status", "Created", "Name"), map(_row, jobs), wrap=("Name",))
        else:
            say_result(as_json, {"items": jobs}, f"No {status} jobs." if status else "No jobs.")


def _row(job: "Job") -> list[str]:
    status = f"running {job.progress.done}/{job.progress.total}" if job.status == "running" else job.status
    return [job.id, status, local_time(job.created_at), job.spec.name or job.spec.target]


@commands.command(rich_help_panel=PANEL)
def watch(job: JobId, url: Url = None, top: Top = None, as_json: AsJson = False) -> None:
    """Wait for a service's job, and print its leaderboard and verdict."""
    with exit_codes(as_json), connect(url) as client:
        from foldwise.cli.answer import follow

        answer = follow(client, job)
        if as_json:
            say_json(answer.as_json())
        else:
            answer.show(top)


@commands.command(rich_help_panel=PANEL)
def stop(job: JobId, url: Url = None, top: Top = None, as_json: AsJson = False) -> None:
    """End a job's search and keep its best. Waits for the model, and prints as `watch` does."""
    with exit_codes(as_json), connect(url) as client:
        client.stop(job)
    watch(job, url, top, as_json)


@commands.command(rich_help_panel=PANEL)
def cancel(job: JobId, url: Url = None, as_json: AsJson = False) -> None:
    """End a service's job with no result. One that has ended stays as it is."""
    with exit_codes(as_json), connect(url) as client:
        ended = client.cancel(job)
        say_result(
            as_json, ended, f"{ended.id} {'is' if ended.status == 'cancelled' else 'had already'} {ended.status}."
        )


@commands.command(rich_help_panel=PANEL)
def link(
    job: Annotated[str | None, typer.Argument(metavar="[JOB]", help="A job to open.")] = None, url: Url = None
) -> None:
    """Print a link that signs one browser in to a service's workbench."""
    with exit_codes(), connect(url) as client:
        print(client.link(job))


@commands.command(rich_help_panel=PANEL)
def download(
    job: JobId, out: Out = None, formats: Formats = None, url: Url = None, top: Top = None, as_json: AsJson = False
) -> None:
    """As `watch`, and save the model, its card, the leaderboard and the report. Nothing that it saves is loaded."""
    with exit_codes(as_json), connect(url) as client:
        from foldwise.cli.answer import follow
        from foldwise.cli.finishing import deliver, known_formats
        from foldwise.cli.folder import Source, claimed

        wanted = known_formats(formats)
        client.job(job)  # Only an ID that the service knows names a folder.
        with claimed(out, job.strip()) as folder:
            deliver(follow(client, job), Source.remote(client, job), folder, wanted, top, as_json)
