"""`foldwise explain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from foldwise.cli.documents import read_document
from foldwise.cli.exits import exit_codes
from foldwise.cli.flags import PANEL, AsJson, JobId, Url, connect
from foldwise.cli.terminal import say, say_json, say_notices, say_table
from foldwise.errors import InvalidInput

if TYPE_CHECKING:
    from foldwise.schemas.reasons import Explanation, Reasons

commands = typer.Typer()
_MOST_PRINTED = 20


@commands.command(rich_help_panel=PANEL)
def explain(
    job: JobId,
    row: Annotated[
        str | None, typer.Option(metavar="FILE|JSON", help="Explain the prediction for this row, in JSON or YAML.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="With --row: the class whose probability to explain.")] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Print the importances of a service's job's columns, or each column's share of one prediction."""
    with exit_codes(as_json):
        if Path(job).is_dir():
            remedy = "Use `foldwise run --reasons`, or `Selection.explain` in Python."
            raise InvalidInput("job", f"a folder holds no training rows, which an explanation needs. {remedy}")
        if label is not None and row is None:
            raise InvalidInput("--label", "it names the class to explain for one row. Give --row too.")
        with connect(url) as client:
            if row is None:
                (say_json if as_json else show_reasons)(client.reasons(job))
            else:
                explanation = client.explain(job, [read_document(row, "--row")], label=label)
                (say_json if as_json else _show_explanation)(explanation)


def show_reasons(reasons: "Reasons") -> None:

    rows = [
        [each.column, f"{each.importance:.4g}", "" if each.std_error is None else f"{each.std_error:.2g}"]
        for each in reasons.importances[:_MOST_PRINTED]
    ]
    say_table(("Column", "Importance", "Std error"), rows, right=("Importance", "Std error"), wrap=("Column",))
    say(reasons.summary, prose=True)


def _show_explanation(explanation: "Explanation") -> None:

    (parts,), label = explanation.contributions, explanation.explained_label
    total = "Prediction" if label is None else f"Output for the class {label}"
    shares = [[name, f"{parts[name]:+.4g}"] for name in sorted(parts, key=lambda name: -abs(parts[name]))]
    rows = [
        ["A typical row", f"{explanation.base:.4g}"],
        *shares,
        [total, f"{explanation.base + sum(parts.values()):.4g}"],
    ]
    say_table(("Column", "Contribution"), rows, right=("Contribution",), wrap=("Column",))
    say_notices(explanation.notices)
