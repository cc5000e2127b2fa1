"""Notices of copies, groups and time order that the splits pass over, since the spec says so or the signs are weak."""

import numpy as np
import pyarrow as pa

from foldwise.data_checks.autocorrelation import Autocorrelation, one_way_share, sorted_at_random
from foldwise.data_checks.names import named_kind, names_time
from foldwise.errors import shown
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Ints
from foldwise.schemas.datasets import Column
from foldwise.schemas.notices import Notice
from foldwise.schemas.schemes import TimeSeries
from foldwise.schemas.spec import Spec
from foldwise.tables import Table, row_hashes
from foldwise.tables.arrays import coded

_EXAMINED_ROWS = 50_000
_EXAMINED_COLUMNS = 200


def duplicate_rows(spec: Spec, table: Table, rows: Ints) -> list[Notice]:
    """Rows that repeat another in every column but the IDs."""
    columns = [column for column in table.profile.columns if not column.is_id]
    if (
        getattr(spec.validation, "time_column", None)
        or not columns
        or any(column.distinct == table.profile.rows for column in columns)
    ):
        return []
    copies = len(rows) - len(np.unique(row_hashes(table.data.select([column.name for column in columns]))[rows]))
    if copies <= max(1, len(rows) / 500):
        return []
    message = (
        f"{copies:,} of {len(rows):,} rows repeat an earlier row. A copy among the training rows makes its twin easy "
        "to predict, which favours models that memorise. Unless they are separate cases that happen to be equal, "
        "remove the copies, or name a `group_column` that they share."
    )
    return [Notice(code="duplicate_rows", message=message)]


def possible_groups(spec: Spec, table: Table, rows: Ints, target: Target) -> list[Notice]:
    """The column that most looks like a patient or a customer who has several rows, used as a feature or not."""
    taken = (spec.target, spec.weight_column, getattr(spec.validation, "column", None))
    columns = [column for column in table.profile.columns if column.name not in taken and _may_group(column, table)]
    if not columns:
        return []
    rows, found = rows[:_EXAMINED_ROWS], []
    autocorrelation = Autocorrelation.of(target.take(slice(_EXAMINED_ROWS)))
    for column in sorted(columns, key=lambda column: not _names_entity(column.name))[:_EXAMINED_COLUMNS]:
        codes, levels = coded(table.data[column.name].take(rows))
        named, in_runs = _names_entity(column.name), np.count_nonzero(np.diff(codes)) <= len(levels)
        if not named and not (in_runs and len(levels) >= 10):
            continue
        explained = 1 - autocorrelation.within(codes)
        if explained > max(0.1 if named else 0.6, 2 / np.sqrt(len(rows))):
            found.append((named, explained, column))
    if not found:
        return []
    _, explained, column = max(found, key=lambda entry: entry[:2])
    message = (
        f"{shown(column.name)} looks like a group: it has {column.distinct:,} values, and the rows of one have like "
        f"targets (it explains {explained:.0%} of the variation). With a group on both sides of a split, validation "
        f"says little of new groups. If the model will meet those, set `group_column` to {shown(column.name)}."
    )
    return [Notice(code="possible_group", message=message, column=column.name)]


def row_order(spec: Spec, table: Table, rows: Ints, target: Target) -> list[Notice]:
    """Time that the splits ignore, or a sorted file that they cut as it stands."""
    if isinstance(spec.validation, TimeSeries) or len(rows) < 20:
        return []
    rows, examined = rows[:_EXAMINED_ROWS], target.take(slice(_EXAMINED_ROWS))
    shuffled = getattr(spec.validation, "shuffle", True)
    dated = sorted(filter(_may_be_time, table.profile.columns), key=lambda column: column.type != "date")
    for column in dated[:_EXAMINED_COLUMNS] if shuffled else []:
        times = coded(table.data[column.name].take(rows))[0]
        if seen := _time_matters(column, times, examined):
            message = (
                f"{seen} Shuffled folds train on the future of the rows that they validate, which flatters a model "
                f'that is to forecast. Then use the scheme "time_series" with `time_column` {shown(column.name)}.'
            )
            return [Notice(code="time_order", message=message, column=column.name)]
    if shuffled or getattr(spec.validation, "stratify", False) or not _is_sorted(examined.y):
        return []
    message = 'The rows are sorted by the target, so unshuffled folds differ from their training rows. Use "shuffle".'
    return [Notice(code="sorted_rows", message=message, column=spec.target)]


def _time_matters(column: Column, times: Ints, target: Target) -> str | None:
    if np.count_nonzero(np.diff(times)) >= 4 and one_way_share(times) >= 0.98:
        return f"The rows are in the order of {shown(column.name)}."
    if column.type != "date":
        return None
    drift = 1 - Autocorrelation.of(target).along(sorted_at_random(times))
    drifts = drift > max(0.3, 4 / np.sqrt(len(times)))
    return f"Rows that are close in {shown(column.name)} have like targets." if drifts else None


def _is_sorted(values: Ints) -> bool:
    changes = np.diff(values)
    return bool((changes >= 0).all() or (changes <= 0).all())


def _names_entity(name: str) -> bool:
    return named_kind(name) in ("individual", "cluster")


def _may_group(column: Column, table: Table) -> bool:
    discrete = column.type != "date" and not pa.types.is_floating(table.data.schema.field(column.name).type)
    return discrete and 5 <= column.distinct <= table.profile.rows / 1.5 and not _may_be_time(column)


def _may_be_time(column: Column) -> bool:
    return column.type == "date" or (column.type == "number" and names_time(column.name))
