"""The compiled walks over ranked rows, one run of equal scores at a time.

`scores` is [candidates, rows], and `order` has each candidate's rows from the lowest score up.
"""

import numpy as np
from numpy.typing import NDArray

from foldwise.numerics.arrays import Floats, Ints
from foldwise.numerics.compiling import njit

Flags = NDArray[np.bool_]


@njit(cache=True)
def misplacements(scores: Floats, order: Ints, positive: Flags, weights: Floats) -> Floats:
    """The share of the other class that is on the wrong side of each row, with ties counted half."""
    found, rows = np.empty(scores.shape), len(weights)
    all_ours, all_others = _weights_of(np.arange(rows), 0, rows, positive, weights)
    for candidate in range(len(scores)):
        own, ranked, first, ours_below, others_below = scores[candidate], order[candidate], 0, 0.0, 0.0
        while first < rows:
            stop = _end_of_ties(own, ranked, first)
            ours, others = _weights_of(ranked, first, stop, positive, weights)
            if_ours, if_other = 1 - (others_below + others / 2) / all_others, (ours_below + ours / 2) / all_ours
            for place in range(first, stop):
                found[candidate, ranked[place]] = if_other + positive[ranked[place]] * (if_ours - if_other)
            first, ours_below, others_below = stop, ours_below + ours, others_below + others
    return found


@njit(cache=True)
def precision_losses(scores: Floats, order: Ints, positive: Flags, weights: Floats) -> Floats:
    """1 − average precision, plus each row's influence on it."""
    found, rows = np.empty(scores.shape), len(weights)
    all_ours, all_others = _weights_of(np.arange(rows), 0, rows, positive, weights)
    scale = (all_ours + all_others) / all_ours
    for candidate in range(len(scores)):
        own, ranked, first, hits, retrieved = scores[candidate], order[candidate], 0, all_ours, all_ours + all_others
        # A row is retrieved at every threshold up to its own, and so moves the precision at each of those.
        score = gained = diluted = 0.0
        while first < rows:
            stop = _end_of_ties(own, ranked, first)
            ours, others = _weights_of(ranked, first, stop, positive, weights)
            per_weight = 1 / max(retrieved, ours + others, 1e-300)
            precision = min(max(hits, ours) * per_weight, 1.0)
            score += ours * precision / all_ours
            gained += ours * per_weight
            diluted += ours * per_weight * precision
            for place in range(first, stop):
                found[candidate, ranked[place]] = positive[ranked[place]] * (precision + gained) - diluted
            first, hits, retrieved = stop, hits - ours, retrieved - ours - others
        for row in range(rows):
            found[candidate, row] = 1 - score - scale * (found[candidate, row] - positive[row] * score)
    return found


@njit(inline="always")
def _end_of_ties(scores: Floats, ranked: Ints, first: int) -> int:
    stop = first + 1
    while stop < len(ranked) and scores[ranked[stop]] == scores[ranked[first]]:
        stop += 1
    return stop


@njit(inline="always")
def _weights_of(ranked: Ints, first: int, stop: int, positive: Flags, weights: Floats) -> tuple[float, float]:
    ours = others = 0.0
    for place in range(first, stop):
        row = ranked[place]
        ours += weights[row] * positive[row]
        others += weights[row] * (1 - positive[row])
    return ours, others
