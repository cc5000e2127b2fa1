"""Typed rows in the form that the steps take: an array for each column."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from foldwise.model.parts.inputs import NO_COLUMN, Columns
from foldwise.schemas.datasets import Column

_DTYPES: dict[str, Any] = {"number": float, "date": "datetime64[us]", "category": object, "text": object}
# Past this, a category is quicker as codes, so that each level is looked up once.
_FEW_ROWS = 100


class OneRow(Mapping[str, NDArray[Any]]):
    """One row's typed cells. A column's array is made only when it is asked for, which the graph never does."""

    def __init__(self, cells: list[Any], layout: dict[str, tuple[int, Any]]) -> None:
        self.cells, self._layout = cells, layout

    @staticmethod
    def layout(columns: list[Column]) -> dict[str, tuple[int, Any]]:
        """Each column's place among the cells, and its dtype."""
        return {column.name: (place, _DTYPES[column.type]) for place, column in enumerate(columns)}

    def __getitem__(self, name: str) -> NDArray[Any]:
        place, dtype = self._layout[name]
        return np.array([self.cells[place]], dtype)

    def __iter__(self) -> Iterator[str]:
        return iter(self._layout)

    def __len__(self) -> int:
        return len(self._layout)


def columns_of(data: pa.Table, columns: list[Column]) -> Columns:
    """Some columns of a typed table."""
    return {each.name: _array(data[each.name], each) for each in columns} or {NO_COLUMN: np.zeros(len(data))}


def row_count(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def _array(cells: pa.ChunkedArray, column: Column) -> Any:
    if column.type == "category" and len(cells) > _FEW_ROWS:
        return cells.dictionary_encode().to_pandas().array
    return np.asarray(cells.to_numpy(), _DTYPES[column.type])
