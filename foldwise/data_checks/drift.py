"""How a new table's columns differ from those that a model was trained on.

Numbers, dates and the lengths of texts are compared by the Kolmogorov-Smirnov distance, taken at the old column's
quantiles, and levels by the total variation distance. The share of missing values is compared apart.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import special, stats

from foldwise.data_checks.binning import Bins, ordered_values
from foldwise.errors import InvalidInput, shown
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.datasets import Column, Profile
from foldwise.schemas.notices import Notice
from foldwise.schemas.retraining import ColumnDrift
from foldwise.tables import Table, conform_table
from foldwise.tables.types.text import listed, value_counts

Quantiles = dict[str, list[tuple[float, float]]]
"""For each column that is no category, some of its values, each with the share of its values that are no greater."""

_QUANTILES = 20
_LEAST_DISTANCE, _LEVEL = 0.1, 0.01
_FEWEST_OF_A_LEVEL = 10


class _Change(NamedTuple):
    distance: float
    p_value: float
    words: str


def quantiles_of(table: Table, names: list[str]) -> Quantiles:
    """The columns' quantiles, which with the profile are all that drift needs of the old table."""
    found = {}
    for name in set(names) - {column.name for column in table.profile.columns if column.type == "category"}:
        if len(ordered := ordered_values(table.data[name])):
            points = np.unique(np.quantile(ordered, np.linspace(0, 1, _QUANTILES + 1), method="inverted_cdf"))
            found[name] = list(zip(points.tolist(), _shares_up_to(points, ordered).tolist(), strict=True))
    return dict(sorted(found.items()))


def column_drift(old: Profile, quantiles: Quantiles, new: Table, names: list[str]) -> list[ColumnDrift]:
    """The drift of a table's columns, the most changed first. `old` lists every level."""
    wanted = set(names)
    columns = {column.name: column for column in old.columns if column.name in wanted}
    read = _conformed(new, old, list(columns))
    return _ranked({name: _changes(column, old, quantiles.get(name), read[name]) for name, column in columns.items()})


def _conformed(new: Table, old: Profile, names: list[str]) -> dict[str, pa.ChunkedArray | InvalidInput]:
    """Each column's values, or why it has none. One call for each would take time by the square of their number."""
    try:
        return dict(zip(names, conform_table(new, old, names)[0].columns, strict=True))
    except InvalidInput as error:
        if len(names) == 1:
            return {names[0]: error}
    half = len(names) // 2
    return _conformed(new, old, names[:half]) | _conformed(new, old, names[half:])


def bins_of(old: Profile, quantiles: Quantiles, names: list[str]) -> dict[str, Bins]:
    """The bins in which to count new values of these columns, where the values themselves cannot be kept."""
    wanted = set(names)
    columns = (column for column in old.columns if column.name in wanted)
    return {column.name: Bins(column, [point for point, _ in quantiles.get(column.name, ())]) for column in columns}


def counted_drift(old: Profile, quantiles: Quantiles, counts: dict[str, list[int]]) -> list[ColumnDrift]:
    """The drift of columns of which only the counts in their `bins_of` are known, the most changed first."""
    bins = bins_of(old, quantiles, list(counts))
    return _ranked({name: _counted_changes(bins[name], old, quantiles.get(name), counts[name]) for name in bins})


def _ranked(changes_of: dict[str, list[_Change]]) -> list[ColumnDrift]:
    found = []
    for name, changes in changes_of.items():
        real = [one for one in changes if one.distance >= _LEAST_DISTANCE and one.p_value * len(changes_of) < _LEVEL]
        distance, p_value, words = max(real or changes)
        message = f"{shown(name)}: {words}."
        found.append(ColumnDrift(column=name, distance=distance, p_value=p_value, drifted=bool(real), message=message))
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


def _changes(
    column: Column, old: Profile, points: list[tuple[float, float]] | None, values: pa.ChunkedArray | InvalidInput
) -> list[_Change]:
    if isinstance(values, InvalidInput):
        return [_Change(1, 0, f"it cannot be read as before ({values.message.rstrip('.')})")]
    missing = _missing(column, old, values.null_count, len(values))
    if column.missing == old.rows or values.null_count == len(values):
        return [missing]
    if column.type == "category":
        return [missing, _levels(column, value_counts(values))]
    return (
        [missing, _values(column, points, old.rows - column.missing, ordered_values(values))] if points else [missing]
    )


