"""Minimise ½wᵀHw − bᵀw + Σ l1·|w| for a positive semidefinite H, where some weights may have to keep a sign.

Coordinate descent finds which weights are not zero, but crawls on correlated terms. So each sweep is followed by exact
solves on those weights, as in feature-sign search (Lee, Battle, Raina and Ng, 2006). The solvers' active set is
quicker along a path, but declines where H is nearly singular, and this then takes over.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from foldwise.numerics.arrays import Floats, Ints

_MAX_ROUNDS = 300
_TOLERANCE = 1e-11


def solve_damped(hessian: Floats, gradient: Floats) -> Floats:
    """H⁻¹g, with the least damping that lets a singular H be factored."""
    scale = _unit_scale(hessian)
    scaled = hessian / scale / scale[:, None]
    for damping in (1e-13, 1e-10, 1e-7):
        factor, failed = lapack.dpotrf(scaled + damping * np.eye(len(scale)), overwrite_a=True)
        if not failed:
            solution: Floats = lapack.dpotrs(factor, gradient / scale)[0] / scale
            return solution
    raise np.linalg.LinAlgError("the terms are too large to compute with")


def minimise_with_l1(
    hessian: Floats, linear: Floats, l1: Floats, start: Floats, signs: Ints | None = None
) -> tuple[Floats, bool]:
    """The minimiser, and whether it meets the conditions of optimality. It and `start` have signs·w ≥ 0."""
    scale, signs = _unit_scale(hessian), np.zeros(len(start), np.intp) if signs is None else signs
    hessian, linear, l1, w = hessian / scale / scale[:, None], linear / scale, l1 / scale, start * scale
    for _ in range(_MAX_ROUNDS):
        _sweep(hessian, linear, l1, signs, w)
        _settle(hessian, linear, l1, (l1 > 0) | (signs != 0), w)
        gradient = hessian @ w - linear
        violation = np.where(w == 0, _pull(gradient, signs) - l1, np.abs(gradient + l1 * np.sign(w)))
        if violation.max() <= _TOLERANCE * np.abs(linear).max() + 1e-15 * np.abs(w).sum():
            return w / scale, True
    return w / scale, False


def _unit_scale(hessian: Floats) -> Floats:
    diagonal = hessian.diagonal()
    return np.sqrt(np.where(diagonal > 0, diagonal, 1.0))


def _pull(gradient: Floats, signs: Ints) -> Floats:
    """How steeply the smooth part falls as each weight leaves zero by a way that it may take."""
    return np.where(signs == 0, np.abs(gradient), -signs * gradient)


def _sweep(hessian: Floats, linear: Floats, l1: Floats, signs: Ints, w: Floats) -> None:
    """One exact step along each weight that is zero and should not be. The diagonal is 1."""
    gradient = hessian @ w - linear
    entering = np.flatnonzero((w == 0) & (_pull(gradient, signs) > l1) & (hessian.diagonal() > 0))
    for term in entering[np.argsort(l1[entering] - np.abs(gradient[entering]), kind="stable")]:
        w[term] = -np.sign(gradient[term]) * max(abs(gradient[term]) - l1[term], 0.0)
        if signs[term] * w[term] < 0:  # The earlier steps have turned its gradient.
            w[term] = 0
        gradient += w[term] * hessian[term]


def _settle(hessian: Floats, linear: Floats, l1: Floats, stops_at_zero: NDArray[np.bool_], w: Floats) -> None:
    """Move to the minimum for the present signs, dropping each weight that reaches zero on the way."""
    while len(active := np.flatnonzero((w != 0) | ~stops_at_zero)):
        block, current = hessian[np.ix_(active, active)], w[active]
        step = -solve_damped(block, block @ current - linear[active] + l1[active] * np.sign(current))
        crossing = stops_at_zero[active] & (current * (current + step) < 0)
        if not crossing.any():
            w[active] += step
            return
        reach = np.divide(-current, step, np.full(len(active), np.inf), where=crossing)
        w[active] += reach.min() * step
        w[active[reach.argmin()]] = 0
        w[active[crossing & (current * w[active] < 0)]] = 0  # Two that reach it together, but for rounding.
