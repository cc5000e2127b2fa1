"""What standardising without a row does to that row's leave-one-out fit.

It multiplies the penalty on number j by 1 − d_j, where d_j = (n·x_j² / (n − 1) − 1) / (n − 1) for the row's own
standardised x. With A = zzᵀ + λI, S = λA⁻¹, v = A⁻¹z and D = diag(d), all restricted to the numbers,

    t = Dv + DSDv + DSDSDv + ...      ŷ gains λ·t·w      zᵀA⁻¹z gains λ·t·v

The series is summed for each row until a bound on its remainder is within what is allowed.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.numerics.arrays import Floats, Ints
from foldwise.solvers.least_squares.eigen import Eigendecomposition

_MAX_TERMS = 200
_MAX_RATE = 0.95
_CACHED_CELLS = 2**15


@dataclass(frozen=True)
class Rescaling:
    """For some rows. The numbers are the last columns."""

    eigen: Eigendecomposition
    rotated: Floats  # [directions, rows]: z along the eigenvectors
    changes: Floats  # [numbers, rows]: d

    def gains(self, l2: Floats, weights: Floats, allowed: Floats) -> tuple[Floats, Floats]:
        """The gains of ŷ [λ, outputs, rows] and of zᵀA⁻¹z [λ, rows]; NaN where the series converges too slowly.

        `allowed` [λ, rows] is how long a part of λ·t may be left out.
        """
        (numbers, count), values = self.changes.shape, self.eigen.values
        fit, leverage = np.zeros((*weights.shape[:2], count)), np.zeros((len(l2), count))
        largest = np.maximum(self.changes.max(axis=0), -self.changes.min(axis=0))
        row_step = min(count, max(64, _CACHED_CELLS // numbers))
        step = max(1, _CACHED_CELLS // (max(row_step, len(values)) * numbers))
        penalised = np.flatnonzero(l2)
        for some in (penalised[start : start + step] for start in range(0, len(penalised), step)):
            strength = l2[some, None]
            to_v, shrink, norm = self._matrices(strength)
            rate, room = norm * largest, allowed[some] / strength
            # The remainder after a term is at most rate / (1 − rate) times that term.
            enough = np.where(rate > _MAX_RATE, np.inf, room * (1 - rate) / np.maximum(rate, 1e-100)) ** 2
            for rows in (slice(start, start + row_step) for start in range(0, count, row_step)):
                v, changes = to_v @ self.rotated[:, rows], self.changes[:, rows]
                t = _series(v * changes, changes, shrink, enough[:, rows])
                fit[some, :, rows] = strength[:, None] * (weights[some] @ t)
                leverage[some, rows] = strength * _dots(t, v)
            leverage[some] += np.where(rate > _MAX_RATE, np.nan, 0)
        return fit, leverage

    @property
    def _least(self) -> float:
        """The least eigenvalue, counting any dropped directions."""
        values = self.eigen.values
        return max(float(values[0]), 0) if len(values) == len(self.eigen.directions) else 0

    def _matrices(self, strength: Floats) -> tuple[Floats, Floats, Floats]:
        """For each λ: the map from `rotated` to v, S, and a bound on the norm of S."""
        values, directions = self.eigen.values, self.eigen.directions[-len(self.changes) :]
        to_v = directions / (values + strength)[:, None]
        shrink = np.eye(len(directions)) - to_v @ (directions * values).T  # So it has any dropped directions in it.
        norm = np.fmin(np.abs(shrink).sum(axis=1).max(axis=1)[:, None], strength / (self._least + strength))
        return to_v, shrink, norm


def _dots(first: Floats, second: Floats) -> Floats:
    """The dot product of each row's two vectors: [..., numbers, rows] to [..., rows]."""
    return np.asarray(np.einsum("...ij,...ij->...j", first, second))


def _series(first: Floats, changes: Floats, shrink: Floats, enough: Floats) -> Floats:
    """t [λ, numbers, rows], summed until each row's latest term has a squared length within `enough`."""
    total = term = first
    rows: Ints | slice = slice(None)
    for _ in range(_MAX_TERMS):
        going = np.asarray((_dots(term, term) > enough).any(axis=0))
        if not (count := np.count_nonzero(going)):
            return total
        if count < len(going) * 0.7:
            rows = np.arange(total.shape[2])[rows][going]
            term, changes, enough = (part.compress(going, axis=-1) for part in (term, changes, enough))
        term = shrink @ term
        term *= changes
        total[..., rows] += term
    total[..., rows] += np.where(_dots(term, term) > enough, np.nan, 0)[:, None]
    return total
