"""The last step of a model that is more than one learner's own answers.

typed columns → each member's steps and learner → their weighted mean → calibration → threshold or costs
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from foldwise.decisions.calibration_maps import calibrated
from foldwise.model.parts.inputs import Columns

LOWEST_SCORE = -10.0
"""The score of a class that a fit never saw. A lower one would swamp a calibration."""


class Answers(NamedTuple):
    values: NDArray[Any]  # [rows]: the predicted numbers, or the codes of the predicted labels
    probabilities: NDArray[np.float64] | None = None  # [rows, labels]
    scores: NDArray[np.float64] | None = None  # [rows], or [rows, labels]: the decision function


class Member(BaseEstimator):  # type: ignore[misc]
    """One candidate: its steps, its learner, and its transform of a regression's target. A constant has no steps."""

    def __init__(self, features: Any, learner: Any, target: Any = None) -> None:
        self.features, self.learner, self.target = features, learner, target

    def fit(self, columns: Columns, y: NDArray[Any]) -> Self:
        y = y if self.target is None else self.target.fit(y).transform(y)
        self.learner.fit(
            self.terms(columns, {}) if self.features is None else self.features.fit_transform(columns, y), y
        )
        return self

    def terms(self, columns: Columns, memo: dict[Any, Any]) -> Any:
        """The learner's input. With one `memo`, a step that several members share runs once."""
        if self.features is None:
            return np.zeros((len(next(iter(columns.values()))), 1))
        return self.features.transform(columns, memo)


class _Ensemble(BaseEstimator):  # type: ignore[misc]
    members: list[Member]
    weights: list[float]

    def _terms(self, columns: Columns) -> Iterator[tuple[Member, float, Any]]:
        memo: dict[Any, Any] = {}
        for member, weight in zip(self.members, self.weights, strict=True):
            yield member, weight, member.terms(columns, memo)

    def _fitted_to(self, columns: Columns, y: NDArray[Any]) -> Self:
        for member in self.members:
            member.fit(columns, y)
        self.is_fitted_ = True
        return self


class EnsembleRegressor(RegressorMixin, _Ensemble):  # type: ignore[misc]
    """The weighted mean of its members' predictions."""

    def __init__(self, members: list[Member], weights: list[float]) -> None:
        self.members, self.weights = members, weights

    def fit(self, columns: Columns, y: Any) -> Self:
        """Fit the members again. Their weights stay."""
        return self._fitted_to(columns, np.asarray(y, float))

    def answers(self, columns: Columns, with_scores: bool = False) -> Answers:
        mean: Any = 0.0
        for member, weight, z in self._terms(columns):
            values = np.ravel(member.learner.predict(z)).astype(float)
            mean = mean + weight * (values if member.target is None else member.target.inverse_transform(values))
        return Answers(mean)

    def predict(self, columns: Columns) -> NDArray[np.float64]:
        return self.answers(columns).values


