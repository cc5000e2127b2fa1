"""Ridge weights for every λ from one eigendecomposition: w = D·diag(1 / (σ + λ))·c.

For tall z, D holds the eigenvectors of zzᵀ and c = Dᵀzy. For wide z, with U those of zᵀz, D = zU and c = Uᵀy.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from foldwise.numerics.arrays import Floats, Ints
from foldwise.solvers.least_squares.normal_equations import NormalEquations, RowEquations
from foldwise.solvers.linear.design import EPSILON

MAX_CONDITION = 1e7
"""Of the normal equations. Up to here predictions keep nine digits."""
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Eigendecomposition:
    values: Floats  # [directions], rising
    directions: Floats  # [columns, directions]
    along: Floats  # [directions, outputs]

    @classmethod
    def of(cls, equations: NormalEquations, columns: Ints, least: float, wide: bool = False) -> "Eigendecomposition":
        """The decomposition, without directions in which the rows provably do not vary if the `least` λ needs that."""
        z = equations.rows.z[columns] if wide else None
        values, vectors = _eigh(equations.gram(columns) if z is None else z.T @ z)
        if z is None:
            found = cls(values, vectors, vectors.T @ equations.cross[columns])
        else:
            found = cls(values, z @ vectors, vectors.T @ equations.rows.targets.T)
        null = int(np.searchsorted(values, _ROUNDING * values[-1]))
        if found.condition(np.array(least)) <= MAX_CONDITION or not 0 < null < len(values):
            return found
        kept = cls(values[null:], found.directions[:, null:], found.along[null:])
        # The dropped directions are known only as well as they are apart from the others.
        apart = kept.condition(np.array(0.0)) <= MAX_CONDITION * 10
        return kept if apart and _is_null(equations.rows, columns, values, vectors, null, wide) else found

    def condition(self, l2: Floats) -> Floats:
        return np.asarray((self.values[-1] + l2) / np.maximum(self.values[0] + l2, 0))

    def weights(self, l2: Floats) -> Floats:
        """NaN for a λ that is too ill-conditioned. [λ, outputs, columns]"""
        shrunk = self.along.T / (self.values + l2[:, None, None])
        shrunk[~(self.condition(l2) <= MAX_CONDITION)] = np.nan
        return (shrunk.reshape(-1, len(self.values)) @ self.directions.T).reshape(len(l2), len(self.along.T), -1)


def _eigh(matrix: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of a symmetric matrix, which is overwritten."""
    values, vectors, failed = linalg.lapack.dsyevd(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the eigenvalues did not converge")
    return values, vectors


def _is_null(rows: RowEquations, columns: Ints, values: Floats, vectors: Floats, null: int, wide: bool) -> bool:
    """Whether the first `null` directions fall below the rank tolerance of the plain fit, measured on the rows.

    Squaring hides the difference between columns that are equal and columns that agree to eight digits.
    """
    z = rows.z[columns].T if wide else rows.z[columns]
    suspects, others = vectors[:, :null], vectors[:, null:]
    norms = np.sqrt(rows.squares + rows.removed)[columns]

    def vanish(directions: Floats) -> bool:
        if not wide:  # The plain fit measures rank on columns of equal length.
            directions = np.linalg.qr(directions * norms[:, None])[0] / norms[:, None]
        left = directions.T @ z / norms if wide else directions.T @ z
        return bool(np.vecdot(left, left).max() <= (EPSILON * max(z.shape) / 2) ** 2)

    # What rounding mixed into them from the other directions can be taken out against the rows.
    return vanish(suspects) or vanish(suspects - others @ (others.T @ (z @ (suspects.T @ z).T) / values[null:, None]))
