"""The test part of some rows, cut off before any choice is made: for a job's `test`, and for a sealed set."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from foldwise.errors import InvalidInput
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Ints
from foldwise.resampling.row_structure import RowStructure, complete_codes, time_codes
from foldwise.resampling.splitters import make_splits
from foldwise.schemas.notices import Notice
from foldwise.schemas.schemes import Holdout
from foldwise.schemas.splits import SplitOff
from foldwise.tables import Table, subset
from foldwise.tables.arrays import coded


def split_off(table: Table, how: SplitOff) -> tuple[Table, Table]:
    """The training part and the test part, each in the table's order."""
    if how.size and how.fraction:
        raise InvalidInput("size", "`size` and `fraction` say the same thing. Give one of them.")
    if how.stratify_column is not None and how.time_column is not None:
        raise InvalidInput("time_column", "the latest rows have the classes that they have. Remove `stratify_column`.")
    rows, classes, groups, times = np.arange(table.profile.rows), None, None, None
    if how.stratify_column is not None:
        classes = coded(table.data[table.profile.column(how.stratify_column, "stratify_column").name])[0]
        if np.bincount(classes).min() < 2:
            message = "one of its values has only one row, which cannot be in both parts. Name a column of classes."
            raise InvalidInput("stratify_column", message)
    if how.group_column is not None:
        groups = complete_codes(
            table, table.profile.column(how.group_column, "group_column").name, rows, "group_column"
        )
    if how.time_column is not None:
        times = time_codes(table, how.time_column, rows, "time_column")
    kept, held = cut(len(rows), RowStructure(groups, times), classes, how)
    train = subset(table, kept)
    if between := len(rows) - len(kept) - len(held):
        message = f"{between:,} rows are in neither part: they are of other groups than the test part, but no earlier."
        notices = [*train.profile.notices, Notice(code="rows_between_parts", message=message)]
        train = replace(train, profile=train.profile.model_copy(update={"notices": notices}))
    return train, subset(table, held)


def cut(rows: int, structure: RowStructure, classes: Ints | None, how: SplitOff, gap: int = 0) -> tuple[Ints, Ints]:
    """The places of the training rows and of the test rows. Of `how` it reads the fraction or size, and the seed.

    With groups and times, the groups that begin last are the test, and only rows from before all of theirs train.
    """
    if structure.times is not None:
        units = structure.times if structure.groups is None else _by_first_time(structure.groups, structure.times)
        is_held = _first_units(
            units.max() - units, how, "distinct times" if structure.groups is None else "starting times"
        )
        if not (is_kept := structure.times < structure.times[is_held].min() - gap).any():
            raise InvalidInput("fraction", f"a gap of {gap:,} before the test part leaves no rows to train on.")
        return np.flatnonzero(is_kept), np.flatnonzero(is_held)
    if structure.groups is not None:
        is_held = _first_units(_shuffled(structure.groups, classes, how.seed), how, "groups")
    else:
        is_held = np.isin(np.arange(rows), _drawn(rows, classes, how))
    return np.flatnonzero(~is_held), np.flatnonzero(is_held)


def _first_units(ranks: Ints, how: SplitOff, noun: str) -> NDArray[np.bool_]:
    """The rows of the lowest ranks: `size` ranks, or as many as come nearest to the share of the rows."""
    totals = np.bincount(ranks).cumsum()
    distances = np.abs(totals - (how.fraction or 0.2) * len(ranks))[: max(1, len(totals) - 1)]
    if (size := how.size or int(distances.argmin()) + 1) >= len(totals):
        message = f"setting aside {size:,} of {len(totals):,} {noun} leaves none to train on."
        remedy = "Set aside fewer." if len(totals) > 1 else "Split by the groups or by the time alone."
        raise InvalidInput("size" if how.size else "fraction", f"{message} {remedy}")
    return ranks < size


def _by_first_time(groups: Ints, times: Ints) -> Ints:
    """For each row, the rank of the time at which its group begins."""
    firsts = np.full(groups.max() + 1, times.max())
    np.minimum.at(firsts, groups, times)
    return np.unique(firsts, return_inverse=True)[1][groups]


def _shuffled(groups: Ints, classes: Ints | None, seed: int) -> Ints:
    """For each row, its group's rank in a random order along which each class's groups are evenly spread."""
    order = np.random.RandomState(seed).permutation(int(groups.max()) + 1)
    if classes is not None:
        by_rarity = np.bincount(classes).argsort().argsort()
        rarest = np.full(len(order), by_rarity.max())  # A group counts for the rarest class that it has.
        np.minimum.at(rarest, groups, by_rarity[classes])
        quantiles = np.empty(len(order))
        for rank in np.unique(rarest):
            own = np.flatnonzero(rarest[order] == rank)
            quantiles[own] = (np.arange(len(own)) + 0.5) / len(own)
        order = order[np.argsort(quantiles, kind="stable")]
    return np.asarray(order.argsort()[groups])


def _drawn(rows: int, classes: Ints | None, how: SplitOff) -> Ints:
    """A class's only row stays for training."""
    places = np.arange(rows) if classes is None else np.flatnonzero(np.bincount(classes)[classes] > 1)
    scheme = Holdout(scheme="holdout", size=how.size, fraction=how.fraction, stratify=classes is not None)
    try:
        drawn = make_splits(scheme, Target(places if classes is None else classes[places]), RowStructure(), how.seed)
    except InvalidInput as error:
        message = error.message.replace(', or use "stratify": false', "")
        raise InvalidInput(error.field.removeprefix("validation."), message) from None
    return places[drawn.held]
