"""The quadratic model of each objective: a Hessian from some earlier point, corrected since by BFGS."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.linalg import lapack

from foldwise.numerics.arrays import Floats, Ints

_DAMPING = 1e-13
_LARGE = 24
_FLATTEST = 1e-10
"""With less curvature than this for each unit of weight, the minimum is too shallow for two methods to agree on."""


class QuadraticModel(ABC):
    """`l1` and `l2` are [models, size]."""

    def __init__(self, l1: Floats, l2: Floats, outputs: int, total_weight: float) -> None:
        self.l1, self.l2, self.total_weight = l1, l2, total_weight
        self.matrices = np.empty((*l2.shape, l2.shape[1]))
        self.free = np.zeros(l2.shape)
        """For each model, a direction in which its minimiser is not unique, or 0."""
        # Adding one number to a column's weight for every class changes no probability. Unless L1 decides that number,
        # a minimiser has those weights sum to 0, and curvature in that direction keeps them so.
        shifting = np.diag(l1[0, : l1.shape[1] // outputs] == 0) * (total_weight / outputs**2)
        self._gauge = np.tile(shifting, (outputs, outputs)) if outputs > 1 else 0.0

    def _penalised(self, members: Ints, hessians: Floats) -> Floats:
        matrices, at = hessians + self._gauge, np.arange(hessians.shape[1])
        matrices[:, at, at] += 2 * self.l2[members]
        return np.asarray(matrices)

    @abstractmethod
    def reset(self, members: Ints, hessians: Floats) -> None:
        """Start these members anew from the Hessians of the loss."""

    @abstractmethod
    def steps(self, members: Ints, w: Floats, gradients: Floats) -> Floats:
        """To the minimum of the quadratic model; NaN for a model that is to be declined."""

    @abstractmethod
    def learn(self, members: Ints, moves: Floats, changes: Floats) -> None:
        """Update these members by how the gradients changed over the latest moves."""

    def _add(self, members: Ints, left: list[Floats], right: list[Floats]) -> None:
        self.matrices[members] += np.stack(left, axis=2) @ np.stack(right, axis=1)


class SmoothModel(QuadraticModel):
    """Without L1. It holds the inverses."""

    def reset(self, members: Ints, hessians: Floats) -> None:
        matrices, at = self._penalised(members, hessians), np.arange(hessians.shape[1])
        matrices[:, at, at] += _DAMPING * (matrices[:, at, at] + self.total_weight * _FLATTEST)
        self.matrices[members] = _inverses(matrices)

    def steps(self, members: Ints, w: Floats, gradients: Floats) -> Floats:
        inverses = self.matrices[members]
        steps = -np.matvec(inverses, gradients)
        steps[np.abs(inverses.diagonal(axis1=1, axis2=2)).max(axis=1) * self.total_weight * _FLATTEST > 1] = np.nan
        return np.asarray(steps)

    def learn(self, members: Ints, moves: Floats, changes: Floats) -> None:
        expected, share = np.matvec(self.matrices[members], changes), _reciprocal(np.vecdot(moves, changes))
        both = share * ((1 + share * np.vecdot(expected, changes)[:, None]) * moves / 2 - expected)
        self._add(members, [both, moves], [moves, both])


class L1Model(QuadraticModel):
    """With L1. It holds the Hessians."""

    def reset(self, members: Ints, hessians: Floats) -> None:
        self.matrices[members] = self._penalised(members, hessians)

    def steps(self, members: Ints, w: Floats, gradients: Floats) -> Floats:
        from foldwise.solvers.linear.active_set import l1_path  # Importing the compiler takes half a second.

        steps = np.empty(w.shape)
        for place, member in enumerate(members):
            matrix, l1 = self.matrices[member], self.l1[member, None]
            [found], [self.free[member]] = l1_path(matrix, matrix @ w[place] - gradients[place], l1, 0 * l1, w[place])
            shallow = (matrix.diagonal()[found != 0] < self.total_weight * _FLATTEST).any()
            steps[place] = np.nan if shallow else found - w[place]
        return steps

    def learn(self, members: Ints, moves: Floats, changes: Floats) -> None:
        expected = np.matvec(self.matrices[members], moves)
        gained, lost = (_reciprocal(np.vecdot(moves, change)) for change in (changes, expected))
        self._add(members, [gained * changes, -lost * (gained > 0) * expected], [changes, expected])


def _inverses(matrices: Floats) -> Floats:
    """The inverses, by Cholesky factors where the matrices are large enough and rounding has left them definite."""
    if matrices.shape[1] < _LARGE:
        return np.asarray(np.linalg.inv(matrices), float)
    for matrix in matrices:
        factor, failed = lapack.dpotrf(matrix.T, lower=True)
        matrix[:] = np.linalg.inv(matrix) if failed else (root := lapack.dtrtri(factor, lower=True)[0]).T @ root
    return matrices


def _reciprocal(products: Floats) -> Floats:
    """0 where a move showed no curvature, so that it teaches nothing. [models, 1]"""
    return np.where(products > 1e-200, 1 / products, 0)[:, None]
