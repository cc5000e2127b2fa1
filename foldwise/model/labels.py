"""Folds work with the classes' codes, and g answers with the target's own labels."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator

from foldwise.arrays import Ints
from foldwise.learners import Estimator
from foldwise.schemas.base import Label


def label_array(labels: Sequence[Label]) -> NDArray[Any]:
    return np.array(labels, object if isinstance(labels[0], str) else None)


def can_be_fitted_to(labels: Sequence[Label]) -> bool:
    """scikit-learn takes labels such as 0.5 and 1.5 for a regression's target, and refuses to fit a classifier."""
    return all(isinstance(label, str) or float(label).is_integer() for label in labels)


def relabelled(estimator: Estimator, labels: Sequence[Label]) -> Estimator:
    """A classifier that was fitted to codes, answering with labels that it could not have been fitted to."""
    if hasattr(estimator, "predict_proba"):
        codes = np.arange(len(labels))
        estimator = VotingClassifier([("codes", FrozenEstimator(estimator))], voting="soft").fit(codes[:, None], codes)
        estimator.le_.classes_ = estimator.classes_ = label_array(labels)
        return estimator
    estimator = copy(estimator)
    estimator.classes_ = label_array(labels)
    return estimator


def with_codes(estimator: Estimator, labels: Sequence[Label] | None) -> Estimator:
    """The estimator as folds know it: a classifier answers with each label's place in `labels`."""
    return estimator if labels is None else _CodedClassifier(estimator, labels)


class _CodedClassifier:
    def __init__(self, estimator: Estimator, labels: Sequence[Label]) -> None:
        self._estimator, self._labels = estimator, label_array(labels)
        self.classes_ = np.arange(len(labels))

    def predict(self, z: Any) -> Ints:
        return np.searchsorted(self._labels, np.ravel(self._estimator.predict(z)))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._estimator, name)
