"""A cell as text: what stands for a stored value, and which differences between two texts carry no meaning."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.caller_input.name_matching import SURROGATES, clean

# Stands before a fraction that a workbook or JSON held as a number, so that no decimal comma can turn 1.234 into 1234.
STORED = "\x01"


_TO_ASCII = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},
    **{zero + digit: ord("0") + digit for zero in (0x660, 0x6F0, 0x966) for digit in range(10)},
    **{ord(dash): ord("-") for dash in "−–‐‑‒"},
    ord("’"): ord("'"),
}
_SAMPLE_RUNS, _RUN = 4, 25


def narrow(text: str) -> str:
    """Cleaned, with ASCII digits and signs for full-width and typographic ones. Unlike NFKC, 10² is not 102."""
    text = clean(text)
    return text if text.isascii() else text.translate(_TO_ASCII)


def as_text(value: object) -> str | None:
    """A value from JSON, a workbook or a frame as the text of a cell; None if it is missing."""
    if isinstance(value, str):
        return (value if value.isascii() else SURROGATES.sub("\ufffd", value)) or None
    if value is None:
        return None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float):
        if value != value:
            return None
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else STORED + repr(float(value))
    if isinstance(value, np.floating) or (isinstance(value, Decimal) and "." in str(value)):
        return as_text(float(value))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, list | dict):
        return as_text(json.dumps(value, ensure_ascii=False, default=str, skipkeys=True))
    return as_text(str(value))


def sample(cells: pa.ChunkedArray) -> list[str]:
    """Up to 100 cells that are not empty, from the start, the middle and the end."""
    if 2 * cells.null_count > len(cells) or len(cells) < 1000:
        cells = cells.drop_null()
    if len(cells) <= _SAMPLE_RUNS * _RUN:
        return list(cells.to_pylist())
    starts = [(len(cells) - _RUN) * run // (_SAMPLE_RUNS - 1) for run in range(_SAMPLE_RUNS)]
    some = [cell for start in starts for cell in cells.slice(start, _RUN).to_pylist() if cell is not None]
    return some if len(some) >= _RUN else sample(cells.drop_null())


def mostly(fits: Callable[[str], object], some: list[str]) -> bool:
    """Whether at least half of a sample's cells fit. A dozen of them often settle it."""
    few = some[:: len(some) // 12 + 1]
    share = sum(bool(fits(cell)) for cell in few) / len(few)
    return share == 1 or (share > 0 and 2 * sum(bool(fits(cell)) for cell in some) >= len(some))


def raw_bytes(cells: pa.ChunkedArray) -> Iterator[bytes]:
    """Each chunk's cells end to end, and perhaps more: enough to see at once that no cell holds some text."""
    buffers = (chunk.buffers()[2] for chunk in cells.chunks)
    return (buffer.to_pybytes() for buffer in buffers if buffer)


def map_distinct(cells: pa.ChunkedArray, read: Callable[[str], object], to: pa.DataType) -> pa.ChunkedArray:
    """`read` of every cell, called once for each different one."""
    distinct = pc.unique(cells).drop_null()
    return pc.take(pa.array([read(cell) for cell in distinct.to_pylist()], to), pc.index_in(cells, distinct))


def value_counts(cells: pa.ChunkedArray) -> Counter[str]:
    written, counts = pc.value_counts(cells.drop_null()).flatten()
    return Counter(dict(zip(written.to_pylist(), counts.to_pylist(), strict=True)))


def blank(cells: pa.ChunkedArray, where: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells, missing wherever `where` holds."""
    return pc.if_else(where, pa.scalar(None, cells.type), cells)


def listed(items: list[str], total: int | None = None, most: int = 5) -> str:
    """The first few items of a list, for a message."""
    more = (len(items) if total is None else total) - len(items[:most])
    return ", ".join(items[:most]) + (f" and {more:,} more" if more > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
