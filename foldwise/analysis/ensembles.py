"""Which candidates to average into g, from their out-of-fold predictions.

A regression's weights lower the job's own loss. For classes they lower the log loss, whatever the metric: counts and
ranks move in steps, and weights that are chosen on those follow single rows. The metric then decides whether the
weighted mean replaces m*.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from foldwise.decisions.greedy import BlendLoss, greedy_weights
from foldwise.execution.results import ResampleResults
from foldwise.learners import learner_of
from foldwise.metrics import formulas
from foldwise.metrics.registry import METRICS, RowMetric
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.row_time import quick_members
from foldwise.stats.sampling import Sampling

Weights = dict[int, float]
"""By candidate index, heaviest first. They add up to 1."""

_MOST_ROWS = 60_000
_MOST_CELLS = 1_500_000
_FEWEST_IN_POOL = 32
_MOST_ROWS_TO_RESAMPLE, _RESAMPLED_CELLS = 20_000, 100_000
_FEWEST_RESAMPLES, _MOST_RESAMPLES = 6, 24
# Where the metric is not the log loss itself, this share of a class's frequency is added to its probability, so
# that no single confident mistake decides the weights.
_SMOOTHING = 0.02


def ensemble_weights(results: ResampleResults, indexes: Sequence[int], seed: int, splits: int | None = None) -> Weights:
    """The weighted mean of these candidates that is best on the first splits, or on all. It may be one candidate.

    `indexes` stand best first. The first is always a member, unless it gives no probabilities to average.
    """
    resampling = results.resampling
    sampling = Sampling(resampling.scoring, seed, resampling.structure.groups, resampling.structure.times)
    pool = EnsemblePool(results, indexes, sampling, splits)
    return pool.weights((sampling.weights * sampling.row_recency)[None], indexes[:1])[0]


def steadied_weights(results: ResampleResults, indexes: Sequence[int], sampling: Sampling) -> Weights:
    """The mean of the weights that several resamples of the rows choose, which follows the folds' noise less."""
    if not 1 < sampling.count <= _MOST_ROWS_TO_RESAMPLE:
        return ensemble_weights(results, indexes, sampling.seed)
    count = int(np.clip(_RESAMPLED_CELLS // len(sampling.weights), _FEWEST_RESAMPLES, _MOST_RESAMPLES))
    weightings = sampling.weightings(count) * sampling.row_recency
    return EnsemblePool(results, indexes, sampling).mean_weights(weightings, indexes[0])


def mean_predictions(results: ResampleResults, weights: Sequence[Weights]) -> Floats:
    """The out-of-fold predictions of each weighted mean. [means, width, rows]"""
    indexes = sorted({index for some in weights for index in some})
    layout = results.resampling.context.prediction_format
    means = np.zeros((len(weights), layout.width, len(results.resampling.splits.held)))
    runs = results.held_out_in_runs(indexes)
    for index, held in zip(indexes, (held for run in runs for held in run), strict=True):
        for mean, some in zip(means, weights, strict=True):
            if index in some:
                mean += some[index] * held
    for mean, some in zip(means, weights, strict=True):
        if layout.classes and len(some) > 1:
            mean[:] = layout.of_probabilities(layout.by_class(mean, True), np.arange(layout.classes))
    return means


class EnsemblePool:
    """The candidates that may be averaged, and the rows on which they are compared. Large jobs use some of each."""

    def __init__(
        self, results: ResampleResults, indexes: Sequence[int], sampling: Sampling, splits: int | None = None
    ) -> None:
        self._results, self._best_first, self._scoring = results, indexes, sampling.scoring
        rows, scale = sampling.subsample(_MOST_ROWS)
        kept = rows < sampling.scoring.splits.starts[splits or -1]
        self._rows, self._row_scale = rows[kept], scale[kept]
        self._target = sampling.scoring.held_target.take(self._rows)

    def weights(self, weightings: Floats, leaders: Sequence[int]) -> list[Weights]:
        """For each weighting [B, rows] of the held-out predictions, starting from that weighting's best candidate."""
        if len(self._indexes) < 2:
            return [{leader: 1.0} for leader in leaders]
        found = greedy_weights(self._values(), self._loss(), self._on_rows(weightings), self._places(leaders))
        return [self._by_index(row, leader) for row, leader in zip(found, leaders, strict=True)]

    def mean_weights(self, weightings: Floats, leader: int) -> Weights:
        """The leader and the few others whose predictions come closest to the mean of each weighting's ensemble."""
        if len(self._indexes) < 2:
            return {leader: 1.0}
        values, weightings = self._values(), self._on_rows(weightings)
        wanted = greedy_weights(values, self._loss(), weightings, np.full(len(weightings), -1)).mean(axis=0) @ values
        distance = BlendLoss(lambda blend: (blend - wanted) ** 2, lambda blend: float(wanted.std()) or 1.0)
        found = greedy_weights(values, distance, weightings.mean(axis=0)[None], self._places([leader]))
        return self._by_index(found[0], leader)

    def _on_rows(self, weightings: Floats) -> Floats:
        return np.asarray(weightings[:, self._rows] * self._row_scale * self._importance())

    def _places(self, leaders: Sequence[int]) -> Ints:
        """Where they stand in the pool; −1 for one that cannot be averaged."""
        return np.array([self._indexes.index(leader) if leader in self._indexes else -1 for leader in leaders])

    def _by_index(self, weights: Floats, leader: int) -> Weights:
        heaviest_first = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        found = {self._indexes[place]: float(weights[place]) for place in heaviest_first}
        return quick_members(found, leader, self._results.status.params, self._results.resampling.shape)

    @cached_property
    def _indexes(self) -> list[int]:
        """Each learner's best come first, since a mean gains most from candidates that are unlike."""
        seen, places = Counter[str](), {}
        for index in self._best_first:
            learner = learner_of(self._results.status.params[index])
            if learner.has_probabilities or not self._target.classes:
                places[index] = seen[learner.name]
                seen[learner.name] += 1
        return sorted(places, key=places.__getitem__)[: max(_FEWEST_IN_POOL, _MOST_CELLS // (1 + len(self._rows)))]

    def _values(self) -> Floats:
        """What is averaged: the prediction, or the probability of the row's own class. [candidates, rows]"""
        runs = (run[..., self._rows] for run in self._results.held_out_in_runs(self._indexes))
        target = self._target
        return np.vstack([formulas.true_probability(target, run) if target.classes else run[:, 0] for run in runs])

    def _loss(self) -> BlendLoss:
        metric, target = self._scoring.metric, self._target
        if not target.classes:
            losses = metric.losses if isinstance(metric, RowMetric) else formulas.squared
            spread = 0.05 * float(np.abs(target.y - np.median(target.y)).mean()) or 1.0
            positive = metric.name in ("poisson_deviance", "gamma_deviance", "rmsle")
            return BlendLoss(
                lambda values: losses(target, values[:, None]),
                lambda values: 0.1 * np.abs(values) + 1e-4 * spread if positive else spread,
            )
        if metric is METRICS["brier"] and target.classes == 2:
            return BlendLoss(lambda values: (1 - values) ** 2, lambda values: 0.1)
        floor = 1e-15 if metric is METRICS["log_loss"] else _SMOOTHING * self._class_shares[target.y]
        return BlendLoss(lambda values: -np.log(values + floor), lambda values: 0.1 * (values + floor))

    def _importance(self) -> Floats | float:
        """Where g predicts the likeliest label, a class counts as much as the metric makes of missing it."""
        metric, target = self._scoring.metric, self._target
        if self._scoring.threshold or not target.classes:
            return 1.0
        if metric.name == "cost" and isinstance(metric, RowMetric):
            codes: Ints = np.arange(target.classes)
            costs = metric.losses(Target(codes, classes=len(codes)), np.tile(codes[:, None, None] * 1.0, len(codes)))
            return np.asarray((costs.sum(axis=0) + 1e-3 * costs.mean())[target.y])
        power = {"balanced_accuracy": 1, "recall": 1, "f1": 0.5, "mcc": 0.5, "kappa": 0.5}.get(metric.name, 0)
        return np.asarray(self._class_shares[target.y] ** -power)

    @cached_property
    def _class_shares(self) -> Floats:
        target = self._scoring.held_target
        totals = np.bincount(target.y, target.weights, target.classes)
        return np.asarray(np.maximum(totals / totals.sum(), 1e-9))
