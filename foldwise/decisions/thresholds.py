"""Thresholds for two classes: a row is flagged as positive when its score is at or above the threshold."""

from dataclasses import dataclass

import numpy as np

from foldwise.metrics.registry import Metric
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.decisions import ThresholdGoal

_MOST_TRIED = 5_000


def positive_scores(held: Floats, target: Target) -> Floats:
    """The positive label's probability, or a score that rises with it, from predictions [width, rows]."""
    # Rounding makes 1 − 0.9 the 0.1 that an estimator would give.
    return np.asarray(held[1] if target.positive else np.round(1 - held[1], 15))


def flagged_codes(scores: Floats, threshold: float, target: Target) -> Floats:
    """The predicted codes; NaN where there is no score."""
    return np.where(np.isnan(scores), np.nan, (scores >= threshold) == bool(target.positive))


@dataclass(frozen=True)
class ThresholdCurve:
    """The weight of the flagged positive and negative rows at each threshold, from flagging none to flagging all."""

    thresholds: Floats
    hits: Floats
    false_alarms: Floats
    positive: int

    @classmethod
    def of(cls, target: Target, scores: Floats, weights: Floats) -> "ThresholdCurve":
        """A threshold lies halfway between two neighbouring scores. Rows without a score or a weight do not count."""
        counted = np.flatnonzero((weights > 0) & ~np.isnan(scores))
        order = counted[np.argsort(-scores[counted], kind="stable")]
        ranked, ours = scores[order], target.y[order] == target.positive
        lasts = np.flatnonzero(np.diff(ranked, append=-np.inf))
        distinct = ranked[lasts]
        between = np.maximum((distinct[:-1] + distinct[1:]) / 2, np.nextafter(distinct[1:], np.inf))
        above = distinct[0] + 1e-9 * (1 + abs(distinct[0])) if len(distinct) else 1.0
        hits, false_alarms = (np.r_[0, np.cumsum(weights[order] * side)[lasts]] for side in (ours, ~ours))
        return cls(np.r_[above, between, distinct[-1:]], hits, false_alarms, int(target.positive or 0))

    def thinned(self, most: int) -> "ThresholdCurve":
        """The curve at about `most` of the thresholds that flag one more positive row; no other can be best."""
        kept = np.flatnonzero(np.diff(self.hits, prepend=-1))
        return self._at(np.r_[kept[:: -(-len(kept) // most)], kept[-1]])

    def spread(self, most: int) -> "ThresholdCurve":
        """The curve at about `most` thresholds, half of them evenly over the positive rows and half over the others."""
        sides = (self.hits, self.false_alarms)
        return self._at(np.concatenate([side.searchsorted(np.linspace(0, side[-1], most // 2)) for side in sides]))

    def _at(self, places: Ints) -> "ThresholdCurve":
        kept = np.unique(np.r_[0, places, len(self.hits) - 1])
        return ThresholdCurve(self.thresholds[kept], self.hits[kept], self.false_alarms[kept], self.positive)

    @property
    def precision(self) -> Floats:
        return np.asarray(self.hits / np.maximum(self.hits + self.false_alarms, 1e-300))

    @property
    def recall(self) -> Floats:
        return np.asarray(self.hits / max(self.hits[-1], 1e-300))

    def errors(self, metric: Metric) -> Floats:
        """Each threshold's error by a metric of labels, which scores a confusion matrix as four weighted rows."""
        yes, no = self.positive, 1 - self.positive
        cells = [self.hits, self.hits[-1] - self.hits, self.false_alarms, self.false_alarms[-1] - self.false_alarms]
        target, predicted = Target(np.array([yes, yes, no, no]), None, 2, yes), np.array([[[yes, no, yes, no]]], float)
        with np.errstate(all="ignore"):
            return metric.errors(target, predicted, np.column_stack(cells))[:, 0]


@dataclass(frozen=True)
class ThresholdRule:
    """A given threshold, or what a tuned one is to achieve."""

    goal: float | Metric | ThresholdGoal

    @property
    def is_tuned(self) -> bool:
        return not isinstance(self.goal, float)

    def threshold(self, target: Target, scores: Floats, weights: Floats) -> float:
        """The threshold for these scores. If none reaches a least precision, nothing is flagged."""
        if isinstance(goal := self.goal, float):
            return goal
        curve = ThresholdCurve.of(target, scores, weights).thinned(_MOST_TRIED)
        if isinstance(goal, Metric):
            errors = np.nan_to_num(curve.errors(goal), nan=np.inf)
        elif goal.min_precision:
            errors = np.where(curve.precision >= goal.min_precision - 1e-12, -curve.recall, 0)
        else:
            errors = np.where(curve.recall >= float(goal.min_recall or 0) - 1e-12, -curve.precision, 1)
        return float(curve.thresholds[errors.argmin()])

    def apply(self, target: Target, held: Floats, weights: Floats) -> float:
        """Rewrite the codes in one model's predictions [width, rows], and give the threshold."""
        scores = positive_scores(held, target)
        threshold = self.threshold(target, scores, weights)
        held[0] = flagged_codes(scores, threshold, target)
        return threshold
