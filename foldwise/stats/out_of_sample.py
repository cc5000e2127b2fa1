"""E_out of g: the corrected estimate with its interval, and the notices that they give rise to."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from foldwise.numerics.arrays import Floats
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import OutOfSample
from foldwise.stats.cluster_losses import ClusterLosses
from foldwise.stats.interval_checks import Widening, why_no_interval, widening_for
from foldwise.stats.intervals import interval, quantile
from foldwise.stats.losses import is_root
from foldwise.stats.optimism import Choices, correct
from foldwise.stats.sampling import Sampling

# A resample leaves out 1/e of the clusters, whose mean then deviates by √(e − 1) standard errors. The margin also
# pays for what no resampling of losses sees: the folds' fits share rows, and g is yet another fit.
_INFLATION = float(np.sqrt(np.e - 1))
# An error rate needs less: the spread of its rows already includes that of the classes' shares.
_INFLATION_OF_RATES = 1.2

_FLATTERY = 1.25  # In standard errors. Pure noise shows about 2.

NO_SPREAD = "Every scored row has the same loss, so nothing shows how far new rows may differ. Score more rows."


@dataclass(frozen=True)
class ErrorEstimate:
    """`mean` and `top` are on the scale of the clustered losses' losses."""

    e_out: OutOfSample
    mean: float | None
    top: float
    widening: Widening
    notices: list[Notice]


def estimate_error(choices: Choices, held: Floats, baseline: float) -> ErrorEstimate:
    """`held` are the chosen model's predictions [1, width, rows]."""
    clustered, chosen, sampling = choices.losses, choices.chosen, choices.losses.sampling
    if len(clustered.weights) < 2:
        alone = float(clustered.means[chosen]) if len(clustered.sums) == 1 else None
        return _without_interval(clustered, alone, "none", why_no_interval(sampling) or NO_SPREAD)
    corrected, method = correct(choices, baseline), f"bootstrap bias correction over {sampling.kind}"
    if reason := why_no_interval(sampling):
        return _without_interval(clustered, corrected.mean, method, reason)
    widening, deviation = widening_for(sampling, held), corrected.deviation
    metric = sampling.scoring.metric
    inflation = _INFLATION_OF_RATES if metric.ceiling and metric.is_mean else _INFLATION
    if metric.ceiling and sampling.kind == "rows":
        # With so many ties, winners change at every resample; their spread would only widen an interval that covers.
        deviation = inflation * float(clustered.std_errors(clustered.deviations[chosen]))
    if sampling.scoring.splits.is_sampled:
        # So many more rows may gain nothing, or twice what was foreseen, and that can outweigh the holdout's noise.
        deviation = float(np.hypot(deviation, corrected.gain / 2))
    ends = interval(sampling, corrected.mean, deviation, widening, inflation)
    if ends is None:
        return _without_interval(clustered, corrected.mean, method, NO_SPREAD)
    estimate, low, high = map(clustered.error, (corrected.mean, *ends))
    caveat = " ".join(notice.message for notice in widening.notices) or None
    e_out = OutOfSample(estimate=estimate, low=low, high=high, method=method, caveat=caveat)
    return ErrorEstimate(e_out, corrected.mean, ends[1], widening, list(widening.notices))


def for_next_origin(e_out: OutOfSample, sampling: Sampling, held: Floats) -> OutOfSample:
    """A forecast's estimate, with an interval that also holds the error of one more horizon.

    All the steps from one origin are hard or easy together. So it is widened to Student's prediction interval for the
    logarithm of one more backtest's error. Two backtests get the quantile of three, since theirs is beyond any use.
    """
    scoring, count = sampling.scoring, len(sampling.scoring.splits)
    spans = [scoring.splits.span(split, split + 1) for split in range(count)]
    errors = np.log([scoring.metric.error(scoring.held_target.take(span), held[..., span])[0] for span in spans])
    if e_out.estimate is None or e_out.low is None or e_out.high is None or count < 2 or not np.isfinite(errors).all():
        return e_out
    reach = np.exp(special.stdtrit(max(count - 1, 2), 0.975) * errors.std(ddof=1) * np.sqrt(1 + 1 / count))
    ends = {"low": min(e_out.low, e_out.estimate / reach), "high": max(e_out.high, e_out.estimate * reach)}
    return e_out.model_copy(update={name: float(end) for name, end in ends.items()})


