"""Hashes of typed content, which no file format, chunking or int-or-float choice changes."""

import hashlib

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

Words = NDArray[np.uint64]

_MISSING = np.uint64(0x7FF8_0000_0000_0001)  # The bits of a NaN, which no number in a table has.
_EXACT_IN_FLOAT = 2**53


def content_hash(data: pa.Table) -> str:
    """SHA-256 of the names and of every cell, in order."""
    digest = hashlib.sha256(f"foldwise table 1 {data.num_rows}".encode())
    for name, column in zip(data.column_names, data.columns, strict=True):
        kind = "text" if pa.types.is_string(column.type) else "date" if pa.types.is_timestamp(column.type) else "number"
        digest.update(f"\0{name}\0{kind}\0".encode())
        digest.update(_cell_words(column).astype("<u8", copy=False).data)
    return digest.hexdigest()


def row_hashes(data: pa.Table) -> Words:
    """One hash a row, equal for rows with equal values in the same order of columns; 3 and 3.0 are equal."""
    hashes = np.zeros(data.num_rows, np.uint64)
    for column in data.columns:
        hashes = _mix(hashes + np.uint64(0x9E37_79B9_7F4A_7C15)) ^ _cell_words(column)
    return _mix(hashes)


def _cell_words(column: pa.ChunkedArray) -> Words:
    """64 bits that stand for each cell's value."""
    if column.null_count == len(column):
        return np.full(len(column), _MISSING)
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return np.concatenate([_text_words(chunk) for chunk in column.chunks])
    words: Words
    if pa.types.is_timestamp(column.type):
        words = column.cast(pa.int64()).fill_null(0).to_numpy().view(np.uint64)
    else:
        numbers = (column.fill_null(0) if column.null_count else column).to_numpy()
        words = (numbers.astype(np.float64) + 0.0).view(np.uint64)  # Adding zero turns -0.0 into 0.0.
        if numbers.dtype.kind == "i":
            # Long IDs that round to one float must still differ.
            large = np.abs(numbers) > _EXACT_IN_FLOAT
            if large.any():
                words[large] = _mix(numbers[large].astype(np.uint64))
    return np.where(column.is_null().to_numpy(), _MISSING, words) if column.null_count else words


def _text_words(cells: pa.Array) -> Words:
    """SipHash of each cell's bytes. A test pins its values, since hashes are stored."""
    encoded = cells.dictionary_encode()
    levels = encoded.dictionary.cast(pa.large_binary()).to_numpy(zero_copy_only=False)
    by_level = np.append(pd.util.hash_array(levels, hash_key="foldwise table 1", categorize=False), _MISSING)
    words: Words = by_level[encoded.indices.fill_null(len(levels)).to_numpy()]
    return words


def _mix(words: Words) -> Words:
    """The SplitMix64 finaliser: every bit of the input moves every bit of the output."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58_476D_1CE4_E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D0_49BB_1331_11EB)
    return words ^ (words >> np.uint64(31))
