"""Paired comparisons on the same held-out rows: who else might be best, and how far two candidates differ."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from foldwise.stats.cluster_losses import ClusterLosses
from foldwise.stats.intervals import quantile
from foldwise.stats.losses import is_root

# The folds' fits share rows, so differences vary more than their rows show.
_MARGIN = 1.25


def ruled_out(clustered: ClusterLosses, top: float, widening: float) -> NDArray[np.bool_]:
    """Whether each candidate is worse than the leader by a test that allows for them all, or lies above `top`.

    The test compares each paired z with the 95% point of the largest z in a resample (max-t).
    """
    means, leader, (sums, weights) = clustered.means, clustered.means.argmin(), clustered.resampled
    differences, spreads = (
        means - means[leader],
        clustered.std_errors(clustered.deviations - clustered.deviations[leader]),
    )
    distinct = spreads > 1e-12 * np.abs(means)  # Any other differs from the leader by rounding alone.
    scaled = (sums - sums[:, leader, None] - differences * weights)[:, distinct] / spreads[distinct]
    largest = np.quantile(scaled.max(axis=1, initial=0), 0.95)
    critical = _MARGIN * widening * max(largest, 1.645) * quantile(clustered.sampling) / special.ndtri(0.975)
    behind = differences > 1e-9 * np.abs(means)
    return np.asarray(behind & ((differences > critical * spreads) | (clustered.expected_errors > top)))


def difference_margin(pair: ClusterLosses) -> float:
    """Half the width of a 95% interval for the difference of two candidates' errors."""
    deviations, metric = pair.deviations, pair.sampling.scoring.metric
    if is_root(metric):
        deviations = np.nan_to_num(deviations / (2 * np.sqrt(pair.means))[:, None])
    spread = _MARGIN * pair.std_errors(deviations[0] - deviations[1])
    # Two classifiers that agree on these rows need not on the next, so one more disagreement is counted.
    unseen = 1 / pair.sampling.trials if metric.ceiling and metric.needs == "predictions" else 0
    return float(quantile(pair.sampling) * np.hypot(spread, unseen))
