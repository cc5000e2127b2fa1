"""A ranking metric as a mean of rows' losses, to first order.

With P and N the positive and negative weight, and a row's placement the share of the other class that it beats:

    ROC AUC             a positive row moves it by (placement − AUC) / P, a negative one by (placement − AUC) / N
    average precision   Σ p·precision / P, differentiated by each row's weight

Each fold is ranked apart, since the scores of different fits are not on one scale.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from foldwise.validation import Target
from foldwise.values import Floats, Ints

Flags = NDArray[np.bool_]

_POSITIVES_FOR_PRECISION = 30


def ranking_losses(name: str, target: Target, held: Floats, weights: Floats, starts: Ints) -> Floats:
    """Past two classes, the mean over the classes of one against the rest. [candidates, rows]"""
    of_label = _auc_losses if name == "roc_auc" else _precision_losses
    total, labels = np.zeros((len(held), len(weights))), 0
    for label in range(target.classes) if target.positive is None else [target.positive]:
        scores = held[:, 1 + label] if target.classes > 2 else held[:, -1] if label else -held[:, -1]
        positive = target.y == label
        if folds := _two_sided(positive, weights, starts):
            total += of_label(scores, positive, weights, folds)
            labels += 1
    return total / labels if labels else np.full_like(total, np.nan)


def _two_sided(positive: Flags, weights: Floats, starts: Ints) -> list[slice]:
    ours, others = (np.add.reduceat(weights * side, starts[:-1]) > 0 for side in (positive, ~positive))
    return [slice(*ends) for ends, both in zip(pairwise(starts), ours & others, strict=True) if both]


def _auc_losses(scores: Floats, positive: Flags, weights: Floats, folds: list[slice]) -> Floats:
    misplaced, leverage = np.zeros(scores.shape), np.zeros(len(weights))
    for fold in folds:
        ours, weight = positive[fold], weights[fold]
        sides = np.where(ours, weight[ours].sum(), weight[~ours].sum())
        leverage[fold] = weight.sum() / sides
        order, tied = _ranked(scores[:, fold])
        shares = (np.where(ours, weight, -weight) / sides)[order]
        above = [_above_with_half_of_ties(np.maximum(side, 0), tied) for side in (shares, -shares)]
        np.put_along_axis(misplaced[:, fold], order, np.where(shares > 0, above[1], 1 - above[0]), axis=1)
    # Centred on the error of all folds: a fold with one positive row would otherwise show no spread.
    error = (misplaced @ (weights * leverage) / (weights @ leverage))[:, None]
    return np.asarray(error + leverage * (misplaced - error))


def _precision_losses(scores: Floats, positive: Flags, weights: Floats, folds: list[slice]) -> Floats:
    if np.count_nonzero(positive) < _POSITIVES_FOR_PRECISION * len(folds):
        # A small fold flatters average precision. Centring removes what most sets fits apart, their intercepts.
        rows = np.concatenate([np.arange(fold.start, fold.stop) for fold in folds])
        parts = [(rows, np.hstack([_centred(scores[:, fold]) for fold in folds]))]
    else:
        parts = [(np.arange(fold.start, fold.stop), scores[:, fold]) for fold in folds]
    losses, counted = np.zeros(scores.shape), np.zeros(len(weights), bool)
    for rows, part in parts:
        losses[:, rows], counted[rows] = _precision_part(part, positive[rows], weights[rows]), True
    losses[:, ~counted] = (losses @ weights / weights[counted].sum())[:, None]
    return losses


def _centred(scores: Floats) -> Floats:
    shifted = scores - scores[:, :1]  # So that equal scores become exactly 0.
    return np.asarray(shifted - shifted.mean(axis=1, keepdims=True))


def _precision_part(scores: Floats, positive: Flags, weights: Floats) -> Floats:
    order, tied = _ranked(scores)
    ours, weight = positive[order], weights[order]
    found, total = weight * ours, weights[positive].sum()
    retrieved = np.maximum(_through_ties(weight.cumsum(axis=1), tied), np.finfo(float).tiny)
    precision = _through_ties(found.cumsum(axis=1), tied) / retrieved
    score = (found * precision).sum(axis=1, keepdims=True) / total
    reach = found / retrieved
    gained, diluted = (
        _through_ties(part[:, ::-1].cumsum(axis=1), tied[:, ::-1])[:, ::-1] for part in (reach, reach * precision)
    )
    losses = np.empty(scores.shape)
    slopes = (ours * (precision - score + gained) - diluted) / total
    np.put_along_axis(losses, order, 1 - score - weights.sum() * slopes, axis=1)
    return losses


def _ranked(scores: Floats) -> tuple[Ints, Flags]:
    """The rows from the highest score down, and whether each but the last ties with the next."""
    order = np.argsort(-scores, axis=1)
    ordered = np.take_along_axis(scores, order, axis=1)
    return order, ordered[:, 1:] == ordered[:, :-1]


def _through_ties(running: Floats, tied: Flags) -> Floats:
    """A rising running total, as it stands at the end of each row's run of ties."""
    if tied.any():
        running[:, :-1][tied] = np.inf
        return np.minimum.accumulate(running[:, ::-1], axis=1)[:, ::-1]
    return running


def _above_with_half_of_ties(shares: Floats, tied: Flags) -> Floats:
    through = shares.cumsum(axis=1)
    if not tied.any():
        return through  # Only rows of the other class read it, and they add nothing themselves.
    before = through - shares
    before[:, 1:][tied] = 0
    return np.asarray((np.maximum.accumulate(before, axis=1) + _through_ties(through, tied)) / 2)
