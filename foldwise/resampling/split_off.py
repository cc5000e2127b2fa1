"""Cut a test part off a table, before any choice is made on it."""

from math import ceil

import numpy as np

from foldwise.arrays import Ints
from foldwise.errors import InvalidInput
from foldwise.metrics.target import Target
from foldwise.resampling.splitters import SplitKeys, key_codes, make_splits, time_codes
from foldwise.schemas.schemes import Holdout
from foldwise.schemas.splits import SplitOff
from foldwise.tables import Table, subset
from foldwise.tables.arrays import coded


def split_off(table: Table, how: SplitOff) -> tuple[Table, Table]:
    """The training part and the test part, each in the table's order."""
    fields = ("stratify_column", "group_column", "time_column")
    named = [field for field in fields if getattr(how, field) is not None]
    if len(named) > 1:
        raise InvalidInput(named[1], f"it cannot go with `{named[0]}`. Give one of them.")
    if how.size and how.fraction:
        raise InvalidInput("size", "`size` and `fraction` say the same thing. Give one of them.")
    rows = np.arange(table.profile.rows)
    held = _drawn(table, how, rows) if how.time_column is None else _latest(table, how, rows)
    return subset(table, np.setdiff1d(rows, held, assume_unique=True)), subset(table, held)


def _latest(table: Table, how: SplitOff, rows: Ints) -> Ints:
    times = time_codes(table, how.time_column, rows, "time_column")
    count = int(times.max()) + 1
    if (size := how.size or ceil((how.fraction or 0.2) * count)) >= count:
        message = f"setting aside {size:,} of {count:,} distinct times leaves none to train on. Set aside fewer."
        raise InvalidInput("size" if how.size else "fraction", message)
    return np.flatnonzero(times >= count - size)


def _drawn(table: Table, how: SplitOff, rows: Ints) -> Ints:
    strata, groups = rows, None
    if how.stratify_column is not None:
        strata = coded(table.data[table.profile.column(how.stratify_column, "stratify_column").name])[0]
        if np.bincount(strata).min() < 2:
            message = "one of its values has only one row, which cannot be in both parts. Name a column of classes."
            raise InvalidInput("stratify_column", message)
    if how.group_column is not None:
        groups = key_codes(table, table.profile.column(how.group_column, "group_column").name, rows, "group_column")
    scheme = Holdout(scheme="holdout", size=how.size, fraction=how.fraction, stratify=how.stratify_column is not None)
    try:
        return make_splits(scheme, Target(strata), SplitKeys(groups), how.seed).held
    except InvalidInput as error:
        message = error.message.replace('"stratify": false', "no `stratify_column`")
        raise InvalidInput(error.field.removeprefix("validation."), message) from None
