"""Every metric, as an error: lower is better, and a score counts as 1 − score. Each equals scikit-learn's."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from foldwise.metrics import formulas
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Task
from foldwise.schemas.decisions import MetricEstimate

FUNCTION = "function"
"""What a result calls a metric that is a function of the caller's."""


@dataclass(frozen=True)
class Metric(ABC):
    """`held` is always [candidates, width, rows], laid out as `prediction_format.py` says."""

    name: str
    task: Task

    needs: Literal["predictions", "probabilities", "scores"] = "predictions"
    ceiling: float | None = None
    """The largest error, if there is one."""
    is_score: bool = False
    """Whether people quote 1 − the error."""
    of_one_class: bool = False
    """Whether its value depends on which class is the positive one."""

    @property
    def is_mean(self) -> bool:
        """Whether it is the mean of the rows' losses, so that a single row has it."""
        return False

    def deciding_rows(self, class_rows: Ints, positive: int) -> int:
        """The number of rows that a metric of one class hangs on, from the number in each class."""
        return int(class_rows.sum() - class_rows[positive] if self.name == "specificity" else class_rows[positive])

    def quoted(self, error: float | None, low: float | None, high: float | None) -> MetricEstimate:
        """An error and its interval, as people quote them."""
        if not self.is_score:
            return MetricEstimate(error=error, value=error, low=low, high=high)
        value, low, high = (None if figure is None else 1 - figure for figure in (error, high, low))
        return MetricEstimate(error=error, value=value, low=low, high=high)

    @abstractmethod
    def errors(self, target: Target, held: Floats, weights: Floats) -> Floats:
        """The error under each weighting [B, rows] of the rows; NaN where there is none. [B, candidates]

        `target.weights` is not read: multiply it into `weights`.
        """

    def error(self, target: Target, held: Floats) -> Floats:
        """The error under the rows' own weights. [candidates]"""
        weights = np.ones(len(target.y)) if target.weights is None else target.weights
        with np.errstate(all="ignore"):
            return np.asarray(self.errors(target, held, weights[None])[0])


@dataclass(frozen=True, kw_only=True)
class RowMetric(Metric):
    """The mean of the rows' losses, or a function of that mean."""

    losses: Callable[[Target, Floats], Floats]  # [candidates, rows]
    finish: Literal["root", "over_variance"] | None = None

    @property
    def is_mean(self) -> bool:
        return self.finish is None

    def errors(self, target: Target, held: Floats, weights: Floats) -> Floats:
        totals = weights.sum(axis=1, keepdims=True)
        means: Floats = weights @ self.losses(target, held).T / totals
        if self.finish != "over_variance":
            return np.sqrt(means) if self.finish else means
        centred = target.y - target.y[0] if np.ptp(target.y) == 0 else target.y - target.y.mean()
        variance = weights @ centred[:, None] ** 2 / totals - (weights @ centred[:, None] / totals) ** 2
        return np.where(variance > 0, means / variance, np.sign(means))  # scikit-learn's R² of a constant is 1 or 0.


@dataclass(frozen=True, kw_only=True)
class CountMetric(Metric):
    """A score of each class's weight of right predictions, of its rows and of its predictions: each [B, classes]."""

    score: Callable[[Floats, Floats, Floats, int | None], Floats]

    def errors(self, target: Target, held: Floats, weights: Floats) -> Floats:
        rows, by_row = len(target.y), np.ascontiguousarray(weights.T)

        def totals(codes: Floats, counted: Floats) -> Floats:
            members = sparse.csc_array((counted, codes.astype(np.intp), np.arange(rows + 1)), (target.classes, rows))
            return np.asarray((members @ by_row).T)

        actual = totals(target.y, np.ones(rows))
        scores = [
            self.score(totals(codes, (codes == target.y) * 1.0), actual, totals(codes, np.ones(rows)), target.positive)
            for codes in held[:, 0]
        ]
        return np.where(actual.sum(axis=1, keepdims=True) > 0, 1 - np.column_stack(scores), np.nan)


