"""A ranking metric as a mean of rows' losses, to first order.

With P and N the positive and negative weight, and a row's placement the share of the other class that it beats:

    ROC AUC             a positive row moves it by (placement − AUC) / P, a negative one by (placement − AUC) / N
    average precision   Σ p·precision / P, differentiated by each row's weight

Each fold is ranked apart, since the scores of different fits are not on one scale.
"""

from functools import reduce
from itertools import pairwise
from operator import iadd

import numpy as np

from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints
from foldwise.stats.auc_influence_loops import Flags, misplacements, precision_losses

_POSITIVES_FOR_PRECISION = 30


def ranking_losses(name: str, target: Target, held: Floats, weights: Floats, starts: Ints) -> Floats:
    """Each row's loss by a ranking metric; past two classes, the mean of one against the rest. [candidates, rows]"""
    of_label = _auc_losses if name == "roc_auc" else _precision_losses
    sides = {label: target.y == label for label in range(target.classes) if target.positive in (None, label)}
    scored = {label: folds for label in sides if (folds := _two_sided(sides[label], weights, starts))}
    if not scored:
        return np.full((len(held), len(weights)), np.nan)
    each = (of_label(_scores(target, held, label), sides[label], weights, folds) for label, folds in scored.items())
    total = reduce(iadd, each)
    total /= len(scored)
    return total


def _scores(target: Target, held: Floats, label: int) -> Floats:
    return held[:, 1 + label] if target.classes > 2 else held[:, -1] if label else -held[:, -1]


def _two_sided(positive: Flags, weights: Floats, starts: Ints) -> list[slice]:
    ours, others = (np.add.reduceat(weights * side, starts[:-1]) > 0 for side in (positive, ~positive))
    return [slice(*ends) for ends, both in zip(pairwise(starts), ours & others, strict=True) if both]


def _auc_losses(scores: Floats, positive: Flags, weights: Floats, folds: list[slice]) -> Floats:
    misplaced, leverage = np.zeros(scores.shape), np.zeros(len(weights))
    for fold in folds:
        ours, weight = positive[fold], weights[fold]
        leverage[fold] = weight.sum() / np.where(ours, weight[ours].sum(), weight[~ours].sum())
        misplaced[:, fold] = misplacements(*_ranked(scores[:, fold]), ours, weight)
    # Centred on the error of all folds: a fold with one positive row would otherwise show no spread.
    error = (misplaced @ (weights * leverage) / (weights @ leverage))[:, None]
    misplaced -= error
    misplaced *= leverage
    misplaced += error
    return misplaced


def _precision_losses(scores: Floats, positive: Flags, weights: Floats, folds: list[slice]) -> Floats:
    losses, counted = np.zeros(scores.shape), np.zeros(len(weights), bool)
    for fold in folds:
        counted[fold] = True
    if np.count_nonzero(positive) < _POSITIVES_FOR_PRECISION * len(folds):
        # A small fold flatters average precision. Centring removes what most sets fits apart, their intercepts.
        pooled = np.hstack([_centred(scores[:, fold]) for fold in folds])
        losses[:, counted] = precision_losses(*_ranked(pooled), positive[counted], weights[counted])
    else:
        for fold in folds:
            losses[:, fold] = precision_losses(*_ranked(scores[:, fold]), positive[fold], weights[fold])
    losses[:, ~counted] = (losses @ weights / weights[counted].sum())[:, None]
    return losses


def _centred(scores: Floats) -> Floats:
    shifted = scores - scores[:, :1]  # So that equal scores become exactly 0.
    return np.asarray(shifted - shifted.mean(axis=1, keepdims=True))


def _ranked(scores: Floats) -> tuple[Floats, Ints]:
    """The scores in one piece of memory, and each candidate's rows from the lowest score up."""
    scores = np.ascontiguousarray(scores)
    return scores, np.argsort(scores, axis=1)
