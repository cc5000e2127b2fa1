"""Periods such as `2023.1` to `2023.12`, which as numbers make October equal to January."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.caller_input.name_matching import clean
from foldwise.schemas.datasets import Spelling
from foldwise.tables.types.dates import DateCells
from foldwise.tables.types.levels import as_words
from foldwise.tables.types.typed import RawColumn, Typed

_PERIOD = re.compile(r"(?:19|20)[0-9]{2}\.([1-9][0-9]?)")
_YEAR_AND_MONTH = Spelling(date_format="%Y.%m", date_pattern="%Y.%m")


def as_periods(source: RawColumn, cells: pa.ChunkedArray, some: list[str]) -> Typed | None:
    """Months as dates, and other periods as a category. None if the cells read well as numbers."""
    if source.wanted == "number" or not all(_PERIOD.fullmatch(clean(cell)) for cell in some):
        return None
    found = [_PERIOD.fullmatch(clean(cell)) for cell in pc.unique(cells).drop_null().to_pylist()]
    periods = {int(parts[1]) for parts in found if parts}
    if not all(found) or min(periods) > 9 or max(periods) < 10:
        return None
    example = source.cite(next(parts[0] for parts in found if parts and len(parts[1]) == 2))
    remedy = "To read them as numbers, upload with `column_types` set to number for it."
    if max(periods) <= 12:
        notice = source.notice("year_and_period", f"cells like {example} were read as a year and a month. {remedy}")
        return Typed(DateCells(cells).read(_YEAR_AND_MONTH), "date", _YEAR_AND_MONTH, notices=[notice])
    if max(periods) <= 53 and any(period * 10 in periods for period in range(1, 6)) and not source.wanted:
        message = f"cells like {example} look like a year and a week, so .1 and .10 were kept apart. {remedy}"
        return as_words(source, source.notice("year_and_period", message))
    return None


def may_be_months(ordered: np.ndarray) -> bool:
    """Whether sorted numbers, in which .10 has become .1 already, look like a year and a month."""
    if ordered.dtype.kind != "f" or not 1900 < ordered[0] < ordered[-1] < 2100:
        return False
    hundredths = set(np.unique(np.round(ordered % 1 * 100, 6)).tolist())
    return bool(hundredths & {11, 12}) and len(hundredths) > 2 and hundredths <= {11, 12, *range(10, 100, 10)}
