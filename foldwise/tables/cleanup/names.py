"""Column names: making them unique, and telling an ID by its name."""

import re
from collections.abc import Sequence

from foldwise.caller_input.name_matching import LONGEST_NAME, clean
from foldwise.errors import shown
from foldwise.schemas.notices import Notice
from foldwise.tables.types.text import listed

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+|#")
_SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1")
_ID_WORDS = {"id", "uuid", "guid", "identifier"}
_ID_LAST_WORDS = {"key", "no", "nr", "number", "code", "serial", "ref", "sku", "#"}
_ID_NAMES = {"index", "idx", "row", "rownames", "rownum"}
_ORDINARY_WORD = re.compile(r".*(paid|valid|acid|humid|liquid|solid|raw|brid|fluid|lipid|rapid|oid|covid)|[abkm]id")


def unique_names(given: Sequence[str]) -> tuple[list[str], list[Notice]]:
    """The names cleaned, with `column_3` for an empty third one and `age_2` for a second `age`."""
    cleaned = [clean(name) for name in given]
    wanted = [name[:LONGEST_NAME].strip() for name in cleaned]
    taken, seen = set(wanted), set()
    names, changes = [], []
    copies: dict[str, int] = {}
    for position, name in enumerate(wanted, 1):
        if not name or name in seen:
            stem = name = name or f"column_{position}"
            while name in taken:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
        taken.add(name)
        seen.add(name)
        names.append(name)
        if name != cleaned[position - 1] and any(wanted):
            changes.append(f"column {position} is now {shown(name)}")
    message = f"A name that was empty, repeated or over {LONGEST_NAME} characters was changed: {listed(changes)}."
    return names, [Notice(code="columns_renamed", message=message)] if changes else []


def words_of(name: str) -> list[str]:
    """`customerID` and `customer_id` are both `customer`, `id`."""
    return [word.lower() for word in _WORDS.findall(name)]


def named_like_id(name: str) -> bool:
    words = words_of(name)
    if not words:
        return False
    if _ID_WORDS.intersection(words) or words[-1] in _ID_LAST_WORDS or "".join(words) in _ID_NAMES:
        return True
    return words[-1].endswith("id") and not _ORDINARY_WORD.fullmatch(words[-1])


def named_like_saved_index(name: str) -> bool:
    """Whether pandas or R would leave this name over a table's row labels."""
    return bool(_SAVED_INDEX.fullmatch(clean(name)))
