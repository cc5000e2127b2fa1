"""Minimise Σ weight·(y − w·z)² + l1·Σ|w| + l2·Σw². Among equal minimisers without l1, the shortest w.

scikit-learn's `Ridge` and `Lasso` can miss the minimum on correlated terms, such as unscaled polynomials, by much of
the target's spread. The solvers that share work find it, and the final fit must agree with them.
"""

import warnings

import numpy as np
from scipy import linalg, sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet

from foldwise.learners.learner import Training
from foldwise.learners.optimisers.bounded import bounded_minimum, term_sizes, warn_unless
from foldwise.learners.optimisers.penalty import Penalty
from foldwise.learners.optimisers.quadratic import minimise_with_l1
from foldwise.learners.weights import weight_signs, with_constant
from foldwise.numerics.arrays import Floats, Ints

_MAX_GRAM_TERMS = 4_000
_LEAST_RECIPROCAL_CONDITION = 1e-10


def least_squares(training: Training, targets: Floats, penalty: Penalty) -> Floats:
    """The weights for `targets` [rows, outputs], the constant's first. [outputs, 1 + terms]"""
    counted, signs = penalty.counted(training.degrees), weight_signs(training)
    if signs is not None and (sparse.issparse(training.z) or len(signs) > _MAX_GRAM_TERMS):
        return _signed_by_gradients(training, targets[:, 0], penalty)[None]
    if penalty.free_intercept:
        centre, level = (np.average(part, axis=0, weights=training.weights) for part in (training.z, targets))
        a, b, counted = _centred(training, centre), targets - level, counted[1:]
    else:
        a, b, centre = with_constant(training.z), targets.copy(), np.zeros(len(counted))
    if training.weights is not None:
        roots = np.sqrt(training.weights)[:, None]
        a *= roots
        b *= roots
    if signs is not None:
        w = _signed(a, b[:, 0], penalty, counted, signs[-len(counted) :], training.total_weight * centre**2)[:, None]
    elif penalty.l1:
        w = np.column_stack([_sparse(a, column, penalty) for column in b.T])
    else:
        w = _dense(a, b, penalty.l2 * counted, training.total_weight * centre**2)
    return np.vstack([level - centre @ w, w]).T if penalty.free_intercept else w.T


def _centred(training: Training, centre: Floats) -> Floats:
    """Unweighted standardised numbers are centred already, and nothing will write to them, so they need no copy."""
    large = training.weights is None and len(training.z) > 1_000
    already = large and (np.abs(centre) <= 1e-13 * np.abs(training.z[:100]).mean(axis=0)).all()
    return training.z if already else np.asarray(training.z - centre)


def _dense(a: Floats, b: Floats, l2: Floats, removed: Floats) -> Floats:
    """`removed` is what centring took from each column's sum of squares."""
    rows, terms = a.shape
    if terms > rows and l2[0] > 0 and (l2 == l2[0]).all():
        basis, reduced = linalg.qr(a.T, mode="economic")  # The solution lies in the span of the rows.
        return np.asarray(basis @ _dense(reduced.T, b, l2[:rows], np.zeros(rows)))
    squares = np.einsum("ij,ij->j", a, a) + l2
    if not np.isfinite(squares).all():
        raise FloatingPointError("the terms are too large to compute with")
    # What is left of a column that centring cancelled is rounding, and must not be scaled up into a signal.
    clear = (squares > 1e-12 * removed).all()
    if clear and terms <= rows and (w := _by_cholesky(a, b, l2, np.sqrt(squares))) is not None:
        return w
    return _shortest(a, b, l2, np.sqrt(np.where(squares + removed > 0, squares + removed, 1.0)))


def _by_cholesky(a: Floats, b: Floats, l2: Floats, norms: Floats) -> Floats | None:
    """The weights by the normal equations, refined against the rows; None where they are too ill-conditioned."""
    gram = (a.T @ a + np.diag(l2)) / norms / norms[:, None]
    factor, failed = linalg.lapack.dpotrf(gram)
    reciprocal = 0.0 if failed else linalg.lapack.dpocon(factor, np.abs(gram).sum(axis=0).max())[0]
    if reciprocal < _LEAST_RECIPROCAL_CONDITION:
        return None
    w: Floats = linalg.lapack.dpotrs(factor, a.T @ b / norms[:, None])[0] / norms[:, None]
    for _ in range(0 if reciprocal > 1e-3 else 2):
        gradient = a.T @ (b - a @ w) - l2[:, None] * w
        w += linalg.lapack.dpotrs(factor, gradient / norms[:, None])[0] / norms[:, None]
    return w


