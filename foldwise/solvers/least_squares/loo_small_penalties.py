"""Leave-one-out with rescaling, for all the penalties that are not far above the least eigenvalue at once.

With E = I − D of `loo_rescaling.py` and P the inverse of zzᵀ, a row needs (zzᵀ + λE)⁻¹z = (I + λPE)⁻¹Pz. The
eigenvalues of PE lie in [0, m], where 1 / (1 + λμ) is a Chebyshev series in 2μ/m − 1:

    (T₀ + 2·Σ(−r)ᵏTₖ) / s,      s = √(1 + λm),      r = (s − 1) / (s + 1)

Only the coefficients depend on λ, so each row's terms are computed once. They run until rᵏ is negligible.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas

from foldwise.numerics.arrays import Floats, Ints
from foldwise.solvers.least_squares.eigen import Eigendecomposition
from foldwise.solvers.linear.design import EPSILON

_MAX_CONDITION = 1e5
_OF_RESIDUALS = 1e-10
_NEGLIGIBLE = 1e-14, 1e-11
"""The least and the most that the series may leave out, relatively."""
_TERMS_SAVED_PER_PENALTY = 3
"""About what `Rescaling` takes for one penalty."""
_CACHED_CELLS = 2**14


@dataclass(frozen=True)
class SmallPenalties:
    members: Ints
    """Their places among all the penalties."""
    coefficients: Floats  # [members, terms]
    inverse: Floats  # [columns, columns]: P
    reach: float
    """m"""
    cross: Floats  # [outputs, columns]
    error: Floats  # [members, 1], relative

    @classmethod
    def among(cls, l2: Floats, eigen: Eigendecomposition, numbers: int, rows: int) -> "SmallPenalties | None":
        """The least penalties, as many as it pays to serve this way. The numbers are the last columns."""
        values, directions = eigen.values, eigen.directions
        # A direction that was dropped has no inverse, which is harmless only if it lies among the levels.
        spanned = np.vecdot(directions[-numbers:], directions[-numbers:]).min() > 1 - 1e-13
        if not (spanned and 0 < values[-1] <= _MAX_CONDITION * values[0]):
            return None
        rising, reach = np.argsort(l2), rows / (rows - 1) / values[0]
        roots = np.sqrt(1 + l2[rising] * reach)
        ratios = l2[rising] * reach / (1 + roots) ** 2
        # A penalty shrinks every direction by at least λ / (λ + the largest eigenvalue), so residuals are no smaller.
        negligible = (_OF_RESIDUALS * l2[rising] / (l2[rising] + values[-1])).clip(*_NEGLIGIBLE)
        terms = np.maximum.accumulate(np.ceil(np.log(negligible) / np.log(ratios.clip(_NEGLIGIBLE[0], 0.99))))
        saved = _TERMS_SAVED_PER_PENALTY * np.cumsum(l2[rising] > 0) - terms
        if saved[last := int(saved.argmax())] < 0 or ratios[last] >= 0.99:
            return None
        coefficients = 2 * (-ratios[: last + 1, None]) ** np.arange(terms[last]) / roots[: last + 1, None]
        coefficients[:, 0] /= 2
        inverse, cross = directions / values @ directions.T, (directions @ eigen.along).T
        error = EPSILON * values[-1] / values[0] + negligible[: last + 1, None]
        return cls(rising[: last + 1], coefficients, inverse, reach, cross, error)

    def fits(self, z: Floats, changes: Floats) -> tuple[Floats, Floats, Floats]:
        """ŷ [members, outputs, rows], zᵀA⁻¹z and its error, from z [columns, rows] and d [numbers, rows]."""
        sums = np.empty((self.coefficients.shape[1], len(self.cross) + 1, z.shape[1]))
        step = max(128, _CACHED_CELLS // len(z))
        for rows in (slice(start, start + step) for start in range(0, z.shape[1], step)):
            self._expand(np.ascontiguousarray(z[:, rows]), changes[:, rows], sums[..., rows])
        found = np.tensordot(self.coefficients, sums, 1)
        return found[:, :-1], found[:, -1], self.error * sums[0, -1]

    def _expand(self, z: Floats, changes: Floats, sums: Floats) -> None:
        """Fill `sums` [terms, outputs + 1, rows] with the products of each Tₖ·Pz with zy and with z."""
        scales = np.ones(z.shape)
        scales[-len(changes) :] -= changes
        inverse, term = self.inverse * (4 / self.reach), self.inverse @ z
        earlier, spare = np.zeros(z.shape), np.empty(z.shape)
        for number, line in enumerate(sums):
            if number:  # Tₖ = 4·PE·Tₖ₋₁ / m − 2·Tₖ₋₁ − Tₖ₋₂, written over Tₖ₋₂.
                half = 0.5 if number == 1 else 1.0
                blas.daxpy(term.ravel(), earlier.ravel(), a=2 * half)
                blas.dgemm(half, np.multiply(scales, term, out=spare).T, inverse.T, -1.0, earlier.T, overwrite_c=True)
                earlier, term = term, earlier
            line[:-1], line[-1] = self.cross @ term, np.einsum("er,er->r", z, term)
