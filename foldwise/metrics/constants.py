"""The one prediction for all rows that is best by a metric, where that is not the mean or the classes' shares."""

import numpy as np

from foldwise.metrics.registry import FUNCTION, Metric
from foldwise.metrics.target import Target


def best_label(metric: Metric, target: Target) -> int:
    """The best constant by a metric of labels. Each is scored on one row for each class, weighted by its total."""
    codes = np.arange(target.classes)
    if metric.name == FUNCTION:
        return int(np.argmin([metric.error(target, np.full((1, 1, len(target.y)), code, float)) for code in codes]))
    totals = np.bincount(target.y, target.weights, target.classes).astype(float)
    always = np.broadcast_to(codes[:, None, None].astype(float), (len(codes), 1, len(codes)))
    return int(np.nanargmin(metric.error(Target(codes, totals, target.classes, target.positive), always)))


def best_value(metric: Metric, target: Target, quantile: float | None) -> float | None:
    """A regression's best constant; None where that is the mean. For a function, it is the median."""
    y, weights = target.y, target.weights
    if metric.name == "rmsle":
        return float(np.expm1(np.average(np.log1p(y), weights=weights)))
    if metric.name == "mape":
        weights = (1 if weights is None else weights) / np.abs(y)
    elif metric.name not in ("mae", "pinball", FUNCTION):
        return None
    level = quantile if metric.name == "pinball" and quantile else 0.5
    method = "averaged_inverted_cdf" if weights is None else "inverted_cdf"
    return float(np.quantile(y, level, weights=weights, method=method))  # type: ignore[call-overload]
