"""Minimise Σ weight·ln(1 + exp(−y w·z)) + l1·Σ|w| + l2·Σw², with softmax past two classes, by Newton's method.

scikit-learn has no penalty on only some of the weights. Its `saga` stops far short under L1, and its Newton method
gives up on terms with a large offset, such as timestamps, so that its probabilities are off by a half.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from foldwise.learners.learner import Training
from foldwise.learners.optimisers.bounded import bounded_minimum, term_sizes, warn_unless
from foldwise.learners.optimisers.penalty import Penalty
from foldwise.learners.optimisers.quadratic import minimise_with_l1, solve_damped
from foldwise.learners.weights import signs, weight_signs, with_constant
from foldwise.numerics.arrays import Floats, Ints

MAX_NEWTON_WEIGHTS = 2_000
_MAX_STEPS = 100


@dataclass(frozen=True)
class Objective:
    """Its weights w are flat: [outputs × (1 + terms)]."""

    x: Floats  # [rows, 1 + terms]
    members: Floats  # [rows, outputs]: 1 where the row is of that class, else 0
    weights: Floats  # [rows]
    l1: Floats
    l2: Floats
    signs: Ints | None = None

    @classmethod
    def of(cls, training: Training, penalty: Penalty) -> "Objective":
        if (training.y == training.y[0]).all():
            raise ValueError("the training rows have only one class")
        members = (signs(training.y) + 1) / 2
        counted = np.tile(penalty.counted(training.degrees), members.shape[1])
        weights = np.ones(len(members)) if training.weights is None else training.weights
        l1, l2 = penalty.l1 * counted, penalty.l2 * counted
        return cls(with_constant(training.z), members, weights, l1, l2, weight_signs(training))

    def smooth(self, w: Floats) -> tuple[float, Floats]:
        """All but the L1 part, and the fitted probabilities [rows, outputs]."""
        scores = self.x @ w.reshape(self.members.shape[1], -1).T
        if scores.shape[1] == 1:
            margins = scores[:, 0] * (2 * self.members[:, 0] - 1)
            # −log_expit(margins), which SciPy computes more slowly.
            losses, fitted = np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0), special.expit(scores)
        else:
            logs = special.log_softmax(scores, axis=1)
            losses, fitted = -(logs * self.members).sum(axis=1), np.exp(logs)
        return float(self.weights @ losses + self.l2 @ w**2), fitted

    def gradient(self, w: Floats, fitted: Floats) -> Floats:
        return np.asarray((((fitted - self.members) * self.weights[:, None]).T @ self.x).ravel() + 2 * self.l2 * w)

    def hessian(self, fitted: Floats) -> Floats:
        width, outputs = self.x.shape[1], fitted.shape[1]
        blocks = np.empty((outputs, width, outputs, width))
        for first in range(outputs):
            for second in range(first + 1):
                other = 1 - fitted[:, first] if first == second else fitted[:, second]
                block = _weighted_gram(self.x, self.weights * fitted[:, first] * other)
                blocks[first, :, second] = blocks[second, :, first] = block if first == second else -block
        return np.asarray(blocks.reshape(len(self.l2), -1) + np.diag(2 * self.l2))


def _weighted_gram(x: Floats, weights: Floats) -> Floats:
    """A few rows at a time, so that their weighted copy stays in the cache."""
    roots, step = np.sqrt(weights)[:, None], max(1_000, 4 * x.shape[1])
    found = np.zeros((x.shape[1], x.shape[1]))
    for first in range(0, len(x), step):
        rooted = x[first : first + step] * roots[first : first + step]
        found += rooted.T @ rooted
    return found


def logistic(training: Training, penalty: Penalty) -> Floats:
    """The converged weights, the constant's first. [outputs, 1 + terms]"""
    objective = Objective.of(training, penalty)
    is_dense, centre = not sparse.issparse(training.z), np.zeros(training.z.shape[1])
    if is_dense and penalty.free_intercept:  # It absorbs offsets, which spoil Newton.
        centre = training.z.mean(axis=0)
        objective.x[:, 1:] -= centre
    flat, converged = (_newton if is_dense and len(objective.l2) <= MAX_NEWTON_WEIGHTS else _quasi_newton)(objective)
    warn_unless(converged)
    w = flat.reshape(objective.members.shape[1], -1)
    w[:, 0] -= w[:, 1:] @ centre
    return w


def _newton(objective: Objective) -> tuple[Floats, bool]:
    w, l1 = np.zeros(len(objective.l2)), objective.l1
    value, fitted = objective.smooth(w)
    for _ in range(_MAX_STEPS):
        gradient, hessian = objective.gradient(w, fitted), objective.hessian(fitted)
        if l1.any() or objective.signs is not None:
            step = minimise_with_l1(hessian, hessian @ w - gradient, l1, w, objective.signs)[0] - w
        else:
            step = -solve_damped(hessian, gradient)
        gain = -float(gradient @ step + l1 @ (np.abs(w + step) - np.abs(w)))
        if abs(gain) <= 1e-12 * value:
            return w + step, True
        for length in 0.5 ** np.arange(40):
            trial = w + length * step
            smooth, fitted = objective.smooth(trial)
            if (lower := smooth + float(l1 @ np.abs(trial))) <= value - 1e-4 * length * abs(gain):
                break
        else:
            return w, abs(gain) <= 1e-8 * value
        w, value = trial, lower
        if value < 1e-12 * objective.weights.sum():  # The classes are separable, and there is no minimum.
            break
    return w, False


def _quasi_newton(objective: Objective) -> tuple[Floats, bool]:
    def smooth(w: Floats) -> tuple[float, Floats]:
        value, fitted = objective.smooth(w)
        return value, objective.gradient(w, fitted)

    units = 1.0 if objective.signs is None else term_sizes(objective.x)
    return bounded_minimum(smooth, objective.l1, objective.signs, 1e-10 * objective.weights.sum(), units)
