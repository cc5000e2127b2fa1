"""Numbers such as -999, which stand for a missing value."""

from foldwise.schemas.datasets import Column, Reading
from foldwise.tables.types.numbers import numbers_among


def missing_codes(column: Column, reading: Reading) -> list[float]:
    """The numbers that are missing in new rows of this column."""
    return [*numbers_among(reading.missing), *column.spelling.missing_codes]
