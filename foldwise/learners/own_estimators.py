"""The estimators that scikit-learn lacks.

An exported model carries this file's source, so it imports only numpy, SciPy and scikit-learn.
"""

from typing import Any, Self

import numpy as np
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin


class ShiftedMultinomialNB(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Multinomial naive Bayes in which a term with values below 0 is counted from its lowest.

    Its log-probabilities are linear in the terms. `coef_` and `intercept_` are laid out as a logistic regression's.
    """

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = alpha

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, self.n_features_in_ = np.unique(y), X.shape[1]
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight)
        members = (np.asarray(y)[:, None] == self.classes_) * weights[:, None]  # [rows, classes]
        lowest = X[weights > 0].min(axis=0)
        lowest = np.minimum(lowest.toarray().ravel() if sparse.issparse(lowest) else lowest, 0)
        sizes = members.sum(axis=0)
        counts = (X.T @ members).T - np.outer(sizes, lowest) + self.alpha
        slopes = np.log(counts / counts.sum(axis=1, keepdims=True))  # [classes, terms]
        levels = np.log(sizes.clip(np.finfo(float).tiny)) - slopes @ lowest
        self.coef_, self.intercept_ = (each if len(each) > 2 else each[-1:] - each[:1] for each in (slopes, levels))
        return self

    def decision_function(self, X: Any) -> Any:
        scores = X @ self.coef_.T + self.intercept_
        return scores if scores.shape[1] > 1 else scores[:, 0]

    def predict_proba(self, X: Any) -> Any:
        scores = self.decision_function(X)
        if scores.ndim > 1:
            return special.softmax(scores, axis=1)
        later = special.expit(scores)
        return np.column_stack([1 - later, later]) if len(self.classes_) > 1 else np.ones((len(later), 1))

    def predict(self, X: Any) -> Any:
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim > 1 else (scores > 0).astype(int)]


class TieBreaker(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A further term by which the earlier of two equally near training rows is the nearer.

    It is 0 in new rows. In a training row it adds about a ten-millionth of the rows' mean size to the Minkowski
    distance raised to `power`, and a little more the later the row. That is far more than rounding adds, so every
    library and processor finds the same neighbours.
    """

    def __init__(self, power: float = 2.0) -> None:
        self.power = power

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_features_in_ = X.shape[1]
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        self.fit(X)
        rows = X.shape[0]
        size = (np.abs(X.data if sparse.issparse(X) else X) ** self.power).sum() / rows or 1.0
        return _with_column(X, (size * np.linspace(1e-7, 1.1e-7, rows)) ** (1 / self.power))

    def transform(self, X: Any) -> Any:
        return _with_column(X, np.zeros(X.shape[0]))


def _with_column(X: Any, column: Any) -> Any:
    return sparse.hstack([X, column[:, None]], "csr") if sparse.issparse(X) else np.column_stack([X, column])
