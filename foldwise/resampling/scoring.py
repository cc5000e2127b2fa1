"""How held-out predictions become fold errors, and fold errors E_cv."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.decisions.least_cost import LeastCostRule
from foldwise.decisions.thresholds import ThresholdRule
from foldwise.metrics.prediction_format import few_at_a_time
from foldwise.metrics.registry import Metric, RankingMetric, RowMetric
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats
from foldwise.resampling.splits import Splits


@dataclass(frozen=True)
class Scoring:
    """A metric on one set of splits."""

    metric: Metric
    target: Target
    splits: Splits
    threshold: ThresholdRule | LeastCostRule | None = None
    """How scores become labels, if not as the learner itself decides."""

    @cached_property
    def held_target(self) -> Target:
        """The target of every held-out prediction, in their order."""
        return self.target.take(self.splits.held)

    @cached_property
    def pooled(self) -> bool:
        """Whether a fold is too small to have the metric, which is then computed once on all held-out rows."""
        return not self.metric.is_mean and not isinstance(self.metric, RankingMetric) and self.splits.sizes.min() < 2

    @cached_property
    def fold_weights(self) -> Floats:
        """How much each split counts in E_cv: equally, unless each is one weighted row."""
        weights = self.held_target.weights
        return weights if weights is not None and self.splits.single_rows else np.ones(len(self.splits))

    @cached_property
    def row_weights(self) -> Floats:
        """Each held-out prediction's share of E_cv. They sum to 1. [rows]"""
        splits, given = self.splits, self.held_target.weights
        weights = np.ones(len(splits.held)) if given is None else given
        if not self.pooled and not splits.single_rows:
            totals = np.add.reduceat(weights, splits.starts[:-1])
            weights = weights / np.repeat(np.where(totals > 0, totals, 1), splits.sizes)
        return np.asarray(weights / weights.sum())

    def decided(self, held: Floats, span: slice = slice(None)) -> Floats:
        """Predictions for a span of the rows, with each candidate's labels by its threshold on those rows."""
        if self.threshold is None:
            return held
        held, target = held.copy(), self.held_target.take(span)
        for own in held:
            self.threshold.apply(target, own, self.row_weights[span])
        return held

    def e_cv(self, held: Floats) -> Floats:
        """The validation error of the predictions for every split. [candidates]"""
        if self.pooled:
            return self.metric.error(self.held_target, held)
        return self.mean(self.fold_errors(held, range(len(self.splits))))[0]

    def fold_errors(self, held: Floats, block: range) -> Floats:
        """Each fold's error, or NaN, from the predictions for a block of splits. [candidates, splits]"""
        return np.concatenate([self._fold_errors(some, block) for some in few_at_a_time(held)])

    def _fold_errors(self, held: Floats, block: range) -> Floats:
        span = self.splits.span(block.start, block.stop)
        target, starts = self.held_target.take(span), self.splits.starts[block.start : block.stop + 1] - span.start
        if self.pooled:
            return np.full((len(held), len(block)), np.nan)
        if isinstance(self.metric, RowMetric) and self.metric.is_mean:
            with np.errstate(all="ignore"):
                losses = self.metric.losses(target, held)
                if self.splits.single_rows:
                    return losses
                if target.weights is None:
                    return np.asarray(np.add.reduceat(losses, starts[:-1], axis=1) / np.diff(starts))
                totals = np.add.reduceat(target.weights, starts[:-1])
                return np.asarray(np.add.reduceat(losses * target.weights, starts[:-1], axis=1) / totals)
        folds = map(slice, starts[:-1], starts[1:])
        return np.column_stack([self.metric.error(target.take(fold), held[..., fold]) for fold in folds])

    def mean(self, errors: Floats) -> tuple[Floats, Floats]:
        """E_cv and its standard error from the first splits' errors [candidates, splits]; NaN where there is none."""
        counted, weights = ~np.isnan(errors), self.fold_weights[: errors.shape[1]]
        if not counted.all():
            errors, weights = np.where(counted, errors, 0), counted * weights
        total, count = weights.sum(axis=-1), np.count_nonzero(counted, axis=1)
        with np.errstate(all="ignore"):
            means = (errors * weights).sum(axis=1) / total
            shares = (errors - means[:, None]) * (weights / total[..., None])
            return means, np.where(count > 1, np.sqrt(np.vecdot(shares, shares) * count / (count - 1)), np.nan)
