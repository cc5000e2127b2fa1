"""A linear model's weights, and the stock estimator that carries them."""

from typing import Any

import numpy as np
from sklearn.linear_model import RidgeClassifier

from foldwise.arrays import Floats, Ints
from foldwise.learners.learner import Estimator, Learner, Training
from foldwise.schemas.base import Params


class LinearLearner(Learner):
    """A learner whose weights Foldwise's own optimisers fit, and a stock estimator then holds."""

    is_linear = True

    def notes(self, params: Params) -> list[str]:
        return [
            "The Pipeline's last step only carries the weights that Foldwise fitted. Use it to predict: "
            "calling `fit` on it would give another model."
        ]


def with_constant(z: Floats) -> Floats:
    """[rows, terms] to [rows, 1 + terms]."""
    x = np.ones((len(z), z.shape[1] + 1))
    x[:, 1:] = z
    return x


def signs(y: Ints) -> Floats:
    """±1 targets: one column for two classes, +1 for the later; else one for each class. [rows, outputs]"""
    present = np.unique(y)
    return np.where(y[:, None] == (present if len(present) > 2 else present[-1:]), 1.0, -1.0)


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
