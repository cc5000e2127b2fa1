"""Minimise Σ weight·(y − w·z)² + λΣw² for many pairs of a λ and a prefix of z, with few decompositions.

An eigendecomposition serves every λ of one prefix. A triangular factor R of zzᵀ + λI serves every prefix of one λ,
since a prefix's factor is R's corner. R comes from Cholesky or, where that loses too many digits, from QR of the rows.
Each way takes what the one before it found too ill-conditioned.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from foldwise.numerics.arrays import Floats, Ints
from foldwise.solvers.least_squares.eigen import Eigendecomposition
from foldwise.solvers.least_squares.normal_equations import NormalEquations, usable_columns
from foldwise.solvers.linear.design import Design

# Limits on the trace of the inverse of the normal equations, scaled to a unit diagonal.
_MAX_CHOLESKY_TRACE = 2e6
MAX_QR_TRACE = 1e13


@dataclass(frozen=True)
class RidgeModels:
    """Some candidates, on the columns that their training rows say something about."""

    equations: NormalEquations
    columns: Ints
    penalty_mask: Floats  # [columns]: 1 where λ applies
    sizes: Ints  # [models]: how many of the columns each uses
    l2: Floats  # [models]


Found = Iterator[tuple[Ints, Floats]]
"""Some of the wanted models, and their weights [models, outputs, leading columns]; NaN where declined."""


def eigen_seconds(size: float) -> float:
    return 6e-5 + 8e-8 * size**2 + 2.5e-10 * size**3


def factor_seconds(size: float) -> float:
    return 6e-5 + 1e-8 * size**2 + 4e-11 * size**3


def ridge_weights(design: Design, equations: NormalEquations, sizes: Ints, l2: Floats, penalty_mask: Floats) -> Floats:
    """NaN for a model that cannot be solved to nine digits. [models, outputs, columns]"""
    columns, sizes, usable = usable_columns(equations, sizes)
    models = RidgeModels(equations, columns, penalty_mask[columns], sizes, l2)
    found = np.zeros((len(l2), equations.cross.shape[1], len(columns)))
    waiting = usable & (sizes > 0)
    distinct = set(models.sizes.tolist())
    ways: list[Callable[[RidgeModels, Ints], Found]] = [_by_eigen, _by_cholesky, _by_qr]
    if sum(map(eigen_seconds, distinct)) > len(set(l2.tolist())) * factor_seconds(max(distinct)):
        # Levels sum to the constant, and only an eigendecomposition serves a z that is short of full rank.
        ways = [_by_cholesky, _by_eigen, _by_qr] if design.training_data.levels else [_by_cholesky, _by_qr, _by_eigen]
    for way in ways:
        for members, weights in way(models, np.flatnonzero(waiting)) if waiting.any() else ():
            found[members, :, : weights.shape[2]] = weights
            waiting[members] = np.isnan(weights[:, 0, 0])
            found[members[waiting[members]]] = 0
    weights = np.zeros((*found.shape[:2], len(equations.squares)))
    weights[:, :, columns] = found
    weights[waiting | ~usable] = np.nan
    return weights


def _by_eigen(models: RidgeModels, wanted: Ints) -> Found:
    uniform = np.logical_and.accumulate(models.penalty_mask > 0).sum()
    wanted = wanted[(models.sizes[wanted] <= uniform) | (models.l2[wanted] == 0)]
    for size in sorted(set(models.sizes[wanted].tolist()), reverse=True):
        members = wanted[models.sizes[wanted] == size]
        l2, wide = models.l2[members], size > models.equations.count
        yield members, Eigendecomposition.of(models.equations, models.columns[:size], l2.min(), wide).weights(l2)


def _by_cholesky(models: RidgeModels, wanted: Ints) -> Found:
    if not len(wanted := _narrow(models, wanted)):
        return
    columns = models.columns[: models.sizes[wanted].max()]
    gram, cross = models.equations.gram(columns), models.equations.cross[columns]
    for members, penalty in _by_penalty(models, wanted):
        size = len(penalty)
        matrix = gram[:size, :size] + np.diag(penalty)
        factor, failed = lapack.dpotrf(matrix)
        while failed > 1:  # The prefixes before the failing pivot can still be served.
            factor, failed = lapack.dpotrf(matrix[: failed - 1, : failed - 1])
        if not failed:
            inverse = lapack.dtrtri(factor, overwrite_c=True)[0]
            along = inverse.T @ cross[: len(inverse)]
            yield _prefixes(models, members, inverse, along, matrix.diagonal(), _MAX_CHOLESKY_TRACE)


def _by_qr(models: RidgeModels, wanted: Ints) -> Found:
    if not len(wanted := _narrow(models, wanted)):
        return
    rows, columns = models.equations.rows, models.columns[: models.sizes[wanted].max()]
    reduced = _triangle(np.vstack([rows.z[columns], rows.targets]).T)
    for members, penalty in _by_penalty(models, wanted):
        size = len(penalty)
        both = np.hstack([reduced[:size, :size], reduced[:size, len(columns) :]])
        if penalty.any():
            both = _triangle(np.vstack([both, np.eye(size, both.shape[1]) * np.sqrt(penalty)[:, None]]))
        solid = int(np.logical_and.accumulate(both.diagonal()[:size] != 0).sum())
        if solid:
            inverse = lapack.dtrtri(both[:solid, :solid])[0]
            squares = (rows.squares + rows.removed)[columns[:size]] + penalty
            yield _prefixes(models, members, inverse, both[:solid, size:], squares, MAX_QR_TRACE)


def _narrow(models: RidgeModels, wanted: Ints) -> Ints:
    """The models for which a factor with a line for each column is affordable."""
    return wanted[models.sizes[wanted] <= max(2 * models.equations.count, 200)]


def _by_penalty(models: RidgeModels, wanted: Ints) -> Iterator[tuple[Ints, Floats]]:
    """The models of each λ, and the penalty on each column of the widest of them."""
    for l2 in sorted(set(models.l2[wanted].tolist())):
        members = wanted[models.l2[wanted] == l2]
        yield members, l2 * models.penalty_mask[: models.sizes[members].max()]


def _triangle(matrix: Floats) -> Floats:
    """R of a QR decomposition, padded to a square."""
    columns = matrix.shape[1]
    packed = lapack.dgeqrf(matrix, lwork=64 * columns, overwrite_a=True)[0][:columns]
    found = np.zeros((columns, columns))
    found[: len(packed)] = np.triu(packed)
    return found


def _prefixes(
    models: RidgeModels, members: Ints, inverse: Floats, along: Floats, squares: Floats, limit: float
) -> tuple[Ints, Floats]:
    """A prefix's weights are the leading columns of R⁻¹ times the leading columns of `along`, which is R⁻ᵀzy."""
    sound = int((np.cumsum(squares[: len(inverse)] @ inverse**2) <= limit).sum())
    members = members[models.sizes[members] <= sound]
    width = sound or 1
    leading = along[:width].T * (np.arange(width) < models.sizes[members, None, None])
    return members, leading @ inverse[:width, :width].T
