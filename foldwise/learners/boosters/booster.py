"""What the boosting libraries have in common."""

from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy import special
from sklearn.ensemble import VotingClassifier
from sklearn.pipeline import Pipeline

from foldwise.learners.learner import Estimator, FitSize, StagedPredictions, StockLearner, Training
from foldwise.learners.parameters import FLAG, NOT_NEGATIVE, SHARE, Bounds, Parameter
from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Params, Task

RATE = Bounds(0, 10, open_low=True)
QUANTILE = Bounds(0, 1, open_low=True, open_high=True)
VARIANCE_POWER = Bounds(1, 2, open_low=True, open_high=True)
N_ESTIMATORS = Parameter("n_estimators", "How many rounds.", 100, integer=(1, 100_000))
COLSAMPLE_BYTREE = Parameter("colsample_bytree", "The share of the terms that a tree considers.", 1.0, real=SHARE)
REG_ALPHA = Parameter("reg_alpha", "The L1 penalty on leaf values.", 0.0, real=NOT_NEGATIVE, simpler="higher")
REG_LAMBDA = Parameter("reg_lambda", "The L2 penalty on leaf values.", 0.0, real=NOT_NEGATIVE, simpler="higher")
TWEEDIE_POWER = Parameter(
    "tweedie_variance_power",
    "The Tweedie loss is Poisson's near 1, and gamma's near 2.",
    1.5,
    real=VARIANCE_POWER,
    task="regression",
)
_NORMALIZE_WEIGHTS = Parameter(
    "normalize_weights",
    "Whether the rows' weights are divided by their mean, so that their unit does not change what the penalties do.",
    False,
    choices=FLAG,
)


class Booster(StockLearner):
    """Its name is that of the library's module. Only the keys that a candidate states reach the library."""

    class_names: dict[Task, str]
    takes_gaps = True
    takes_categories = True

    def unavailable(self) -> str | None:
        if find_spec(self.name):
            return None
        return f'`{self.name}` is not installed. Install it with `pip install "foldwise[boosters]"`.'

    def estimator_class(self, task: Task) -> Any:
        return getattr(import_module(self.name), self.class_names[task])

    def declared(self, task: Task | None = None) -> list[Parameter]:
        return [*super().declared(task), _NORMALIZE_WEIGHTS]

    def prepared(self, training: Training, params: Params) -> Training:
        """The rows as the library gets them."""
        self.check_target(training, params)
        if training.weights is None or not params.get(_NORMALIZE_WEIGHTS.name):
            return training
        return replace(training, weights=training.weights / training.weights.mean())

    def fit(self, training: Training, params: Params) -> Estimator:
        return super().fit(self.prepared(training, params), params)

    def refittable(self, params: Params, task: Task) -> bool:
        return not params.get(_NORMALIZE_WEIGHTS.name) and super().refittable(params, task)

    def stated(self, params: Params, task: Task) -> Params:
        """The candidate's own values of the library's parameters."""
        keys = [key.name for key in self.parameters if key.task in (None, task)]
        return {name: params[name] for name in keys if params.get(name) is not None}

    def complexity(self, params: Params, task: Task) -> list[tuple[float, float]]:
        filled = self.filled(params, task)
        unlimited = {name: None for name in ("max_depth", "max_leaves") if (filled.get(name) or 0) <= 0}
        return super().complexity(params | unlimited, task)

    def memory(self, size: FitSize, params: Params) -> int:
        """With a histogram of every term for each open leaf, and the scores and gradients."""
        return super().memory(size, params) + 2**15 * min(size.terms, 10 * size.entries) + 32 * size.rows * size.outputs


def dense_bins(size: FitSize, most: float) -> float:
    """The bins of all terms together, if a number has `most` and a one-hot term two."""
    return most * (size.terms - size.levels) + 2 * size.levels


def median(training: Training) -> float:
    """The target's weighted median."""
    return float(np.quantile(training.y, 0.5, weights=training.weights, method="inverted_cdf"))


def with_any_labels(classifier: Estimator) -> Estimator:
    """A vote of one: it fits the classifier to codes 0, 1, ..., and answers with a flat array of the labels."""
    return VotingClassifier([("booster", classifier)], voting="soft")


def unwrapped(estimator: Estimator) -> Estimator:
    """The library's own estimator, inside any Pipeline and `with_any_labels`."""
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    return last.estimators_[0] if isinstance(last, VotingClassifier) else last


def accumulated(increments: Iterable[Floats], task: Task, log_link: bool) -> StagedPredictions:
    """From the raw scores [rows] or [rows, outputs] that the trees add between one stop and the next."""
    scores = np.cumsum([np.reshape(part, (len(part), -1)).T for part in increments], axis=0)  # [stops, outputs, rows]
    if task == "regression":
        return StagedPredictions(np.exp(scores) if log_link else scores)
    if scores.shape[1] > 1:
        return StagedPredictions(scores, special.softmax(scores, axis=1))
    later = special.expit(scores)
    return StagedPredictions(scores, np.concatenate([1 - later, later], axis=1))
