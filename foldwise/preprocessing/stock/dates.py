"""Dates as numbers: the time itself, and the month, day, weekday and hour where they vary."""

from calendar import month_abbr
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import FeatureUnion, Pipeline

from foldwise.learners import Parameter
from foldwise.preprocessing.parsing import as_numbers, part_of_split
from foldwise.preprocessing.stock.numbers import filling, scaling
from foldwise.preprocessing.stock.step import Branch, FeatureShape, NamedTransformers, Step, Term, Width, calling
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params
from foldwise.schemas.datasets import ColumnType

_ALL_TIMES = np.array([-(2.0**50), 2.0**50])
"""Every count of seconds lies between these. As a float, a missing time lies far below."""
_CYCLES = {
    "month": ("M", np.arange(1, 13)),
    "day_of_week": ("D", np.roll(np.arange(7), -3)),
    "hour": ("h", np.arange(24)),
}
"""A part's unit, and its values from the start of 1970, which was a Thursday."""


class Dates(Step):
    parameters = (
        Parameter(
            "dates",
            "`parts` uses each date column: the time itself, and the month, day, weekday and hour where they vary.",
            "drop",
            choices=("drop", "parts"),
        ),
    )

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        used = data.kinds.dates if keys["dates"] == "parts" else {}
        return [_branch(f"date_{number}", name, keys, data) for number, name in enumerate(used)]

    def column_types(self, keys: Params) -> set[ColumnType]:
        return {"date"} if keys["dates"] == "parts" else set()

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        return set() if shape.kinds.dates else {"dates"}

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        used = shape.kinds.dates.values() if keys["dates"] == "parts" else ()
        terms = sum(1 + len(parts) for parts in used)
        return before + Width.dense(terms, 5e-8 * terms, 5e-4 * terms)


def _branch(branch: str, name: str, keys: Params, data: TrainingData) -> Branch:
    parts, profile = data.kinds.dates[name], data.profiles[name]

    def values() -> Any:
        return _parts(parts).fit_transform(data.series(name))

    return Branch(
        branch,
        name,
        lambda: [*_as_times(profile.spelling.date_format), ("parts", _parts(parts))],
        lambda rows: data.remembered(("date", name), values)[rows],
        [*filling(keys, bool(profile.missing)), *scaling(keys)],
        lambda fitted: [Term(f"{name}: {part}", (name,)) for part in ("time", *parts)],
    )


def _as_times(date_format: str | None) -> NamedTransformers:
    if date_format and "%" in date_format:
        return [("times", calling(pd.to_datetime, format=date_format, utc=True))]
    steps = [("text", calling(pd.Series, dtype="str"))]
    if day_first := date_format == "day_first":
        # Told that days come first, pandas would read 2024-01-02 as February. A month's name leaves it no choice.
        edits = {"/": "-"} | {f"-{month:02}-": f"-{month_abbr[month]}-" for month in range(1, 13)}
        steps.append(("strings", calling(np.asarray, dtype=str)))
        steps += [(f"edit_{n}", calling(np.strings.replace, old=old, new=edits[old])) for n, old in enumerate(edits)]
        steps.append(("series", calling(pd.Series)))
    return [*steps, ("times", calling(pd.to_datetime, format="mixed", dayfirst=day_first, utc=True))]


def _parts(parts: list[str]) -> FeatureUnion:
    """By numpy alone. pandas' `dt` would take an `attrgetter`, through which a skops file could reach any object."""
    return FeatureUnion([("time", Pipeline(_count("s"))), *((part, Pipeline(_part(part))) for part in parts)])


def _count(unit: str) -> NamedTransformers:
    """Whole units since the start of 1970, as one column."""
    return [
        ("seconds", calling(np.asarray, dtype="datetime64[s]")),
        ("units", calling(np.asarray, dtype=f"datetime64[{unit}]")),
        ("floats", calling(np.asarray, dtype=float)),
        ("column", calling(np.reshape, shape=(-1, 1))),
        ("missing", calling(np.interp, xp=_ALL_TIMES.copy(), fp=_ALL_TIMES.copy(), left=np.nan)),
    ]


def _part(name: str) -> NamedTransformers:
    if name in _CYCLES:
        unit, values = _CYCLES[name]
        return [*_count(unit), ("cycle", calling(np.interp, xp=np.arange(len(values)), fp=values, period=len(values)))]
    return [
        ("seconds", calling(np.asarray, dtype="datetime64[s]")),
        ("date", calling(np.datetime_as_string, unit="D")),
        *part_of_split(np.strings.rpartition, "-", 2),
        *as_numbers(),
        ("floats", calling(np.asarray, dtype=float)),
    ]
