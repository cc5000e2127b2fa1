"""The formulas behind the metrics: rows' losses, scores of the classes' totals, and scores of a ranking.

A prediction outside a loss's domain, such as a negative count, is scored at the domain's edge, as scikit-learn scores
a probability of 0. `registry.py` gives the shapes.
"""

import numpy as np
from scipy import special

from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats

_TINY = float(np.finfo(float).eps)


def squared(target: Target, held: Floats) -> Floats:
    return np.asarray((held[:, 0] - target.y) ** 2)


def absolute(target: Target, held: Floats) -> Floats:
    return np.asarray(np.abs(held[:, 0] - target.y))


def scaled_absolute(target: Target, held: Floats) -> Floats:
    return absolute(target, held) / (1 if target.scales is None else target.scales)


def pinball(target: Target, held: Floats, quantile: float = 0.5) -> Floats:
    short = target.y - held[:, 0]
    return np.asarray(np.maximum(quantile * short, (quantile - 1) * short))


def relative(target: Target, held: Floats) -> Floats:
    return np.asarray(absolute(target, held) / np.abs(target.y))


def squared_log(target: Target, held: Floats) -> Floats:
    return np.asarray((np.log1p(np.maximum(held[:, 0], _TINY - 1)) - np.log1p(target.y)) ** 2)


def poisson_deviance(target: Target, held: Floats) -> Floats:
    mean = np.maximum(held[:, 0], _TINY)
    return np.asarray(2 * (special.xlogy(target.y, target.y) - target.y * np.log(mean) - target.y + mean))


def gamma_deviance(target: Target, held: Floats) -> Floats:
    ratio = target.y / np.maximum(held[:, 0], _TINY * np.abs(target.y))
    return np.asarray(2 * (ratio - np.log(ratio) - 1))


def cost(target: Target, held: Floats, costs: Floats) -> Floats:
    """`costs` is [actual, predicted]."""
    return np.asarray(costs[target.y, np.nan_to_num(held[:, 0]).astype(np.intp)])


def wrong(target: Target, held: Floats) -> Floats:
    return np.asarray(held[:, 0] != target.y, float)


def true_probability(target: Target, held: Floats) -> Floats:
    if target.classes == 2:
        return np.where(target.y == 1, held[:, 1], 1 - held[:, 1])
    return np.asarray(held[:, 1 + target.y, np.arange(len(target.y))])


def log_loss(target: Target, held: Floats) -> Floats:
    return np.asarray(-np.log(np.clip(true_probability(target, held), _TINY, 1 - _TINY)))


def brier(target: Target, held: Floats) -> Floats:
    if target.classes == 2:
        return np.asarray((held[:, 1] - target.y) ** 2)
    return np.asarray(((held[:, 1:] - (target.y == np.arange(target.classes)[:, None])) ** 2).sum(axis=1))


def mean_recall(right: Floats, actual: Floats, predicted: Floats, positive: int | None) -> Floats:
    return np.asarray(np.nansum(right / actual, axis=1) / (actual > 0).sum(axis=1))


def _of_class(each: Floats, seen: Floats, positive: int | None) -> Floats:
    """The positive class's score, or else the mean over the classes that occur. A score of 0/0 counts as 0."""
    each = np.nan_to_num(each)
    return each.sum(axis=1) / (seen > 0).sum(axis=1) if positive is None else each[:, positive]


def f1(right: Floats, actual: Floats, predicted: Floats, positive: int | None) -> Floats:
    return _of_class(2 * right / (actual + predicted), actual + predicted, positive)


def precision(right: Floats, actual: Floats, predicted: Floats, positive: int | None) -> Floats:
    return _of_class(right / predicted, actual + predicted, positive)


def recall(right: Floats, actual: Floats, predicted: Floats, positive: int | None) -> Floats:
    return _of_class(right / actual, actual + predicted, positive)


def specificity(right: Floats, actual: Floats, predicted: Floats, positive: int | None) -> Floats:
    others = actual.sum(axis=1, keepdims=True) - actual
    spared = np.where(others > 0, 1 - (predicted - right) / others, 0).clip(0, 1)
    return _of_class(spared * (actual + predicted > 0) if positive is None else spared, actual + predicted, positive)


def kappa(right: Floats, actual: Floats, predicted: Floats, positive: int | None) -> Floats:
    """Cohen's, unweighted. Where all rows and predictions are of one class it is 0/0, and counts as 0."""
    total = actual.sum(axis=1)
    by_chance = np.vecdot(actual, predicted) / total**2
    return np.where(by_chance < 1 - 1e-12, (right.sum(axis=1) / total - by_chance) / (1 - by_chance), 0)


def mcc(right: Floats, actual: Floats, predicted: Floats, positive: int | None) -> Floats:
    actual, predicted, right = (part / actual.sum(axis=1, keepdims=True) for part in (actual, predicted, right))
    spreads = [side.sum(axis=1) ** 2 - np.vecdot(side, side) for side in (actual, predicted)]
    agreement = right.sum(axis=1) - np.vecdot(actual, predicted)
    return np.where(np.minimum(*spreads) > 1e-12, agreement / np.sqrt(spreads[0] * spreads[1]), 0)


def roc_auc(ours: Floats, others: Floats) -> Floats:
    return np.asarray((others * (ours.cumsum(axis=1) - ours / 2)).sum(axis=1) / ours.sum(axis=1) / others.sum(axis=1))


def average_precision(ours: Floats, others: Floats) -> Floats:
    precisions = ours.cumsum(axis=1) / (ours + others).cumsum(axis=1)
    return np.asarray(np.nansum(ours * precisions, axis=1) / ours.sum(axis=1))
