"""The standard error of an E_cv that has no folds to differ: a single split, or a pooled metric."""

import numpy as np

from foldwise.metrics.registry import FUNCTION
from foldwise.numerics.arrays import Floats
from foldwise.resampling.scoring import Scoring
from foldwise.stats.losses import is_root, row_losses
from foldwise.stats.sampling import resample_counts

_RESAMPLES, _RESAMPLES_OF_A_FUNCTION = 400, 40
_MOST_ROWS_TO_RESAMPLE = 5_000


def std_errors(scoring: Scoring, held: Floats, seed: int) -> Floats:
    """Each candidate's standard error, from predictions [candidates, width, rows]; NaN where there is none.

    For a single split it is the sample deviation of the rows' losses over √K. A pooled metric is bootstrapped; on
    many rows the bootstrap's limit, the same deviation of the rows' influences, takes its place.
    """
    weights = scoring.row_weights
    rows = np.count_nonzero(weights)
    if rows < 2:
        return np.full(len(held), np.nan)
    with np.errstate(all="ignore"):
        if scoring.metric.name == FUNCTION:
            return _bootstrap_deviation(scoring, held, weights, seed, _RESAMPLES_OF_A_FUNCTION)
        if scoring.pooled and len(weights) <= _MOST_ROWS_TO_RESAMPLE:
            return _bootstrap_deviation(scoring, held, weights, seed, _RESAMPLES)
        losses = row_losses(scoring, held, weights)
        means = losses @ weights
        spread = np.sqrt((losses - means[:, None]) ** 2 @ weights**2 * rows / (rows - 1))
        return np.where(means > 0, spread / (2 * np.sqrt(means)), 0) if is_root(scoring.metric) else spread


def _bootstrap_deviation(scoring: Scoring, held: Floats, weights: Floats, seed: int, resamples: int) -> Floats:
    counts = resample_counts(len(weights), resamples, np.random.default_rng(seed))
    drawn = counts[counts @ weights > 0] * weights
    return np.asarray(scoring.metric.errors(scoring.held_target, held, drawn).std(axis=0, ddof=1))
