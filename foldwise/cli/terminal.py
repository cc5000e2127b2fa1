"""What the analyst's commands print. Results go to standard output; progress and errors to standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic_core import to_jsonable_python
from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from foldwise.schemas.notices import Notice

# Control characters, line separators, marks that reorder a line, and halves of surrogate pairs.
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_PIPE_WIDTH = 1_000


def plain(value: object, style: str = "") -> Text:
    """Whatever users wrote, as text: it can neither move the cursor nor be taken for markup."""
    return Text(_NOT_TEXT.sub(lambda found: found[0].encode("unicode_escape").decode(), str(value)), style)


def _console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="backslashreplace")  # A terminal's encoding may lack the users' script.
    return Console(stderr=stderr, highlight=False, width=None if stream.isatty() else _PIPE_WIDTH)


def say(line: object = "", style: str = "", *, stderr: bool = False, prose: bool = False) -> None:
    """One line, flushed. Only prose is wrapped, so that paths and commands can be copied."""
    console = _console(stderr)
    console.print(plain(line, style), soft_wrap=not (prose and console.is_terminal))


def say_json(value: Any) -> None:
    print(json.dumps(to_jsonable_python(value, by_alias=True), indent=2), flush=True)


def say_notices(notices: Iterable[Notice], *, stderr: bool = False) -> None:
    for notice in notices:
        say(f"Notice ({notice.code}): {notice.message}", "yellow", stderr=stderr, prose=True)


def say_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, right: Sequence[str] = (), wrap: Sequence[str] = ()
) -> None:
    """The columns in `right` are aligned as numbers; only those in `wrap` give way on a narrow terminal."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in headers:
        justify: Any = "right" if name in right else "left"
        table.add_column(plain(name), justify=justify, no_wrap=name not in wrap, overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    _console().print(table)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of the units done and known. Where standard error is no terminal, it draws nothing."""
    console = _console(stderr=True)
    columns = (label, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)
