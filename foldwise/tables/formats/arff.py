"""ARFF, the format of Weka and OpenML. SciPy's reader takes no strings and no sparse rows."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path

from foldwise.errors import InvalidInput, shown
from foldwise.schemas.datasets import Reading
from foldwise.schemas.limits import Limits
from foldwise.tables.cleanup.row_shapes import Row
from foldwise.tables.formats.dialects import LONGEST_ROW
from foldwise.tables.formats.rows import append_rows
from foldwise.tables.raw_table import Declared, RawTable, check_shape
from foldwise.tables.types.dates.patterns import from_java

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(\w+)\s*({_QUOTED}|[^\s%]*)).*")
_VALUE = re.compile(rf"""((?:[^,'"]++|{_QUOTED})*+)(?:,|$)""")
_DECLARED = {
    **dict.fromkeys(("numeric", "real", "integer"), Declared("number")),
    "date": Declared("date"),
    "nominal": Declared("category", lists_levels=True),
    "string": Declared("words"),
}


def is_arff(path: Path) -> bool:
    first = [text.lower() for _, text in islice(_lines(path), 2)]
    return len(first) == 2 and first[0].startswith("@relation") and first[1].startswith("@attribute")


def read_arff(path: Path, limits: Limits) -> RawTable:
    """Each column has the type that its attribute declares."""
    raw, lines, levels = RawTable([], [], Reading(format="arff", separator=",")), _lines(path), dict[int, list[str]]()
    declarations = takewhile(lambda found: not found[1].lower().startswith("@data"), islice(lines, 1, None))
    for position, (line, text) in enumerate(declarations):
        check_shape(0, position + 1, limits)
        found = _ATTRIBUTE.fullmatch(text)
        if not found or (kind := (found[3] or "nominal").lower()) not in _DECLARED:
            raise _invalid(line, "is no attribute of numbers, dates, levels or strings")
        raw.names.append(_unquoted(found[1]))
        raw.declared[position] = _DECLARED[kind]
        if kind == "nominal":
            levels[position] = list(map(_unquoted, _values(found[2], line)))
        elif kind == "date" and found[4]:
            raw.declared[position] = Declared("date", date_format=from_java(_unquoted(found[4])))
    # A sparse row leaves out zeros and first levels.
    zeros = [levels[at][0] if levels.get(at) else "0" for at in range(len(raw.names))]
    allowed = {position: {"", *values} for position, values in levels.items()}
    append_rows(raw, (Row(line, _cells(text, line, zeros, allowed)) for line, text in lines), limits)
    raw.lines = None  # Every row is data.
    return raw


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open(encoding="utf-8") as file:
        for line, text in enumerate(iter(lambda: file.readline(LONGEST_ROW), ""), 1):
            if (text := text.strip()) and not text.startswith("%"):
                yield line, text


def _cells(text: str, line: int, zeros: list[str], allowed: dict[int, set[str]]) -> list[str]:
    if text.startswith("{") and text.endswith("}"):
        cells = zeros.copy()
        for pair in filter(None, _values(text[1:-1], line)):
            found = re.fullmatch(r"([0-9]{1,9})\s+(.+)", pair)
            if not found or int(found[1]) >= len(cells):
                raise _invalid(line, f"has {shown(pair, 30)}, which is no attribute's number and a value")
            cells[int(found[1])] = _unquoted(found[2])
    else:
        cells = list(map(_unquoted, _values(text, line)))
    if len(cells) != len(zeros):
        raise _invalid(line, f"has {len(cells):,} values for {len(zeros):,} attributes")
    if wrong := [cells[position] for position, levels in allowed.items() if cells[position] not in levels]:
        raise _invalid(line, f"has {shown(wrong[0])}, which its attribute does not list")
    return cells


def _values(text: str, line: int) -> Iterator[str]:
    """What stands between the commas that are not in quotes."""
    start = 0
    while start < len(text):
        if (found := _VALUE.match(text, start)) is None:
            raise _invalid(line, "opens a quote that it does not close")
        yield found[1].strip()
        start = found.end()


def _unquoted(value: str) -> str:
    """The text of a name or a cell; empty for a missing value."""
    if not value.startswith(("'", '"')):
        return "" if value == "?" else value
    return re.sub(r"\\(.)", lambda found: {"n": "\n", "r": "\r", "t": "\t"}.get(found[1], found[1]), value[1:-1])


def _invalid(line: int, cause: str) -> InvalidInput:
    return InvalidInput("file", f"is not valid ARFF: line {line} {cause}. Correct it, or save it as CSV.")
