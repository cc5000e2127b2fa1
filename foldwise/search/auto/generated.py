"""The generated features that `auto` gives a trial."""

from math import sqrt

from foldwise.planning.effort import work_allowed
from foldwise.schemas.base import Params
from foldwise.search.auto.context import AutoContext

_COLUMN_SHARE_KEYS = ("colsample_bytree", "rsm")
_ROWS_A_SECOND = 1_000
"""With more rows to fit for each second of the budget, so many terms would leave time for too few rounds."""
_MOST_ROWS_FOR_INTERACTIONS = 100_000
"""A model keeps every pair of levels that it has seen."""


def with_generated(keys: Params, names: tuple[str, ...], context: AutoContext) -> Params:
    """The trial with those of these steps that the table allows. Trees then see a smaller share of the terms."""
    shape, sizes = context.shape, _sizes(context)
    before = shape.width(keys).terms
    added = {name: sizes[name] for name in names if shape.width(keys | {name: sizes[name]}).terms > before}
    if not added:
        return keys
    fewer = sqrt(before / shape.width(keys | added).terms)
    return keys | added | {key: max(0.1, round(keys[key] * fewer, 2)) for key in _COLUMN_SHARE_KEYS if key in keys}


def _sizes(context: AutoContext) -> dict[str, int | None]:
    """How many columns each step pairs."""
    if context.is_wide or context.spec.monotone:
        return dict.fromkeys(("arithmetic", "interactions", "category_means"))
    shape = context.shape
    seconds = context.spec.time_budget or work_allowed(context.spec, shape.rows, shape.numbers)
    fitted_rows = shape.train * shape.splits * (shape.classes if shape.classes > 2 else 1)
    return {
        "arithmetic": 12 if fitted_rows <= _ROWS_A_SECOND * seconds else 8,
        "interactions": 6 if shape.train <= _MOST_ROWS_FOR_INTERACTIONS else None,
        "category_means": 5,
    }
