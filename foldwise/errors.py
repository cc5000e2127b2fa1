"""The engine's errors. They know nothing of HTTP.

FoldwiseError
├── InvalidInput     the file, spec or rows cannot be used; nothing was done
│   └── TooLarge     an upload is past a stated limit
└── SearchFailed     the job ran and no candidate can be chosen
"""

from collections.abc import Iterable
from difflib import get_close_matches


class FoldwiseError(Exception):
    """Every error that Foldwise raises on purpose."""


class InvalidInput(FoldwiseError):
    """Names the field; the message gives the value and the remedy."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(field, message)
        self.field = field
        self.message = message

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


class TooLarge(InvalidInput):
    """An upload is past a stated limit."""


class SearchFailed(FoldwiseError):
    """No candidate can be chosen, or g cannot be fitted."""


def shown(value: object, width: int = 60) -> str:
    """A caller's value as it stands in a message: quoted, escaped and short."""
    text = repr(value)
    return text if len(text) <= width else text[: width - 1] + "…"


def suggestion(word: str, known: Iterable[str], most: int = 20) -> str:
    """The remedy for an unknown name: the nearest known one, or else the choices."""
    names = list(known)
    by_folded = {name.casefold(): name for name in names}
    if nearest := get_close_matches(word.casefold()[:200], by_folded, n=1):
        return f"Did you mean {shown(by_folded[nearest[0]])}?"
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"Use one of {', '.join(map(shown, names[:most]))}{more}."
