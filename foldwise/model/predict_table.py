"""A model's predictions for a whole table, in its row order."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.internals import create_dataframe_from_blocks  # type: ignore[import-not-found]

from foldwise.caller_input.name_matching import match_name
from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.model.model import Model
from foldwise.schemas.notices import Notice
from foldwise.tables import RawTable, RowWarnings, conform_table
from foldwise.tables.types.text import STORED

_TEXT = pd.StringDtype("pyarrow", np.nan)


def predict_table(
    model: Model,
    other: RawTable,
    keep: Sequence[str] = (),
    warnings: bool = False,
    on_read: Callable[[pa.Table], None] = lambda data: None,
) -> tuple[pa.Table, list[Notice]]:
    """The columns named in `keep` are copied beside the predictions, and `warnings` adds a column of that name."""
    kept = dict.fromkeys(_position(name, other) for name in keep)
    if other.ragged and not kept:
        remedy = "The predictions would not line up with your rows: correct the file, or name an ID in `keep`."
        raise InvalidInput("file", f"{other.ragged.message} {remedy}")
    found = RowWarnings() if warnings else None
    data, notices = conform_table(other, model.expected.profile, model.expected.names, "file", found)
    on_read(data)
    table = pa.table({"row": pa.array(other.row_numbers(), pa.int64()), **model.predict(data).columns()})
    if found is not None:
        table = table.append_column("warnings", found.column(other.rows))
    for place, position in enumerate(kept, start=1):
        name, cells = other.names[position], _as_written(other.columns[position])
        table = table.add_column(place, f"kept:{name}" if name in table.column_names else name, cells)
    return table, [*other.notices, *notices]


def dict_rows(given: Any, field: str = "data") -> list[dict[str, Any]]:
    """A Python caller's row, or list of rows."""
    rows = [given] if isinstance(given, Mapping) else given
    if not isinstance(rows, Sequence) or not rows or not all(isinstance(row, Mapping) for row in rows):
        remedy = "Give a pandas DataFrame, a dict for one row, or a list of such dicts."
        raise InvalidInput(field, f"{shown(given)} will not do. {remedy}")
    return [row if type(row) is dict else dict(row) for row in rows]


def records_frame(model: Model, rows: list[dict[str, Any]], warnings: bool = False) -> pd.DataFrame:
    """The predictions for a Python caller's rows. A notice becomes a warning, which a notebook shows."""
    found = RowWarnings() if warnings else None
    predicted, notices = model.predict_records(rows, found)
    for notice in notices:
        warn(notice.message, stacklevel=3)
    columns = predicted.columns()
    if found is not None:
        columns["warnings"] = found.column(len(rows)).to_numpy(zero_copy_only=False)
    # pandas' own constructor takes longer than most models do.
    blocks = [
        (_texts(cells) if cells.dtype == object else cells[None], np.array([place]))
        for place, cells in enumerate(columns.values())
    ]
    index = pd.RangeIndex(len(rows), name="row")
    frame: pd.DataFrame = create_dataframe_from_blocks(blocks, index, _names(*columns).view())
    return frame


def _texts(cells: NDArray[Any]) -> Any:
    return pd.arrays.ArrowStringArray(pa.array(cells, pa.large_string()), dtype=_TEXT)  # type: ignore[call-arg]


@lru_cache(maxsize=64)
def _names(*names: str) -> "pd.Index[str]":
    return pd.Index(names)


def _position(name: str, other: RawTable) -> int:
    if (position := match_name(name, other.names, "keep")) is None:
        raise InvalidInput("keep", f"the file has no column {shown(name)}. {suggestion(name.strip(), other.names)}")
    return position


def _as_written(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells, as numbers only if that changes no cell."""
    if cells.type != pa.string():
        return cells
    cells = pc.replace_substring_regex(cells, f"^{STORED}", "")
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            if (numbers := cells.cast(kind)).cast(pa.string()).equals(cells):
                return numbers
    return cells
