"""`foldwise segments`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from foldwise.cli.exits import exit_codes
from foldwise.cli.flags import PANEL, AsJson, JobId, Url, connect
from foldwise.cli.terminal import say, say_json, say_table
from foldwise.errors import InvalidInput

if TYPE_CHECKING:
    from foldwise.schemas.segments import Segments

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def segments(
    job: JobId,
    column: Annotated[str, typer.Argument(metavar="COLUMN", help="Any column of the job's table.")],
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Print a service's job's held-out error for each value, or range of values, of a column."""
    with exit_codes(as_json):
        if Path(job).is_dir():
            raise InvalidInput("job", "a folder holds no held-out predictions. Use `foldwise run --segments COLUMN`.")
        with connect(url) as client:
            (say_json if as_json else show_segments)(client.segments(job, column))


def show_segments(found: "Segments") -> None:
    from foldwise.report.formatting import METRIC_WORDS, compact, percent

    words, are_flags = METRIC_WORDS[found.metric], any(each.flagged is not None for each in found.items)
    means = ("actual", "flagged") if are_flags else ("actual", "predicted")
    means_shown = [name for name in means if any(getattr(each, name) is not None for each in found.items)]
    written = percent if are_flags else compact
    rows = [
        [
            each.segment,
            f"{each.rows:,}",
            words.error(each.error),
            words.error_span(each.low, each.high),
            *("–" if (mean := getattr(each, name)) is None else written(mean) for name in means_shown),
            "clearly worse" if each.worse else "",
        ]
        for each in found.items
    ]
    figures = ("Rows", "Error", "95% interval", *map(str.capitalize, means_shown))
    say(f"{words.heading} on held-out rows, by {found.column}", prose=True)
    say_table(("Segment", *figures, ""), rows, right=figures, wrap=("Segment",))