@dataclass(frozen=True, kw_only=True)
class RankingMetric(Metric):
    """A score of the positive and the negative weight at each distinct score, highest first: each [B, scores].

    Past two classes it is the mean, over the classes that the rows have, of one against the rest.
    """

    score: Callable[[Floats, Floats], Floats]

    def errors(self, target: Target, held: Floats, weights: Floats) -> Floats:
        labels = range(target.classes) if target.positive is None else [target.positive]
        found = np.empty((len(labels), len(weights), len(held)))
        for place, label in enumerate(labels):
            ranks = held[:, 1 + label] if target.classes > 2 else held[:, -1] * (1 if label else -1)
            for candidate, scores in enumerate(ranks):
                order = np.argsort(-scores)
                firsts = np.flatnonzero(np.diff(scores[order], prepend=np.inf))
                ordered, positive = weights[:, order], target.y[order] == label
                ours, others = (np.add.reduceat(ordered * side, firsts, axis=1) for side in (positive, ~positive))
                defined = ours.any(axis=1) & others.any(axis=1)
                found[place, :, candidate] = np.where(defined, self.score(ours, others), np.nan)
        return np.asarray(1 - np.nansum(found, axis=0) / np.isfinite(found).sum(axis=0))


METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in [
        RowMetric("mse", "regression", losses=formulas.squared),
        RowMetric("rmse", "regression", losses=formulas.squared, finish="root"),
        RowMetric("mae", "regression", losses=formulas.absolute),
        RowMetric("mase", "regression", losses=formulas.scaled_absolute),
        RowMetric("r2", "regression", is_score=True, losses=formulas.squared, finish="over_variance"),
        RowMetric("mape", "regression", losses=formulas.relative),
        RowMetric("rmsle", "regression", losses=formulas.squared_log, finish="root"),
        RowMetric("pinball", "regression", losses=formulas.pinball),
        RowMetric("poisson_deviance", "regression", losses=formulas.poisson_deviance),
        RowMetric("gamma_deviance", "regression", losses=formulas.gamma_deviance),
        RowMetric("error_rate", "classification", ceiling=1, losses=formulas.wrong),
        RowMetric("accuracy", "classification", ceiling=1, is_score=True, losses=formulas.wrong),
        CountMetric("balanced_accuracy", "classification", ceiling=1, is_score=True, score=formulas.mean_recall),
        CountMetric("f1", "classification", ceiling=1, is_score=True, of_one_class=True, score=formulas.f1),
        CountMetric(
            "precision", "classification", ceiling=1, is_score=True, of_one_class=True, score=formulas.precision
        ),
        CountMetric("recall", "classification", ceiling=1, is_score=True, of_one_class=True, score=formulas.recall),
        CountMetric(
            "specificity", "classification", ceiling=1, is_score=True, of_one_class=True, score=formulas.specificity
        ),
        CountMetric("kappa", "classification", ceiling=2, is_score=True, score=formulas.kappa),
        CountMetric("mcc", "classification", ceiling=2, is_score=True, score=formulas.mcc),
        RowMetric("cost", "classification", losses=formulas.wrong),  # `metric_of` gives it the spec's costs.
        RowMetric("log_loss", "classification", "probabilities", losses=formulas.log_loss),
        RowMetric("brier", "classification", "probabilities", losses=formulas.brier),
        RankingMetric("roc_auc", "classification", "scores", ceiling=1, is_score=True, score=formulas.roc_auc),
        RankingMetric(
            "average_precision",
            "classification",
            "scores",
            ceiling=1,
            is_score=True,
            of_one_class=True,
            score=formulas.average_precision,
        ),
    ]
}


def needs_of(name: str | None) -> str:
    """What a metric reads of a model's answers. A caller's function gets the predictions."""
    return METRICS[name].needs if name in METRICS else "predictions"
