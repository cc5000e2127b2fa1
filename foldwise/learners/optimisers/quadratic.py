"""Minimise ½wᵀHw − bᵀw + Σ l1·|w| for a positive semidefinite H.

Coordinate descent finds which weights are not zero, but crawls on correlated terms. So each sweep is followed by exact
solves on those weights, as in feature-sign search (Lee, Battle, Raina and Ng, 2006). The solvers' active set is
quicker along a path, but declines where H is nearly singular, and this then takes over.
"""

import numpy as np
from scipy.linalg import lapack

from foldwise.arrays import Floats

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


def minimise_with_l1(hessian: Floats, linear: Floats, l1: Floats, start: Floats) -> tuple[Floats, bool]:
    """The minimiser, and whether it meets the conditions of optimality."""
    scale = _unit_scale(hessian)
    hessian, linear, l1, w = hessian / scale / scale[:, None], linear / scale, l1 / scale, start * scale
    for _ in range(_MAX_ROUNDS):
        _sweep(hessian, linear, l1, w)
        _settle(hessian, linear, l1, w)
        gradient = hessian @ w - linear
        violation = np.where(w == 0, np.abs(gradient) - l1, np.abs(gradient + l1 * np.sign(w)))
        if violation.max() <= _TOLERANCE * np.abs(linear).max() + 1e-15 * np.abs(w).sum():
            return w / scale, True
    return w / scale, False


def _unit_scale(hessian: Floats) -> Floats:
    diagonal = hessian.diagonal()
    return np.sqrt(np.where(diagonal > 0, diagonal, 1.0))


def _sweep(hessian: Floats, linear: Floats, l1: Floats, w: Floats) -> None:
    """One exact step along each weight that is zero and should not be. The diagonal is 1."""
    gradient = hessian @ w - linear
    entering = np.flatnonzero((w == 0) & (np.abs(gradient) > l1) & (hessian.diagonal() > 0))
    for term in entering[np.argsort(l1[entering] - np.abs(gradient[entering]), kind="stable")]:
        w[term] = -np.sign(gradient[term]) * max(abs(gradient[term]) - l1[term], 0.0)
        gradient += w[term] * hessian[term]


def _settle(hessian: Floats, linear: Floats, l1: Floats, w: Floats) -> None:
    """Move to the minimum for the present signs, dropping each weight that reaches zero on the way."""
    while len(active := np.flatnonzero((w != 0) | (l1 == 0))):
        block, current = hessian[np.ix_(active, active)], w[active]
        step = -solve_damped(block, block @ current - linear[active] + l1[active] * np.sign(current))
        crossing = (l1[active] > 0) & (current * (current + step) < 0)
        if not crossing.any():
            w[active] += step
            return
        reach = np.divide(-current, step, np.full(len(active), np.inf), where=crossing)
        w[active] += reach.min() * step
        w[active[reach.argmin()]] = 0
