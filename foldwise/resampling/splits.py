"""Which rows train and which validate. Only validation rows are stored, so leave-one-out costs N and not N²."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from foldwise.numerics.arrays import Ints


@dataclass(frozen=True)
class Splits:
    """Rows are positions in the training data, and each side of a split is in rising order."""

    rows: int
    held: Ints
    """Every split's validation rows, one split after another. Held-out predictions stand in this order."""
    starts: Ints  # [splits + 1]: where each split begins in `held`
    repeats: int = 1
    """The splits are this many equal runs, within each of which no row validates twice."""
    training: Callable[[int], Ints] | None = None
    """A split's training rows; None where they are all the others."""

    @classmethod
    def of(
        cls, rows: int, held: Sequence[Ints], repeats: int = 1, training: Callable[[int], Ints] | None = None
    ) -> "Splits":
        starts = np.cumsum([0, *map(len, held)])
        narrow = sparse.get_index_dtype(maxval=rows)  # Sorts several times as fast.
        ordered = np.concatenate([np.sort(np.asarray(part, narrow)) for part in held], dtype=np.intp)
        return cls(rows, ordered, starts, repeats, training)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sizes(self) -> Ints:
        """How many rows each split validates."""
        return np.diff(self.starts)

    @cached_property
    def single_rows(self) -> bool:
        """Whether every split validates one row."""
        return len(self.held) == len(self)

    @property
    def is_sampled(self) -> bool:
        """Whether it is one split that trains on only some of the other rows."""
        return len(self) == 1 and self.training is not None and self.fewest_training_rows < self.rows - len(self.held)

    @property
    def fewest_training_rows(self) -> int:
        if self.training is None:
            return self.rows - int(self.sizes.max())
        return min(len(self.training(split)) for split in range(min(len(self), 100)))  # In time, the first is smallest.

    def digest(self, *more: Ints) -> str:
        """A hash of the held-out rows, of any `more`, and of three splits' training rows, since all could be N²."""
        found = hashlib.sha256()
        trains = [] if self.training is None else map(self.training, (0, len(self) // 2, len(self) - 1))
        for rows in (self.starts, self.held, *trains, *more):
            found.update(np.ascontiguousarray(rows, "<i8").data)
        return found.hexdigest()

    def span(self, first: int, stop: int | None = None) -> slice:
        """Where one split, or the splits up to `stop`, stand in `held`."""
        return slice(int(self.starts[first]), int(self.starts[first + 1 if stop is None else stop]))

    def validation(self, split: int) -> Ints:
        return self.held[self.span(split)]

    def train(self, split: int) -> Ints:
        if self.training is not None:
            return self.training(split)
        others = np.ones(self.rows, bool)
        others[self.validation(split)] = False
        return np.flatnonzero(others)
