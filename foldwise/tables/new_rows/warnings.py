"""What is doubtful in new rows: as a notice for each column, and on request in words for each row."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.caller_input.name_matching import clean
from foldwise.errors import shown
from foldwise.schemas.datasets import Column
from foldwise.schemas.notices import Notice
from foldwise.tables.new_rows.values import ReadColumn
from foldwise.tables.types.text import counted, listed

_MOST_A_ROW = 10


@dataclass
class RowWarnings:
    """Collects each row's warnings while its columns are read."""

    found: defaultdict[int, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, where: pa.ChunkedArray, cells: pa.ChunkedArray, say: Callable[[object], str]) -> None:
        rows = np.flatnonzero(where.fill_null(False).to_numpy())
        for row, cell in zip(rows.tolist(), cells.take(rows).to_pylist(), strict=True):
            if len(self.found[row]) < _MOST_A_ROW:
                self.found[row].append(say(cell))

    def add_to_first(self, warning: str) -> None:
        if len(self.found[0]) < _MOST_A_ROW:
            self.found[0].append(warning)

    def by_row(self, rows: int) -> list[list[str]]:
        return [self.found.get(row, []) for row in range(rows)]

    def column(self, rows: int) -> pa.Array:
        """Each row's warnings as one text, or null."""
        return pa.array([" ".join(self.found.get(row, ())) or None for row in range(rows)], pa.string())


def kind_of_values(column: Column, plural: str = "") -> str:
    if column.type == "date":
        return f"date{plural} like 2024-01-31"
    return f"number{plural}" + (f" in {shown(column.spelling.unit)}" if column.spelling.unit else "")


def column_notices(column: Column, read: ReadColumn, warnings: RowWarnings | None) -> list[Notice]:
    found = (check(column, read, warnings) for check in (_failures, _unseen_levels, _out_of_range))
    return [*read.notices, *filter(None, found)]


def _failures(column: Column, read: ReadColumn, warnings: RowWarnings | None) -> Notice | None:
    if not (failures := read.failures):
        return None
    name, kind = shown(column.name), kind_of_values(column)
    if warnings is not None:
        failed = pc.is_in(read.cells, pa.array(list(failures), pa.string()))
        warnings.add(failed, read.cells, lambda cell: f"{name}: {_quoted(cell)} is no {kind}, and became missing.")
    examples = listed([_quoted(cell) for cell, _ in failures.most_common(5)], len(failures))
    message = f"{counted(failures.total(), 'cell')} that did not fit a column of {kind_of_values(column, 's')}"
    return Notice(code="stray_cells", message=f"{name}: {message} became missing: {examples}.", column=column.name)


def lists_every_level(column: Column) -> bool:
    return column.type == "category" and len(column.levels) >= column.distinct


def unseen_warning(column: Column, level: object) -> str:
    return f"{shown(column.name)}: the training data has no level {_quoted(level)}."


def unseen_notice(column: Column, first: list[str], count: int) -> Notice:
    examples = listed([_quoted(level) for level in first], count)
    message = f"{shown(column.name)}: the training data has no level {examples}. Check the spelling."
    return Notice(code="unseen_level", message=message, column=column.name)


def _unseen_levels(column: Column, read: ReadColumn, warnings: RowWarnings | None) -> Notice | None:
    if not lists_every_level(column):
        return None
    known = pa.array([level.value for level in column.levels], pa.string())
    is_unseen = pc.and_not(read.values.is_valid(), pc.is_in(read.values, known))
    if not len(unseen := pc.unique(read.values.filter(is_unseen))):
        return None
    if warnings is not None:
        warnings.add(is_unseen, read.values, lambda level: unseen_warning(column, level))
    return unseen_notice(column, unseen[:5].to_pylist(), len(unseen))


def usual_range(column: Column) -> tuple[float, float]:
    """The training range, with as much again on each side. Dates count in microseconds since 1970."""
    if column.minimum is None or column.maximum is None or column.distinct < 2:
        return -np.inf, np.inf
    ends = np.array([column.minimum, column.maximum], "datetime64[us]" if column.type == "date" else float)
    low, high = ends.astype(float).tolist()
    return low - (high - low), high + (high - low)


def _out_of_range(column: Column, read: ReadColumn, warnings: RowWarnings | None) -> Notice | None:
    if column.type not in ("number", "date"):
        return None
    low, high = usual_range(column)
    values = (read.values.cast(pa.int64()) if column.type == "date" else read.values).cast(pa.float64(), safe=False)
    is_far = pc.or_(pc.less(values, low), pc.greater(values, high))
    if not len(far := read.values.filter(is_far)):
        return None
    if warnings is not None:
        warnings.add(is_far, read.values, lambda value: far_warning(column, value))
    return far_notice(column, far[0].as_py(), len(far))


def far_warning(column: Column, value: object) -> str:
    return f"{shown(column.name)}: {_plain(value)} is {_outside(column)}."


def far_notice(column: Column, first: object, count: int) -> Notice:
    message = (
        f"{shown(column.name)} has {counted(count, 'value')} {_outside(column)}, such as {_plain(first)}. "
        "The model has seen nothing like it. Check the unit."
    )
    return Notice(code="out_of_range", message=message, column=column.name)


def _outside(column: Column) -> str:
    return f"far outside the training range, {column.minimum} to {column.maximum}"


def _quoted(cell: object) -> str:
    return shown(clean(str(cell)), 40)


def _plain(value: object) -> str:
    return value.isoformat().removesuffix("T00:00:00") if isinstance(value, datetime) else f"{value:.15g}"
