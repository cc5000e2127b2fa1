"""The interval of E_test. One fixed model meets rows that it never saw, so nothing needs correcting."""

import numpy as np

from foldwise.metrics.registry import Metric
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints
from foldwise.resampling.scoring import Scoring
from foldwise.resampling.splits import Splits
from foldwise.schemas.notices import Notice
from foldwise.stats.cluster_losses import ClusterLosses
from foldwise.stats.interval_checks import why_no_interval, widening_for
from foldwise.stats.intervals import interval
from foldwise.stats.out_of_sample import NO_SPREAD
from foldwise.stats.sampling import Sampling


def e_test_interval(
    metric: Metric, target: Target, held: Floats, groups: Ints | None, times: Ints | None, seed: int
) -> tuple[float | None, float | None, list[Notice]]:
    """The 95% interval and reasons to doubt it, from g's predictions [1, width, rows]."""
    rows = len(target.y)
    sampling = Sampling(Scoring(metric, target, Splits.of(rows, [np.arange(rows)])), seed, groups, times)
    if not (reason := why_no_interval(sampling)):
        with np.errstate(all="ignore"):
            clustered, widening = ClusterLosses.of(sampling, [held]), widening_for(sampling, held)
            mean, deviation = float(clustered.means[0]), float(clustered.std_errors(clustered.deviations[0]))
        if np.isfinite(mean) and (ends := interval(sampling, mean, deviation, widening)):
            return clustered.error(ends[0]), clustered.error(ends[1]), list(widening.notices)
    return None, None, [Notice(code="no_interval", message=f"The test has no interval. {reason or NO_SPREAD}")]
