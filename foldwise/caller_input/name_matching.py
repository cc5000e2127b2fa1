"""Which differences between two texts carry no meaning, and so which column a caller means by a name."""

import re
import unicodedata
from collections.abc import Sequence

from foldwise.errors import InvalidInput, shown

LONGEST_NAME = 300
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_SPACES = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
SURROGATES = re.compile("[\ud800-\udfff]")


def clean(text: str) -> str:
    """Text without outer spaces and invisible characters, with plain spaces, and in one Unicode form."""
    if text.isascii() and text.isprintable():
        return text.strip()
    text = _SPACES.sub(" ", _INVISIBLE.sub("", SURROGATES.sub("\ufffd", text)))
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n")).strip()


def fold(text: str) -> str:
    """What is left when case, character width and runs of spaces do not count."""
    return " ".join(unicodedata.normalize("NFKC", clean(text)).casefold().split())


def match_name(name: str, names: Sequence[str], field: str) -> int | None:
    """Where `name` stands among `names`, whatever its case and outer spaces."""
    return match_names([name], names, field)[0]


def match_names(wanted: Sequence[str], names: Sequence[str], field: str) -> list[int | None]:
    exact = {name: position for position, name in enumerate(names)}
    if all(name in exact for name in wanted):
        return [exact[name] for name in wanted]
    cleaned: dict[str, list[int]] = {}
    folded: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        cleaned.setdefault(clean(name), []).append(position)
        folded.setdefault(folded_name(name), []).append(position)
    # A column that one name spells exactly cannot stand in for another, as `X` would for an absent `x`.
    claimed = {exact[name] for name in wanted if name in exact}
    found: list[int | None] = []
    for name in wanted:
        near = [
            place for place in cleaned.get(clean(name)) or folded.get(folded_name(name), []) if place not in claimed
        ]
        matches = [exact[name]] if name in exact else near
        if len(matches) > 1:
            spellings = " and ".join(shown(names[position]) for position in matches[:5])
            raise InvalidInput(field, f"{shown(name)} could mean {spellings}. Spell it exactly.")
        found.append(matches[0] if matches else None)
    return found


def folded_name(name: str) -> str:
    """One spelling for `Body Mass`, `body_mass` and `bodyMass`."""
    return fold(clean(name)[:LONGEST_NAME]).replace("_", "").replace(" ", "")
