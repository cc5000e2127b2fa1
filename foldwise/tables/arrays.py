"""A typed table's columns as arrays."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.datasets import Column


def used_rows(data: pa.Table, target: str) -> Ints:
    """The rows that have a target."""
    column = data[target]
    return np.flatnonzero(column.is_valid().to_numpy()) if column.null_count else np.arange(len(data))


def cells(data: pa.Table, name: str, rows: Ints) -> pa.ChunkedArray:
    """One column at the used rows."""
    return data[name] if len(rows) == len(data) else data[name].take(rows)


def as_labels(values: pa.ChunkedArray, column: Column) -> pa.ChunkedArray:
    """A target's cells as its labels are: booleans for a column of true and false, and null for any other word."""
    if not column.spelling.boolean:
        return values
    return pc.index_in(pc.utf8_lower(values), pa.array(["false", "true"])).cast(pa.bool_())


def floats(column: pa.ChunkedArray) -> Floats:
    """NaN where a value is missing."""
    return np.asarray(column.to_numpy(), float)


def coded(column: pa.ChunkedArray) -> tuple[Ints, pa.Array]:
    """Each value's place among the sorted distinct values, with missing last; and those values."""
    levels = pc.unique(column).drop_null().sort()
    return codes_among(column, levels), levels


def codes_among(column: pa.ChunkedArray, levels: Any) -> Ints:
    """Each value's place in `levels`, or their count for any other value."""
    return np.asarray(pc.index_in(column, levels).fill_null(len(levels)).to_numpy(), np.intp)
