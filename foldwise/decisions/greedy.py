"""Ensemble weights by greedy selection with replacement (Caruana, Niculescu-Mizil, Crew and Ksikes, 2004).

Step k adds the candidate p that most lowers the loss of c + (p − c)/k, where c is the mean of the picks so far.
Scoring every candidate at every step would cost steps × candidates × rows losses for each weighting of the rows. So
the loss is expanded to second order around c, which scores them all by two matrix products, and only the few most
promising are scored exactly.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foldwise.numerics.arrays import Floats, Ints

MOST_MEMBERS = 8
_STEPS = 20
_SHORTLIST = 3


@dataclass(frozen=True)
class BlendLoss:
    """Both functions map predictions [any, rows] to an array of that shape."""

    losses: Callable[[Floats], Floats]
    step: Callable[[Floats], Floats | float]
    """How far to move a prediction, either way, to measure the loss's slope and curvature."""


@np.errstate(all="ignore")
def greedy_weights(values: Floats, loss: BlendLoss, weightings: Floats, first: Ints) -> Floats:
    """From predictions [candidates, rows], and weightings of the rows [B, rows]. [B, candidates]

    Each weighting starts from its candidate in `first`, or where that is −1 from the one with the lowest loss.
    """
    each = np.arange(len(weightings))
    first = np.where(first < 0, _finite(weightings @ loss.losses(values).T).argmin(axis=1), first)
    origin = values[first[0]]  # Squares of predictions far from 0 would lose the digits in which they differ.
    centred = values - origin
    squares, blend = centred**2, values[first]
    picks = np.zeros((len(weightings), len(values)))
    picks[each, first] = 1
    losses = loss.losses(blend)
    best, least = picks.copy(), np.vecdot(losses, weightings)
    for share in 1 / np.arange(2, _STEPS + 1):
        step = loss.step(blend)
        above, below = loss.losses(blend + step), loss.losses(blend - step)
        slope, curvature = (
            weightings * (above - below) / (2 * step),
            weightings * (above + below - 2 * losses) / step**2,
        )
        promise = (slope - share * curvature * (blend - origin)) @ centred.T + share / 2 * curvature @ squares.T
        promise[(picks == 0) & (np.count_nonzero(picks, axis=1) >= MOST_MEMBERS)[:, None]] = np.inf
        shortlist = np.argsort(_finite(promise), axis=1, kind="stable")[:, :_SHORTLIST]
        tried = [np.vecdot(loss.losses(blend + share * (values[some] - blend)), weightings) for some in shortlist.T]
        pick = shortlist[each, _finite(np.array(tried)).argmin(axis=0)]
        picks[each, pick] += 1
        blend += share * (values[pick] - blend)
        losses = loss.losses(blend)
        total = np.vecdot(losses, weightings)
        better = total < least * (1 - 1e-6)
        best[better], least[better] = picks[better], total[better]
    return np.asarray(best / best.sum(axis=1, keepdims=True))


def _finite(losses: Floats) -> Floats:
    return np.where(np.isfinite(losses), losses, np.inf)
