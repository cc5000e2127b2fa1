"""From raw cells to a typed, profiled table."""

from collections import Counter
from dataclasses import replace

import pyarrow as pa

from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.name_matching import clean, match_names
from foldwise.schemas.datasets import ColumnType
from foldwise.schemas.notices import Notice
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables.cleanup.names import named_like_saved_index, unique_names
from foldwise.tables.hashing import content_hash
from foldwise.tables.profiling import profile_column, profiled_table, room_for_levels
from foldwise.tables.raw_table import RawTable
from foldwise.tables.table import Table
from foldwise.tables.types.columns import file_decimal, type_column
from foldwise.tables.types.dates import ORDERS
from foldwise.tables.types.missing import Markers
from foldwise.tables.types.text import as_text, counted, listed
from foldwise.tables.types.typed import Typed, TypingContext

_MANY_ROWS = 100_000


def assemble(raw: RawTable, options: ReadOptions) -> Table:
    names, notices = unique_names(raw.names)
    wanted = raw.declared | _wanted_types(names, options)
    markers = Markers(
        tuple(as_text(marker) or "" for marker in options.missing or ()), tuple(map(clean, options.not_missing or ()))
    )
    decimal = options.decimal or file_decimal(raw.columns)
    room = room_for_levels(len(names))
    context = TypingContext(options, markers, decimal, raw.reading.separator, raw.place, room)
    has_header = raw.reading.header_row != 0
    values, columns, encoded = [], [], {}
    said_missing: Counter[str] = Counter()
    for position, name in enumerate(names):
        typed = _take_column(raw, position, name, wanted.get(position), context)
        given = raw.names[position]
        if (given or name) in raw.percent_columns and typed.type == "number" and not typed.spelling.unit:
            typed = _as_fractions(name, typed)
        saved_index = has_header and named_like_saved_index(given) and (position == 0 or bool(given.strip()))
        column, profile_notices = profile_column(name, typed, saved_index, room)
        values.append(typed.values)
        columns.append(column)
        if typed.encoded is not None:
            encoded[name] = typed.encoded
        notices += typed.notices + profile_notices
        said_missing.update(typed.markers)
    pattern = options.date_format
    if pattern and pattern not in ORDERS and not any(column.type == "date" for column in columns):
        raise InvalidInput("date_format", f"no column has dates like {shown(pattern)}. Correct it, or leave it out.")
    reading = raw.reading.model_copy(
        update={
            "decimal": decimal,
            "missing": [clean(marker) for marker in markers.missing],
            "not_missing": list(markers.not_missing),
            "options": options.model_dump(mode="json", exclude_defaults=True),
        }
    )
    notices = raw.notices + notices + _marker_notices(said_missing)
    data = pa.Table.from_arrays(values, names)
    return profiled_table(data, columns, reading, notices, content_hash(data, encoded))


def _take_column(raw: RawTable, position: int, name: str, wanted: ColumnType | None, context: TypingContext) -> Typed:
    """Type a column and let go of its text."""
    cells, raw.columns[position] = raw.columns[position], None
    typed = type_column(name, cells, wanted, context)
    if len(cells) > _MANY_ROWS:
        del cells
        pa.default_memory_pool().release_unused()
    return typed


def _as_fractions(name: str, typed: Typed) -> Typed:
    message = (
        f"{shown(name)}: the workbook shows percentages, which were read as it stores them: 25% is 0.25. "
        "In new rows, write 25% or 0.25."
    )
    notices = [*typed.notices, Notice(code="percent_scale", message=message, column=name)]
    return replace(typed, spelling=typed.spelling.model_copy(update={"percent_as_fraction": True}), notices=notices)


def _wanted_types(names: list[str], options: ReadOptions) -> dict[int, ColumnType]:
    given = options.column_types or {}
    wanted = {}
    for (name, kind), position in zip(given.items(), match_names(list(given), names, "column_types"), strict=True):
        if position is None:
            raise InvalidInput("column_types", f"the file has no column {shown(name)}. {suggestion(name, names)}")
        wanted[position] = kind
    return wanted


def _marker_notices(markers: Counter[str]) -> list[Notice]:
    del markers[""]
    if not markers:
        return []
    found = [f"{shown(marker, 30)} ({counted(count, 'cell')})" for marker, count in markers.most_common(8)]
    message = f"Read as missing: {listed(found, len(markers), 8)}. If one is a level, upload with it in `not_missing`."
    return [Notice(code="missing_markers", message=message)]
