"""Every metric as a weighted mean of rows' losses, so that one resampling method serves them all.

A metric that is no mean gets its value plus each row's influence, the derivative by that row's weight. The mean of
those is the metric, and their spread is the metric's to first order. `rmse` keeps its squared losses, and the root is
taken last.
"""

import numpy as np

from foldwise.metrics.registry import CountMetric, Metric, RowMetric
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints
from foldwise.resampling.scoring import Scoring

_STEP = 1e-6


def is_root(metric: Metric) -> bool:
    """Whether the metric is the square root of its losses' mean."""
    return isinstance(metric, RowMetric) and metric.finish == "root"


def row_losses(scoring: Scoring, held: Floats, weights: Floats, drifting: bool = False) -> Floats:
    """Each row's loss, from predictions [candidates, width, rows] and `Scoring.row_weights`. [candidates, rows]

    `drifting` says that folds are stretches of time, each with a level of its own that R² must not take credit for.
    """
    metric, target = scoring.metric, scoring.held_target
    with np.errstate(all="ignore"):
        if isinstance(metric, CountMetric):
            return np.array([_count_losses(metric, target, codes, weights) for codes in held[:, 0]])
        if not isinstance(metric, RowMetric):
            from foldwise.stats.auc_influence import ranking_losses  # Only these metrics wait for numba to load.

            return ranking_losses(metric.name, target, held, weights, scoring.splits.starts)
        losses = metric.losses(target, held)
        if metric.finish != "over_variance":
            return losses
        squares = _squared_deviations(scoring, weights, drifting and not scoring.pooled)
        if not (variance := weights @ squares) > 0:
            return np.sign(losses @ weights)[:, None] * np.ones(len(weights))
        error = (losses @ weights / variance)[:, None]
        return np.asarray(error + (losses - error * squares) / variance)


def jackknife_losses(scoring: Scoring, held: Floats, weights: Floats, clusters: Ints) -> Floats:
    """Each row's loss as its cluster's pseudo-value, for a metric with no known derivative. [candidates, rows]"""
    shares = np.bincount(clusters, weights)
    kept = (weights * (clusters != cluster) for cluster in range(len(shares)))
    without = np.vstack([scoring.metric.errors(scoring.held_target, held, row[None]) for row in kept])
    error = scoring.metric.errors(scoring.held_target, held, weights[None]).T
    moves = np.nan_to_num((error - without.T) * (1 - shares) / shares, posinf=0, neginf=0)
    return np.asarray(error + moves - (moves @ shares)[:, None])[:, clusters]


def _squared_deviations(scoring: Scoring, weights: Floats, by_fold: bool) -> Floats:
    y = scoring.held_target.y - scoring.held_target.y[0]
    if not by_fold:
        return np.asarray((y - weights @ y) ** 2)
    firsts = scoring.splits.starts[:-1]
    means = np.nan_to_num(np.add.reduceat(weights * y, firsts) / np.add.reduceat(weights, firsts))
    return np.asarray((y - np.repeat(means, scoring.splits.sizes)) ** 2)


def _count_losses(metric: CountMetric, target: Target, predicted: Floats, weights: Floats) -> Floats:
    classes = target.classes
    cells = target.y * classes + predicted.astype(np.intp)
    confusion = np.bincount(cells, weights, classes**2).reshape(classes, classes)  # [actual, predicted]
    totals = np.concatenate([confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)])
    steps = _STEP * totals
    moved = totals + np.vstack([np.zeros_like(steps), np.diag(steps)])
    right, actual, chosen = np.split(moved, 3, axis=1)
    errors = 1 - metric.score(right, actual, chosen, target.positive)
    by_right, by_actual, by_chosen = np.split(np.where(steps > 0, (errors[1:] - errors[0]) / steps, 0), 3)
    influence = np.diag(by_right) + by_actual[:, None] + by_chosen
    return np.asarray((errors[0] + influence - (influence * confusion).sum()).ravel()[cells])