def _shortest(a: Floats, b: Floats, l2: Floats, norms: Floats) -> Floats:
    """The shortest minimiser, by an SVD of columns of equal length, so that no column's unit decides the rank."""
    terms, penalised = a.shape[1], np.flatnonzero(l2)
    system = np.zeros((len(a) + len(penalised), terms + b.shape[1]), order="F")
    system[: len(a), :terms], system[: len(a), terms:] = a, b
    system[len(a) + np.arange(len(penalised)), penalised] = np.sqrt(l2[penalised])
    system[:, :terms] /= norms
    tolerance = np.finfo(float).eps * max(system.shape)
    if len(system) > system.shape[1]:
        system = linalg.qr(system, mode="raw", overwrite_a=True)[1]
    left, values, right = linalg.svd(system[:, :terms], full_matrices=False)
    rank = np.count_nonzero(values > tolerance * max(values[0], 1.0))
    along = left[:, :rank].T @ system[:, terms:] / values[:rank, None]  # [rank, outputs]
    if rank in (0, terms):
        return np.asarray(right[:rank].T @ along / norms[:, None])
    # Every minimiser has Mᵀw = along. QR with the largest rows first stays accurate whatever their units.
    order = np.argsort(-norms, kind="stable")
    basis, triangle, pivots = linalg.qr((right[:rank] * norms).T[order], mode="economic", pivoting=True)
    w = np.empty((terms, b.shape[1]))
    w[order] = basis @ linalg.solve_triangular(triangle, along[pivots], trans="T")
    return w


def _sparse(a: Floats, b: Floats, penalty: Penalty) -> Floats:
    """scikit-learn's coordinate descent, finished exactly where it stalls."""
    rows, terms = a.shape
    strength = penalty.l1 / 2 + penalty.l2
    gram = a.T @ a if terms <= _MAX_GRAM_TERMS else None
    if gram is not None and not np.isfinite(gram).all():
        raise FloatingPointError("the terms are too large to compute with")
    by_gram = gram is not None and rows > terms
    descent = ElasticNet(
        strength / rows,
        l1_ratio=penalty.l1 / 2 / strength,
        fit_intercept=False,
        precompute=gram if by_gram else False,
        copy_X=False,
        tol=1e-12,
        max_iter=2_000,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        w: Floats = descent.fit(a, np.ascontiguousarray(b), check_input=not by_gram).coef_
    converged = descent.n_iter_ < descent.max_iter
    if gram is not None and not converged:
        hessian = gram + penalty.l2 * np.eye(terms)
        w, converged = minimise_with_l1(hessian, a.T @ b, np.full(terms, penalty.l1 / 2), w)
    warn_unless(converged)
    return w


def _signed(a: Floats, b: Floats, penalty: Penalty, counted: Floats, signs: Ints, removed: Floats) -> Floats:
    """The minimiser among the weights that keep their signs."""
    hessian = a.T @ a
    if not np.isfinite(hessian).all():
        raise FloatingPointError("the terms are too large to compute with")
    kept = np.flatnonzero(hessian.diagonal() > 1e-12 * removed)  # As in `_dense`.
    w, hessian = np.zeros(len(signs)), (hessian + np.diag(penalty.l2 * counted))[np.ix_(kept, kept)]
    if len(kept):
        l1 = penalty.l1 / 2 * counted[kept]
        w[kept], converged = minimise_with_l1(hessian, (a.T @ b)[kept], l1, w[kept], signs[kept])
        warn_unless(converged)
    return w


def _signed_by_gradients(training: Training, y: Floats, penalty: Penalty) -> Floats:
    """The minimiser that keeps the signs, the constant's weight first, where z is sparse or very wide."""
    x, counted = with_constant(training.z), penalty.counted(training.degrees)
    weights = np.ones(len(y)) if training.weights is None else training.weights
    level = np.average(y, weights=weights) * penalty.free_intercept
    spread = float(np.abs(y - level).mean()) or 1.0
    y, l2 = (y - level) / spread, penalty.l2 * counted

    def smooth(w: Floats) -> tuple[float, Floats]:
        misses = x @ w - y
        return float(weights @ misses**2 + l2 @ w**2), 2 * (x.T @ (weights * misses) + l2 * w)

    l1, tolerance = penalty.l1 / spread * counted, 1e-10 * training.total_weight
    w, converged = bounded_minimum(smooth, l1, weight_signs(training), tolerance, term_sizes(x))
    warn_unless(converged)
    return np.append(level + spread * w[0], spread * w[1:])
