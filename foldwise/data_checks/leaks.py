"""Features that give the target away, by their values or merely by having one."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from foldwise.data_checks.autocorrelation import Autocorrelation
from foldwise.errors import shown
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.notices import Notice
from foldwise.tables.arrays import coded, floats

_SAMPLE = 1_000
_FEWEST_ROWS = 20
_MOST_NOTICES = 5
_GLANCE = 64
# The best honest measurement of an iris leaves 8% unexplained; whether a Titanic passenger has a lifeboat, 11%.
_BY_VALUE = 0.025
_BY_PRESENCE = 0.25


def target_leaks(features: pa.Table, rows: Ints, target: Target) -> list[Notice]:
    """`rows` are the dataset's numbers of the target's rows."""
    if len(sample := _sample(target)) < _FEWEST_ROWS:
        return []
    found = _leaks(features.take(rows[sample]), target.take(sample))
    remedy = "If it is not known at the time of predicting, the validation error is far too good: add it to `exclude`."
    return [Notice(code="target_leak", message=f"{seen} {remedy}", column=name) for name, seen in found][:_MOST_NOTICES]


def _sample(target: Target) -> Ints:
    """A sample of rows in random order, with about as many of each class, so that a rare one counts as much."""
    random = np.random.default_rng(0)
    if not target.classes:
        return random.choice(len(target.y), min(_SAMPLE, len(target.y)), replace=False)
    order, share = random.permutation(len(target.y)), max(_SAMPLE // target.classes, 50)
    return order[
        np.sort(np.concatenate([np.flatnonzero(target.y[order] == code)[:share] for code in range(target.classes)]))
    ]


def _leaks(features: pa.Table, target: Target) -> Iterator[tuple[str, str]]:
    autocorrelation = Autocorrelation.of(target)
    if target.classes and len(target.y) - np.bincount(target.y).max() < 5:
        return
    for name, column in zip(features.column_names, features.columns, strict=True):
        if (
            column.null_count
            and autocorrelation.within(np.asarray(column.is_null().to_numpy(), np.intp)) <= _BY_PRESENCE
        ):
            yield name, f"Merely whether {shown(name)} has a value all but gives the target away."
            continue
        if pa.types.is_string(column.type):
            unexplained = autocorrelation.within(coded(column)[0])
        else:  # Even a perfect threshold has a change of class between each class and the next.
            unexplained = _along(autocorrelation, floats(column), target.classes - 1)
        if unexplained <= _BY_VALUE:
            yield name, f"{shown(name)} alone predicts the target almost perfectly."


def _along(autocorrelation: Autocorrelation, values: Floats, forgiven: int) -> float:
    """What is unexplained with the rows sorted by value, or a part of it that already clears the column.

    Ties must stay in the sample's random order.
    """
    lowest = np.flatnonzero(values < np.sort(values[:_GLANCE])[_GLANCE // 8])
    order = lowest[values[lowest].argsort(kind="stable")]
    part = autocorrelation.along(order, forgiven) * (len(order) - 1) / (len(values) - 1) if len(order) > 1 else 0
    return part if part > _BY_VALUE else autocorrelation.along(values.argsort(kind="stable"), forgiven)
