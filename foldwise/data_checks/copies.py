"""Rows that repeat one another in their features, more often than chance would have it."""

import numpy as np

from foldwise.data_checks.evidence import sample_of_groups
from foldwise.data_checks.groups import Grouping
from foldwise.numerics.arrays import Ints
from foldwise.resampling.row_structure import group_codes
from foldwise.schemas.datasets import Column
from foldwise.tables import Table
from foldwise.tables.arrays import coded

_LEAST_SHARE = 0.1
"""Fewer copies flatter an error by less than its interval's usual width, and only get a notice."""
_FEWEST_DISTINCT = 10
_MOST_COMPARED = 100
_TIMES_CHANCE = 8


def suspected_copies(table: Table, features: list[Column]) -> list[Grouping]:
    """The grouping by all features, unless few rows repeat or they do so by chance. It reads no target."""
    rows = table.profile.rows
    # A copy may have got a serial number, a hash or a time of its own.
    columns = [each for each in features if each.distinct < rows or (each.type == "number" and not each.whole)]
    if not columns or max(column.distinct for column in columns) > (1 - _LEAST_SHARE) * rows:
        return []
    codes = group_codes(table, [column.name for column in columns])
    if not _FEWEST_DISTINCT <= (distinct := int(codes.max()) + 1) <= (1 - _LEAST_SHARE) * rows:
        return []
    has_mark = any(2 * each.distinct > distinct and _is_telling(table, each, columns) for each in columns)
    if not has_mark and _are_equal_by_chance(table, columns, codes):
        return []
    return [Grouping([column.name for column in columns], codes, are_copies=True)]


def _is_telling(table: Table, column: Column, columns: list[Column]) -> bool:
    """Whether rows that share its value are unlikely to do so by chance, as rows with a rounded price do.

    By chance, as many rows are one last digit apart in a number, and otherwise equal, as are wholly equal.
    """
    if column.type != "number" or column.whole:
        return column.type == "text"
    values, levels = coded(table.data[column.name])
    spacing = np.diff(levels.to_numpy())
    has_next = np.append(spacing < 1.5 * spacing.min(initial=np.inf), [False, False])
    others = [each.name for each in columns if each is not column]
    cells, counts = np.unique(
        len(has_next) * (group_codes(table, others) if others else 0) + values, return_counts=True
    )
    are_next = (np.diff(cells) == 1) & has_next[cells[:-1] % len(has_next)]
    return bool(counts @ (counts - 1) > 2 * counts[:-1][are_next] @ counts[1:][are_next])


def _are_equal_by_chance(table: Table, columns: list[Column], codes: Ints) -> bool:
    """Chance is estimated with each column shuffled, and from the pairs that differ in just one column.

    Shuffling alone would take too many for copies where columns go together.
    """
    places = sample_of_groups(codes)
    random, parts = np.random.default_rng(0), []
    for column in columns[:_MOST_COMPARED]:
        values = coded(table.data[column.name].take(places))[0]
        parts.append(random.integers(2**50, size=values.max() + 1)[values])  # Their sum is a hash of the row.
    whole = sum(parts, np.zeros(len(places), np.int64))
    shuffled = sum(map(random.permutation, parts), np.zeros(len(places), np.int64))
    # A sample keeps all of a row's copies, but only this share of the rows that nearly equal it.
    share, observed = len(places) / len(codes), _equal_pairs(whole)
    expected = [_equal_pairs(shuffled)]
    for part in parts:
        agreeing = _equal_pairs(part)
        odds = agreeing / max(1, len(part) * (len(part) - 1) / 2 - agreeing)
        expected.append((_equal_pairs(whole - part) - observed) * odds)
    return max(expected) / share > observed / _TIMES_CHANCE


def _equal_pairs(hashes: Ints) -> float:
    counts = np.unique(hashes, return_counts=True)[1]
    return float(counts @ (counts - 1) / 2)
