"""Leave-one-out residuals from one fit to all rows: (y − ŷ) / (1 − h), with h the row's leverage.

That formula keeps the scaling of all rows. `loo_small_penalties.py` and `loo_rescaling.py` give ŷ and h as they are
when the other rows alone are standardised.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from foldwise.numerics.arrays import Floats, Ints
from foldwise.solvers.least_squares.eigen import Eigendecomposition
from foldwise.solvers.least_squares.loo_rescaling import Rescaling
from foldwise.solvers.least_squares.loo_small_penalties import SmallPenalties
from foldwise.solvers.least_squares.normal_equations import RowEquations
from foldwise.solvers.least_squares.ridge_weights import MAX_QR_TRACE
from foldwise.solvers.linear.design import EPSILON

_TOLERANCE = 1e-9
_CHUNK_CELLS = 2**17


@dataclass(frozen=True)
class FullFit:
    """A fit to all rows, whose `held` rows are each to be left out in turn."""

    equations: RowEquations
    targets: Floats  # [outputs, held rows], less the equations' target means
    weights: Floats  # [held rows]
    constant_leverage: float
    """Of a free intercept, for a unit of weight."""

    def scores(self, fitted: Floats, leverage: Floats, rounding: Floats | float, rows: slice) -> Floats:
        """Left-out scores, from w·z [models, outputs, rows] and zᵀA⁻¹z [models, rows]; NaN where 1 − h is near 0."""
        weights, targets = self.weights[rows], self.targets[:, rows]
        rest = 1 - weights * (leverage + self.constant_leverage)
        rest[~(rest * _TOLERANCE > weights * rounding + 10 * EPSILON)] = np.nan
        return np.asarray(targets + self.equations.target_means[:, None] - (targets - fitted) / rest[:, None])


def by_qr(left: FullFit, columns: Ints, sizes: Ints, penalty: Floats) -> Floats:
    """Every prefix of one penalty that rescaling does not change. [sizes, outputs, rows]"""
    equations = left.equations
    stacked = np.zeros((len(columns) + len(equations.targets), equations.count + len(columns)))
    stacked[:, : equations.count] = np.vstack([equations.z[columns], equations.targets])
    np.fill_diagonal(stacked[: len(columns), equations.count :], np.sqrt(penalty))
    both = linalg.qr(stacked.T, mode="raw", overwrite_a=True, check_finite=False)[1]
    solid = int(np.logical_and.accumulate(both.diagonal()[: len(columns)] != 0).sum())
    found = np.full((len(sizes), *left.targets.shape), np.nan)
    if not solid:
        return found
    inverse = linalg.lapack.dtrtri(both[:solid, :solid])[0]
    traces = np.cumsum(((equations.squares + equations.removed)[columns] + penalty)[:solid] @ inverse**2)
    sound = sizes <= np.count_nonzero(traces <= MAX_QR_TRACE)
    if not (size := sizes[sound].max(initial=0)):
        return found
    rotated = linalg.solve_triangular(both[:size, :size], equations.held[columns[:size]], trans="T", check_finite=False)
    leading = (np.arange(size) < sizes[sound, None]) * 1.0
    leverage = leading @ rotated**2
    fitted = (leading[:, None] * both[:size, len(columns) :].T) @ rotated
    rounding = EPSILON * np.sqrt(traces[sizes[sound] - 1, None]) * leverage
    found[sound] = left.scores(fitted, leverage, rounding, slice(None))
    return found


def by_eigen(left: FullFit, columns: Ints, l2: Floats, standardised: int) -> Floats:
    """Every λ of one prefix, whose last `standardised` columns are rescaled for each row. [λ, outputs, rows]"""
    equations = left.equations
    eigen = Eigendecomposition.of(equations, columns, l2.min())
    small = SmallPenalties.among(l2, eigen, standardised, equations.count) if standardised else None
    others = np.delete(np.arange(len(l2)), small.members if small else [])
    found = np.empty((len(l2), *left.targets.shape))
    step = max(256, _CHUNK_CELLS // max(len(columns), len(l2) * len(left.targets)))
    for rows in (slice(start, start + step) for start in range(0, found.shape[2], step)):
        z, numbers = equations.held[columns, rows], slice(len(columns) - standardised, None)
        changes = np.square(z[numbers] + equations.centre[columns[numbers], None])
        changes *= equations.count / (equations.count - 1) ** 2
        changes -= 1 / (equations.count - 1)
        if small:
            found[small.members, :, rows] = left.scores(*small.fits(z, changes), rows)
        if len(others):
            found[others, :, rows] = _each_penalty(left, rows, eigen, l2[others], z, changes)
    if len(eigen.values) < len(columns):  # A row of no weight may reach into the dropped directions.
        found[:, :, left.weights == 0] = np.nan
    return found


def _each_penalty(
    left: FullFit, rows: slice, eigen: Eigendecomposition, l2: Floats, z: Floats, changes: Floats
) -> Floats:
    weights, inverses = eigen.weights(l2), 1 / (eigen.values + l2[:, None])
    rotated = eigen.directions.T @ z  # [directions, rows]
    squared = rotated**2
    fitted = (weights.reshape(-1, len(z)) @ z).reshape(*weights.shape[:2], -1)
    leverage, lengths = inverses @ squared, inverses**2 @ squared  # zᵀv and vᵀv
    if len(changes):
        weights = weights[:, :, -len(changes) :]
        allowed = _allowed(left, rows, fitted, leverage, lengths, weights)
        gains = Rescaling(eigen, rotated, changes).gains(l2, weights, allowed)
        fitted, leverage = fitted + gains[0], leverage + gains[1]
    return left.scores(fitted, leverage, EPSILON * (eigen.values[-1] + l2[:, None]) * lengths, rows)


def _allowed(left: FullFit, rows: slice, fitted: Floats, leverage: Floats, lengths: Floats, weights: Floats) -> Floats:
    """How long a λ·t may be left out of the sum, for an error that is small beside residuals and fit. [λ, rows]"""
    rest = np.abs(1 - left.weights[rows] * (leverage + left.constant_leverage))
    residuals = np.abs(left.targets[:, rows] - fitted).max(axis=1)
    effect = np.linalg.norm(weights, axis=2).max(axis=1)[:, None] + residuals / rest * left.weights[rows] * lengths**0.5
    size = np.minimum(residuals.mean(axis=1), np.abs(fitted).mean(axis=(1, 2)))[:, None]
    return np.asarray(_TOLERANCE * size * rest / np.maximum(effect, 1e-300))
