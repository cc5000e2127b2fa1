"""ARFF, the format of Weka and OpenML."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from foldwise.errors import InvalidInput, shown
from foldwise.schemas.datasets import Reading
from foldwise.schemas.limits import Limits
from foldwise.tables.formats.dialects import LONGEST_ROW
from foldwise.tables.formats.records import table_from_records
from foldwise.tables.raw_table import RawTable

_DECLARATION = re.compile(r"(?i)^\s*(@relation|@attribute)\s+")
_TYPED = re.compile(r"""(?i)(@attribute (?:'[^']*'|"[^"]*"|\S+))\s+(?:numeric|real|integer|date|string)\b.*""")


def is_arff(path: Path) -> bool:
    with path.open(encoding="utf-8") as file:
        lines = (line.strip().lower() for line in file.read(2**18).splitlines())
    first = list(islice((line for line in lines if line and not line.startswith("%")), 2))
    return len(first) == 2 and first[0].startswith("@relation") and first[1].startswith("@attribute")


def read_arff(path: Path, limits: Limits) -> RawTable:
    """A nominal attribute is a category. The others are typed by their cells, as in any text file."""
    # This is liac-arff, with which scikit-learn reads OpenML. SciPy's reader takes no strings and no sparse rows.
    from sklearn.externals import _arff as arff

    try:
        with path.open(encoding="utf-8") as file:
            found = arff.load(_as_strings(iter(lambda: file.readline(LONGEST_ROW), "")), return_type=arff.DENSE_GEN)
            names = [name for name, _ in found["attributes"]]
            records = (dict(zip(names, row, strict=True)) for row in found["data"])
            raw = table_from_records(records, limits)
    except InvalidInput:
        raise
    except (arff.ArffException, ValueError, IndexError, TypeError) as error:
        raise InvalidInput("file", f"is not valid ARFF ({_reason(error)}). Correct it, or save it as CSV.") from error
    raw.declared = {at: "category" for at, (_, kind) in enumerate(found["attributes"]) if isinstance(kind, list)}
    # `format` keeps to the values that every released client knows, and ARFF's rows are delimited by commas.
    raw.reading = Reading(format="delimited", separator=",")
    return raw


def _as_strings(lines: Iterable[str]) -> Iterator[str]:
    """The library reads no dates, and cuts the fraction off a cell that is declared an integer."""
    for line in lines:
        line = _DECLARATION.sub(r"\1 ", line).strip()
        yield f"{typed[1]} STRING" if (typed := _TYPED.fullmatch(line)) else line


def _reason(error: Exception) -> str:
    """The library's message has a place for the line, which it does not know while rows are streamed."""
    message = getattr(error, "message", None) or str(error)
    line = getattr(error, "line", -1)
    return shown(message.replace("%d", str(line)) if line > 0 else re.sub(",? (at|in) line %d", "", message), 120)