def refit_gain(sampling: Sampling, e_cv: float, e_in: float | None) -> float:
    """The share of the held-out loss that g's further rows should remove.

    On n rows the two learning curves lie about c/n above and below their common limit. So half of their distance is
    what more rows can remove, and N rows remove 1 − n/N of that. In time order none is counted on, since the future
    may differ from the past by more.
    """
    if sampling.times is not None or e_in is None or not 0 <= e_in < e_cv:
        return 0.0
    splits, power = sampling.scoring.splits, 2 if is_root(sampling.scoring.metric) else 1
    return float((1 - (e_in / e_cv) ** power) / 2 * (1 - splits.fewest_training_rows / splits.rows))


def _without_interval(clustered: ClusterLosses, mean: float | None, method: str, reason: str) -> ErrorEstimate:
    estimate = None if mean is None else clustered.error(mean)
    e_out = OutOfSample(estimate=estimate, low=None, high=None, method=method, caveat=reason)
    return ErrorEstimate(
        e_out,
        mean,
        np.inf,
        Widening(),
        [Notice(code="no_interval", message=f"The error to expect has no interval. {reason}")],
    )


def search_too_large(clustered: ClusterLosses, chosen: int, found: ErrorEstimate, candidates: int) -> list[Notice]:
    """If choosing clearly flattered m*, or there are over two candidates for each held-out row."""
    sampling, seen = clustered.sampling, float(clustered.expected_errors[chosen])
    spread = clustered.std_errors(clustered.deviations[chosen]) if sampling.count > 1 else np.inf
    flattered = found.mean is not None and found.mean - seen > max(_FLATTERY * spread, 1e-9 * seen)
    if not (flattered or candidates > 2 * sampling.rows):
        return []
    effect = "and some will look good by luck"
    if flattered and found.e_out.estimate is not None:
        effect = (
            f"and luck made the winner's error look about {found.e_out.estimate - clustered.error(seen):.2g} too low"
        )
    more = (
        'use the scheme "vfold", '
        if sampling.times is None and 2 * sampling.rows < sampling.scoring.splits.rows
        else ""
    )
    message = (
        f"{candidates:,} candidates were compared on {sampling.rows:,} held-out rows, {effect}. Report the "
        "error to expect (`e_out`), not the winner's validation error. "
        f'For a steadier choice, {more}try fewer candidates, set "rule": "one_se", or add rows.'
    )
    return [Notice(code="search_too_large", message=message)]


def no_better_than_baseline(
    clustered: ClusterLosses, chosen: int, found: ErrorEstimate, baseline: ClusterLosses, is_forecast: bool = False
) -> list[Notice]:
    """If the corrected error is not below that of the best constant in `baseline` by more than chance would put it."""
    if found.mean is None:
        return []
    best = int(baseline.expected_errors.argmin())
    spread = (
        clustered.std_errors(clustered.deviations[chosen] - baseline.deviations[best])
        if len(clustered.weights) > 1
        else 0
    )
    constant = float(baseline.expected_errors[best])
    if constant - found.mean > max(quantile(clustered.sampling) * spread, 1e-9 * constant):
        return []
    metric = clustered.sampling.scoring.metric
    remedy = "Add features that bear on the target, add rows, or try other learners"
    if metric.name in ("error_rate", "accuracy"):
        remedy += '; if one class is rare, the metric "roc_auc" or "log_loss" can show what this one hides'
    guess, best_guess = (
        ("the seasonal naive forecast", "that") if is_forecast else ("a constant prediction", "the best constant")
    )
    message = (
        f"These rows do not show that the model beats {guess}: its error should be about "
        f"{clustered.error(found.mean):.3g}, against {clustered.error(constant):.3g} for {best_guess}. {remedy}."
    )
    return [Notice(code="no_better_than_baseline", message=message)]
