"""The shapes of a table's columns, for a first look at it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from foldwise.schemas.workbench import Histogram
from foldwise.tables import Table

_BINS = 20


def histograms(table: Table, positions: Sequence[int]) -> list[Histogram]:
    """Of the numbers and dates among these columns. A category's profile has its counts already."""
    columns = [(position, column) for position, column in enumerate(table.profile.columns) if position in positions]
    return [
        Histogram(position=position, counts=_counts(table.data[column.name].drop_null(), min(_BINS, column.distinct)))
        for position, column in columns
        if column.type in ("number", "date") and column.distinct
    ]


def _counts(cells: pa.ChunkedArray, bins: int) -> list[int]:
    # Halved, so that the range of the largest floats is a float too.
    values = cells.to_numpy().astype(float) / 2
    places = (values - values.min()) / (np.ptp(values) or 1) * bins
    return list(np.bincount(np.minimum(places.astype(int), bins - 1), minlength=bins).tolist())
