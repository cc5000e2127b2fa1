"""A linear model's weights, and the stock estimator that carries them."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import RidgeClassifier

from foldwise.learners.learner import Estimator, FitSize, Learner, StagedPredictions, Training
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Params, Task


class LinearLearner(Learner):
    """A learner whose weights Foldwise's own optimisers fit, and a stock estimator then holds.

    On a sparse z, that estimator does the fit itself.
    """

    is_linear = True
    extrapolates = True

    def refittable(self, params: Params, task: Task) -> bool:
        return False

    def needs_dense(self, params: Params) -> bool:
        """Whether scikit-learn has no estimator for the candidate's penalty, so that a sparse z must be made dense."""
        return (
            params.get("regularizer") == "symmetry" or params.get("intercept") == "penalized" or bool(params.get("T"))
        )

    def fitted_size(self, size: FitSize, params: Params) -> FitSize:
        """The size of z as its optimiser gets it."""
        return replace(size, nonzeros=None) if self.needs_dense(params) else size

    def memory(self, size: FitSize, params: Params) -> int:
        return super().memory(self.fitted_size(size, params), params)


def dense(training: Training) -> Training:
    return replace(training, z=training.z.toarray()) if sparse.issparse(training.z) else training


def scores_at(weights: Floats, z: Any) -> StagedPredictions:
    """The scores of weights [stops, outputs, 1 + terms], by a stock estimator's arithmetic, so ties fall alike."""
    return StagedPredictions(np.stack([(z @ np.ascontiguousarray(w[:, 1:]).T + w[:, 0]).T for w in weights]))


def weight_signs(training: Training) -> Ints | None:
    """The sign that each weight must keep, or 0; the constant's comes first. [1 + terms]"""
    return None if training.directions is None else np.append(0, training.directions)


def with_constant(z: Any) -> Any:
    """[rows, terms] to [rows, 1 + terms]."""
    if sparse.issparse(z):
        return sparse.hstack([np.ones((z.shape[0], 1)), z], "csr")
    x = np.ones((len(z), z.shape[1] + 1))
    x[:, 1:] = z
    return x


def signs(y: Ints) -> Floats:
    """±1 targets: one column for two classes, +1 for the later; else one for each class. [rows, outputs]"""
    present = np.unique(y)
    return np.where(y[:, None] == (present if len(present) > 2 else present[-1:]), 1.0, -1.0)


def weights_by_class(training: Training) -> Floats:
    """Each row's weight in its own class's column, and 0 in those of the other classes present. [rows, classes]"""
    weights = np.ones(len(training.y)) if training.weights is None else training.weights
    return np.asarray((training.y[:, None] == np.unique(training.y)) * weights[:, None])


def with_weights(estimator: Estimator, weights: Floats, training: Training) -> Estimator:
    """Make an unfitted linear estimator predict with `weights`: [outputs, 1 + terms], the constant's first."""
    coefficients: Any = np.ascontiguousarray(weights[:, 1:])
    if training.task == "regression":
        estimator.coef_, estimator.intercept_ = coefficients[0], weights[0, 0]
    else:
        present = np.unique(training.y) if training.labels is None else training.labels[np.unique(training.y)]
        if isinstance(estimator, RidgeClassifier):  # It learns how to name a class only from a fit.
            estimator.fit(np.arange(len(present), dtype=float)[:, None], present)
        estimator.coef_, estimator.intercept_ = coefficients, weights[:, 0].copy()
        # With one class, either sign must name it.
        estimator.classes_ = present if len(present) > 1 else present.repeat(2)
    estimator.n_features_in_ = coefficients.shape[1]
    return estimator