class EnsembleClassifier(ClassifierMixin, _Ensemble):  # type: ignore[misc]
    """The weighted mean of its members' probabilities, calibrated, and the label that follows from them.

    `calibration` has the arguments of `calibrated`. With a `threshold`, the label at the place `positive` is predicted
    where its probability, or else its score, is at least that. With `costs` [actual, predicted], the label of the
    least expected cost is.
    """

    def __init__(
        self,
        members: list[Member],
        weights: list[float],
        labels: list[Any],
        calibration: dict[str, Any] | None = None,
        threshold: float | None = None,
        positive: int = 1,
        costs: list[list[float]] | None = None,
    ) -> None:
        self.members, self.weights, self.labels = members, weights, labels
        self.calibration, self.threshold, self.positive, self.costs = calibration, threshold, positive, costs

    @property
    def classes_(self) -> NDArray[Any]:
        return label_array(self.labels)

    def fit(self, columns: Columns, y: Any) -> Self:
        """Fit the members again. Their weights, the calibration and the threshold stay."""
        if set(y) != set(self.labels):
            raise ValueError(f"The target must have the labels that the model was made for: {self.labels}.")
        y = np.asarray(y)
        return self._fitted_to(columns, y if can_be_fitted_to(self.labels) else self.classes_.searchsorted(y))

    def _has_probabilities(self) -> bool:
        return self.calibration is not None or hasattr(self.members[0].learner, "predict_proba")

    def _has_scores(self) -> bool:
        is_alone = len(self.members) == 1 and self.calibration is None
        return is_alone and hasattr(self.members[0].learner, "decision_function")

    def answers(self, columns: Columns, with_scores: bool = False) -> Answers:
        """`with_scores` asks for the decision function even where there are probabilities."""
        if len(self.members) == 1:
            member = self.members[0]
            own = _of_learner(member.learner, member.terms(columns, {}), with_scores)
            codes, probabilities, scores = self._for_all_labels(member.learner, *own)
        else:
            weighted = [
                weight * self._for_all_labels(member.learner, 0, member.learner.predict_proba(z).astype(float), None)[1]
                for member, weight, z in self._terms(columns)
            ]
            probabilities = np.sum(weighted, axis=0)
            codes, scores = np.argmax(probabilities, axis=1), None
        if self.calibration:
            given = probabilities if self.calibration["likely"] else _by_label(scores)
            probabilities, scores = calibrated(given, **self.calibration), None
            codes = probabilities.argmax(axis=1)
        if self.threshold is not None:
            given = _by_label(scores) if probabilities is None else probabilities
            codes = np.where(given[:, self.positive] >= self.threshold, self.positive, 1 - self.positive)
        elif self.costs and probabilities is not None:
            codes = (probabilities @ self.costs).argmin(axis=1)
        return Answers(codes, probabilities, scores)

    def _for_all_labels(self, learner: Any, codes: Any, probabilities: Any, scores: Any) -> tuple[Any, Any, Any]:
        """A learner's answers, with no probability and the lowest score for a label that its training rows lacked."""
        if len(known := np.asarray(learner.classes_)) == len(self.labels):
            return codes, probabilities, scores
        places = self.classes_.searchsorted(known) if can_be_fitted_to(self.labels) else known

        def widened(own: Any, others: float) -> Any:
            found = np.full((len(own), len(self.labels)), others)
            found[:, places] = _by_label(own)[:, : len(places)]
            return found

        scores = None if scores is None else widened(scores, LOWEST_SCORE)
        scores = scores[:, 1] - scores[:, 0] if scores is not None and len(self.labels) == 2 else scores
        return places[codes], None if probabilities is None else widened(probabilities, 0.0), scores

    def predict(self, columns: Columns) -> NDArray[Any]:
        return np.asarray(self.classes_[self.answers(columns).values])

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, columns: Columns) -> NDArray[np.float64] | None:
        return self.answers(columns).probabilities

    @available_if(_has_scores)  # type: ignore[untyped-decorator]
    def decision_function(self, columns: Columns) -> NDArray[np.float64] | None:
        return self.answers(columns, with_scores=True).scores


def label_array(labels: list[Any]) -> NDArray[Any]:
    return np.array(labels, object if isinstance(labels[0], str) else None)


def can_be_fitted_to(labels: list[Any]) -> bool:
    """Whether every learner takes these labels. scikit-learn refuses 0.5 and 1.5, and CatBoost respells booleans."""
    return all(isinstance(label, str) or (not isinstance(label, bool) and label % 1 == 0) for label in labels)


def _of_learner(learner: Any, z: Any, with_scores: bool) -> tuple[Any, Any, Any]:
    """The codes, the probabilities and the scores, by the rules that the folds' predictions follow."""
    probabilities = learner.predict_proba(z).astype(float) if hasattr(learner, "predict_proba") else None
    has_scores = hasattr(learner, "decision_function")
    scores = learner.decision_function(z) if has_scores and (with_scores or probabilities is None) else None
    if probabilities is not None and not (has_scores or hasattr(learner, "threshold") or isinstance(learner, Pipeline)):
        return probabilities[:, : len(learner.classes_)].argmax(axis=1), probabilities, None
    codes = np.searchsorted(learner.classes_, np.ravel(learner.predict(z)))
    if probabilities is None and scores is None:  # It only names a class, which then has all the score.
        scores = codes if len(learner.classes_) == 2 else np.eye(len(learner.classes_))[codes]
    return codes, probabilities, scores


def _by_label(scores: Any) -> Any:
    """Two labels share one score, which is the second's. [rows, labels]"""
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
