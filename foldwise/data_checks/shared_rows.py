"""Rows of a test set that the model was trained on."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from foldwise.arrays import Ints
from foldwise.errors import InvalidInput
from foldwise.name_matching import name_key
from foldwise.schemas.datasets import Column
from foldwise.schemas.notices import Notice
from foldwise.tables import NewRows, Table, conform_table, names_of, row_hashes


def shared_rows(trained: Table, trained_rows: Ints, other: NewRows, rows: Ints) -> list[Notice]:
    """Compares every column that both tables have, whether or not the model uses it."""
    present, theirs = set(map(name_key, names_of(other))), {}
    for column in trained.profile.columns:
        if name_key(column.name) in present and not _counts_rows(column):
            with suppress(InvalidInput):  # Under this name the other table holds something else.
                theirs[column.name] = conform_table(other, trained.schema, [column.name])[0][column.name]
    if not theirs:
        return []
    old = row_hashes(trained.data.select(list(theirs)))[trained_rows]
    shared, count = int(np.isin(row_hashes(pa.table(theirs))[rows], old).sum()), len(rows)
    # Where few values are possible, new rows repeat old ones as often as the old ones repeat each other.
    by_chance = 1 - np.count_nonzero(np.unique(old, return_counts=True)[1] == 1) / len(old)
    if shared <= count * by_chance + 2 * np.sqrt(count * by_chance * (1 - by_chance)) and shared < count:
        return []
    message = (
        f"{shared:,} of these {count:,} rows equal a row that g was trained on, in every column that both tables have. "
        "E_test flatters g on those. Test on rows that were set aside before the job."
    )
    return [Notice(code="shared_rows", message=message)]


def _counts_rows(column: Column) -> bool:
    """A saved index says where a row stands in its file, and not which row it is."""
    return column.is_id and column.type == "number" and column.minimum in (0, 1)
