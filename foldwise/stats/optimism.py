"""The error of a choice, less the optimism of choosing: BBC-CV (Tsamardinos, Greasidou and Borboudakis, 2018).

Draw clusters with replacement, choose a winner on those drawn, and score it on those not drawn. No model is fitted.
"""

from dataclasses import dataclass

import numpy as np

from foldwise.numerics.arrays import Ints
from foldwise.stats.cluster_losses import ClusterLosses

# Rows are both trained on and validated, so a chance pattern shows on both sides of a resample, and on pure noise a
# quarter of the optimism survives. Where a model is near the baseline, the correction grows by up to this many times.
_UNSEEN_ON_NOISE = 1.5


@dataclass(frozen=True)
class Choices:
    """Some models' losses, with the model that all the rows chose and the one that each resample did."""

    losses: ClusterLosses
    chosen: int
    winners: Ints
    """For every resample, or for the first few where choosing is costly."""
    is_lowest: bool
    """Whether the chosen one was picked for its low loss, which can then only flatter it."""
    refit_gain: float = 0.0
    """The share of its loss that g may shed by learning from all rows, if there is a signal to learn."""


@dataclass(frozen=True)
class Corrected:
    """On the scale of the rows' losses."""

    mean: float
    deviation: float
    """Of the winners' losses on the clusters not drawn."""
    gain: float
    """What was taken off the mean for the further rows that the final model learns from."""


def correct(choices: Choices, baseline: float) -> Corrected:
    """`baseline` is the best constant's mean loss."""
    clustered, chosen, count = choices.losses, choices.chosen, len(choices.winners)
    sampling, (models, places) = clustered.sampling, np.unique(choices.winners, return_inverse=True)
    sums, recency = clustered.sums[[*models, chosen]], sampling.recency
    if sampling.scoring.metric.ceiling is None and sampling.scoring.metric.name != "cost":
        # A rival that explodes on one row wins whenever that row is not drawn. That says nothing of m*.
        sums = np.minimum(sums, (sums[-1] / clustered.weights).max() * clustered.weights)
    totals = np.vstack([sums, clustered.weights]) * recency @ sampling.resamples.absent.T
    unseen = (totals[:-1] / totals[-1]).T  # [resamples, models]
    # This removes the noise of drawing, so that a sure winner keeps its E_cv.
    unseen += sums @ recency - unseen[:count].mean(axis=0)
    scores = unseen[np.arange(count), places]
    mean, deviation, seen = float(scores.mean()), float(scores.std()), float(clustered.expected_errors[chosen])
    if count < len(unseen):  # A few resamples show how winners differ from the chosen one, and all how that one varies.
        deviation = float(np.hypot(unseen[:, -1].std(), (scores - unseen[:count, -1]).std()))
    if deviation > 0 and mean > seen and mean < baseline:
        like_noise = np.exp(-0.5 * np.square((baseline - mean) / deviation)) * (len(sampling.scoring.splits) > 1)
        mean = min(baseline, mean + _UNSEEN_ON_NOISE * like_noise * (mean - seen))
    if choices.is_lowest:
        mean = max(mean, seen)
    # More rows help only as far as the model beats a constant.
    share = choices.refit_gain * (1 - mean / baseline) if mean < baseline else 0
    return Corrected(float(np.clip(mean * (1 - share), 0, sampling.scoring.metric.ceiling)), deviation, mean * share)


def winners(clustered: ClusterLosses, rule: str) -> Ints:
    """The place of each resample's m* among candidates that stand simplest first."""
    drawn = np.divide(*clustered.resampled)  # [resamples, candidates]
    least = drawn.min(axis=1)
    bar = least + 1e-9 * np.abs(least)
    if rule == "one_se":
        bar += np.nan_to_num(clustered.std_errors(clustered.deviations), posinf=0)[drawn.argmin(axis=1)]
    return np.asarray((drawn <= bar[:, None]).argmax(axis=1))
