"""What the spec's metrics, costs, threshold, calibration and interval mean for a target, and when they cannot work."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np
from numpy.typing import NDArray

from foldwise.decisions.least_cost import LeastCostRule
from foldwise.decisions.thresholds import ThresholdRule
from foldwise.errors import InvalidInput, shown
from foldwise.learners import learner_of
from foldwise.metrics import formulas
from foldwise.metrics.registry import METRICS, Metric, RowMetric, needs_of
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats
from foldwise.planning.target import code_of, known_metric
from foldwise.resampling.splits import Splits
from foldwise.schemas.base import Label, Params
from foldwise.schemas.decisions import ThresholdGoal
from foldwise.schemas.notices import Notice
from foldwise.schemas.spec import Spec

_FEWEST_ROWS_TO_CALIBRATE = 20
_DOMAINS: dict[str, tuple[str, Callable[[Floats], NDArray[np.bool_]]]] = {
    "mape": ("other than 0", lambda y: y != 0),
    "rmsle": ("above −1", lambda y: y > -1),
    "poisson_deviance": ("of 0 or more", lambda y: y >= 0),
    "gamma_deviance": ("above 0", lambda y: y > 0),
}


def metric_of(name: str, spec: Spec, labels: list[Label] | None) -> Metric:
    """The metric, with the spec's costs or quantile."""
    metric = METRICS[name]
    if isinstance(metric, RowMetric) and name == "cost":
        return replace(metric, losses=partial(formulas.cost, costs=_cost_matrix(spec, labels or [])))
    if isinstance(metric, RowMetric) and name == "pinball":
        return replace(metric, losses=partial(formulas.pinball, quantile=spec.quantile or 0.5))
    return metric


def other_metrics(spec: Spec) -> list[str]:
    """The metrics reported beside the job's own: the spec's `also`, and what its costs and threshold are about."""
    implied = ["cost"] * bool(spec.costs) + ["precision", "recall"] * isinstance(spec.threshold, ThresholdGoal)
    return [name for name in dict.fromkeys([*(spec.also or []), *implied]) if name != spec.metric]


def threshold_rule(spec: Spec, labels: list[Label] | None, target: Target) -> ThresholdRule | LeastCostRule | None:
    if not spec.threshold:
        return None
    if spec.threshold == "bayes":
        costs, positive = _decision_costs(spec, labels or [], target), target.positive or 0
        if target.classes > 2:
            return LeastCostRule(costs)
        false_alarm, miss = (costs[actual, 1 - actual] - costs[actual, actual] for actual in (1 - positive, positive))
        return ThresholdRule(float(np.clip(false_alarm / max(false_alarm + miss, 1e-300), 0, 1)))
    if spec.threshold != "tune":
        return ThresholdRule(spec.threshold)
    own = spec.costs is None or needs_of(spec.metric) == "predictions"
    return ThresholdRule(metric_of(str(spec.metric) if own else "cost", spec, labels))


def _decision_costs(spec: Spec, labels: list[Label], target: Target) -> Floats:
    """The spec's costs, or else those under which every class counts alike. [actual, predicted]"""
    if spec.costs:
        return _cost_matrix(spec, labels)[:-1]
    sizes = np.bincount(target.y, target.weights, len(labels))
    return np.asarray((1 - np.eye(len(labels))) * (sizes.sum() / np.where(sizes > 0, sizes, np.inf))[:, None])


def probabilities_obstacle(params: Params, spec: Spec) -> InvalidInput | None:
    """Why the job needs probabilities that this candidate does not give."""
    if spec.task != "classification" or learner_of(params).has_probabilities:
        return None
    lacks = f"needs probabilities, and {shown(params['learner'])} gives none. Remove that learner"
    if needs_of(spec.metric) == "probabilities":
        return InvalidInput("metric", f'{shown(spec.metric)} {lacks}, or use "roc_auc" or "error_rate".')
    if isinstance(spec.threshold, float) or spec.threshold == "bayes":
        return InvalidInput("threshold", f'{shown(spec.threshold)} {lacks}, or use "tune".')
    if spec.calibrate:
        return None
    if spec.interval:
        return InvalidInput("interval", f"a prediction set {lacks}, or set `calibrate`.")
    if name := next((name for name in other_metrics(spec) if needs_of(name) == "probabilities"), None):
        return InvalidInput("also", f"{shown(name)} {lacks}, or set `calibrate`.")
    return None


