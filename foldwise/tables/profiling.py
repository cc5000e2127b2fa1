"""What is stored about typed columns, so that checking a spec or showing a dataset reads no rows."""

import heapq
from collections import Counter
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foldwise.errors import shown
from foldwise.schemas.datasets import Column, Level, Profile, Reading
from foldwise.schemas.notices import Notice
from foldwise.tables.cleanup.names import named_like_id
from foldwise.tables.hashing import content_hash
from foldwise.tables.table import Table
from foldwise.tables.types.codes import suspected_code
from foldwise.tables.types.dates import numbers_like_dates
from foldwise.tables.types.levels import MOST_CATEGORY_LEVELS
from foldwise.tables.types.numbers import sorted_values
from foldwise.tables.types.periods import may_be_months
from foldwise.tables.types.text import counted, value_counts
from foldwise.tables.types.typed import Typed

_FIRST_ROWS, _FIRST_CELLS, _LONGEST_SHOWN = 10, 5000, 80
_MOST_OF_A_CODE = 20


def room_for_levels(columns: int) -> int:
    """How many characters each column's levels may take, so that all of them stay near a megabyte."""
    return min(max(1_000_000 // max(columns, 1), 150), 20_000)


def profile_column(name: str, typed: Typed, saved_index: bool, room: int) -> tuple[Column, list[Notice]]:
    values = typed.values
    rows = len(values)
    notices = []
    facts: dict[str, Any]
    if typed.type == "number":
        ordered = sorted_values(values)
        facts = _number_facts(ordered)
        notices = _number_notices(name, ordered, facts["distinct"])
    elif typed.type == "date":
        ordered = sorted_values(values.cast(pa.int64()))
        ends = pc.min_max(values).as_py()
        facts = {"distinct": _distinct(ordered), "minimum": _shown(ends["min"]), "maximum": _shown(ends["max"])}
    elif typed.type == "category":
        facts = _level_facts(typed, room)
    else:
        facts = {"distinct": pc.count_distinct(values).as_py()}
    if rows and values.null_count == rows:
        notices.append(Notice(code="empty_column", message=f"{shown(name)} has no values.", column=name))
    column = Column(
        name=name,
        type=typed.type,
        missing=values.null_count,
        is_id=_is_id(name, values, facts["distinct"], saved_index),
        date_ambiguous=typed.date_ambiguous,
        spelling=typed.spelling,
        **facts,
    )
    return column, notices


def profiled_table(
    data: pa.Table, columns: list[Column], reading: Reading, notices: list[Notice], digest: str
) -> Table:
    head = data.slice(0, min(_FIRST_ROWS, max(_FIRST_CELLS // max(len(columns), 1), 1)))
    cells = [
        values.to_pylist() if column.type == "number" else [_shown(value) for value in values.to_pylist()]
        for column, values in zip(columns, head.columns, strict=True)
    ]
    profile = Profile(
        rows=data.num_rows,
        columns=columns,
        content_hash=digest,
        notices=capped(notices),
        reading=reading,
        first_rows=[list(row) for row in zip(*cells, strict=True)],
    )
    return Table(data, profile)


def subset(table: Table, rows: Any) -> Table:
    """These rows, by number, as a table of their own. Its columns keep their types, spellings and standing as IDs."""
    data = table.data.take(pa.array(np.asarray(rows, np.int64)))
    room = room_for_levels(data.num_columns)
    columns = []
    for old, values in zip(table.profile.columns, data.columns, strict=True):
        column, _ = profile_column(old.name, Typed(values, old.type, old.spelling, old.date_ambiguous), False, room)
        columns.append(column.model_copy(update={"is_id": old.is_id}))
    return profiled_table(data, columns, table.profile.reading, table.profile.notices, content_hash(data))


def capped(notices: list[Notice]) -> list[Notice]:
    """The first 20 notices of each code, and one that counts the rest."""
    seen: Counter[str] = Counter()
    kept = []
    for notice in notices:
        seen[notice.code] += 1
        if seen[notice.code] <= _MOST_OF_A_CODE or notice.column is None:
            kept.append(notice)
    rest = seen - Counter(notice.code for notice in kept)
    return kept + [
        Notice(code=code, message=f"The same holds for {counted(count, 'more column')}.")
        for code, count in rest.items()
    ]


def _shown(value: str | datetime | None) -> str | None:
    if isinstance(value, datetime):
        return value.isoformat().removesuffix("T00:00:00")
    return value if value is None or len(value) <= _LONGEST_SHOWN else value[: _LONGEST_SHOWN - 1] + "…"


def _distinct(ordered: NDArray[Any]) -> int:
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))


def _number_facts(ordered: NDArray[Any]) -> dict[str, Any]:
    count = len(ordered)
    facts: dict[str, Any] = {"distinct": _distinct(ordered), "whole": ordered.dtype.kind == "i"}
    if count:
        low, high = ordered[0].item(), ordered[-1].item()
        scale = 1e300 if max(-low, high) > 1e290 else 1  # Or the sum would overflow.
        mean = float((ordered if scale == 1 else ordered / scale).sum(dtype=np.float64)) / count * scale
        median = float(ordered[(count - 1) // 2]) / 2 + float(ordered[count // 2]) / 2
        facts.update(minimum=low, maximum=high, mean=min(max(mean, low), high), median=median)
    return facts


def _number_notices(name: str, ordered: NDArray[Any], distinct: int) -> list[Notice]:
    notices = []
    if sentinel := suspected_code(ordered, distinct):
        value = f"{sentinel[0]:.15g}"
        message = (
            f"{shown(name)}: {value} stands apart from the other numbers, in {counted(sentinel[1], 'row')}. "
            f"It was kept as a number. If it means that there is no value, upload with {value} in `missing`."
        )
        notices.append(Notice(code="suspected_missing", message=message, column=name))
    if distinct and (kind := numbers_like_dates(name, ordered)):
        message = (
            f"{shown(name)}: numbers like {ordered[0]} may be {kind}. They were kept as numbers. "
            "To read them as dates, upload with `column_types` set to date for it."
        )
        notices.append(Notice(code="date_as_number", message=message, column=name))
    if distinct and may_be_months(ordered):
        message = (
            f"{shown(name)}: numbers like {ordered[0]} may be a year and a month. As numbers, October equals January "
            "and November comes before February. To order rows by them, write them as dates, such as 2023-10."
        )
        notices.append(Notice(code="year_and_period", message=message, column=name))
    return notices


def _level_facts(typed: Typed, room: int) -> dict[str, Any]:
    frequencies = value_counts(typed.values) if typed.frequencies is None else typed.frequencies
    levels = []
    for value, count in heapq.nsmallest(
        MOST_CATEGORY_LEVELS, frequencies.items(), key=lambda item: (-item[1], item[0])
    ):
        if len(value) + 25 <= room:
            room -= len(value) + 25
            levels.append(Level(value=value, count=count))
    return {"distinct": len(frequencies), "levels": levels}


def _is_id(name: str, values: pa.ChunkedArray, distinct: int, saved_index: bool) -> bool:
    is_integer = values.type == pa.int64()
    if len(values) < 2 or values.null_count or not (is_integer or values.type == pa.string()):
        return False
    all_differ = distinct == len(values)
    if all_differ and (saved_index or named_like_id(name)):
        return True
    if not is_integer or not (all_differ or saved_index):
        return False
    steps = np.diff(values.to_numpy()) == 1
    # The index of frames that were joined end to end starts again at each joint.
    return bool(steps.mean() > 0.5 if saved_index else len(values) > 2 and steps.all())
