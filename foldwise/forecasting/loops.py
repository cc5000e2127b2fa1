"""Compiled passes over series that lie end to end. `starts` says where each begins."""

import numpy as np
from numpy.typing import NDArray

from foldwise.numerics.arrays import Floats, Ints
from foldwise.numerics.compiling import njit

_PASSES = 4


@njit(cache=True)
def seasonally_filled(y: Floats, starts: Ints, season: int) -> Floats:
    filled = y.copy()
    for series in range(len(starts) - 1):
        for cell in range(starts[series] + 1, starts[series + 1]):
            if np.isnan(y[cell]):
                filled[cell] = filled[cell - season if cell - season >= starts[series] else cell - 1]
    return filled


@njit(cache=True)
def carried_forward(columns: NDArray[np.float32], starts: Ints) -> NDArray[np.float32]:
    carried = columns.copy()
    for series in range(len(starts) - 1):
        for cell in range(starts[series] + 1, starts[series + 1]):
            for column in range(columns.shape[1]):
                if np.isnan(carried[cell, column]):
                    carried[cell, column] = carried[cell - 1, column]
    return carried


@njit(cache=True)
def running_sums(y: Floats, starts: Ints, lag: int) -> tuple[Floats, NDArray[np.int32]]:
    """The sums and counts of the values, or with a `lag` of their absolute changes. Each series begins with a 0."""
    sums, counts = np.zeros(len(y) + len(starts)), np.zeros(len(y) + len(starts), np.int32)
    for series in range(len(starts) - 1):
        for cell in range(starts[series] + lag, starts[series + 1]):
            term, place = abs(y[cell] - y[cell - lag]) if lag else y[cell], cell + series
            is_there = not np.isnan(term)
            sums[place + 1], counts[place + 1] = sums[place] + (term if is_there else 0.0), counts[place] + is_there
    return sums, counts


@njit(cache=True)
def _smoothed(y: Floats, rates: Floats, level: float, trend: float, season: Floats) -> tuple[float, float, float]:
    """The squared one-step errors' sum, and the last level and trend. `season` is updated in place."""
    alpha, damping = rates[0], 0.8 + 0.18 * rates[3]
    beta, gamma, total, phase = 0.5 * alpha * rates[1] ** 2, (1 - alpha) * rates[2], 0.0, 0
    for value in y:
        trend *= damping
        error = 0.0 if np.isnan(value) else value - level - trend - season[phase]
        total += error * error
        level += trend + alpha * error
        trend += beta * error
        season[phase] += gamma * error
        phase = phase + 1 if phase + 1 < len(season) else 0
    return total, level, trend


@njit(cache=True)
def holt_winters(y: Floats, level: float, trend: float, season: Floats, is_free: NDArray[np.bool_]) -> Floats:
    """Additive Holt-Winters from this start, with its free rates found by a pattern search on the squared errors.

    The rates, each in [0, 1], stand for the level's, the trend's and the season's smoothing, and the damping.
    It gives the errors' sum of squares, the last level and trend, the damping and the last season.
    """
    rates, state = np.array([0.3, 0.2 * is_free[1], 0.15 * is_free[2], 0.8]), season.copy()
    least, stride = _smoothed(y, rates, level, trend, state)[0], 0.24
    for _ in range(_PASSES):
        for rate in range(4):
            for move in (stride, -stride):
                has_moved = False
                while is_free[rate]:
                    before = rates[rate]
                    rates[rate] = min(max(before + move, 0.005), 1.0)
                    for phase in range(len(season)):
                        state[phase] = season[phase]
                    total = _smoothed(y, rates, level, trend, state)[0]
                    if not total < least:
                        rates[rate] = before
                        break
                    least, has_moved = total, True
                if has_moved:
                    break
        stride /= 2.5
    found = np.empty(4 + len(season))
    for phase in range(len(season)):
        found[4 + phase] = season[phase]
    found[0], found[1], found[2] = _smoothed(y, rates, level, trend, found[4:])
    found[3] = 0.8 + 0.18 * rates[3]
    return found
