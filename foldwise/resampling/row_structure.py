"""The groups, times and given folds of a job's rows, as codes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from foldwise.errors import InvalidInput, shown
from foldwise.numerics.arrays import Ints
from foldwise.schemas.base import Value
from foldwise.schemas.schemes import Predefined, TimeSeries
from foldwise.schemas.spec import Spec
from foldwise.tables import Table, row_hashes
from foldwise.tables.arrays import cells, coded


class UnnamedColumns(Value):
    """Columns that were found to steer the splits, and that a spec has no way to name."""

    groups: list[str] = []
    """Rows that are equal in all of these form a group."""
    time: str | None = None
    """A date that has missing values, or whose day and month were guessed."""


@dataclass(frozen=True)
class RowStructure:
    """Each row's place among the sorted values of the columns that steer the splits."""

    groups: Ints | None = None
    times: Ints | None = None
    """Set for every `time_series` job: the rows' order, where no column is named."""
    folds: Ints | None = None

    @classmethod
    def read(cls, spec: Spec, table: Table, rows: Ints, unnamed: UnnamedColumns) -> "RowStructure":
        scheme, groups, times, folds = spec.validation, None, None, None
        if spec.group_column:
            groups = complete_codes(table, spec.group_column, rows, "group_column")
        elif unnamed.groups:
            groups = _dense(group_codes(table, unnamed.groups)[rows])
        if unnamed.time:
            times = _dense(filled_time_codes(table, unnamed.time)[rows])
        elif isinstance(scheme, TimeSeries):
            times = time_codes(table, scheme.time_column or None, rows, "validation.time_column")
        if isinstance(scheme, Predefined):
            folds = complete_codes(table, scheme.column, rows, "validation.column")
        return cls(groups, times, folds)

    def take(self, rows: Ints) -> "RowStructure":
        parts = (self.groups, self.times, self.folds)
        return RowStructure(*(None if codes is None else _dense(codes[rows]) for codes in parts))


def _dense(codes: Ints) -> Ints:
    """Codes with the same order and ties, and with no code left unused."""
    return np.asarray((np.cumsum(np.bincount(codes) > 0) - 1)[codes])


def group_codes(table: Table, names: list[str]) -> Ints:
    """Each row's group among those that are equal in these columns. By one column, an empty cell is alone."""
    if len(names) > 1:
        return np.asarray(pd.factorize(row_hashes(table.data.select(names)))[0], np.intp)
    codes, levels = coded(table.data[names[0]])
    is_alone = codes == len(levels)
    return np.asarray(np.where(is_alone, len(levels) - 1 + is_alone.cumsum(), codes), np.intp)


def filled_time_codes(table: Table, name: str) -> Ints:
    """Each row's place among the sorted times. A row without one has that of the row before it."""
    times = table.data[name]
    return coded(pc.fill_null_backward(pc.fill_null_forward(times)) if times.null_count else times)[0]


def complete_codes(table: Table, name: str, rows: Ints, field: str) -> Ints:
    """Each row's place among the sorted values of a column that may have no missing one."""
    column = cells(table.data, name, rows)
    if column.null_count:
        message = f"{shown(name)} is missing in {column.null_count:,} of the rows. Fill those in, or remove them."
        raise InvalidInput(field, message)
    return coded(column)[0]


def time_codes(table: Table, name: str | None, rows: Ints, field: str) -> Ints:
    if name is None:
        return np.arange(len(rows))
    column = table.profile.column(name, field)
    if column.date_ambiguous:
        message = f"in {shown(name)} day and month cannot be told apart. Upload the file with a `date_format`."
        raise InvalidInput(field, message)
    if column.type not in ("date", "number"):
        message = f"{shown(name)} holds neither dates nor numbers. If they are dates, upload with a `date_format`."
        raise InvalidInput(field, message)
    return complete_codes(table, column.name, rows, field)
