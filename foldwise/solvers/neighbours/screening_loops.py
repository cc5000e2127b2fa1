"""The compiled loops of `screening`. No value is NaN, and the order of a sum is free, so they run on vectors."""

import numpy as np
from numpy.typing import NDArray

from foldwise.numerics.arrays import Floats, Ints
from foldwise.numerics.compiling import njit

Singles = NDArray[np.float32]

_FREE = {"reassoc", "nnan", "nsz"}
_MOST_PASSED_PER_GROUP = 4


@njit(cache=True, fastmath=_FREE)
def measure(scores: Singles, errors: Floats, held: Floats, x: Floats, distances: Floats, rows: Ints) -> bool:
    """Fill in each held row's nearest, from its scores [held, members, groups]; False if those hardly tell."""
    members, groups = scores.shape[1:]
    minima, open_groups = np.empty(groups, np.float32), np.empty(groups + 1, np.uintp)
    passed, measured = np.empty(members * groups, np.intp), np.empty(_MOST_PASSED_PER_GROUP * groups)
    for row in range(len(held)):
        own, opened, count = scores[row], 0, 0
        for group in range(groups):
            minima[group] = own[0, group]
        for member in range(1, members):
            for group in range(groups):
                minima[group] = min(minima[group], own[member, group])
        bound = np.float32(_above(minima, distances.shape[1]) + errors[row])
        for group in range(groups):
            open_groups[opened] = group
            opened += minima[group] <= bound
        for member in range(members):
            line = own[member]
            for at in range(opened):
                if line[open_groups[at]] <= bound:
                    passed[count] = member * groups + np.intp(open_groups[at])
                    count += 1
        if count > len(measured):
            return False
        _keep_nearest(held[row], x, passed, measured[:count], distances[row], rows[row])
    return True


@njit(cache=True, fastmath=_FREE)
def _above(values: Singles, count: int) -> float:
    """A bound with at least `count` of the values under it, and not many more. Counting is quicker than sorting."""
    low = high = values[0]
    for at in range(len(values)):
        low, high = min(low, values[at]), max(high, values[at])
    for _ in range(30):
        middle, under = np.float32((low + high) / 2), 0
        for at in range(len(values)):
            under += values[at] <= middle
        low, high = (middle, high) if under < count else (low, middle)
        if count <= under <= count + 2:
            break
    return float(high)


@njit(cache=True, fastmath=_FREE)
def _keep_nearest(point: Floats, x: Floats, passed: Ints, measured: Floats, distances: Floats, rows: Ints) -> None:
    """Each goes to the place of its rank. Equal distances share one, and leave a 0 in the next, which shows the tie."""
    for at in range(len(measured)):
        distance = 0.0
        for term in range(len(point)):
            distance += (point[term] - x[passed[at], term]) ** 2
        measured[at] = distance
    for rank in range(len(distances)):
        distances[rank] = 0
    for at in range(len(measured)):
        rank = 0
        for other in range(len(measured)):
            rank += measured[other] < measured[at]
        if rank < len(distances):
            distances[rank], rows[rank] = measured[at], passed[at]
