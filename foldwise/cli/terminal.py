"""What the analyst's commands print. Results go to standard output; progress and errors to standard error."""

import json
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any

from pydantic_core import to_jsonable_python
from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from foldwise.schemas.notices import Notice

# Control characters, line separators, marks that reorder a line, and halves of surrogate pairs.
_NOT_TEXT = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# For a pipe or a file, which has no width of its own.
_PAGE_WIDTH = 100


def _plain(value: object) -> Text:
    """A user's value as text that can neither move the cursor nor be taken for markup."""
    return Text(_NOT_TEXT.sub(lambda found: found[0].encode("unicode_escape").decode(), str(value)))


def _console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="backslashreplace")  # A terminal's encoding may lack the users' script.
    return Console(stderr=stderr, highlight=False, width=None if stream.isatty() else _PAGE_WIDTH)


def say(line: object = "", style: str = "", *, stderr: bool = False, prose: bool = False) -> None:
    """One line, flushed. Only prose is wrapped, so that paths and commands can be copied."""
    console, text = _console(stderr), _plain(line).plain
    if prose:
        text = textwrap.fill(text, min(console.width, _PAGE_WIDTH), break_long_words=False, break_on_hyphens=False)
    console.print(Text(text, style), soft_wrap=True)


def say_json(value: Any) -> None:
    print(json.dumps(to_jsonable_python(value, by_alias=True), indent=2), flush=True)


def say_result(as_json: bool, document: object, *paragraphs: object, notices: Iterable["Notice"] = ()) -> None:
    """A command's result: the document under `--json`, and else the paragraphs and the notices."""
    if as_json:
        say_json(document)
        return
    for paragraph in paragraphs:
        say(paragraph, prose=True)
    say_notices(notices)


def say_notices(notices: Iterable["Notice"], *, stderr: bool = False) -> None:
    for notice in notices:
        say(f"Notice ({notice.code}): {notice.message}", "yellow", stderr=stderr, prose=True)


def say_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, right: Sequence[str] = (), wrap: Sequence[str] = ()
) -> None:
    """The columns in `right` are aligned as numbers; only those in `wrap` are broken to fit the width."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in headers:
        justify: Any = "right" if name in right else "left"
        table.add_column(_plain(name), justify=justify, no_wrap=name not in wrap, overflow="fold")
    for row in rows:
        table.add_row(*map(_plain, row))
    console = _console()
    for line in console.render_lines(table, pad=False):
        text = Text.assemble(*((part.text, part.style or "") for part in line))
        text.rstrip()
        console.print(text, soft_wrap=True)


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar, as a function of the units done and known. Where standard error is no terminal, it draws nothing."""
    console = _console(stderr=True)
    columns = (label, progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total or None)
