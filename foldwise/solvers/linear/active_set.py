"""Minimise ½wᵀ(H + l2·I)w − bᵀw + l1·Σ|w| along a path of penalties, exactly, by an active set.

With the signs of the weights that are not 0 held fixed, the minimum is one linear solve away. A step stops where a
weight reaches 0, which then leaves; weights whose gradient exceeds l1 enter. The Cholesky factor of the active weights
is updated for each, and carries over from one penalty to the next (Osborne, Presnell and Turlach, 2000).
"""

import numpy as np
from numba import njit

from foldwise.arrays import Floats, Ints

_TOLERANCE = 1e-12
_LEAST_PIVOT = 1e-13
"""A column in the span of the others gets this pivot, so the step runs along their dependence until one leaves."""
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
    for entry in range(size):
        largest = max(largest, abs(linear[entry]))
    for at in range(len(l1)):
        stale = count < 0
        for entry in range(size):
            stale = stale or l2[at, entry] != l2[at - 1, entry]
        if stale:
            count = 0
            for entry in range(size):
                signs[entry] = np.sign(w[entry])
                if w[entry] != 0:
                    _append(hessian, l2[at], factor, active, count, entry)
                    count += 1
        tolerance = _TOLERANCE * largest
        count = _minimise(hessian, linear, l1[at], l2[at], w, signs, factor, active, count, slope, work, tolerance)
        sound = count >= 0
        for place in range(count):
            sound = sound and factor[place, place] ** 2 > _SOUND_PIVOT
        for entry in range(size):
            found[at, entry] = w[entry] if sound else np.nan
            tied = signs[entry] == 0 and abs(slope[entry]) >= l1[at, entry] * (1 - 1e-6) - 100 * tolerance
            if sound and tied and _append(hessian, l2[at], factor, active, count, entry) < _DEPENDENT_PIVOT:
                share = 1 + np.sin(entry + 1.0) / 2  # Unequal, so that two directions do not cancel.
                _backward(factor, count, factor[count])
                free[at, entry] += share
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
        for entry in range(len(w)):
            length += abs(w[entry])
            if signs[entry] != 0:
                unsettled = max(unsettled, abs(slope[entry] - l1[entry] * signs[entry]))
            else:
                entering = max(entering, abs(slope[entry]) - l1[entry])
        if unsettled <= tolerance + 1e-15 * length:
            if entering <= 10 * (tolerance + 1e-15 * length):
                return count
            before = count
            for entry in range(len(w)):
                if signs[entry] == 0 and abs(slope[entry]) - l1[entry] >= entering / 2:
                    pivot = _append(hessian, l2, factor, active, count, entry)
                    if count == before or pivot > 1e-2:
                        signs[entry] = np.sign(slope[entry])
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
            entry = active[place]
            if l1[entry] > 0 and signs[entry] * (w[entry] + reach * step[place]) < 0:
                reach, leaving = -w[entry] / step[place], place
        for place in range(count):
            w[active[place]] += reach * step[place]
        if leaving < 0:
            return count
        w[active[leaving]] = signs[active[leaving]] = 0
        _remove(factor, active, count, leaving)
        count, left = count - 1, left * (1 - reach)


@njit(fastmath=_FAST, error_model="numpy")
def _downhill(hessian: Floats, linear: Floats, l2: Floats, w: Floats, slope: Floats) -> None:
    for entry in range(len(w)):
        slope[entry] = linear[entry] - l2[entry] * w[entry]
    for other in range(len(w)):
        if w[other] != 0:
            weight, line = w[other], hessian[other]
            for entry in range(len(w)):
                slope[entry] -= weight * line[entry]


@njit(fastmath=_FAST, error_model="numpy")
def _append(hessian: Floats, l2: Floats, factor: Floats, active: Ints, count: int, entry: int) -> float:
    """Write line `count` of the lower triangular factor, and return the square of its pivot."""
    line, pivot = factor[count], hessian[entry, entry] + l2[entry]
    for place in range(count):
        line[place] = hessian[entry, active[place]]
    _forward(factor, count, line)
    for place in range(count):
        pivot -= line[place] ** 2
    line[count], active[count] = np.sqrt(max(pivot, _LEAST_PIVOT)), entry
    return float(pivot)


@njit(fastmath=_FAST, error_model="numpy")
def _remove(factor: Floats, active: Ints, count: int, gone: int) -> None:
    """Move the later lines up, and rotate each back into the triangle."""
    cosines, sines = np.empty(count), np.empty(count)
    for place in range(gone, count - 1):
        active[place], line = active[place + 1], factor[place]
        for column in range(place + 1):
            line[column] = factor[place + 1, column]
        for column in range(gone, place):
            first, second = line[column], line[column + 1]
            line[column] = cosines[column] * first + sines[column] * second
            line[column + 1] = cosines[column] * second - sines[column] * first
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