def _counted_changes(
    bins: Bins, old: Profile, points: list[tuple[float, float]] | None, counts: list[int]
) -> list[_Change]:
    column, present = bins.column, sum(counts[1:])
    missing = _missing(column, old, counts[0], sum(counts))
    if column.missing == old.rows or not present:
        return [missing]
    if column.type == "category":
        names = [*(shown(level, 40) for level in bins.common_levels), "a rare level", "a new level"]
        return [missing, _level_shares(names, np.array([bins.trained_level_counts, counts[1:]]))]
    if not points:
        return [missing]
    before, after = np.array(points)[:, 1], np.cumsum(counts[1:-1]) / present
    most = int(np.abs(after - before).argmax())
    limit = f"{_value(column, bins.points[most])}{' characters long' * (column.type == 'text')}"
    words = f"{after[most]:.0%} of the values are at most {limit}, and {before[most]:.0%} were"
    return [missing, _Change(*_between_shares(before, old.rows - column.missing, after, present), words)]


def _missing(column: Column, old: Profile, missing: int, rows: int) -> _Change:
    counts = np.array([[column.missing, old.rows - column.missing], [missing, rows - missing]])
    before, after = counts[:, 0] / counts.sum(axis=1)
    return _Change(*_between_counts(counts), f"missing in {after:.0%} of the rows, and before in {before:.0%}")


def _levels(column: Column, new: Counter[str]) -> _Change:
    old = Counter({level.value: level.count for level in column.levels})
    levels = sorted(old + new)
    counts = np.array([[side[level] for level in levels] for side in (old, new)])
    change = _level_shares([shown(level, 40) for level in levels], counts)
    if unseen := [shown(level, 40) for level, _ in new.most_common() if level not in old]:
        return change._replace(words=f"{change.words}; new levels are {listed(unseen, most=3)}")
    return change


def _level_shares(names: list[str], counts: Ints) -> _Change:
    """The change between the old and the new counts [2, levels]."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    most = int(np.abs(shares[1] - shares[0]).argmax())
    words = f"{names[most]} is {shares[1, most]:.0%} of the values, and was {shares[0, most]:.0%}"
    # Rare levels differ between any two samples, so they count as one.
    rare = counts.sum(axis=0) < _FEWEST_OF_A_LEVEL
    return _Change(*_between_counts(np.column_stack([counts[:, ~rare], counts[:, rare].sum(axis=1)])), words)


def _between_counts(counts: np.ndarray) -> tuple[float, float]:
    """The total variation distance and its p-value, from counts [2, levels]."""
    counts = counts[:, counts.any(axis=0)]
    shares = counts / counts.sum(axis=1, keepdims=True)
    p_value = float(stats.chi2_contingency(counts).pvalue) if counts.shape[1] > 1 else 1.0
    return float(np.abs(shares[0] - shares[1]).sum() / 2), p_value


def _between_shares(before: Floats, old_count: int, after: Floats, new_count: int) -> tuple[float, float]:
    """The Kolmogorov-Smirnov distance and its p-value, from two samples' shares up to the same points."""
    distance = float(np.abs(after - before).max())
    return distance, float(special.kolmogorov(distance * np.sqrt(old_count * new_count / (old_count + new_count))))


def _values(column: Column, quantiles: list[tuple[float, float]], count: int, new: Floats) -> _Change:
    points, shares = np.array(quantiles).T
    before = _spread(column, points[np.searchsorted(shares, [0.1, 0.5, 0.9])])
    after = _spread(column, np.quantile(new, [0.1, 0.5, 0.9], method="inverted_cdf"))
    words = f"the median{' length' * (column.type == 'text')} is {after}, and was {before}"
    return _Change(*_between_shares(shares, count, _shares_up_to(points, new), len(new)), words)


def _spread(column: Column, values: Floats) -> str:
    low, middle, high = (_value(column, value) for value in values)
    return f"{middle} (mostly {low} to {high})"


def _value(column: Column, value: float) -> str:
    return str(np.datetime64(int(value), "us").astype("datetime64[D]")) if column.type == "date" else f"{value:.4g}"


def _shares_up_to(points: Floats, ordered: Floats) -> Floats:
    return np.searchsorted(ordered, points, "right") / len(ordered)
