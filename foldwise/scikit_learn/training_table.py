"""An estimator's `X`, `y` and weights as one table. Only a frame's columns are read as a file's would be."""

from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from foldwise.errors import InvalidInput
from foldwise.name_matching import clean
from foldwise.schemas.datasets import RULES, Reading, Spelling
from foldwise.schemas.limits import Limits
from foldwise.tables import Table
from foldwise.tables.hashing import content_hash
from foldwise.tables.profiling import profile_column, profiled_table, room_for_levels
from foldwise.tables.raw_table import CELL_BYTES
from foldwise.tables.types.typed import Typed


def numbers_of(matrix: Any, limits: Limits) -> pa.Table:
    """An array or sparse matrix of floats as the columns `x0`, `x1` and so on, with null for NaN."""
    if sparse.issparse(matrix):
        rows, columns = matrix.shape
        if columns > limits.max_columns or rows * columns * CELL_BYTES > limits.max_unpacked_bytes:
            size = f"{limits.max_columns:,} columns and {limits.max_unpacked_bytes:,} bytes"
            message = f"a sparse matrix is made dense, and {rows:,} by {columns:,} is past the limits of {size}."
            raise InvalidInput("X", f"{message} Give text as a frame's column, reduce the matrix, or raise `limits`.")
        matrix = matrix.toarray()
    # A copy, since the table must not change when the caller's array does.
    return pa.table({f"x{at}": pa.array(np.array(values), from_pandas=True) for at, values in enumerate(matrix.T)})


def as_given(values: NDArray[Any]) -> Typed:
    """Numbers, booleans or strings, with none of them changed, merged or taken for missing."""
    if values.dtype.kind in "iuf":
        numbers = values.astype(float if values.dtype.kind == "f" else np.int64)
        return Typed(pa.chunked_array([numbers]), "number")
    spelling = Spelling(boolean=values.dtype.kind == "b", exact_levels=True)
    return Typed(pc.cast(pa.chunked_array([values]), pa.string()), "category", spelling)


def free_name(wanted: str, taken: Iterable[str]) -> str:
    folded, stem = {name.casefold() for name in taken}, clean(wanted) or "target"
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}").casefold() not in folded)


def with_columns(table: Table | None, more: dict[str, Typed]) -> Table:
    """The table, if there is one, and columns that have their types already."""
    cells = dict(zip(table.data.column_names, table.data.columns, strict=True)) if table else {}
    data = pa.table(cells | {name: typed.values for name, typed in more.items()})
    room = room_for_levels(data.num_columns)
    columns = [profile_column(name, typed, False, room)[0] for name, typed in more.items()]
    if table is None:
        return profiled_table(data, columns, Reading(rules=RULES), [], content_hash(data))
    known = table.profile
    return profiled_table(data, known.columns + columns, known.reading, known.notices, content_hash(data))
