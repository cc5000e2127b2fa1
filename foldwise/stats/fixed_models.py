"""Intervals for models that are judged one by one on held-out rows, with no correction for a choice among them."""

import numpy as np

from foldwise.arrays import Floats
from foldwise.stats.cluster_losses import ClusterLosses
from foldwise.stats.interval_checks import Widening, why_no_interval
from foldwise.stats.intervals import interval
from foldwise.stats.losses import is_root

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
