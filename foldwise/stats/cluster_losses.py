"""Candidates' losses summed by cluster: all that the statistics keep of the held-out predictions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.metrics.prediction_format import few_at_a_time
from foldwise.numerics.arrays import Floats
from foldwise.stats.losses import is_root
from foldwise.stats.sampling import Sampling


@dataclass(frozen=True)
class ClusterLosses:
    """For `rmse` the losses are squared errors."""

    sampling: Sampling
    sums: Floats  # [candidates, clusters]: Σ weight × loss
    weights: Floats  # [clusters]: positive, summing to 1

    @classmethod
    def of(cls, sampling: Sampling, chunks: Iterable[Floats]) -> "ClusterLosses":
        """The losses of held-out predictions, given a few candidates at a time: each [candidates, width, rows]."""
        weights = sampling.cluster_weights
        sums = [
            sampling.summed(losses)
            for chunk in chunks
            for held in (few_at_a_time(chunk) if sampling.scoring.metric.is_mean else [chunk])
            for losses in sampling.row_losses(held)
        ]
        return cls(sampling, np.array(sums, float)[:, weights > 0], np.asarray(weights[weights > 0], float))

    @cached_property
    def means(self) -> Floats:
        """Each candidate's mean loss."""
        return np.asarray(self.sums.sum(axis=1))

    @property
    def expected_errors(self) -> Floats:
        """Each model's mean loss, with each cluster counted by its recency."""
        return np.asarray(self.sums @ self.sampling.recency)

    @cached_property
    def deviations(self) -> Floats:
        """How far each cluster moves each mean. [candidates, clusters]"""
        return self.sums - self.means[:, None] * self.weights

    @cached_property
    def resampled(self) -> tuple[Floats, Floats]:
        """Each resample's totals of `sums` [resamples, candidates] and of `weights` [resamples, 1]."""
        totals = (np.vstack([self.sums, self.weights]) @ self.sampling.resamples.counts.T).T
        return totals[:, :-1], totals[:, -1:]

    def std_errors(self, deviations: Floats) -> Floats:
        """The standard errors of the means with these deviations, or of differences between means."""
        return np.asarray(np.sqrt((deviations**2).sum(axis=-1) / (1 - self.weights @ self.weights)))

    def error(self, mean: float) -> float:
        """The metric's error at that mean loss."""
        return float(np.sqrt(max(mean, 0)) if is_root(self.sampling.scoring.metric) else mean)
