"""What is independent among held-out predictions, and so may be resampled: rows, groups or stretches of time.

A cluster is the predictions that are drawn together: a row in every repeat, a whole group, or one stretch. Past
`_MOST_CLUSTERS`, random sets of them are drawn together, which leaves a mean's sampling distribution as it is.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
from scipy import sparse

from foldwise.metrics.registry import FUNCTION, RowMetric
from foldwise.numerics.arrays import Floats, Ints
from foldwise.resampling.scoring import Scoring
from foldwise.stats.losses import jackknife_losses, row_losses

Kind = Literal["rows", "groups", "time blocks"]

_MOST_CLUSTERS = 1_000
_MOST_CLUSTERS_OF_A_FUNCTION = 40  # Each costs a call of the function for every candidate.
_FEWEST_TIME_BLOCKS = 10
_RESAMPLES = 1_000
_FOLDS = 5


@dataclass(frozen=True)
class Resamples:
    """Draws of clusters with replacement, each of which leaves some out. Jobs share them, so they are read-only."""

    counts: Floats  # [resamples, clusters]
    absent: Floats  # [resamples, clusters]: 1 where the count is 0


@dataclass(frozen=True)
class Sampling:
    """`groups` and `times` have a code for each of the problem's rows; the codes of times rise with time."""

    scoring: Scoring
    seed: int
    groups: Ints | None = None
    times: Ints | None = None
    few_clusters: bool = False
    """For another metric in a job whose own is a function, since both must see the same resamples."""

    @property
    def kind(self) -> Kind:
        return "time blocks" if self.times is not None else "rows" if self.groups is None else "groups"

    @property
    def weights(self) -> Floats:
        """Each prediction's share of E_cv."""
        return self.scoring.row_weights

    @property
    def _is_function(self) -> bool:
        return self.scoring.metric.name == FUNCTION

    def row_losses(self, held: Floats) -> Floats:
        """The losses [candidates, rows] of predictions [candidates, width, rows]. Their weighted mean is the error."""
        if self._is_function:
            return jackknife_losses(self.scoring, held, self.weights, self.clusters)
        return row_losses(self.scoring, held, self.weights, self.times is not None)

    @cached_property
    def time_places(self) -> Ints:
        """In a time series, each prediction's place among the distinct scored times, from 0."""
        assert self.times is not None
        return np.unique(self.times[self.scoring.splits.held], return_inverse=True)[1]

    @cached_property
    def _independent(self) -> Ints:
        if self.times is not None:
            times = int(self.time_places.max()) + 1
            blocks = min(times, max(_FEWEST_TIME_BLOCKS, round(2 * times ** (1 / 3))))
            return np.asarray(self.time_places * blocks // times)
        held = self.scoring.splits.held
        codes = held if self.groups is None else self.groups[held]
        return np.asarray(np.cumsum(np.bincount(codes) > 0)[codes] - 1)

    @cached_property
    def clusters(self) -> Ints:
        """Each prediction's cluster, from 0; time blocks stand in their order."""
        count = int(self._independent.max()) + 1
        few = (self.few_clusters or self._is_function) and self.times is None
        most = _MOST_CLUSTERS_OF_A_FUNCTION if few else _MOST_CLUSTERS
        if count <= most:
            return self._independent
        return np.asarray(np.random.default_rng(self.seed).permutation(count)[self._independent] % most)

    @cached_property
    def cluster_weights(self) -> Floats:
        """Each cluster's share of E_cv; some may be 0."""
        return np.asarray(np.bincount(self.clusters, self.weights), float)

    @cached_property
    def _members(self) -> sparse.csc_array:
        narrow = sparse.get_index_dtype(maxval=(count := len(self.weights)))  # Halves the time of a product.
        return sparse.csc_array((self.weights, self.clusters.astype(narrow), np.arange(count + 1, dtype=narrow)))

    def summed(self, losses: Floats) -> Floats:
        """Σ weight × loss in each cluster, from one loss for each prediction."""
        return np.asarray(self._members @ losses)

    @cached_property
    def recency(self) -> Floats:
        """How much more each cluster that carries weight counts for g than for E_cv; 1 except in a time series.

        There g is most like the fits that had most rows, so a fold counts by the rows that came before it.
        """
        weights, splits = self.cluster_weights, self.scoring.splits
        if self.times is None:
            return np.ones(np.count_nonzero(weights))
        firsts = np.minimum.reduceat(self.times[splits.held], splits.starts[:-1])
        earlier = np.repeat(np.searchsorted(np.sort(self.times), firsts).clip(1), splits.sizes)
        raised = np.bincount(self.clusters, self.weights * earlier)
        return np.asarray(raised[weights > 0] / weights[weights > 0] / raised.sum())

    @property
    def resamples(self) -> Resamples:
        """The bootstrap resamples of the clusters that carry weight."""
        return _resamples(int(np.count_nonzero(self.cluster_weights)), self.seed)

    @cached_property
    def _places(self) -> Ints:
        """Each prediction's place among the clusters that carry weight; any, for one that has none."""
        return np.asarray((np.cumsum(self.cluster_weights > 0) - 1).clip(0)[self.clusters])

    @property
    def row_recency(self) -> Floats:
        """`recency` for each prediction."""
        return self.recency[self._places]

    def weightings(self, count: int) -> Floats:
        """The predictions' weights in each of the first resamples. [resamples, rows]"""
        return self.resamples.counts[:count, self._places] * self.weights

    @cached_property
    def folds(self) -> Ints:
        """A few parts of the predictions, each of whole clusters, for validating what is fitted to them."""
        if (count := np.count_nonzero(self.cluster_weights)) < 2:  # A single group was held out.
            return np.asarray(np.cumsum(self.weights > 0) % _FOLDS)
        order = np.arange(count) if self.times is not None else np.random.default_rng(self.seed).permutation(count)
        return np.asarray((order * _FOLDS // count)[self._places])

    def subsample(self, most: int) -> tuple[Ints, Floats]:
        """About `most` of the predictions, with rare classes kept whole, and how many each one stands for."""
        target = self.scoring.held_target
        chance = np.full(len(target.y), most / len(target.y))
        if target.classes:
            chance = np.maximum(chance, most / (2 * target.classes * np.bincount(target.y)[target.y]))
        rows = np.flatnonzero((np.random.default_rng([self.seed, 2]).random(len(chance)) < chance) & (self.weights > 0))
        return rows, 1 / chance[rows].clip(max=1)

    @cached_property
    def _independent_weights(self) -> Floats:
        return np.asarray(np.bincount(self._independent, self.weights), float)

    @cached_property
    def count(self) -> int:
        """How many independent rows, groups or time blocks carry weight."""
        return int(np.count_nonzero(self._independent_weights))

    @cached_property
    def effective_count(self) -> float:
        """How many of equal weight they are worth (Kish)."""
        return float(1 / (self._independent_weights**2).sum())

    @cached_property
    def _by_row(self) -> Floats:
        return np.asarray(np.bincount(self.scoring.splits.held, self.weights, self.scoring.splits.rows), float)

    @cached_property
    def rows(self) -> int:
        """How many distinct rows that carry weight were held out."""
        return int(np.count_nonzero(self._by_row))

    @cached_property
    def class_rows(self) -> Ints:
        """The number of scored rows in each class."""
        target = self.scoring.target
        return np.bincount(target.y[self._by_row > 0], minlength=target.classes)

    @cached_property
    def trials(self) -> float:
        """The most coin flips that a metric in [0, 1] can be worth here. A metric of classes hangs on the rare ones."""
        metric, target = self.scoring.metric, self.scoring.target
        if isinstance(metric, RowMetric):
            return float(1 / (self._by_row**2).sum())
        if metric.of_one_class and target.positive is not None:
            return float(min(self.rows, 2 * metric.deciding_rows(self.class_rows, target.positive)))
        present = self.class_rows[self.class_rows > 0]
        return float(len(present) ** 2 / (1 / present).sum())


@lru_cache(maxsize=1)  # Nearly all large tables have the most clusters and the default seed.
def _resamples(clusters: int, seed: int) -> Resamples:
    counts = resample_counts(clusters, _RESAMPLES, np.random.default_rng([seed, 1]))
    counts = counts[(counts == 0).any(axis=1)]
    absent = (counts == 0).astype(float)
    counts.flags.writeable = absent.flags.writeable = False
    return Resamples(counts, absent)


def resample_counts(size: int, resamples: int, random: np.random.Generator) -> Floats:
    """How often each of `size` things is drawn when `size` are drawn with replacement. [resamples, size]"""
    draws = random.integers(size, size=(resamples, size)) + size * np.arange(resamples)[:, None]
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)
