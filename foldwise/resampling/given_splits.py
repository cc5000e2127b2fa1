"""Splits that a Python caller's own splitter made. Nothing here is reachable over HTTP."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import PrivateAttr

from foldwise.errors import InvalidInput
from foldwise.numerics.arrays import Ints
from foldwise.resampling.splits import Splits
from foldwise.schemas.schemes import Predefined


class GivenSplits(Predefined):
    """Predefined splits that no column could describe, since they may overlap or leave rows out.

    The `column` only shows the last split in which each row validates.
    """

    _splits: Splits = PrivateAttr()

    @classmethod
    def of(cls, splits: Splits, column: str) -> Self:
        scheme = cls(scheme="predefined", column=column)
        scheme._splits = splits
        return scheme

    def splits_of(self, rows: int) -> Splits:
        if rows != self._splits.rows:
            message = "its splits are of the whole table, and `test` and `nested` must split a part. Use `validation`."
            raise InvalidInput("cv", message)
        return self._splits


@dataclass(frozen=True)
class _TrainingRows:
    all_others: Splits
    listed: dict[int, Ints]
    """Those of the splits that do not train on all the other rows."""

    def __call__(self, split: int) -> Ints:
        return self.listed[split] if split in self.listed else self.all_others.train(split)


def splits_from(pairs: Iterable[tuple[Any, Any]], rows: int) -> Splits:
    """The splits of a splitter's training and validation rows, each as positions or as a mask."""
    everything, held, listed = np.arange(rows), [], {}
    for split, pair in enumerate(pairs):
        if not all(map(len, pair)):
            raise InvalidInput("cv", f"a side of split {split} has no rows. Give it some.")
        try:
            train, validation = (np.sort(everything[np.asarray(side)]) for side in pair)
        except IndexError as error:
            raise InvalidInput("cv", f"split {split} must give positions among the {rows:,} rows: {error}.") from None
        uses = np.bincount(np.concatenate([train, validation]), minlength=rows)
        if (uses[validation] > 1).any():
            raise InvalidInput("cv", f"split {split} validates on a row that it also trains on, or lists it twice.")
        held.append(validation)
        if (uses != 1).any():
            listed[split] = train
    if not held:
        raise InvalidInput("cv", "it gave no splits. A generator gives them only once, so make it a list.")
    splits = Splits.of(rows, held)
    training = _TrainingRows(splits, listed) if listed else None
    return Splits(rows, splits.held, splits.starts, _repeats(splits), training)


def _repeats(splits: Splits) -> int:
    """The fewest equal runs of splits within which no row validates twice."""

    def are_disjoint(length: int) -> bool:
        runs = (splits.held[splits.span(first, first + length)] for first in range(0, len(splits), length))
        return all(np.bincount(run).max() == 1 for run in runs)

    return next(n for n in range(1, len(splits) + 1) if len(splits) % n == 0 and are_disjoint(len(splits) // n))
