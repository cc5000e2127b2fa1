"""Invented rows on which two forms of a model are compared. They need only its description, and no training row."""

from typing import Any

import numpy as np
import pyarrow as pa

from foldwise.schemas.datasets import Column

UNSEEN_LEVEL = "\N{REPLACEMENT CHARACTER} unseen"
_WORDS = (
    "the a of to and is not very good bad new free call order price service you it I don't No YES 7 2024 3.5 "
    "$20 50% x_y co-op ! ? ... (so) :-) café Straße ÜBER İzmir ΟΔΟΣ хорошо 東京 很好 🙂"
)


def trial_rows(columns: list[Column], count: int) -> pa.Table:
    """Rows whose columns are drawn apart. Each has a missing value, and a category also an unseen level."""
    random, cells = np.random.default_rng(0), {}
    for column in columns:
        drawn = _drawn(column, count, random)
        missing = np.arange(count) == random.integers(count)
        cells[column.name] = pa.array(drawn, mask=missing)
    return pa.table(cells or {"": np.zeros(count)})


def _drawn(column: Column, count: int, random: np.random.Generator) -> Any:
    if column.type == "text":
        return [" ".join(random.choice(_WORDS.split(), length)) for length in random.integers(1, 20, count)]
    if column.type == "category":
        levels = [UNSEEN_LEVEL, *(level.value for level in column.levels[:count])]
        return random.permutation(np.resize(np.array(levels, object), count))
    if column.type == "date":
        first, last = np.array([column.minimum or 0, column.maximum or 0], "datetime64[s]")
        return (first + (last - first) * random.random(count)).astype("datetime64[us]")
    # Most lie near the median, as in a skewed column, and some near each end.
    median, ends = column.median or 0, random.choice([float(column.minimum or 0), float(column.maximum or 0)], count)
    shares = random.random(count) ** 3
    values = median * (1 - shares) + ends * shares
    return values.round() if column.whole else values
