"""g on new rows: its predictions, and its error where the rows have a target."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from foldwise.arrays import Floats, Ints
from foldwise.data_checks import shared_rows
from foldwise.decisions.bounds import intervals, label_sets
from foldwise.errors import InvalidInput, shown
from foldwise.metrics.registry import Metric
from foldwise.metrics.target import Target
from foldwise.model.labels import with_codes
from foldwise.model.predicted import Predicted
from foldwise.name_matching import name_key
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import Plan
from foldwise.planning.target import read_weights
from foldwise.schemas.base import finite_or_none
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Evaluation
from foldwise.solvers.refit import finite, reason_of
from foldwise.stats.evaluation import e_test_interval
from foldwise.tables import NewRows, conform_table, names_of
from foldwise.tables.arrays import coded, codes_among, floats, used_rows

_BATCH = 20_000


def predict(plan: Plan, model: Any, data: pa.Table) -> Predicted:
    """`data` has the features that g needs, read as the upload's were."""
    likely = plan.labels is not None and hasattr(model[-1], "predict_proba")

    def answers(estimator: Any, z: Floats) -> Floats:
        return np.vstack([np.ravel(estimator.predict(z)), *(estimator.predict_proba(z).T if likely else [])])

    found = _applied(plan, model, data, "rows", answers)
    return _with_bounds(Predicted(plan.labels, found[0].astype(float), found[1:].T if likely else None), model, data)


def _with_bounds(predicted: Predicted, model: Any, data: pa.Table) -> Predicted:
    if (rule := getattr(model, "interval_rule_", None)) is None:
        return predicted
    if labels := predicted.labels:
        return replace(predicted, in_set=label_sets(rule, range(len(labels)), predicted.values, predicted.by_label))
    frame = data.select(list({term["column"] for term in rule["terms"]} - {None})).to_pandas()
    return replace(predicted, ends=intervals(rule, frame, predicted.values))


@dataclass(frozen=True)
class ScoredRows:
    """g's predictions of the rows of a test set that have a target."""

    rows: Ints
    target: Target
    predictions: Floats
    """[1, width, rows]"""
    groups: Ints | None
    notices: list[Notice]
    covered: float | None
    """The share of the rows whose target is in its interval or set, if g gives those."""


def evaluate(job_data: JobData, model: Any, other: NewRows, required: list[str] | None = None) -> Evaluation:
    """E_test by the job's metric. `required` are the features that g needs, if not all."""
    return evaluation_of(job_data, scored_rows(job_data, model, other, required))


def evaluation_of(job_data: JobData, scored: ScoredRows) -> Evaluation:
    if not np.isfinite(e_test := job_data.metric.error(scored.target, scored.predictions)[0]):
        raise InvalidInput("dataset_id", f"these rows have no finite {shown(job_data.metric.name)}. Test on more rows.")
    # For a time series, the rows' order stands for the time.
    times = None if job_data.keys.times is None else np.arange(len(scored.rows))
    ends, quoted = {}, {}
    for metric in (job_data.metric, *_scorable(job_data, scored.target)):
        arrays = scored.target, scored.predictions
        ends[metric.name] = e_test_interval(metric, *arrays, scored.groups, times, job_data.spec.seed)
        quoted[metric.name] = metric.quoted(finite_or_none(metric.error(*arrays)[0]), *ends[metric.name][:2])
    low, high, notices = ends[job_data.metric.name]
    return Evaluation(
        e_test=e_test,
        low=low,
        high=high,
        rows=len(scored.rows),
        notices=scored.notices + notices,
        metrics=quoted,
        covered=scored.covered,
    )


def _scorable(job_data: JobData, target: Target) -> list[Metric]:
    """Of the metrics in `also`. A label that g never saw has no probability or score."""
    known = target.classes == job_data.target.classes
    return [metric for metric in job_data.other_metrics if known or metric.needs == "predictions"]


