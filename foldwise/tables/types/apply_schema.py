"""New rows, read as a stored dataset's were, for predictions and tests."""

from collections import Counter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.name_matching import clean, match_names
from foldwise.schemas.datasets import Column, Profile
from foldwise.schemas.notices import Notice
from foldwise.tables.formats.records import flat_record
from foldwise.tables.profiling import capped
from foldwise.tables.table import Table
from foldwise.tables.types import dates, numbers
from foldwise.tables.types.columns import stored_as_text
from foldwise.tables.types.levels import level_key
from foldwise.tables.types.missing import MARKERS, Markers
from foldwise.tables.types.parse_failures import LONGEST_SPELLING, MOST_SPELLINGS, lost_cells, parse_failures
from foldwise.tables.types.text import STORED, as_text, blank, counted, listed, map_distinct

_OTHER = "dataset_id"


def conform_records(rows: list[dict[str, Any]], profile: Profile, names: list[str]) -> tuple[pa.Table, list[Notice]]:
    """The columns `names` of JSON rows. Each row must have each of them, if only as null."""
    columns, markers = _columns(profile, names), _markers(profile)
    keys_by_shape: dict[tuple[str, ...], list[str]] = {}
    picked = []
    for number, row in enumerate(map(flat_record, rows)):
        shape = tuple(row)
        if shape not in keys_by_shape:
            given = [str(key) for key in shape]
            positions = _positions(columns, given, f"rows[{number}]", "Give each row a value for it, or null.")
            keys_by_shape[shape] = [shape[position] for position in positions]
        picked.append([as_text(row[key]) for key in keys_by_shape[shape]])
    values, notices = [], []
    for position, column in enumerate(columns):
        cells = pa.chunked_array([[row[position] for row in picked]], pa.string())
        read, failures = _read(cells, column, markers)
        # One cell of a request is a mistake to report, unless the upload had the like.
        seen = column.spelling.read_as_missing
        new = [cell for cell in failures if clean(cell)[:LONGEST_SPELLING] not in seen]
        if new and len(seen) < MOST_SPELLINGS:
            field = f"rows[{pc.index(cells, new[0]).as_py()}].{column.name}"
            raise InvalidInput(
                field, f"{shown(clean(new[0]))} is no {_kind(column)}. Send one, or null if it is unknown."
            )
        values.append(read)
        notices += _notices(column, read, failures)
    return _table(values, columns, len(rows)), capped(notices)


def conform_table(other: Table, profile: Profile, names: list[str]) -> tuple[pa.Table, list[Notice]]:
    """The columns `names` of another dataset, which was typed by its own cells and perhaps differently."""
    columns, markers = _columns(profile, names), _markers(profile)
    positions = _positions(columns, other.data.column_names, _OTHER, "Upload it again with that column.")
    values, notices = [], []
    for column, position in zip(columns, positions, strict=True):
        theirs = other.profile.columns[position]
        read, failures = _convert(other.data.column(position), theirs, column, markers)
        if failures.total() > max(2, len(read) / 10) or (failures and read.null_count == len(read)):
            raise InvalidInput(
                _OTHER,
                f"{shown(theirs.name)} must hold {_kind(column, 's')}, but has {counted(failures.total(), 'cell')} "
                "like "
                f"{shown(failures.most_common(1)[0][0])}. Correct them, or upload it with them in `missing`.",
            )
        values.append(read)
        notices += _notices(column, read, failures)
    return _table(values, columns, other.data.num_rows), capped(notices)


def _columns(profile: Profile, names: list[str]) -> list[Column]:
    by_name = {column.name: column for column in profile.columns}
    return [by_name.get(name) or profile.column(name, "features") for name in names]


def _markers(profile: Profile) -> Markers:
    return Markers(tuple(profile.reading.missing), tuple(profile.reading.not_missing))


def _table(values: list[pa.ChunkedArray], columns: list[Column], rows: int) -> pa.Table:
    if not columns:
        return pa.table({"": pa.nulls(rows)}).select([])
    return pa.Table.from_arrays(values, [column.name for column in columns])


def _positions(columns: list[Column], given: list[str], field: str, remedy: str) -> list[int]:
    positions = match_names([column.name for column in columns], given, field)
    if absent := [column.name for column, position in zip(columns, positions, strict=True) if position is None]:
        spare = [given[position] for position in sorted(set(range(len(given))) - set(positions))]
        guess = suggestion(absent[0], spare)
        hint = f" {guess}" if guess.startswith("Did") else ""
        raise InvalidInput(field, f"has no column {listed([shown(name) for name in absent], most=10)}.{hint} {remedy}")
    return [position for position in positions if position is not None]


def _kind(column: Column, plural: str = "") -> str:
    if column.type == "date":
        return f"date{plural} like 2024-01-31"
    return f"number{plural}" + (f" in {shown(column.spelling.unit)}" if column.spelling.unit else "")


def _read(cells: pa.ChunkedArray, column: Column, markers: Markers) -> tuple[pa.ChunkedArray, Counter[str]]:
    """Text by a column's spelling, and the cells that do not fit it."""
    spelling = column.spelling
    if column.type == "number":
        spelling = spelling.model_copy(update={"decimal": spelling.decimal or "."})
        values = _as_stored(numbers.read_numbers(cells, spelling), column, markers)
    elif column.type == "date":
        values = dates.DateCells(cells).read(spelling.date_format)
        values = blank(values, map_distinct(cells, markers.is_declared, pa.bool_()))
    else:
        return _levels(cells, column, markers), Counter()
    return values, parse_failures(lost_cells(cells, values), markers, spelling)


