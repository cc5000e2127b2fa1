"""Partial dependence (Friedman, 2001): the mean output when every row is given the same value of one column."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.analysis.reasons.mixing import affordable_rows, output_of, predict_mixed
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.model import Model
from foldwise.numerics.arrays import Ints
from foldwise.planning.job_data import JobData
from foldwise.schemas.reasons import Effect, EffectCurve
from foldwise.tables.arrays import cells, coded

_POINTS, _LEVELS, _CLASSES = 20, 10, 4
_MOST_ROWS = 300


def effect_of(job_data: JobData, model: Model, name: str) -> Effect | None:
    """A column's effect. None for free text, and for a column with fewer than two values."""
    names, target, kind = job_data.plan.features, job_data.target, job_data.features[name].type
    column = cells(job_data.table.data, name, job_data.rows)
    if kind == "text" or len(examples := _levels(column) if kind == "category" else _quantiles(column)) < 2:
        return None
    count = min(len(job_data.rows), affordable_rows(len(names), 10 * _POINTS, 20, _MOST_ROWS))
    shares = None if target.weights is None else target.weights / target.weights.sum()
    # Drawn by weight, so that a plain mean of them is a weighted one.
    sample = np.random.default_rng(job_data.spec.seed).choice(len(job_data.rows), count, shares is not None, shares)
    table = job_data.table.data.select(names).take(job_data.rows[np.concatenate([sample, examples])])
    swaps, givers = [np.array([names.index(name)])] * len(examples), count + np.arange(len(examples))[:, None]
    predicted = predict_mixed(model, PredictionFormat(target.classes), table, np.arange(count), givers, swaps)
    values = column.take(examples).to_pylist()
    return Effect(
        column=name,
        is_ordered=kind != "category",
        values=[value.isoformat().removesuffix("T00:00:00") for value in values] if kind == "date" else values,
        curves=[
            EffectCurve(
                label=None if code is None or model.labels is None else model.labels[code],
                means=output_of(model, predicted, code).mean(axis=1).tolist(),
            )
            for code in _classes(job_data)
        ],
    )


def _classes(job_data: JobData) -> list[int | None]:
    target = job_data.target
    if not target.classes or target.positive is not None:
        return [target.positive]
    return list(np.argsort(-np.bincount(target.y), kind="stable")[:_CLASSES].tolist())


def _quantiles(column: pa.ChunkedArray) -> Ints:
    """Rows with distinct, rising values. The extremes are left out unless the values are few."""
    present = np.flatnonzero(pc.is_valid(column).to_numpy())
    values = column.take(present).to_numpy()
    distinct, firsts = np.unique(values, return_index=True)
    if len(distinct) > _POINTS:
        chosen = np.sort(values)[(np.linspace(0.025, 0.975, _POINTS) * len(values)).astype(int)]
        firsts = firsts[np.unique(np.searchsorted(distinct, chosen))]
    return present[firsts]


def _levels(column: pa.ChunkedArray) -> Ints:
    """A row with each of the commonest levels."""
    present = np.flatnonzero(pc.is_valid(column).to_numpy())
    _, firsts, counts = np.unique(coded(column.take(present))[0], return_index=True, return_counts=True)
    return present[firsts[np.argsort(-counts, kind="stable")[:_LEVELS]]]
