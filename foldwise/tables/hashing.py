"""Hashes of typed content, which no file format, chunking or int-or-float choice changes."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

Words = NDArray[np.uint64]

_MISSING = np.uint64(0x7FF8_0000_0000_0001)  # The bits of a NaN, which no number in a table has.
_EXACT_IN_FLOAT = 2**53
_RUN = 2**16


def content_hash(data: pa.Table, encoded: dict[str, pa.DictionaryArray] | None = None) -> str:
    """SHA-256 of the names and of every cell, in order. `encoded` may hold columns of words in a quicker form."""
    digest = hashlib.sha256(f"foldwise table 1 {data.num_rows}".encode())
    for name, column in zip(data.column_names, data.columns, strict=True):
        kind = "text" if pa.types.is_string(column.type) else "date" if pa.types.is_timestamp(column.type) else "number"
        digest.update(f"\0{name}\0{kind}\0".encode())
        for words in _encoded_runs(encoded[name]) if encoded and name in encoded else map(_cell_words, _runs(column)):
            digest.update(words.astype("<u8", copy=False).data)
    return digest.hexdigest()


def row_hashes(data: pa.Table) -> Words:
    """One hash a row, equal for rows with equal values in the same order of columns; 3 and 3.0 are equal."""
    found = [np.empty(0, np.uint64)]
    for rows in _runs(data):
        hashes = np.zeros(len(rows), np.uint64)
        for column in rows.columns:
            hashes = _mix(hashes + np.uint64(0x9E37_79B9_7F4A_7C15)) ^ _cell_words(column)
        found.append(_mix(hashes))
    return np.concatenate(found)


def _runs(rows: Any) -> Iterator[Any]:
    """Slices of a table or a column, so short that their temporaries stay in the processor's cache."""
    return (rows.slice(start, _RUN) for start in range(0, len(rows), _RUN))


def _cell_words(column: pa.ChunkedArray) -> Words:
    """64 bits that stand for each cell's value."""
    if column.null_count == len(column):
        return np.full(len(column), _MISSING)
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return np.concatenate([*_encoded_runs(column.cast(pa.large_binary()).combine_chunks().dictionary_encode())])
    words: Words
    if pa.types.is_timestamp(column.type):
        words = column.cast(pa.int64()).fill_null(int(_MISSING)).to_numpy().view(np.uint64)
        return words
    numbers: NDArray[np.float64] = np.add(column.to_numpy(), 0.0, dtype=np.float64)  # Turns -0.0 into 0.0.
    words = numbers.view(np.uint64)
    if pa.types.is_integer(column.type) and (large := np.abs(numbers) > _EXACT_IN_FLOAT - 1).any():
        # Long IDs that round to one float must still differ.
        words[large] = _mix(column.filter(large).to_numpy().astype(np.uint64)) >> np.uint64(2)
    if column.null_count:
        words[np.isnan(numbers)] = _MISSING
    return words


def _encoded_runs(cells: pa.DictionaryArray) -> Iterator[Words]:
    """SipHash of each cell's bytes. A test pins its values, since hashes are stored."""
    levels = cells.dictionary.cast(pa.large_binary())
    by_level = np.full(len(levels) + 1, _MISSING)
    for start in range(0, len(levels), _RUN):
        texts = levels.slice(start, _RUN).fill_null(b"").to_numpy(zero_copy_only=False)
        by_level[start : start + len(texts)] = pd.util.hash_array(texts, hash_key="foldwise table 1", categorize=False)
    by_level[:-1][levels.is_null().to_numpy(zero_copy_only=False)] = _MISSING
    return (by_level[places.fill_null(len(levels)).to_numpy()] for places in _runs(cells.indices))


def _mix(words: Words) -> Words:
    """The SplitMix64 finaliser: every bit of the input moves every bit of the output."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58_476D_1CE4_E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D0_49BB_1331_11EB)
    return words ^ (words >> np.uint64(31))
