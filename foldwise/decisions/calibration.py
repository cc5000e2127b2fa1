"""Calibration by scikit-learn's `CalibratedClassifierCV`, fitted to held-out predictions and kept as plain numbers.

A calibrator's input is `scores` [rows, classes]: probabilities, or the decision scores of a learner that has none.
"""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.utils.metaestimators import available_if

from foldwise.decisions.calibration_maps import calibrated
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Value
from foldwise.schemas.decisions import CalibrationMethod

METHODS: tuple[CalibrationMethod, ...] = ("none", "temperature", "sigmoid", "isotonic")
KEEP_LABELS: tuple[CalibrationMethod, ...] = ("none", "temperature")
"""The methods under which every row's likeliest class stays its likeliest."""
_TINY = 1e-15


class _GivenScores(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Stands in for a model whose answers are known: they are its input."""

    def __init__(self, likely: bool) -> None:
        self.likely = likely

    def fit(self, scores: Floats, y: Any, sample_weight: Floats | None = None) -> Self:
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, scores: Floats) -> Floats:
        return scores

    @available_if(lambda self: not self.likely)  # type: ignore[untyped-decorator]
    def decision_function(self, scores: Floats) -> Floats:
        return scores[:, 1] if scores.shape[1] == 2 else scores


class Calibrator(Value):
    """A fitted map from scores to probabilities."""

    method: CalibrationMethod
    likely: bool
    """Whether the scores are probabilities."""
    numbers: list[list[float]]
    """The inverse temperature; or for each calibrated class, the sigmoid's a and b, or the knots' x and then y."""

    @classmethod
    def fit(
        cls, method: CalibrationMethod, likely: bool, scores: Floats, y: Ints, weights: Floats, rising: bool = False
    ) -> Self:
        """The method's map. With `rising`, that of two classes never falls, as only a sigmoid otherwise can."""
        if method == "none":
            return cls(method=method, likely=likely, numbers=[])
        if not weights.any():  # A resample drew none of these rows.
            weights = np.ones(len(y))
        classes, counted = scores.shape[1], weights > 0
        # A row of almost no weight for each class lets the fit cover a class that no held-out row has.
        scores = np.vstack([scores[counted], np.tile(scores.mean(axis=0), (classes, 1))])
        weights = np.r_[weights[counted] / weights[counted].mean(), np.full(classes, 1e-6)]
        y, rows = np.r_[y[counted], :classes], np.arange(len(scores))
        stock = CalibratedClassifierCV(_GivenScores(likely), method=method, cv=[(rows, rows)], ensemble=True)
        parts = stock.fit(scores, y, sample_weight=weights).calibrated_classifiers_[0].calibrators
        numbers = [_numbers(method, part, len(counted)) for part in parts]
        if rising and method == "sigmoid" and numbers[0][0] > 0:  # The best that does not fall is then level.
            first, second = np.bincount(y, weights) + 1
            numbers = [[0.0, float(np.log(first / second))]]
        return cls(method=method, likely=likely, numbers=numbers)

    def probabilities(self, scores: Floats) -> Floats:
        """[rows, classes]"""
        return calibrated(scores, self.method, self.likely, self.numbers)

    def keeps(self, classes: int) -> NDArray[np.bool_]:
        """Whether each class is still predicted for a row where the model is sure of it. [classes]"""
        own, others = (0.9, 0.1 / (classes - 1)) if self.likely else (1.0, -1.0)
        sure = np.where(np.eye(classes, dtype=bool), own, others)
        return np.asarray(self.probabilities(sure).argmax(axis=1) == np.arange(classes))


def validated_log_losses(
    methods: Iterable[CalibrationMethod],
    likely: bool,
    scores: Floats,
    y: Ints,
    weights: Floats,
    folds: Ints,
    rising: bool = False,
) -> dict[CalibrationMethod, float]:
    """Each method's log loss on every fold's rows, when it is fitted to the other folds'."""
    found = {}
    for method in methods:
        true = np.ones(len(y))
        for held in (folds == fold for fold in np.unique(folds)):
            calibrator = Calibrator.fit(method, likely, scores[~held], y[~held], weights[~held], rising)
            true[held] = calibrator.probabilities(scores[held])[np.arange(held.sum()), y[held]]
        found[method] = float(np.average(-np.log(true.clip(_TINY)), weights=weights))
    return found


def _numbers(method: str, part: Any, rows: int) -> list[float]:
    if method != "isotonic":
        return [float(part.a_), float(part.b_)] if method == "sigmoid" else [float(part.beta_)]
    # Moved by a row's share, the steps are never quite 0 or 1, and rise strictly, so that rows keep their order.
    tilt = np.linspace(0.25, 0.75, len(part.y_thresholds_))
    return [*part.X_thresholds_.tolist(), *((rows * part.y_thresholds_ + tilt) / (rows + 1)).tolist()]
