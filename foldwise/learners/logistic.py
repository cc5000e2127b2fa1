"""Logistic regression, to convergence or by T gradient steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import linear_model

from foldwise.learners.learner import Estimator, FitSize, StagedPredictions, Training
from foldwise.learners.optimisers.logistic import MAX_NEWTON_WEIGHTS, Objective, logistic
from foldwise.learners.optimisers.penalty import INTERCEPT, REGULARIZER, Penalty
from foldwise.learners.parameters import NOT_NEGATIVE, POSITIVE, Bounds, Parameter
from foldwise.learners.weights import LinearLearner, dense, scores_at, with_weights
from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Params, Task

ETA = Parameter("eta", "η, the size of a gradient step, with `T`.", 0.1, real=POSITIVE)


class LogisticRegression(LinearLearner):
    """Minimises Σ ln(1 + exp(−y w·z)) + λΩ(w), with softmax past two classes."""

    name = "logistic_regression"
    keeps_monotone = True
    tasks = ("classification",)
    takes_sparse = True
    parameters = (
        Parameter("lambda", "λ, the strength of the penalty; unless given, the equal of `C`.", None, real=NOT_NEGATIVE),
        Parameter("C", "scikit-learn's inverse strength, in place of `lambda`.", 1.0, real=Bounds(1e-100, 1e100)),
        Parameter("T", "Take T gradient steps from zero; null converges.", None, integer=(1, 10**7), choices=(None,)),
        ETA,
        REGULARIZER,
        INTERCEPT,
    )

    def inactive(self, params: Params) -> set[str]:
        return ({"regularizer"} if params.get("lambda") == 0 else set()) | (set() if params.get("T") else {"eta"})

    def conflict(self, params: Params) -> str | None:
        both = "lambda" in params and "C" in params
        return "`lambda` and `C` say the same thing. Give one of them in this block." if both else None

    def monotone_conflict(self, params: Params, is_sparse: bool) -> str | None:
        return "a fixed number of gradient steps keeps no sign. Remove `T`." if params.get("T") else None

    def penalty(self, params: Params) -> Penalty:
        # scikit-learn minimises C·Σloss + Σ|w|, or C·Σloss + ½Σw².
        of_c = (1.0 if params.get("regularizer") == "l1" else 0.5) / params.get("C", 1.0)
        return Penalty.of(params.get("lambda", of_c), params)

    def complexity(self, params: Params, task: Task) -> list[tuple[float, float]]:
        penalty = self.penalty(params)
        return [(1, -penalty.l1 - penalty.l2), *super().complexity(params, task)[2:]]

    def seconds(self, size: FitSize, params: Params) -> float:
        if self.fitted_size(size, params).nonzeros is not None:
            one_pass = size.outputs * (3e-9 * size.rows * size.entries + 2e-8 * size.terms) + 1e-4
            return 5e-3 + one_pass * (600 if self.penalty(params).l1 else 60)
        weights = size.outputs * (size.terms + 1)
        one_pass = 1e-6 + size.rows * (2e-8 * size.outputs + 8e-10 * weights)
        if steps := params.get("T"):
            return float(5e-4 + steps * one_pass)
        if weights > MAX_NEWTON_WEIGHTS:
            return 1_000 * one_pass
        return 2e-3 + 10 * (4 * one_pass + 6e-11 * weights**2 * (size.rows + weights))

    def refittable(self, params: Params, task: Task) -> bool:
        return not self.needs_dense(params)

    def convergence_remedy(self, params: Params) -> str:
        return f"{'raise `lambda`' if 'lambda' in params else 'lower `C`'}, or scale the numbers"

    def fit(self, training: Training, params: Params) -> Estimator:
        is_sparse = sparse.issparse(training.z) and not self.needs_dense(params)
        if is_sparse and training.directions is None:
            return self.fit_sparse(training, params)
        if steps := params.get("T"):
            weights = self.weights_after(training, params, [steps])[0]
        else:
            weights = logistic(self.weighted(training if is_sparse else dense(training), params), self.penalty(params))
        return with_weights(self._estimator(training, params, 1e-10), weights, training)

    def fit_sparse(self, training: Training, params: Params, start: Floats | None = None) -> Estimator:
        """A fit by scikit-learn's own solver, from zero or from the weights `start`. [outputs, 1 + terms]"""
        estimator = self._estimator(training, params, 1e-4 if self.penalty(params).l1 else 1e-6)
        if start is not None:
            estimator.warm_start, estimator.intercept_, estimator.coef_ = True, start[:, 0], start[:, 1:]
        return estimator.fit(training.z, training.target, training.weights)

    def _estimator(self, training: Training, params: Params, tolerance: float) -> Estimator:
        if self.needs_dense(params):
            return linear_model.LogisticRegression()
        penalty = self.penalty(params)
        strength = penalty.l1 + 2 * penalty.l2
        return linear_model.LogisticRegression(
            C=1 / strength if strength else np.inf,
            l1_ratio=1.0 if penalty.l1 else 0.0,
            solver="saga" if penalty.l1 else "newton-cg",
            tol=tolerance,
            max_iter=5_000 if penalty.l1 else 200,
            class_weight=params.get("class_weight"),
            random_state=training.seed,
        )

    def rounds_key(self, params: Params) -> str | None:
        return "T" if params.get("T") else None

    def staged(self, training: Training, params: Params, z: Any, stops: Sequence[int]) -> StagedPredictions:
        return scores_at(self.weights_after(training, params, stops), z)

    def weights_after(self, training: Training, params: Params, stops: Sequence[int]) -> Floats:
        """The weights after each rising count of steps, from one run. [stops, outputs, 1 + terms]"""
        from foldwise.learners.optimisers.loops import descend  # Importing the compiler takes half a second.

        goal = Objective.of(self.weighted(dense(training), params), self.penalty(params))
        members, eta = np.ascontiguousarray(goal.members.T), params.get("eta", ETA.default)
        found = descend(goal.x, members, np.array(goal.weights), goal.l1, goal.l2, eta, np.array(stops))
        return found.reshape(len(stops), len(members), -1)
