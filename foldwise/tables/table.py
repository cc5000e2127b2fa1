"""A typed table with its profile."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from foldwise.schemas.datasets import Level, Profile
from foldwise.tables.types.text import value_counts


@dataclass(frozen=True)
class Table:
    """Numbers are int64 or float64, categories and text are strings, dates are timestamp[us]; missing is null.

    `data` may be memory-mapped, so touching a column is what reads it.
    """

    data: pa.Table
    profile: Profile

    @cached_property
    def schema(self) -> Profile:
        """The profile with every level of each category, by which new rows are read."""
        columns = []
        for column in self.profile.columns:
            if column.type == "category" and len(column.levels) < column.distinct:
                counts = value_counts(self.data[column.name]).most_common()
                column = column.model_copy(update={"levels": [Level(value=value, count=n) for value, n in counts]})
            columns.append(column)
        return self.profile.model_copy(update={"columns": columns})
