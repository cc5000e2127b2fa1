"""The linear learners that minimise squared error. For classes the targets are ±1, and the sign predicts."""

from abc import abstractmethod

import numpy as np
from scipy import sparse
from sklearn import linear_model

from foldwise.learners.learner import Estimator, FitSize, Training
from foldwise.learners.optimisers.least_squares import least_squares
from foldwise.learners.optimisers.penalty import INTERCEPT, REGULARIZER, Penalty
from foldwise.learners.parameters import NOT_NEGATIVE, UNIT, Parameter
from foldwise.learners.weights import LinearLearner, dense, signs, with_weights
from foldwise.schemas.base import Params, Task

ALPHA = Parameter("alpha", "The strength of the penalty.", 1.0, real=NOT_NEGATIVE, simpler="higher")
L1_RATIO = Parameter("l1_ratio", "The share of the penalty that is L1.", 0.5, real=UNIT, simpler="higher")
_CONVERGED = {"tol": 1e-12, "max_iter": 100_000}
_STOPPING = {"solver", "tol", "max_iter"}


class SquaredError(LinearLearner):
    """They differ only in how their keys give the penalty."""

    has_probabilities = False
    takes_sparse = True

    @abstractmethod
    def penalty(self, params: Params, total_weight: float) -> Penalty:
        """The penalty on training rows whose weights, or whose count, sum to `total_weight`."""

    @abstractmethod
    def regressor(self, params: Params) -> Estimator:
        """The stock estimator that holds the weights of a regression."""

    def seconds(self, size: FitSize, params: Params) -> float:
        if self.fitted_size(size, params).nonzeros is not None:
            one_pass = 3e-9 * size.rows * size.entries + 1e-8 * size.terms + 5e-5
            return 5e-3 + 60 * size.outputs * one_pass
        gram = size.rows * size.terms * (min(size.rows, size.terms) * 1e-10 + 1e-8)
        descent = 3e-3 + 1e-7 * size.terms * min(size.rows, size.terms)
        return 1e-3 + (size.outputs * (gram + descent) if self.penalty(params, 1).l1 else gram)

    def refittable(self, params: Params, task: Task) -> bool:
        """Whether a clone refits alike. With no penalty, scikit-learn settles nearly dependent terms otherwise."""
        return not self.needs_dense(params) and self.penalty(params, 1).l2 > 0

    def convergence_remedy(self, params: Params) -> str:
        return f"raise `{self.parameters[0].name}`, or scale the numbers"

    def fit(self, training: Training, params: Params) -> Estimator:
        training = self.weighted(training, params)
        regression = training.task == "regression"
        targets = training.y[:, None] if regression else signs(training.y)
        penalty = self.penalty(params, training.total_weight)
        if regression:
            holder = self.regressor(params)
        else:
            holder = linear_model.RidgeClassifier(penalty.l2, class_weight=params.get("class_weight"))
        if training.directions is not None and not self.needs_dense(params):
            return with_weights(holder, least_squares(training, targets, penalty), training)
        if not sparse.issparse(training.z) or self.needs_dense(params):
            return with_weights(holder, least_squares(dense(training), targets, penalty), training)
        solver = _sparse_solver(penalty, training.total_weight).fit(training.z, targets, training.weights)
        coefficients = solver.coef_.reshape(targets.shape[1], -1)
        # So that a clone of it stops where this fit did.
        shared = _STOPPING & solver.get_params().keys() & holder.get_params().keys()
        holder.set_params(**{name: getattr(solver, name) for name in shared})
        return with_weights(holder, np.column_stack([np.ravel(solver.intercept_), coefficients]), training)


def _sparse_solver(penalty: Penalty, total_weight: float) -> Estimator:
    if not penalty.l1:
        return linear_model.Ridge(penalty.l2, solver="lsqr", tol=1e-8)
    strength = penalty.l1 / 2 + penalty.l2
    return linear_model.ElasticNet(
        strength / total_weight, l1_ratio=penalty.l1 / 2 / strength, tol=1e-6, max_iter=5_000
    )


class LinearRegression(SquaredError):
    """Minimises Σ(y − w·z)² + λΩ(w); among equal minimisers, the shortest w."""

    name = "linear_regression"
    keeps_monotone = True
    parameters = (
        Parameter("lambda", "λ, the strength of the penalty.", 0.0, real=NOT_NEGATIVE, simpler="higher"),
        REGULARIZER,
        INTERCEPT,
    )

    def inactive(self, params: Params) -> set[str]:
        return set() if params.get("lambda") else {"regularizer"}

    def penalty(self, params: Params, total_weight: float) -> Penalty:
        return Penalty.of(params.get("lambda", 0.0), params)

    def regressor(self, params: Params) -> Estimator:
        strength = self.penalty(params, 1).l2
        return linear_model.Ridge(strength) if strength else linear_model.LinearRegression()


class Ridge(SquaredError):
    """scikit-learn's `Ridge`: minimises Σ(y − w·z)² + αΣw²."""

    name = "ridge"
    keeps_monotone = True
    title = "ridge regression"
    parameters = (ALPHA,)

    def penalty(self, params: Params, total_weight: float) -> Penalty:
        return Penalty(l2=params.get("alpha", ALPHA.default))

    def regressor(self, params: Params) -> Estimator:
        return linear_model.Ridge(params.get("alpha", ALPHA.default))


class Lasso(SquaredError):
    """scikit-learn's `Lasso`, converged: minimises half the mean squared error + αΣ|w|."""

    name = "lasso"
    keeps_monotone = True
    title = "the lasso"
    parameters = (ALPHA,)

    def penalty(self, params: Params, total_weight: float) -> Penalty:
        return Penalty(l1=2 * total_weight * params.get("alpha", ALPHA.default))

    def refittable(self, params: Params, task: Task) -> bool:
        return task == "regression"

    def regressor(self, params: Params) -> Estimator:
        return linear_model.Lasso(params.get("alpha", ALPHA.default), **_CONVERGED)


class ElasticNet(SquaredError):
    """scikit-learn's `ElasticNet`, converged: a mix of the lasso's penalty and ridge's."""

    name = "elastic_net"
    keeps_monotone = True
    title = "the elastic net"
    parameters = (ALPHA, L1_RATIO)

    def penalty(self, params: Params, total_weight: float) -> Penalty:
        strength, ratio = total_weight * params.get("alpha", ALPHA.default), params.get("l1_ratio", L1_RATIO.default)
        return Penalty(l1=2 * strength * ratio, l2=strength * (1 - ratio))

    def refittable(self, params: Params, task: Task) -> bool:
        return task == "regression"

    def regressor(self, params: Params) -> Estimator:
        return linear_model.ElasticNet(
            **{key.name: params.get(key.name, key.default) for key in self.parameters}, **_CONVERGED
        )
