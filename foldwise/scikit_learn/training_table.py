"""An estimator's `X`, `y` and weights as one table. Only a frame's columns are read as a file's would be."""

from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from foldwise.caller_input.name_matching import clean
from foldwise.errors import InvalidInput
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


def _as_given(values: NDArray[Any]) -> Typed:
    """Numbers, booleans or strings, with none of them changed, merged or taken for missing."""
    if values.dtype.kind in "iuf":
        numbers = values.astype(float if values.dtype.kind == "f" else np.int64)
        return Typed(pa.chunked_array([numbers]), "number")
    spelling = Spelling(boolean=values.dtype.kind == "b", exact_levels=True)
    return Typed(pc.cast(pa.chunked_array([values]), pa.string()), "category", spelling)


class TrainingTable:
    """The features, and columns that are added to them as they are."""

    def __init__(self, features: Table | pa.Table) -> None:
        """The features are a frame that has been read, or else plain numbers."""
        self._read = features.profile if isinstance(features, Table) else None
        self._data = features.data if isinstance(features, Table) else features
        self._typed = {} if self._read else {name: Typed(self._data[name], "number") for name in self.names}
        self.rows = len(self._data)

    @property
    def names(self) -> list[str]:
        return list(self._data.column_names)

    def add(self, wanted: str, values: NDArray[Any]) -> str:
        """The new column's name, which is the one wanted unless that is taken."""
        taken, stem = {name.casefold() for name in self.names}, clean(wanted) or "target"
        name = next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}").casefold() not in taken)
        self._typed[name] = _as_given(values)
        self._data = self._data.append_column(name, self._typed[name].values)
        return name

    def whole(self) -> Table:
        room, read, digest = room_for_levels(self._data.num_columns), self._read, content_hash(self._data)
        columns = [profile_column(name, typed, False, room)[0] for name, typed in self._typed.items()]
        if read is None:
            return profiled_table(self._data, columns, Reading(rules=RULES), [], digest)
        return profiled_table(self._data, read.columns + columns, read.reading, read.notices, digest)
