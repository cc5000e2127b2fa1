"""Minimise ½wᵀ(H + l2·I)w − bᵀw + l1·Σ|w| along a path of penalties, exactly, by an active set.

With the signs of the weights that are not 0 held fixed, the minimum is one linear solve away. A step stops where a
weight reaches 0, which then leaves; weights whose gradient exceeds l1 enter. The Cholesky factor of the active weights
is updated for each, and carries over from one penalty to the next (Osborne, Presnell and Turlach, 2000).
"""

import numpy as np

from foldwise.numerics.arrays import Floats, Ints
from foldwise.numerics.compiling import njit

_TOLERANCE = 1e-12
_LEAST_PIVOT = 1e-13
"""A other in the span of the others gets this pivot, so the step runs along their dependence until one leaves."""
_SOUND_PIVOT = 1e-9
_DEPENDENT_PIVOT = 1e-6
_FAST = {"reassoc", "contract"}
"""Sums may be reordered, which lets the loops use vector instructions."""


def l1_path(hessian: Floats, linear: Floats, l1: Floats, l2: Floats, start: Floats) -> tuple[Floats, Floats]:
    """The weights for each line of `l1` and `l2` [penalties, weights], and a direction in which each is not unique.

    The weights are NaN where they could not be found. The direction is 0 where the minimiser is unique; otherwise it
    mixes all the ways in which the weights can move at no cost, and has about unit length in H's own scale.
    """
    scale = np.sqrt(np.where(hessian.diagonal() > 0, hessian.diagonal(), 1.0))
    parts = hessian / scale / scale[:, None], linear / scale, l1 / scale, l2 / scale**2, start * scale
    if not all(np.isfinite(part).all() for part in parts):
        raise FloatingPointError("the terms are too large to compute with")
    weights, free = _path(*map(np.ascontiguousarray, parts))
    return weights / scale, free / scale


@njit(cache=True, fastmath=_FAST, error_model="numpy")
def _path(hessian: Floats, linear: Floats, l1: Floats, l2: Floats, w: Floats) -> tuple[Floats, Floats]:
    size = len(linear)
    found, free = np.empty(l1.shape), np.zeros(l1.shape)
    factor, active, signs = np.empty((size, size)), np.empty(size, np.intp), np.zeros(size)
    slope, work = np.empty(size), np.empty(size)
    count, largest = -1, 0.0
    for column in range(size):
        largest = max(largest, abs(linear[column]))
    for at in range(len(l1)):
        stale = count < 0
        for column in range(size):
            stale = stale or l2[at, column] != l2[at - 1, column]
        if stale:
            count = 0
            for column in range(size):
                signs[column] = np.sign(w[column])
                if w[column] != 0:
                    _append(hessian, l2[at], factor, active, count, column)
                    count += 1
        tolerance = _TOLERANCE * largest
        count = _minimise(hessian, linear, l1[at], l2[at], w, signs, factor, active, count, slope, work, tolerance)
        sound = count >= 0
        for place in range(count):
            sound = sound and factor[place, place] ** 2 > _SOUND_PIVOT
        for column in range(size):
            found[at, column] = w[column] if sound else np.nan
            tied = signs[column] == 0 and abs(slope[column]) >= l1[at, column] * (1 - 1e-6) - 100 * tolerance
            if sound and tied and _append(hessian, l2[at], factor, active, count, column) < _DEPENDENT_PIVOT:
                share = 1 + np.sin(column + 1.0) / 2  # Unequal, so that two directions do not cancel.
                _backward(factor, count, factor[count])
                free[at, column] += share
                for place in range(count):
                    free[at, active[place]] -= share * factor[count, place]
    return found, free


