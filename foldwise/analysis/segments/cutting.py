"""A column's rows in a bounded number of segments. Only the column decides the cut, never the errors."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foldwise.numerics.arrays import Ints
from foldwise.schemas.segments import SegmentKind
from foldwise.tables.arrays import codes_among

_MOST_LEVELS, _MOST_NUMBERS, _BINS = 20, 12, 5
_LONGEST_NAME, _FEWEST_DIGITS = 200, 6


@dataclass(frozen=True)
class Part:
    name: str
    kind: SegmentKind
    places: Ints
    """Where its rows stand among those that were cut, rising."""


def cut(values: pa.ChunkedArray) -> list[Part]:
    """The parts that have rows."""
    present = values.is_valid().to_numpy()
    places, values = np.flatnonzero(present), values.drop_null()
    parts = [] if not len(places) else (_by_level if values.type == pa.string() else _by_range)(values, places)
    return [part for part in (*parts, Part("(missing)", "missing", np.flatnonzero(~present))) if len(part.places)]


def _by_level(values: pa.ChunkedArray, places: Ints) -> list[Part]:
    counts = pa.Table.from_struct_array(pc.value_counts(values))
    order = pc.select_k_unstable(counts, _MOST_LEVELS, [("counts", "descending"), ("values", "ascending")])
    levels = counts["values"].take(order).combine_chunks()
    codes = codes_among(values, levels)
    parts = [Part(name[:_LONGEST_NAME], "value", places[codes == code]) for code, name in enumerate(levels.to_pylist())]
    return [*parts, Part("(others)", "others", places[codes == len(levels)])]


def _by_range(values: pa.ChunkedArray, places: Ints) -> list[Part]:
    numbers = values.to_numpy()
    codes = np.searchsorted(tops := _tops(np.sort(numbers)), numbers)
    members = [np.flatnonzero(codes == code) for code in range(len(tops))]
    ends = [(numbers[inside].min().item(), top.item()) for inside, top in zip(members, tops, strict=True)]
    distinct = {end for pair in ends for end in pair}
    for digits in range(_FEWEST_DIGITS, 18):
        names = {end: _name(end, digits) for end in distinct}
        if len(set(names.values())) == len(names):
            break
    return [
        Part(names[first], "value", places[inside])
        if first == last
        else Part(f"{names[first]} to {names[last]}", "range", places[inside])
        for (first, last), inside in zip(ends, members, strict=True)
    ]


def _tops(ordered: NDArray[Any]) -> NDArray[Any]:
    """The greatest value of each bin. A value that fills a bin's share of the rows has a bin to itself."""
    distinct = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
    if len(distinct) <= _MOST_NUMBERS:
        return np.asarray(distinct)
    tops = ordered[np.arange(1, _BINS + 1) * len(ordered) // _BINS - 1]
    firsts, stops = np.searchsorted(ordered, tops), np.searchsorted(ordered, tops, "right")
    return np.union1d(tops, ordered[firsts[(firsts > 0) & ((stops - firsts) * _BINS >= len(ordered))] - 1])


def _name(value: float | datetime, digits: int) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value if isinstance(value, int) else float(f"{value:.{digits}g}")).removesuffix(".0")
