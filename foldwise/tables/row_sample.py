"""A small record of a table's rows, by which they are known again in a table with other columns or other rows."""

import base64

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from foldwise.caller_input.name_matching import folded_name
from foldwise.schemas.base import Value
from foldwise.tables.hashing import row_hashes
from foldwise.tables.table import Table

_MOST_ROWS, _MOST_COLUMNS = 512, 16
# An owner's every test is compared with all their earlier tables, so chance must seldom pass for a match.
_STANDARD_DEVIATIONS = 4


class RowSample(Value):
    """Hashes of the cells of some rows."""

    columns: list[str]
    """The folded names of the most varied columns."""
    hashes: str
    """32 bits for each cell, [columns, rows], in base 64."""

    @classmethod
    def of(cls, table: Table) -> "RowSample":
        # A column that counts the rows changes when they are saved again.
        columns = [column for column in table.profile.columns if not (column.is_id and column.type == "number")]
        names = [column.name for column in sorted(columns, key=lambda column: -column.distinct)[:_MOST_COLUMNS]]
        rows = np.random.default_rng(0).choice(table.profile.rows, min(table.profile.rows, _MOST_ROWS), replace=False)
        hashes = b"".join(_cell_hashes(table.data[name].take(rows)).tobytes() for name in names)
        return cls(columns=[folded_name(name) for name in names], hashes=base64.b64encode(hashes).decode())


class RowFinder:
    """Looks for samples' rows in one table."""

    def __init__(self, table: Table) -> None:
        self._data = table.data
        self._names = {folded_name(name): name for name in table.data.column_names}
        self._hashed: dict[tuple[str, ...], NDArray[np.uint64]] = {}

    def has_rows_of(self, sample: RowSample) -> bool:
        """Whether more rows are equal, in the columns that both have, than would be by chance."""
        common = sorted((name, place) for place, name in enumerate(sample.columns) if name in self._names)
        if len(common) < 2 or 2 * len(common) < min(len(sample.columns), len(self._names)):
            return False
        cells = np.frombuffer(base64.b64decode(sample.hashes), "<u4").reshape(len(sample.columns), -1)
        theirs, ours = _combined([cells[place] for _, place in common]), self._rows(tuple(name for name, _ in common))
        fewer, more = sorted((np.sort(theirs), ours), key=len)
        found = np.count_nonzero(more[np.searchsorted(more, fewer).clip(max=len(more) - 1)] == fewer)
        # Good and Turing's estimate: a new row repeats one of these about as often as they repeat each other.
        repeats = np.diff(more) == 0
        by_chance = (np.count_nonzero(np.append(repeats, False) | np.append(False, repeats)) + 1) / (len(more) + 1)
        expected = len(fewer) * by_chance
        return bool(found > expected + _STANDARD_DEVIATIONS * np.sqrt(expected * (1 - by_chance)) + 1)

    def _rows(self, names: tuple[str, ...]) -> NDArray[np.uint64]:
        """Sorted. An owner's tables mostly have the same columns, so the last answer is kept."""
        if names not in self._hashed:
            self._hashed = {names: np.sort(_combined([_cell_hashes(self._data[self._names[name]]) for name in names]))}
        return self._hashed[names]


def _cell_hashes(cells: pa.ChunkedArray) -> NDArray[np.uint32]:
    return row_hashes(pa.table({"": cells})).astype("<u4")


def _combined(columns: list[NDArray[np.uint32]]) -> NDArray[np.uint64]:
    return row_hashes(pa.Table.from_arrays([pa.array(cells) for cells in columns], [""] * len(columns)))
