"""Which rows of one table are the rows of another, and which equal them only by chance. Rows are given by hashes.

A fresh row repeats an old one about as often as the old ones repeat each other (Good, 1953). Equal rows cannot be told
apart, so where both kinds occur, all that can be found is how many of each distinct row were copied.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import special

from foldwise.numerics.arrays import Floats, Ints
from foldwise.tables import row_hashes
from foldwise.tables.arrays import floats
from foldwise.tables.hashing import Words

Mask = NDArray[np.bool_]

SLIGHT_CHANCE = 0.02
_RUN, _FEWEST_CHANGES = 64, 24
_STANDARD_DEVIATIONS = 3


def hashes_of(data: pa.Table) -> Words:
    """One hash a row, which survives saving in single precision, in whole seconds, or in other case and spacing."""
    return row_hashes(pa.Table.from_arrays([_plain(column) for column in data.columns], data.column_names))


def joined(*hashes: NDArray[np.unsignedinteger]) -> Words:
    """One hash a row, of several."""
    return row_hashes(pa.Table.from_arrays([pa.array(each) for each in hashes], [""] * len(hashes)))


def repeat_rate(hashes: Words) -> float:
    """The share of the rows that equal another."""
    return float(pd.Series(hashes).duplicated(keep=False).mean())


def occurrences(hashes: Words) -> Ints:
    """How many equal rows stand before each row."""
    return np.asarray(pd.Series(hashes).groupby(hashes).cumcount(), np.intp)


def most_by_chance(rows: int, old_rows: int, chance: float) -> float:
    """How many of so many fresh rows may equal an old one. `chance` was itself estimated from the old rows."""
    return float(
        rows * chance + _STANDARD_DEVIATIONS * np.sqrt(rows * chance * (1 - chance) * (1 + 2 * rows / old_rows))
    )


def shared_rows(old: Words, new: Words, chance: float) -> Mask:
    """Whether each new row is an old one, where a fresh row equals some old one with this chance."""
    if chance < SLIGHT_CHANCE:
        equal = np.isin(new, old)
        return equal if equal.sum() > most_by_chance(len(new), len(old), chance) else np.zeros(len(new), bool)
    shared = _in_old_order(old, new)
    if not shared.all():
        shared[~shared] = _by_counts(old, new[~shared], chance)
    return shared


def _in_old_order(old: Words, new: Words) -> Mask:
    """Long runs that stand once among the old rows. A sorted or cyclic table's runs would recur by chance."""
    if min(len(old), len(new)) < _RUN:
        return np.zeros(len(new), bool)
    runs, counts = np.unique(_runs(old), return_counts=True)
    changes = np.convolve(new[1:] != new[:-1], np.ones(_RUN - 1), "valid")
    starts = np.isin(_runs(new), runs[counts == 1]) & (changes >= _FEWEST_CHANGES)
    return np.asarray(np.convolve(starts, np.ones(_RUN)) > 0)


def _runs(hashes: Words) -> Words:
    """A hash of each `_RUN` consecutive rows."""
    for length in 2 ** np.arange(_RUN.bit_length() - 1):
        hashes = joined(hashes[:-length], hashes[length:])
    return hashes


def _by_counts(old: Words, new: Words, chance: float) -> Mask:
    """The first few of each distinct row: as many as are likely to have been copied."""
    kinds = np.unique(np.r_[old, new], return_inverse=True)[1]
    had, has = (np.bincount(part, minlength=kinds.max() + 1) for part in np.split(kinds, [len(old)]))
    equal = int(has[had > 0].sum())
    if _holds_all(had, has):
        copies = had
    elif equal > chance * len(new) and _overlap_is_no_chance(had, has):
        fresh = (len(new) - equal) / (1 - chance)
        expected = _expected_copies(had, has, min((len(new) - fresh) / len(old), 1), fresh / len(old))
        copies = np.diff(np.cumsum(expected).round(), prepend=0).astype(np.intp)  # Rounding keeps the total.
    else:
        return np.zeros(len(new), bool)
    return np.asarray(occurrences(new) < copies[kinds[len(old) :]])


def _overlap_is_no_chance(had: Ints, has: Ints) -> bool:
    """Whether more distinct rows stand in both tables than if all rows had been dealt to the two at random."""
    both, share = had + has, has.sum() / (had.sum() + has.sum())
    in_both = (1 - share**both - (1 - share) ** both).clip(0)
    excess = np.count_nonzero(had * has) - in_both.sum() - 0.5
    # The new table's size is fixed, which takes away the part of the variance that goes with it.
    with_size = (both * (share - share**both - share * in_both)).sum()
    variance = in_both @ (1 - in_both) - with_size**2 / (both.sum() * share * (1 - share))
    return bool(excess > _STANDARD_DEVIATIONS * np.sqrt(max(variance, 0)))


def _holds_all(had: Ints, has: Ints) -> bool:
    """Whether the new table has every old row as often as the old one does, and that is no accident."""
    if (has < had).any():
        return False
    had, both, share = had[had > 0], (had + has)[had > 0], has.sum() / (had.sum() + has.sum())
    is_same_table = share == 0.5 and len(had) > 2
    return bool(is_same_table or special.bdtrc((both - 1) // 2, both, share).prod() < 0.001)


def _expected_copies(had: Ints, has: Ints, copied: float, fresh: float) -> Floats:
    """Each distinct row's expected copies, given the share of old rows `copied`, and `fresh` new rows for each."""
    # Old counts overstate how common their rows are, since the rows never seen need their share too.
    once, twice, repeated = (int(np.count_nonzero(kind)) for kind in (had == 1, had == 2, had > 1))
    rate = np.where(had == 1, 2 * twice / max(once, 1), had - 2 * twice / max(repeated, 1)).clip(0)
    as_copy, as_fresh = copied * had, fresh * rate * (1 - copied) ** (1 / had.clip(1))
    return np.asarray(np.minimum(had, has * as_copy / (as_copy + as_fresh).clip(1e-300)))


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_timestamp(column.type):
        return pc.floor_temporal(column, unit="second")
    if pa.types.is_string(column.type):
        words = pc.utf8_trim_whitespace(pc.replace_substring_regex(pc.utf8_lower(column), r"\s+", " "))
        return pc.replace_substring_regex(words, r"^0*(\d+)(\.0)?$", r"\1")  # A spreadsheet saves the code 007 as 7.
    if not pa.types.is_floating(column.type):
        return column
    numbers = floats(column)
    with np.errstate(over="ignore"):
        single = np.where(numbers == numbers.round(), numbers, numbers.astype(np.float32))
    return pa.chunked_array([pa.array(single, from_pandas=True)])
