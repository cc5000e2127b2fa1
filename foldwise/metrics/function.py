"""A metric that is a caller's own function. It exists only in Python, since a service runs no caller's code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.errors import InvalidInput
from foldwise.metrics.registry import FUNCTION, Metric
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Label, Task
from foldwise.schemas.spec import Spec

ErrorFunction = Callable[..., float]
"""`error(actual, predicted)`, lower when better and never negative. Weighted rows also pass `sample_weight`."""


@dataclass(frozen=True, kw_only=True)
class FunctionMetric(Metric):
    function: ErrorFunction
    labels: NDArray[Any] | None

    @classmethod
    def of(cls, function: ErrorFunction, labels: list[Label] | None) -> "FunctionMetric":
        task: Task = "classification" if labels else "regression"
        return cls(FUNCTION, task, function=function, labels=np.array(labels) if labels else None)

    def errors(self, target: Target, held: Floats, weights: Floats) -> Floats:
        return np.array([[self._error(target, predicted, row) for predicted in held[:, 0]] for row in weights])

    def check(self, target: Target, spec: Spec) -> None:
        """Refuse a function that cannot be called, or that is a score."""
        if spec.threshold == "tune":
            message = "a threshold cannot be tuned for a function. Give it as a number, or use `costs` as the metric."
            raise InvalidInput("threshold", message)
        right, wrong = self.error(target, np.array([[target.y], [np.random.default_rng(0).permutation(target.y)]]))
        if not right <= wrong:
            raise InvalidInput(
                "metric",
                f"the function gives {right:g} for perfect predictions and {wrong:g} for shuffled ones, and lower must "
                "be better. For a score, give `lambda actual, predicted: 1 - score(actual, predicted)`.",
            )

    def _error(self, target: Target, predicted: Floats, weights: Floats) -> float:
        if not weights.any() or np.isnan(predicted).any():
            return np.nan
        rows, keywords = np.flatnonzero(weights), {"sample_weight": weights[weights > 0]}
        if target.weights is None:  # A resample's rows are repeated, so that the function need not take weights.
            rows, keywords = np.repeat(rows, np.rint(weights[rows] / weights[rows].min()).astype(np.intp)), {}
        pair = [target.y[rows], predicted[rows]]
        if self.labels is not None:
            if pair[0].max() >= len(self.labels):  # A test set has a label that g never saw.
                return np.nan
            pair = [self.labels[codes.astype(np.intp)] for codes in pair]
        try:
            error = float(self.function(*pair, **keywords))
        except Exception as raised:
            call = f"function(actual, predicted{', sample_weight=weights' * bool(keywords)})"
            raise InvalidInput("metric", f"`{call}` must give one number, and it raised {raised!r}.") from raised
        if error < 0:
            raise InvalidInput("metric", f"the function gave {error:g}. Make it an error of 0 or more.")
        return error
