"""Ridge weights for many λ from one Cholesky factor, where all λ are small beside the rows' own squares.

With RᵀR = zzᵀ + λ₀I, the weights at λ₀ + δ are R⁻¹ Σ (−δ·R⁻ᵀR⁻¹)ᵏ R⁻ᵀzy. That matrix has no negative eigenvalue, so
what the sum leaves out is no longer than its next term.
"""

import numpy as np

from foldwise.arrays import Floats
from foldwise.solvers.linear.design import EPSILON

MAX_RATIO = 1 / 4
"""Of a term to the one before. Where the series is slower, an eigendecomposition is quicker."""


def series_weights(inverse: Floats, cross: Floats, extra: Floats) -> Floats | None:
    """From R⁻¹, zy [entries, outputs] and each δ ≥ 0; None if the series is too slow. [δ, outputs, entries]"""
    reach, term, terms = extra.max(), cross.T @ inverse, []
    first = lengths = np.linalg.norm(term, axis=1)
    while True:
        terms.append(term @ inverse.T)
        term = -reach * terms[-1] @ inverse
        before, lengths = lengths, np.linalg.norm(term, axis=1)
        if not (np.isfinite(before) & (lengths <= MAX_RATIO * before)).all():
            return None
        if (lengths <= EPSILON * first).all():
            return np.tensordot(np.vander(extra / reach, len(terms), increasing=True), terms, 1)
