"""The network as scikit-learn estimators. They predict in double precision, so a row's answer is alike in any batch."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .layers import Array, Batch, Layout, Scaling, flags
from .training import Rows, Settings, descend

MOST_EMBEDDED = 48
_PREDICTED_ROWS = 256


class PeriodicNetwork(BaseEstimator):  # type: ignore[misc]
    """What the regressor and the classifier share."""

    def __init__(
        self,
        width: int = 128,
        depth: int = 2,
        epochs: int = 16,
        learning_rate: float = 0.005,
        weight_decay: float = 1.0,
        frequency_scale: float = 0.5,
        batch_size: int = 128,
        random_state: int | None = None,
    ) -> None:
        self.width = width
        self.depth = depth
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.frequency_scale = frequency_scale
        self.batch_size = batch_size
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        for _ in self.fit_by_epoch(X, y, sample_weight):
            pass
        return self

    def fit_by_epoch(self, X: Any, y: Any, sample_weight: Any = None) -> Iterator[int]:
        """The count of epochs after each one. The estimator then predicts as a fit of that many would."""
        z, y = validate_data(self, X, y, dtype=float)
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
        targets, baseline = self._encoded(y, weights)
        if not (counts := weights > 0).all():
            z, targets, weights = z[counts], targets[counts], weights[counts]
        self.scaling_ = Scaling.of(z)
        x, targets, weights = (
            each.astype(np.float32) for each in (self.scaling_.scaled(z), targets, weights / weights.mean())
        )
        self.layout_ = Layout(z.shape[1], _worth_embedding(x, targets), [*[self.width] * self.depth, len(baseline)])
        rows = Rows(np.ascontiguousarray(x), targets, weights, self._link, baseline)
        settings = Settings(self.learning_rate, self.weight_decay, self.frequency_scale, self.batch_size)
        epochs = descend(self.layout_, rows, settings, np.random.default_rng(self.random_state))
        for count, average in enumerate(islice(epochs, self.epochs), 1):
            self.weights_ = average
            yield count

    def _encoded(self, y: Array, weights: Array) -> tuple[Array, Array]:
        """The targets [rows, outputs] and the best constant scores [outputs]."""
        raise NotImplementedError

    def _link(self, scores: Array) -> Array:
        return scores

    def _expected(self, X: Any) -> Array:
        """[outputs, rows]"""
        check_is_fitted(self)
        z, weights = validate_data(self, X, dtype=float, reset=False), self.layout_.views(self.weights_.astype(float))
        parts = (z[start : start + _PREDICTED_ROWS] for start in range(0, len(z), _PREDICTED_ROWS))
        scores = [Batch(self.layout_, len(part), float).forward(weights, self.scaling_.scaled(part)) for part in parts]
        return self._link(np.hstack(scores))


class PeriodicRegressor(RegressorMixin, PeriodicNetwork):  # type: ignore[misc]
    """The network under squared error, fitted to the standardised target, whose range it never leaves."""

    def predict(self, X: Any) -> Any:
        return (self._expected(X)[0] * self.deviation_ + self.mean_).clip(self.lowest_, self.highest_)

    def _encoded(self, y: Array, weights: Array) -> tuple[Array, Array]:
        self.lowest_, self.highest_ = float(y[weights > 0].min()), float(y[weights > 0].max())
        self.mean_ = float(np.average(y, weights=weights))
        self.deviation_ = float(np.sqrt(np.average((y - self.mean_) ** 2, weights=weights)))
        return (y[:, None] - self.mean_) / (self.deviation_ or 1), np.zeros(1)


class PeriodicClassifier(ClassifierMixin, PeriodicNetwork):  # type: ignore[misc]
    """The network under log loss. Two classes share one score, the later one's log-odds."""

    def predict_proba(self, X: Any) -> Any:
        shares = self._expected(X).T
        return np.hstack([1 - shares, shares]) if len(self.classes_) == 2 else shares

    def predict(self, X: Any) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _encoded(self, y: Array, weights: Array) -> tuple[Array, Array]:
        self.classes_, codes = np.unique(y, return_inverse=True)
        members = codes[:, None] == np.arange(len(self.classes_))
        logs = np.log((np.bincount(codes, weights) / weights.sum()).clip(1e-9))
        return (members[:, 1:], logs[1:] - logs[0]) if len(logs) == 2 else (members, logs)

    def _link(self, scores: Array) -> Array:
        return np.asarray(special.expit(scores) if len(self.classes_) == 2 else special.softmax(scores, axis=0))


def _worth_embedding(x: Array, targets: Array) -> Array:
    """The places of the terms with over two values; of too many, those most correlated with the target."""
    places = np.flatnonzero(~flags(x))
    numbers = x[:, places]
    strengths = np.square(numbers.T @ (targets - targets.mean(axis=0))).sum(axis=1) / numbers.var(axis=0, dtype=float)
    return np.sort(places[np.argsort(-strengths, kind="stable")[:MOST_EMBEDDED]])
