"""JSON: a list of records, one record on each line, or the shapes that pandas writes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from foldwise.errors import InvalidInput, TooLarge, shown
from foldwise.schemas.datasets import Reading
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables.cleanup.row_shapes import Row
from foldwise.tables.formats.dialects import LONGEST_ROW
from foldwise.tables.formats.rows import table_from_rows
from foldwise.tables.raw_table import RawTable, check_shape
from foldwise.tables.types.text import as_text

_START = re.compile(rb'\s*(?:```\w*\s+)?(?:\{\s*["}]|\[\s*(?:\{|\[\s*["\d\-\]ntf]|\]\s*$))')
_SHAPES = 'Upload a list of records, such as [{"x": 1, "y": 2}], or one record on each line.'
_MEMORY_PER_BYTE = 16
_BATCH = 1000


def is_json(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_START.match(file.read(4096)))


def read_json(path: Path, options: ReadOptions, limits: Limits, known: Sequence[str]) -> RawTable:
    try:
        if _has_a_record_a_line(path):
            return table_from_records(_lines(path), limits)
        most = limits.max_unpacked_bytes // _MEMORY_PER_BYTE
        if path.stat().st_size > most:
            raise TooLarge(
                "file",
                f"is one JSON document of more than {most:,} bytes, a sixteenth of max_unpacked_bytes. "
                "Save one record on each line.",
            )
        text = re.sub(r"\A\s*```\w*|```\s*\Z", "", path.read_text(encoding="utf-8"))
        return _from_document(_parsed(text, 1), options, limits, known)
    except RecursionError as error:
        raise InvalidInput("file", f"is JSON that nests too deeply. {_SHAPES}") from error


def flat_record(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """The record with a key such as `address.city` for each field of a record within the record."""
    if not prefix and dict not in map(type, record.values()):
        return record
    flat = {}
    for key, value in record.items():
        flat.update(flat_record(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value})
    return flat


def _parsed(text: str, line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        place = f"line {line + error.lineno - 1}, column {error.colno}"
        raise InvalidInput("file", f"is not valid JSON at {place}: {error.msg}. Correct it there.") from error
    except ValueError as error:
        raise InvalidInput("file", "has a number of thousands of digits. Put it in quotes.") from error


def _filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    with path.open(encoding="utf-8") as file:
        for line, text in enumerate(iter(lambda: file.readline(LONGEST_ROW), ""), 1):
            if text.strip() and not text.startswith("```"):
                yield line, text.strip()


def _has_a_record_a_line(path: Path) -> bool:
    first = [text for _, text in islice(_filled_lines(path), 2)]
    return len(first) == 2 and first[0].startswith("{") and first[0].endswith("}") and first[1].startswith("{")


def _lines(path: Path) -> Iterator[Any]:
    return (_parsed(text, line) for line, text in _filled_lines(path))


def _from_document(document: Any, options: ReadOptions, limits: Limits, known: Sequence[str]) -> RawTable:
    if isinstance(document, dict):
        values = list(document.values())
        tables = [
            key for key, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list) and not tables:
            return _from_lists(
                [document["columns"], *document["data"]], options.model_copy(update={"header_row": 1}), limits, known
            )
        if len(tables) > 1:
            raise InvalidInput("file", f"has records under both {shown(tables[0])} and {shown(tables[1])}. {_SHAPES}")
        if tables:
            document = document[tables[0]]
        elif values and all(isinstance(value, list) for value in values):
            if len(set(map(len, values))) > 1:
                raise InvalidInput("file", f"has columns of different lengths. {_SHAPES}")
            return table_from_records(
                (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)), limits
            )
        elif values and all(isinstance(value, dict) for value in values):
            return table_from_records(_from_keyed(document, limits), limits)
        else:
            document = [document]
    if document and isinstance(document[0], list):
        return _from_lists(document, options, limits, known)
    return table_from_records(document, limits)


def _from_keyed(document: dict[str, dict[str, Any]], limits: Limits) -> Iterable[dict[str, Any]]:
    """Columns of cells by row number, as pandas writes by default; or else records by their labels."""
    labels = dict.fromkeys(label for cells in document.values() for label in cells)
    if not all(label.isdigit() for label in labels):
        return ({"": label, **record} for label, record in document.items())
    check_shape(len(labels), len(document), limits)
    return ({name: cells.get(label) for name, cells in document.items()} for label in labels)


def _from_lists(rows: list[Any], options: ReadOptions, limits: Limits, known: Sequence[str]) -> RawTable:
    for number, cells in enumerate(rows, 1):
        if not isinstance(cells, list) or len(cells) != len(rows[0]):
            raise InvalidInput(
                "file", f"record {number} is no list of {len(rows[0])} cells, as the first is. {_SHAPES}"
            )
    check_shape(0, len(rows[0]), limits)
    texts = (Row(number, [as_text(cell) or "" for cell in cells]) for number, cells in enumerate(rows, 1))
    return table_from_rows(texts, Reading(format="json"), options, limits, known)


def table_from_records(records: Iterable[Any], limits: Limits) -> RawTable:
    chunks: dict[str, list[pa.Array]] = {}
    rows = 0
    source = iter(records)
    while batch := list(islice(source, _BATCH)):
        for position, record in enumerate(batch):
            if not isinstance(record, dict):
                raise InvalidInput("file", f"record {rows + position + 1} is {shown(record)}. {_SHAPES}")
        batch = [flat_record(record) for record in batch]
        new = dict.fromkeys(key for record in batch for key in record if key not in chunks)
        check_shape(rows + len(batch), len(chunks) + len(new), limits)
        before = pa.nulls(rows if new else 0, pa.string())
        chunks.update({key: [before] for key in new})
        empty: list[str | None] = [None] * len(batch)
        cells: defaultdict[str, list[str | None]] = defaultdict(empty.copy)
        for position, record in enumerate(batch):
            for key, value in record.items():
                cells[key][position] = as_text(value)
        absent = pa.nulls(len(batch), pa.string())
        for key, column in chunks.items():
            column.append(pa.array(cells[key], pa.string()) if key in cells else absent)
        rows += len(batch)
    return RawTable(list(chunks), [pa.chunked_array(column) for column in chunks.values()], Reading(format="json"))