@njit(fastmath=_FAST, error_model="numpy")
def _minimise(
    hessian: Floats,
    linear: Floats,
    l1: Floats,
    l2: Floats,
    w: Floats,
    signs: Floats,
    factor: Floats,
    active: Ints,
    count: int,
    slope: Floats,
    step: Floats,
    tolerance: float,
) -> int:
    """How many weights are active at the minimum, or -1. `slope` is left as minus the gradient of the smooth part."""
    for _ in range(50 + 10 * len(w)):
        _downhill(hessian, linear, l2, w, slope)
        unsettled, entering, length = 0.0, 0.0, 0.0
        for column in range(len(w)):
            length += abs(w[column])
            if signs[column] != 0:
                unsettled = max(unsettled, abs(slope[column] - l1[column] * signs[column]))
            else:
                entering = max(entering, abs(slope[column]) - l1[column])
        if unsettled <= tolerance + 1e-15 * length:
            if entering <= 10 * (tolerance + 1e-15 * length):
                return count
            before = count
            for column in range(len(w)):
                if signs[column] == 0 and abs(slope[column]) - l1[column] >= entering / 2:
                    pivot = _append(hessian, l2, factor, active, count, column)
                    if count == before or pivot > 1e-2:
                        signs[column] = np.sign(slope[column])
                        count += 1
        count = _descend(l1, w, signs, factor, active, count, slope, step)
    return -1


@njit(fastmath=_FAST, error_model="numpy")
def _descend(
    l1: Floats, w: Floats, signs: Floats, factor: Floats, active: Ints, count: int, slope: Floats, step: Floats
) -> int:
    """Move to the minimum for the present signs, dropping each weight that reaches 0 on the way."""
    left = 1.0  # A part of a step leaves the same part of every active weight's slope.
    while True:
        for place in range(count):
            step[place] = left * (slope[active[place]] - l1[active[place]] * signs[active[place]])
        _forward(factor, count, step)
        _backward(factor, count, step)
        reach, leaving = 1.0, -1
        for place in range(count):
            column = active[place]
            if l1[column] > 0 and signs[column] * (w[column] + reach * step[place]) < 0:
                reach, leaving = -w[column] / step[place], place
        for place in range(count):
            w[active[place]] += reach * step[place]
        if leaving < 0:
            return count
        w[active[leaving]] = signs[active[leaving]] = 0
        _remove(factor, active, count, leaving)
        count, left = count - 1, left * (1 - reach)


@njit(fastmath=_FAST, error_model="numpy")
def _downhill(hessian: Floats, linear: Floats, l2: Floats, w: Floats, slope: Floats) -> None:
    for column in range(len(w)):
        slope[column] = linear[column] - l2[column] * w[column]
    for other in range(len(w)):
        if w[other] != 0:
            weight, line = w[other], hessian[other]
            for column in range(len(w)):
                slope[column] -= weight * line[column]


@njit(fastmath=_FAST, error_model="numpy")
def _append(hessian: Floats, l2: Floats, factor: Floats, active: Ints, count: int, column: int) -> float:
    """Write line `count` of the lower triangular factor, and return the square of its pivot."""
    line, pivot = factor[count], hessian[column, column] + l2[column]
    for place in range(count):
        line[place] = hessian[column, active[place]]
    _forward(factor, count, line)
    for place in range(count):
        pivot -= line[place] ** 2
    line[count], active[count] = np.sqrt(max(pivot, _LEAST_PIVOT)), column
    return float(pivot)


@njit(fastmath=_FAST, error_model="numpy")
def _remove(factor: Floats, active: Ints, count: int, gone: int) -> None:
    """Move the later lines up, and rotate each back into the triangle."""
    cosines, sines = np.empty(count), np.empty(count)
    for place in range(gone, count - 1):
        active[place], line = active[place + 1], factor[place]
        for other in range(place + 1):
            line[other] = factor[place + 1, other]
        for other in range(gone, place):
            first, second = line[other], line[other + 1]
            line[other] = cosines[other] * first + sines[other] * second
            line[other + 1] = cosines[other] * second - sines[other] * first
        length = np.hypot(line[place], factor[place + 1, place + 1])
        cosines[place], sines[place] = line[place] / length, factor[place + 1, place + 1] / length
        line[place] = length


@njit(fastmath=_FAST, error_model="numpy")
def _forward(factor: Floats, count: int, values: Floats) -> None:
    for place in range(count):
        line, total = factor[place], 0.0
        for earlier in range(place):
            total += line[earlier] * values[earlier]
        values[place] = (values[place] - total) / line[place]


@njit(fastmath=_FAST, error_model="numpy")
def _backward(factor: Floats, count: int, values: Floats) -> None:
    for place in range(count - 1, -1, -1):
        line = factor[place]
        values[place] = solved = values[place] / line[place]
        for earlier in range(place):
            values[earlier] -= solved * line[earlier]
