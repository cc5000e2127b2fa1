"""Intervals and tests of models on held-out rows, with no correction for a choice among them."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from foldwise.numerics.arrays import Floats
from foldwise.stats.cluster_losses import ClusterLosses
from foldwise.stats.interval_checks import Widening, why_no_interval
from foldwise.stats.intervals import interval
from foldwise.stats.losses import is_root
from foldwise.stats.sampling import Sampling

Ends = tuple[float, float] | tuple[None, None]

# The folds' fits share rows, so an error varies more than its rows show.
_INFLATION = 1.2


def std_errors_of(clustered: ClusterLosses) -> Floats:
    """The standard error of each model's mean loss, allowing for the folds' shared training rows."""
    return _INFLATION * clustered.std_errors(clustered.deviations)


def intervals_around(errors: Floats, clustered: ClusterLosses, widening: Widening) -> list[Ends]:
    """The 95% interval around each model's error. It reads only the clusters' sums, so many models cost little."""
    sampling = clustered.sampling
    if why_no_interval(sampling):
        return [(None, None)] * len(errors)

    def ends(mean: float, deviation: float) -> Ends:
        found = interval(sampling, mean, deviation, widening, _INFLATION) if np.isfinite(mean + deviation) else None
        return (clustered.error(found[0]), clustered.error(found[1])) if found else (None, None)

    means = errors**2 if is_root(sampling.scoring.metric) else errors
    return list(map(ends, means.tolist(), std_errors_of(clustered).tolist()))


def p_values_of_worse(parts: Sequence[ClusterLosses], weights: Floats) -> list[float]:
    """For one model on several sets of rows, the one-sided p-value of each set's mean loss against the mean of all.

    A bounded metric gets the binomial tail, since a few mistakes are far from normal. Any other gets Student's, on the
    logarithm, as its interval does.
    """
    shares, means = weights / weights.sum(), np.array([part.means[0] for part in parts])
    variances, whole = np.array([std_errors_of(part)[0] for part in parts]) ** 2, float(shares @ means)
    of_differences = (1 - 2 * shares) * variances + shares**2 @ variances

    def p_value(sampling: Sampling, mean: float, variance: float, share: float) -> float:
        if not mean > whole * (1 + 1e-9) > 0:
            return 1.0
        if not (ceiling := sampling.scoring.metric.ceiling):
            t = np.log(mean / whole) * mean / np.sqrt(variance) if variance > 0 else np.inf
            return float(special.stdtr(max(sampling.effective_count - 1, 1), -t))
        rate = min(mean / ceiling, 1.0)
        seen = rate * (1 - rate) * ceiling**2 / variance if rate < 1 and variance > 0 else sampling.effective_count
        trials = min(seen, sampling.trials / _INFLATION**2 / (1 - share))
        return float(special.betainc(rate * trials, (1 - rate) * trials + 1, min(whole / ceiling, 1.0)))

    return list(map(p_value, (part.sampling for part in parts), means, of_differences, shares))
