"""The error of a choice, less the optimism of choosing: BBC-CV (Tsamardinos, Greasidou and Borboudakis, 2018).

Draw clusters with replacement, choose a winner on those drawn, and score it on those not drawn. No model is fitted.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.arrays import Ints
from foldwise.stats.cluster_losses import ClusterLosses

# Rows are both trained on and validated, so a chance pattern shows on both sides of a resample. On pure noise about
# a quarter of the optimism survives, which is a third of what the bootstrap finds.
_UNSEEN_ON_NOISE = 1 / 3


@dataclass(frozen=True)
class Corrected:
    """On the scale of the clustered losses' losses."""

    mean: float
    deviation: float
    """Of the winners' losses on the clusters not drawn."""


def correct(clustered: ClusterLosses, chosen: int, rule: str, baseline: float) -> Corrected:
    """The clustered losses' candidates stand simplest first; `chosen` is m*'s place, and `baseline` the constant's mean loss."""
    winners, places = np.unique(_winners(clustered, rule), return_inverse=True)
    sums, recency = clustered.sums[winners], clustered.sampling.recency
    if clustered.sampling.scoring.metric.ceiling is None:
        # A rival that explodes on one row wins whenever that row is not drawn. That says nothing of m*.
        sums = np.minimum(sums, (clustered.sums[chosen] / clustered.weights).max() * clustered.weights)
    totals = np.vstack([sums, clustered.weights]) * recency @ clustered.sampling.resamples.absent.T
    unseen = (totals[:-1] / totals[-1]).T  # [resamples, winners]
    unseen += sums @ recency - unseen.mean(axis=0)  # Removes the noise of drawing: a sure winner keeps its E_cv.
    scores = unseen[np.arange(len(places)), places]
    mean, deviation, seen = float(scores.mean()), float(scores.std()), float(clustered.expected_errors[chosen])
    if deviation > 0 and mean > seen and mean < baseline and len(clustered.sampling.scoring.splits) > 1:
        like_noise = np.exp(-0.5 * np.square((baseline - mean) / deviation))
        mean = min(baseline, mean + _UNSEEN_ON_NOISE * like_noise * (mean - seen))
    if rule == "min":
        mean = max(mean, seen)
    return Corrected(float(np.clip(mean, 0, clustered.sampling.scoring.metric.ceiling)), deviation)


def _winners(clustered: ClusterLosses, rule: str) -> Ints:
    drawn = np.divide(*clustered.resampled)  # [resamples, candidates]
    least = drawn.min(axis=1)
    bar = least + 1e-9 * np.abs(least)
    if rule == "one_se":
        bar += np.nan_to_num(clustered.std_errors(clustered.deviations), posinf=0)[drawn.argmin(axis=1)]
    return np.asarray((drawn <= bar[:, None]).argmax(axis=1))
