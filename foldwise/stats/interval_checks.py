"""Signs in one model's held-out losses that an interval cannot be given, or must be wider than usual."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from foldwise.metrics.registry import FUNCTION, RankingMetric, RowMetric
from foldwise.numerics.arrays import Floats
from foldwise.schemas.notices import Notice
from foldwise.stats.sampling import Sampling
from foldwise.stats.tails import heavy_tails

_FEWEST = {"rows": 10, "groups": 5, "time blocks": 10}
_FEWEST_OF_A_CLASS = 5
_MOST_VARIANCE_MISSED = 0.1


@dataclass(frozen=True)
class Widening:
    """What widens an interval, and the notices that say so."""

    skew: float = 0.0
    """The skewness of the mean loss if the losses are heavy-tailed, else 0."""
    factor: float = 1.0
    """How much more the losses differ between folds or times than independence allows, as a ratio of deviations."""
    notices: tuple[Notice, ...] = ()


def why_no_interval(sampling: Sampling) -> str | None:
    """The reason and the remedy, if too little was held out."""
    kind, fewest = sampling.kind, _FEWEST[sampling.kind]
    things = "distinct times" if kind == "time blocks" else kind
    if sampling.count < fewest:
        return f"An interval needs at least {fewest} scored {things}, and there are {sampling.count}. Score more."
    if sampling.effective_count < fewest / 2:
        return (
            f"A few {things} carry nearly all the weight: the {sampling.count:,} are worth "
            f"{sampling.effective_count:.1f} of equal weight. Even out the weights, or add {things}."
        )
    metric, target = sampling.scoring.metric, sampling.scoring.target
    if isinstance(metric, RowMetric) or metric.name == FUNCTION:
        return None
    if metric.of_one_class and target.positive is not None:
        rare: float = metric.deciding_rows(sampling.class_rows, target.positive)
    else:
        rare = sampling.class_rows.min() if target.classes == 2 else np.median(sampling.class_rows)
    if rare < _FEWEST_OF_A_CLASS:
        return (
            f"An interval of {metric.name} needs at least {_FEWEST_OF_A_CLASS} scored rows of a class, and there are "
            f"{int(rare)}. Add rows of the rare class."
        )
    return None


def widening_for(sampling: Sampling, held: Floats) -> Widening:
    """The widening that one model's predictions [1, width, rows] call for in its interval."""
    if sampling.scoring.metric.name == FUNCTION:  # It has no losses of single rows to look at.
        return Widening()
    losses = sampling.row_losses(held)[0]
    deviations = sampling.weights * (losses - sampling.weights @ losses)
    if not np.abs(deviations).max() > 0:
        return Widening()
    deviations /= np.abs(deviations).max()
    skew, tails = heavy_tails(sampling, held, deviations)
    widening, drift = _drift(sampling, deviations) if sampling.times is not None else _folds(sampling, deviations)
    return Widening(skew, widening, (*tails, *drift))


def _drift(sampling: Sampling, deviations: Floats) -> tuple[float, list[Notice]]:
    blocks = np.asarray(np.bincount(sampling.clusters, deviations), float)
    alike, signs = _autocorrelation(blocks), []
    if alike >= 1.645 / np.sqrt(len(blocks)):
        signs.append((np.sqrt((1 + alike) / (1 - alike)), "stretches", alike))
    # A dozen stretches seldom show a slow drift, but the many single times do.
    series = np.asarray(np.bincount(sampling.time_places, deviations), float)
    if (memory := _autocorrelation(series)) >= 2.33 / np.sqrt(len(series)):
        missed = _variance_missed(memory, len(series) / len(blocks))
        if missed > _MOST_VARIANCE_MISSED:
            signs.append((1 / np.sqrt(1 - missed), "times", memory))
    if not signs:
        return 1.0, []
    widening, things, correlation = max(signs)
    message = (
        f"The error drifts over time: neighbouring {things} have a correlation of {correlation:.2f}. The interval was "
        "widened, but it holds only if the future is like the past. Go by the last of the best candidate's "
        "`fold_errors`, and test the model on later rows."
    )
    return float(widening), [Notice(code="error_drifts", message=message)]


def _autocorrelation(deviations: Floats) -> float:
    return float(deviations[1:] @ deviations[:-1]) / max(float(deviations @ deviations), 1e-300)


def _variance_missed(memory: float, length: float) -> float:
    """The share of the variance of an AR(1) series' mean that independent stretches of this length do not see."""
    return float(2 * memory * (1 - memory**length) / ((1 - memory**2) * length))


def _folds(sampling: Sampling, deviations: Floats) -> tuple[float, list[Notice]]:
    splits = sampling.scoring.splits
    folds, ranked = len(splits), isinstance(sampling.scoring.metric, RankingMetric)
    if ranked or folds < 2 or splits.repeats > 1 or sampling.count < 2 * folds:
        return 1.0, []
    between, within = np.add.reduceat(deviations, splits.starts[:-1]), np.bincount(sampling.clusters, deviations)
    ratio = between @ between / max(within @ within, np.finfo(float).eps) * folds / (folds - 1)
    if special.chdtrc(folds - 1, ratio * (folds - 1)) > 0.001:
        return 1.0, []
    message = (
        f"The folds' errors differ {np.sqrt(ratio):.1f} times as much as independent {sampling.kind} would make them, "
        "so the interval was widened. If the folds are sites, people or periods, name a `group_column` or use the "
        'scheme "time_series"; if the rows are merely sorted, shuffle them.'
    )
    widening = np.sqrt(ratio) * special.stdtrit(folds - 1, 0.975) / special.ndtri(0.975)
    return float(widening), [Notice(code="folds_differ", message=message)]
