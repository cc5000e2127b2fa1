"""A linear model's weights, and the stock estimator that carries them."""

from typing import Any

import numpy as np
from sklearn.preprocessing import LabelBinarizer

from foldwise.arrays import Floats, Ints
from foldwise.learners.learner import Estimator, Training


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
    estimator.n_features_in_ = coefficients.shape[1]
    if training.task == "regression":
        estimator.coef_, estimator.intercept_ = coefficients[0], weights[0, 0]
        return estimator
    present = np.unique(training.y)
    estimator.coef_, estimator.intercept_ = coefficients, weights[:, 0].copy()
    # With one class, either sign must name it.
    estimator.classes_ = present if len(present) > 1 else present.repeat(2)
    if type(estimator).__name__ == "RidgeClassifier":
        estimator._label_binarizer = LabelBinarizer().fit(present)
    return estimator
