"""A typed table with its profile."""

from dataclasses import dataclass

import pyarrow as pa

from foldwise.schemas.datasets import Profile


@dataclass(frozen=True)
class Table:
    """Numbers are int64 or float64, categories and text are strings, dates are timestamp[us]; missing is null.

    `data` may be memory-mapped, so touching a column is what reads it.
    """

    data: pa.Table
    profile: Profile
