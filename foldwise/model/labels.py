"""Folds work with the classes' codes, and a model answers with the target's own labels."""

from typing import Any

import numpy as np

from foldwise.learners import Estimator
from foldwise.model.parts.ensemble import can_be_fitted_to, label_array
from foldwise.numerics.arrays import Ints
from foldwise.schemas.base import Label

__all__ = ["can_be_fitted_to", "label_array", "with_codes"]


def with_codes(estimator: Estimator, labels: list[Label] | None) -> Estimator:
    """The estimator as folds know it: a classifier answers with each label's place in `labels`."""
    return estimator if labels is None else _CodedClassifier(estimator, labels)


class _CodedClassifier:
    def __init__(self, estimator: Estimator, labels: list[Label]) -> None:
        self._estimator, self._labels = estimator, label_array(labels)
        self.classes_ = np.searchsorted(self._labels, estimator.classes_)

    def predict(self, z: Any) -> Ints:
        return np.searchsorted(self._labels, np.ravel(self._estimator.predict(z)))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._estimator, name)
