"""How a new table's columns differ from those that a model was trained on.

Numbers, dates and the lengths of texts are compared by the Kolmogorov-Smirnov distance, taken at the old column's
quantiles, and levels by the total variation distance. The share of missing values is compared apart.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import special, stats

from foldwise.arrays import Floats
from foldwise.errors import InvalidInput, shown
from foldwise.schemas.datasets import Column, Profile
from foldwise.schemas.notices import Notice
from foldwise.schemas.retraining import ColumnDrift
from foldwise.tables import Table, conform_table
from foldwise.tables.types.text import listed, value_counts

Quantiles = dict[str, list[tuple[float, float]]]
"""For each column that is no category, some of its values, each with the share of its values that are no greater."""

_STEPS = 20
_LEAST_DISTANCE, _LEVEL = 0.1, 0.01
_FEWEST_OF_A_LEVEL = 10


class _Change(NamedTuple):
    distance: float
    p_value: float
    words: str


def quantiles_of(table: Table, names: list[str]) -> Quantiles:
    """With the profile, all that is needed of the old table."""
    found = {}
    for name in set(names) - {column.name for column in table.profile.columns if column.type == "category"}:
        if len(ordered := _ordered(table.data[name])):
            points = np.unique(np.quantile(ordered, np.linspace(0, 1, _STEPS + 1), method="inverted_cdf"))
            found[name] = list(zip(points.tolist(), _shares_up_to(points, ordered).tolist(), strict=True))
    return dict(sorted(found.items()))


def column_drift(old: Profile, quantiles: Quantiles, new: Table, names: list[str]) -> list[ColumnDrift]:
    """The most changed first. `old` lists every level."""
    found, wanted = [], set(names)
    for column in (column for column in old.columns if column.name in wanted):
        changes = _changes(column, old, quantiles.get(column.name), new)
        real = [one for one in changes if one.distance >= _LEAST_DISTANCE and one.p_value * len(names) < _LEVEL]
        distance, p_value, words = max(real or changes)
        message = f"{shown(column.name)}: {words}."
        found.append(
            ColumnDrift(column=column.name, distance=distance, p_value=p_value, drifted=bool(real), message=message)
        )
    return sorted(found, key=lambda drift: (not drift.drifted, -drift.distance))


def drift_notices(drift: list[ColumnDrift], old: Profile) -> list[Notice]:
    """Later data has later dates, so those are not pointed out."""
    dates = {column.name for column in old.columns if column.type == "date"}
    drifted = [each for each in drift if each.drifted and each.column not in dates]
    if not drifted:
        return []
    message = (
        f"Drifted since the earlier job: {listed([shown(each.column) for each in drifted])}. "
        f"{' '.join(each.message for each in drifted[:3])} "
        "If a unit or a code has changed, correct the file. Otherwise the two jobs' errors are of different data."
    )
    return [Notice(code="column_drift", message=message, column=drifted[0].column if len(drifted) == 1 else None)]


def _changes(column: Column, old: Profile, points: list[tuple[float, float]] | None, new: Table) -> list[_Change]:
    try:
        values = conform_table(new, old, [column.name])[0][column.name]
    except InvalidInput as error:
        return [_Change(1, 0, f"it cannot be read as before ({error.message.rstrip('.')})")]
    gaps = np.array([[column.missing, old.rows - column.missing], [values.null_count, len(values) - values.null_count]])
    before, after = gaps[:, 0] / gaps.sum(axis=1)
    missing = _Change(*_between_counts(gaps), f"missing in {after:.0%} of the rows, and before in {before:.0%}")
    if not gaps[:, 1].all():
        return [missing]
    if column.type == "category":
        return [missing, _levels(column, value_counts(values))]
    return [missing, _values(column, points, gaps[0, 1], _ordered(values))] if points else [missing]


def _levels(column: Column, new: Counter[str]) -> _Change:
    old = Counter({level.value: level.count for level in column.levels})
    levels = sorted(old + new)
    counts = np.array([[side[level] for level in levels] for side in (old, new)])
    shares = counts / counts.sum(axis=1, keepdims=True)
    most = int(np.abs(shares[1] - shares[0]).argmax())
    words = f"{shown(levels[most], 40)} is {shares[1, most]:.0%} of the values, and was {shares[0, most]:.0%}"
    if unseen := [shown(level, 40) for level, _ in new.most_common() if level not in old]:
        words += f"; new levels are {listed(unseen, most=3)}"
    # Rare levels differ between any two samples, so they count as one.
    rare = counts.sum(axis=0) < _FEWEST_OF_A_LEVEL
    return _Change(*_between_counts(np.column_stack([counts[:, ~rare], counts[:, rare].sum(axis=1)])), words)


def _between_counts(counts: np.ndarray) -> tuple[float, float]:
    """The total variation distance and its p-value, from counts [2, levels]."""
    counts = counts[:, counts.any(axis=0)]
    shares = counts / counts.sum(axis=1, keepdims=True)
    p_value = float(stats.chi2_contingency(counts).pvalue) if counts.shape[1] > 1 else 1.0
    return float(np.abs(shares[0] - shares[1]).sum() / 2), p_value


def _values(column: Column, quantiles: list[tuple[float, float]], count: int, new: Floats) -> _Change:
    points, shares = np.array(quantiles).T
    distance = float(np.abs(_shares_up_to(points, new) - shares).max())
    p_value = float(special.kolmogorov(distance * np.sqrt(count * len(new) / (count + len(new)))))
    before = _spread(column, points[np.searchsorted(shares, [0.1, 0.5, 0.9])])
    after = _spread(column, np.quantile(new, [0.1, 0.5, 0.9], method="inverted_cdf"))
    return _Change(distance, p_value, f"the median{' length' * (column.type == 'text')} is {after}, and was {before}")


def _spread(column: Column, values: Floats) -> str:
    is_date = column.type == "date"
    low, middle, high = (np.datetime64(int(x), "us").astype("datetime64[D]") if is_date else f"{x:.4g}" for x in values)
    return f"{middle} (mostly {low} to {high})"


def _ordered(values: pa.ChunkedArray) -> Floats:
    values = values.drop_null()
    if values.type == pa.string():
        values = pc.utf8_length(values)
    return np.sort(np.asarray((values if values.type == pa.float64() else values.cast(pa.int64())).to_numpy(), float))


def _shares_up_to(points: Floats, ordered: Floats) -> Floats:
    return np.searchsorted(ordered, points, "right") / len(ordered)