def check_decisions(spec: Spec, target: Target, labels: list[Label] | None, splits: Splits) -> list[Notice]:
    """Refuse what cannot work on this target, and say what may surprise."""
    if labels is None:
        for key in ("costs", "threshold", "calibrate"):
            if getattr(spec, key) not in (None, False):
                raise InvalidInput(key, "it is for classes, and this job is a regression. Remove it, or set `task`.")
    _check_metrics(spec, target)
    _check_held_out_rows(spec, target, splits)
    if labels is None:
        return []
    if spec.costs is not None and not _cost_matrix(spec, labels)[:-1].any():
        raise InvalidInput("costs", 'every cost is 0. Give a mistake its cost, as in {"yes": {"no": 10}}.')
    if spec.threshold:
        _check_threshold(spec, labels)
    elif spec.costs and spec.threshold is None:
        message = (
            "The costs score the candidates, but the model predicts the likeliest label, however dear a mistake is. "
            'To make it decide by the costs, use learners that give probabilities, and "threshold": "bayes".'
        )
        return [Notice(code="costs_without_threshold", message=message)]
    return []


def _check_metrics(spec: Spec, target: Target) -> None:
    fields = dict.fromkeys(spec.also or [], "also") | {str(spec.metric): "metric"}
    for name, field in fields.items():
        known_metric(name, target.task, field)
        if name == "cost" and spec.costs is None:
            raise InvalidInput("costs", 'the metric "cost" needs them. Add {"actual": {"predicted": cost}}.')
        if name in _DOMAINS and (outside := ~_DOMAINS[name][1](target.y)).any():
            message = f"{shown(name)} needs targets {_DOMAINS[name][0]}, and {shown(spec.target)} has"
            raise InvalidInput(field, f'{message} {target.y[outside][0]:g}. Use "mae" or "rmse".')
    if spec.quantile is not None and "pinball" not in fields:
        raise InvalidInput("quantile", 'only the metric "pinball" has one. Use that metric, or remove this key.')


def _check_held_out_rows(spec: Spec, target: Target, splits: Splits) -> None:
    # A conformal interval's ends are order statistics, and one row must lie beyond each.
    needs = {
        "interval": ceil((1 if target.classes else 2) / (1 - spec.interval) - 1e-9) if spec.interval else 0,
        "calibrate": _FEWEST_ROWS_TO_CALIBRATE * spec.calibrate,
    }
    if not any(needs.values()):
        return
    held = np.unique(splits.held)
    rows = len(held) if target.weights is None else np.count_nonzero(target.weights[held])
    for key, fewest in needs.items():
        if rows < fewest:
            remedy = "Hold out more rows" + (", or ask for less coverage." if key == "interval" else ".")
            raise InvalidInput(key, f"it needs at least {fewest:,} held-out rows, and there are {rows:,}. {remedy}")


def _check_threshold(spec: Spec, labels: list[Label]) -> None:
    if len(labels) > 2 and spec.threshold != "bayes":
        raise InvalidInput(
            "threshold",
            f"it parts two classes, and {shown(spec.target)} has {len(labels):,}. Remove it. To favour a class, give "
            "`costs`.",
        )
    if spec.nested and (spec.threshold == "tune" or isinstance(spec.threshold, ThresholdGoal)):
        message = "it repeats the choice of a candidate, but not a threshold's tuning. Remove it: `e_out` covers both."
        raise InvalidInput("nested", message)
    if spec.threshold != "tune":
        return
    if spec.metric in ("precision", "recall", "specificity"):
        message = f"tuned for {shown(spec.metric)} alone, it would flag almost nothing, or everything."
        raise InvalidInput("threshold", f'{message} Use {{"min_recall": 0.8}} or {{"min_precision": 0.8}}, or "f1".')
    if spec.costs is None and needs_of(spec.metric) != "predictions":
        message = f"no threshold changes {shown(spec.metric)}, so there is nothing to tune it for."
        raise InvalidInput("threshold", f'{message} Add `costs`, use a metric such as "f1", or {{"min_recall": 0.8}}.')


def _cost_matrix(spec: Spec, labels: list[Label]) -> Floats:
    """[actual, predicted]. A last row of NaN serves a test row whose label the model never saw."""
    matrix, given = np.zeros((len(labels) + 1, len(labels))), set()
    for actual, costs in (spec.costs or {}).items():
        for predicted, cost in costs.items():
            cell = tuple(code_of(label, labels, spec.target, "costs") for label in (actual, predicted))
            if cell in given:
                raise InvalidInput("costs", f"{shown(actual)} predicted as {shown(predicted)} has two. Keep one.")
            given.add(cell)
            matrix[cell] = cost
    matrix[-1] = np.nan
    return matrix
