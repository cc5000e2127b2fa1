"""The rows that a job uses, as arrays."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from foldwise.embeddings.vectors import TextVectors
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints
from foldwise.resampling.column_kinds import ColumnKinds, is_category
from foldwise.schemas.datasets import Column
from foldwise.tables.arrays import cells


@dataclass(frozen=True)
class TrainingData:
    """Features and target. Nothing in it has been fitted, and nothing may write to it."""

    columns: Sequence[Floats]
    """Each number, with NaN for missing. They lie apart so that they can be the mapped table's own memory."""
    codes: Ints  # [rows, categories]: each level's place in sorted order, missing last
    levels: tuple[int, ...]
    """How many codes each category has."""
    target: Target
    seed: int
    complete: frozenset[int] = frozenset()
    """Numbers that are known to have no missing value, which saves looking."""
    _: KW_ONLY
    kinds: ColumnKinds = field(default_factory=ColumnKinds)
    profiles: dict[str, Column] = field(default_factory=dict)
    """Each feature's, in the dataset's order."""
    table: pa.Table | None = None
    """The dataset, from which dates, text and levels are read."""
    table_rows: Ints | None = None
    """Which of its rows these are."""
    groups: Ints | None = None
    times: Ints | None = None
    text_vectors: TextVectors | None = None
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.target.y)

    @cached_property
    def incomplete(self) -> Ints:
        """The numbers that have missing values."""
        unchecked = (number for number in range(len(self.columns)) if number not in self.complete)
        return np.array([number for number in unchecked if np.isnan(self.columns[number]).any()], np.intp)

    def numbers_of(self, rows: Ints) -> Floats:
        """A copy, column by column like a DataFrame's, so that sums round as they do in a Pipeline. [rows, numbers]"""
        found = np.empty((len(self.columns), len(rows)))
        for values, line in zip(self.columns, found, strict=True):
            values.take(rows, out=line, mode="clip")  # The default mode would copy twice.
        return found.T

    def stacked(self, numbers: Ints) -> Floats:
        """A copy of some numbers. [numbers, rows]"""
        return np.array([self.columns[number] for number in numbers]).reshape(len(numbers), len(self))

    @cached_property
    def number_names(self) -> list[str]:
        named = [name for name, column in self.profiles.items() if column.type == "number"]
        return named or [f"x{place}" for place in range(len(self.columns))]

    @cached_property
    def category_names(self) -> list[str]:
        named = [name for name, column in self.profiles.items() if is_category(column)]
        return named or [f"c{place}" for place in range(len(self.levels))]

    def typed(self, names: Collection[str], rows: Ints | None = None) -> dict[str, Any]:
        """Some features as transformers take them: arrays, or for a category a `pandas.Categorical`."""
        numbers, found = dict(zip(self.number_names, self.columns, strict=True)), {}
        for name in names:
            if name in numbers:
                values = numbers[name]
            elif is_category(self.profiles[name]):
                values = self._cells(name).dictionary_encode().to_pandas().array
            else:
                values = self._cells(name).to_numpy()
            found[name] = values if rows is None else values[rows]
        return found

    def remembered(self, identity: Hashable, make: Callable[[], Any]) -> Any:
        """What every fold would compute alike from all rows' features. `take` passes it on, if it has `of_rows`."""
        if identity not in self._memo:
            self._memo[identity] = make()
        return self._memo[identity]

    def take(self, rows: Ints) -> "TrainingData":
        by_row = {"table_rows": self.table_rows, "groups": self.groups, "times": self.times}
        taken: dict[str, Any] = {name: None if values is None else values[rows] for name, values in by_row.items()}
        columns = [values[rows] for values in self.columns]
        part = replace(self, columns=columns, codes=self.codes[rows], target=self.target.take(rows), **taken)
        part._memo.update({name: each.of_rows(rows) for name, each in self._memo.items() if hasattr(each, "of_rows")})
        return part

    def only(self, names: Collection[str]) -> "TrainingData":
        """The same rows with only these features."""
        kept = set(names)
        categories = [place for place, name in enumerate(self.category_names) if name in kept]
        return replace(
            self,
            columns=[values for name, values in zip(self.number_names, self.columns, strict=True) if name in kept],
            codes=self.codes[:, categories],
            levels=tuple(self.levels[place] for place in categories),
            complete=frozenset(),
            kinds=self.kinds.only(kept),
            profiles={name: column for name, column in self.profiles.items() if name in kept},
        )

    def _cells(self, name: str) -> pa.ChunkedArray:
        assert self.table_rows is not None
        return cells(self.table, name, self.table_rows)