def _as_stored(values: pa.ChunkedArray, column: Column, markers: Markers) -> pa.ChunkedArray:
    """Integers for a column of them, unless a new number has a fraction."""
    values = numbers.without_declared(values, markers, ".")
    if not column.whole:
        return values.cast(pa.float64(), safe=False)
    return values.cast(pa.int64()) if values.null_count == len(values) else numbers.integers_if_possible(values)


def _levels(cells: pa.ChunkedArray, column: Column, markers: Markers, unit: str = "") -> pa.ChunkedArray:
    known = {level.value: level.value for level in column.levels} | column.spelling.merged
    missing = markers.among_levels(known) - set(known) if known else MARKERS.difference(markers.not_missing)
    missing = missing | set(column.spelling.read_as_missing)
    alike = {} if column.spelling.exact_levels else {level_key(old): new for old, new in known.items()}
    by_value: dict[float, set[str]] = {}
    for level in known.values():
        if (number := numbers.parse_number(level)) and numbers.same_unit(number.unit, unit):
            by_value.setdefault(float(number.digits(column.spelling.decimal) or 0), set()).add(level)
    complete = len(column.levels) == column.distinct

    def read(cell: str) -> str | None:
        text = clean(cell)
        if text in known:
            return known[text]
        if text in missing or markers.is_declared(text):
            return None
        if level_key(text) in alike:
            return alike[level_key(text)]
        # A file or a JSON writer that took the level 007 or 2.50 for a number has 7 or 2.5.
        number = numbers.parse_number(STORED + text) if complete or cell.startswith(STORED) else None
        same = by_value.get(float(number.point or 0), set()) if number and len(text) < 16 else set()
        return next(iter(same)) if len(same) == 1 else _padded(text, known)

    return map_distinct(cells, read, pa.string())


def _padded(text: str, known: dict[str, str]) -> str:
    """With the leading zeros of a column of codes of one width."""
    if not (text.isdigit() and any(level.startswith("0") and len(level) > 1 for level in known)):
        return text
    widths = {len(level) if level.isdigit() else 0 for level in known}
    return text.zfill(widths.pop()) if len(widths) == 1 else text


def _convert(
    values: pa.ChunkedArray, theirs: Column, column: Column, markers: Markers
) -> tuple[pa.ChunkedArray, Counter[str]]:
    if column.type in ("category", "text"):
        return _convert_to_levels(values, theirs, column, markers), Counter()
    if values.null_count == len(values):
        return _read(pa.chunked_array([pa.nulls(len(values), pa.string())]), column, markers)
    if theirs.type == column.type == "number":
        _check_same_numbers(theirs, column)
        return _as_stored(values, column, markers), Counter()
    if theirs.type == column.type == "date":
        order = column.spelling.date_format
        differs = theirs.date_ambiguous and order in dates.ORDERS and order != theirs.spelling.date_format
        return dates.swap_day_and_month(values) if differs else values, Counter()
    return _read(values if values.type == pa.string() else stored_as_text(values), column, markers)


def _check_same_numbers(theirs: Column, column: Column) -> None:
    new, old = theirs.spelling, column.spelling
    if new.unit and old.unit and not numbers.same_unit(new.unit, old.unit):
        raise InvalidInput(
            _OTHER, f"{shown(theirs.name)} is in {shown(new.unit)}, but g learned it in {shown(old.unit)}. Convert it."
        )
    if new.decimal_guessed and (old.decimal or ".") != new.decimal:
        raise InvalidInput(
            _OTHER,
            f"{shown(theirs.name)} was guessed to have the decimal mark {new.decimal!r}, which the training data does "
            "not have. Upload it again with its `decimal`.",
        )


def _convert_to_levels(values: pa.ChunkedArray, theirs: Column, column: Column, markers: Markers) -> pa.ChunkedArray:
    cells = values if values.type == pa.string() else stored_as_text(values)
    if theirs.type == "date":
        written = pa.chunked_array([[level.value for level in column.levels]], pa.string())
        moments = stored_as_text(dates.DateCells(written).read(theirs.spelling.date_format))
        cells = pc.coalesce(written.take(pc.index_in(cells, moments.combine_chunks(), skip_nulls=True)), cells)
    # Among its few rows, the other file may have taken one of our levels for a missing value.
    known = {level_key(level.value) for level in column.levels}
    lost = theirs.spelling.read_as_missing
    if levels := [
        cell for cell in lost if level_key(cell) in known and (cell not in MARKERS or _is_level(cell, column))
    ]:
        if len(lost) > 1:
            raise InvalidInput(
                _OTHER,
                f"{shown(levels[0])} in {shown(theirs.name)} was read as missing, but is a level of the training data. "
                "Upload it again with `column_types` set to category for that column, and the level in `not_missing`.",
            )
        cells = cells.fill_null(levels[0])
    return _levels(cells, column, markers, theirs.spelling.unit or "")


def _is_level(cell: str, column: Column) -> bool:
    return any(level.value == cell for level in column.levels)


def _notices(column: Column, values: pa.ChunkedArray, failures: Counter[str]) -> list[Notice]:
    if failures:
        examples = listed([shown(clean(cell), 40) for cell, _ in failures.most_common(5)], len(failures))
        message = (
            f"{counted(failures.total(), 'cell')} that did not fit a column of {_kind(column, 's')} became missing"
        )
        return [Notice(code="stray_cells", message=f"{shown(column.name)}: {message}: {examples}.", column=column.name)]
    if column.type != "category" or len(column.levels) < column.distinct:
        return []
    known = {level.value for level in column.levels}
    unseen = [level for level in pc.unique(values).drop_null().to_pylist() if level not in known]
    if not unseen:
        return []
    examples = listed([shown(level, 40) for level in unseen[:5]], len(unseen))
    message = f"{shown(column.name)}: the training data has no level {examples}. Check the spelling."
    return [Notice(code="unseen_level", message=message, column=column.name)]
