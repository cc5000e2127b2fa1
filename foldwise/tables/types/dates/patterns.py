"""`strptime` patterns. Its own reading of names follows the process's locale, so they are taken out beforehand."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache

from foldwise.schemas.datasets import Spelling
from foldwise.tables.types.dates.clocks import ZONE
from foldwise.tables.types.dates.days import full_year
from foldwise.tables.types.dates.names import WORD, is_afternoon, month_among, plain
from foldwise.tables.types.text import narrow

_OF_THE_C_LOCALE = {"%c": "%a %b %d %H:%M:%S %Y", "%x": "%m/%d/%y", "%X": "%H:%M:%S"}
_NAMED = ("%a", "%A", "%b", "%B", "%p", "%Z")
_NAME_GONE = "~"
_USUAL = Spelling()
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_SHOWS: dict[str, Callable[[datetime], int | str]] = {
    "%Y": lambda moment: moment.year,
    "%y": lambda moment: moment.year % 100,
    "%m": lambda moment: moment.month,
    "%d": lambda moment: moment.day,
    "%H": lambda moment: moment.hour,
    "%I": lambda moment: moment.hour % 12 or 12,
    "%M": lambda moment: moment.minute,
    "%S": lambda moment: moment.second,
    "%b": lambda moment: _MONTHS[moment.month - 1][:3],
    "%B": lambda moment: _MONTHS[moment.month - 1],
    "%a": lambda moment: _WEEKDAYS[moment.weekday()][:3],
    "%A": lambda moment: _WEEKDAYS[moment.weekday()],
    "%p": lambda moment: "pm" if moment.hour >= 12 else "am",
}
_JAVA = {"yy": "%y", "MMM": "%b", "MMMM": "%b"} | {
    letter: f"%{directive}" for letter, directive in zip("yMdHhmsSaEDZXz", "YmdHIMSfpajzzZ", strict=True)
}
_DAY_DIRECTIVES = {"day_first": "%d %m %Y %y", "month_first": "%m %d %Y %y"}


def by_pattern(cell: str, pattern: str, spelling: Spelling = _USUAL, local: bool = True) -> datetime | None:
    """The cell's moment. `spelling` gives the century and the language."""
    directives, numeric = _without_names(pattern)
    text, names = narrow(cell), {}
    if named := [directive for directive in directives if directive in _NAMED]:
        if (found := _name_finder(pattern).fullmatch(text[:200])) is None:
            return None
        names = dict(zip(map(str.lower, named), found.groups(), strict=True))
        for group in range(len(named), 0, -1):
            text = text[: found.start(group)] + _NAME_GONE + text[found.end(group) :]
    try:
        moment = datetime.strptime(text, numeric)
        if "%y" in directives:
            moment = moment.replace(year=full_year(moment.year, spelling.first_year))
        if "%b" in names:
            moment = moment.replace(month=month_among((plain(names["%b"]),), spelling.language) or 0)
        if "%p" in names and "%I" in directives:
            moment = moment.replace(hour=moment.hour + {False: 0, True: 12, None: 24}[is_afternoon(names["%p"])])
        return (moment if local or not moment.tzinfo else moment.astimezone(UTC)).replace(tzinfo=None)
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=64)
def _without_names(pattern: str) -> tuple[list[str], str]:
    """The pattern's directives and other characters one by one, and the pattern with a mark for each name."""
    pieces = re.findall("(?s)%?.", re.sub("%.", lambda found: _OF_THE_C_LOCALE.get(found[0], found[0]), pattern))
    return pieces, "".join(_NAME_GONE if piece in _NAMED else piece for piece in pieces)


@lru_cache(maxsize=64)
def _name_finder(pattern: str) -> re.Pattern[str]:
    def expression(piece: str) -> str:
        if piece in _NAMED:
            return f"({WORD.replace('+', '++')})"
        if piece == "%z":
            return "(?:Z|[-+][0-9:]+)"
        is_number = len(piece) == 2 and piece != "%%"
        return " ?[0-9]{1,6}" if is_number else r"\s*+" if piece.isspace() else re.escape(piece[-1])

    return re.compile("".join(map(expression, _without_names(pattern)[0])), re.IGNORECASE)


def written(moment: datetime, pattern: str) -> str:
    """The moment as `strftime` writes it, with English names."""
    pieces = _without_names(pattern)[0]
    return moment.strftime("".join(str(_SHOWS[one](moment)).title() if one in _NAMED[:-1] else one for one in pieces))


def from_java(pattern: str) -> str | None:
    """A pattern of Java's, such as `dd/MM/yyyy`, as `strptime` has it; None if it has an unknown field."""
    pieces = [found[0] for found in re.finditer(r"'[^']*'|([A-Za-z])\1*|.", pattern)]
    fields = [_JAVA.get(piece, _JAVA.get(piece[0])) if piece[0].isalpha() else piece.strip("'") for piece in pieces]
    directives = [field for field in fields if field in _JAVA.values()]
    is_usable = None not in fields and "%" not in pattern and len(set(directives)) == len(directives)
    return "".join(map(str, fields)) if is_usable else None


def pattern_of(examples: list[tuple[str, datetime]], order: str | None) -> str | None:
    """The pattern of cells whose moments are known, if one fits most of them. An exported model reads by it."""
    shapes: dict[str, list[tuple[list[str], datetime]]] = {}
    for cell, moment in examples:
        text = ZONE.sub(lambda zone: "\0" * bool(zone[0]), cell.strip(), 1) if ":" in cell else cell.strip()
        shape = re.sub("[0-9]+", "0", re.sub("[A-Za-z]+", "a", text))
        shapes.setdefault(shape, []).append((re.findall("(?s)[0-9]+|[A-Za-z]+|.", text), moment))
    shape, rows = max(shapes.items(), key=lambda item: len(item[1]), default=("", []))
    is_twelve_hour = any(token.lower() in ("am", "pm") for tokens, _ in rows for token in tokens)
    free = [*_DAY_DIRECTIVES.get(order or "", "%Y %y %m %d").split(), "%I" if is_twelve_hour else "%H", "%M", "%S"]
    free += ["%b", "%B", "%a", "%A", "%p"]
    if any(token.lower()[:3] == _SHOWS["%b"](moment) for tokens, moment in rows for token in tokens):
        free.remove("%m")
    pieces: list[str] = []
    for position in range(len(shape)):
        shown = [(tokens[position], moment) for tokens, moment in rows]
        fitting = (one for one in free if all(_value(token) == _SHOWS[one](moment) for token, moment in shown))
        if directive := next(fitting, None):
            free.remove(directive)
        elif shape[position] == "0":
            directive = "%f" if pieces[-2:-1] == ["%S"] else None
        elif len({token for token, _ in shown}) == 1:
            directive = {"\0": "%z", "%": "%%"}.get(shown[0][0], shown[0][0])
        if directive is None:
            return None
        pieces.append(directive)
    return "".join(pieces) if {"%m", "%b", "%B"}.intersection(pieces) else None


def _value(token: str) -> int | str:
    return int(token) if token.isascii() and token.isdigit() else token.lower()
