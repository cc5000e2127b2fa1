"""From raw cells to a typed, profiled table."""

from collections import Counter
from dataclasses import replace

import pyarrow as pa

from foldwise.caller_input.name_matching import clean, match_names
from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.schemas.datasets import RULES, ColumnType, Profile
from foldwise.schemas.notices import Notice
from foldwise.schemas.read_options import DATE_ORDERS, ReadOptions, RerunOptions
from foldwise.tables.cleanup.names import named_like_saved_index, unique_names
from foldwise.tables.hashing import content_hash
from foldwise.tables.new_rows.like_earlier import earlier_columns, type_like_earlier
from foldwise.tables.profiling import profile_column, profiled_table, room_for_levels
from foldwise.tables.raw_table import Declared, RawTable
from foldwise.tables.table import Table
from foldwise.tables.types.codes import without_codes
from foldwise.tables.types.columns import file_decimal, type_column
from foldwise.tables.types.missing import MARKERS, Markers
from foldwise.tables.types.text import counted, listed
from foldwise.tables.types.typed import RawColumn, Typed, TypingContext

_MANY_ROWS = 100_000


def assemble(raw: RawTable, options: ReadOptions) -> Table:
    names, notices = unique_names(raw.names)
    wanted = {position: declared.type for position, declared in raw.declared.items()} | _wanted_types(names, options)
    markers = Markers().with_options(options)
    decimal = options.decimal or file_decimal(raw.columns)
    raw.reading = raw.reading.model_copy(
        update={
            "decimal": decimal,
            "missing": [clean(marker) for marker in markers.missing],
            "not_missing": list(markers.not_missing),
            "options": options.model_dump(mode="json", exclude_defaults=True),
            "rules": RULES,
        }
    )
    room = room_for_levels(len(names))
    context = TypingContext(options, markers, decimal, raw.reading.separator, raw.place, room)
    before = options.earlier if isinstance(options, RerunOptions) else None
    earlier = earlier_columns(before, names) if before else {}
    read = [
        _take_column(raw, at, RawColumn(name, raw.columns[at], wanted.get(at), context, earlier.get(at)), before)
        for at, name in enumerate(names)
    ]
    read = without_codes(read, names, markers, earlier, before.reading if before else raw.reading)
    has_header = raw.reading.header_row != 0
    columns = []
    said_missing: Counter[str] = Counter()
    for position, (given, name, typed) in enumerate(zip(raw.names, names, read, strict=True)):
        saved_index = has_header and named_like_saved_index(given) and (position == 0 or bool(given.strip()))
        column, profile_notices = profile_column(name, typed, saved_index, room)
        columns.append(column)
        notices += typed.notices + profile_notices
        said_missing.update(typed.markers)
    pattern = options.date_format
    if pattern and pattern not in DATE_ORDERS and not any(column.type == "date" for column in columns):
        raise InvalidInput("date_format", f"no column has dates like {shown(pattern)}. Correct it, or leave it out.")
    notices = raw.notices + notices + _marker_notices(said_missing)
    if raw.rows > _MANY_ROWS:  # The pieces of the columns lay among one another, and are only now all free.
        pa.default_memory_pool().release_unused()
    data = pa.Table.from_arrays([typed.values for typed in read], names)
    encoded = {name: typed.encoded for name, typed in zip(names, read, strict=True) if typed.encoded is not None}
    return profiled_table(data, columns, raw.reading, notices, content_hash(data, encoded))


def _take_column(raw: RawTable, position: int, source: RawColumn, before: Profile | None) -> Typed:
    """Type a column and let go of its text."""
    if raw.rows > _MANY_ROWS:
        pa.default_memory_pool().release_unused()
    if declared := raw.declared.get(position):
        source = replace(source, context=_as_declared(source.context, declared))
    shows_percentages = (raw.names[position] or source.name) in raw.percent_columns
    if before and source.earlier:
        typed = type_like_earlier(source, before.reading, raw, shows_percentages)
    else:
        typed = type_column(source)
        if shows_percentages and typed.type == "number" and not typed.spelling.unit:
            typed = _as_fractions(source.name, typed)
    if declared and declared.is_duration and typed.type == "number" and not typed.spelling.duration:
        typed = replace(typed, spelling=typed.spelling.model_copy(update={"duration": "hours"}))
    if raw.rows > _MANY_ROWS and typed.type == "number" and typed.values.num_chunks > 1:
        # In one piece, the column is itself the array that learners read, and a job holds no second copy of it.
        typed = replace(typed, values=pa.chunked_array([typed.values.combine_chunks()]))
    raw.columns[position] = typed.values
    return typed


def _as_declared(context: TypingContext, declared: Declared) -> TypingContext:
    options, markers = context.options, context.markers
    if declared.lists_levels:
        options = options.model_copy(update={"merge_levels": False})
        markers = replace(markers, not_missing=tuple(MARKERS))
    if declared.date_format:
        options = options.model_copy(update={"date_format": declared.date_format})
    return replace(context, options=options, markers=markers)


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