def scored_rows(job_data: JobData, model: Any, other: NewRows, required: list[str] | None = None) -> ScoredRows:
    """Weights and groups count where the other rows have those columns."""
    spec, present = job_data.spec, set(map(name_key, names_of(other)))
    optional = [name for name in (spec.weight_column, spec.group_column) if name and name_key(name) in present]
    names = list(dict.fromkeys([*(required or job_data.plan.features), spec.target, *optional]))
    data, notices = conform_table(other, job_data.table.schema, names)
    # New groups are what a test should have.
    notices = [notice for notice in notices if notice.column != spec.group_column or notice.code == "stray_cells"]
    rows = used_rows(data, spec.target)
    if not len(rows):
        raise InvalidInput("dataset_id", f"no row has a value of {shown(spec.target)}. Use predictions instead.")
    if skipped := len(data) - len(rows):
        message = f"{shown(spec.target)} is missing in {skipped:,} of the rows, so those are not scored."
        notices.append(Notice(code="missing_target", message=message, column=spec.target))
    data = data.take(rows)
    target = _target(job_data, data, notices)
    held = _applied(job_data.plan, model, data, "dataset_id", job_data.plan.prediction_format.of_estimator)[None]
    groups = coded(data[spec.group_column])[0] if spec.group_column in data.column_names else None
    notices += shared_rows(job_data.table, job_data.rows, other, rows)
    return ScoredRows(rows, target, held, groups, notices, _covered(job_data.plan, model, data, target, held[0]))


def _covered(plan: Plan, model: Any, data: pa.Table, target: Target, held: Floats) -> float | None:
    probabilities = plan.prediction_format.by_class(held, True).T if plan.labels else None
    predicted = _with_bounds(Predicted(plan.labels, held[0], probabilities), model, data)
    if predicted.in_set is not None:
        inside = (predicted.in_set & (target.y[:, None] == np.arange(plan.shape.classes))).any(axis=1)
    elif predicted.ends is not None:
        inside = (predicted.ends[:, 0] <= target.y) & (target.y <= predicted.ends[:, 1])
    else:
        return None
    return float(np.average(inside, weights=target.weights))


def _applied(plan: Plan, model: Any, data: pa.Table, field: str, answer: Callable[[Any, Floats], Floats]) -> Floats:
    """The learner's answers, with codes for labels, in batches. [answers, rows]"""
    learner = with_codes(model[-1], plan.labels)
    found = []
    for first in range(0, len(data), _BATCH):
        batch = data.slice(first, _BATCH)
        given = [name for name in plan.features if name in batch.column_names]
        # g's first step takes every feature, also those that a later step leaves out.
        frame = batch.select(given).to_pandas().reindex(index=range(len(batch)), columns=plan.features)
        try:
            with warnings.catch_warnings(action="ignore"):
                found.append(finite(answer(learner, model[:-1].transform(frame) if len(model) > 1 else frame)))
        except (ArithmeticError, ValueError) as error:
            message = f"g cannot predict these rows: {reason_of(error).rstrip('.')}. Look for a value far out of range."
            raise InvalidInput(field, message) from None
    return np.concatenate(found, axis=1)


def _target(job_data: JobData, data: pa.Table, notices: list[Notice]) -> Target:
    spec, labels, weights = job_data.spec, job_data.plan.labels, None
    if spec.weight_column in data.column_names:
        weights = read_weights(data[spec.weight_column], str(spec.weight_column))
    elif spec.weight_column:
        message = f"This dataset has no {shown(spec.weight_column)}, so E_test is unweighted, unlike E_cv."
        notices.append(Notice(code="unweighted_test", message=message, column=spec.weight_column))
    column = data[spec.target]
    if labels is None:
        return Target(floats(column), weights)
    if not isinstance(labels[0], str):
        column, labels = pa.chunked_array([floats(column)]), [float(label) for label in labels]
    codes = codes_among(column, pa.array(labels))
    if len(unknown := np.flatnonzero(codes == len(labels))):
        seen = (
            f"{len(unknown):,} of the rows have a label that g never saw, such as {shown(column[unknown[0]].as_py())}"
        )
        if job_data.metric.needs != "predictions":
            raise InvalidInput("dataset_id", f"{seen}, so they have no {shown(job_data.metric.name)}. Remove them.")
        notices.append(Notice(code="unknown_label", message=f"{seen}. They count as mistakes.", column=spec.target))
    return Target(codes, weights, len(labels) + bool(len(unknown)), job_data.target.positive)
