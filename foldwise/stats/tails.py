"""Whether losses are heavy-tailed. The samples that mislead most lack the tail, so milder signs of it count too."""

import numpy as np

from foldwise.metrics.registry import RowMetric
from foldwise.numerics.arrays import Floats
from foldwise.schemas.notices import Notice
from foldwise.stats.sampling import Sampling

# A mean's skewness is its rows' over √rows. Past this an ordinary interval misses too often.
_SKEW_OF_MEAN = 0.3
# Squared normal errors have a skewness of 2.8, and a mean that is 2.2 times their median.
_SKEW_OF_ROWS = 4.0
_NORMAL_MEAN_OVER_MEDIAN = 2.2
_SKEW_OF_TARGET = 0.75

_REMEDIES = {
    "log_loss": 'Use the metric "brier", or stronger regularisation',
    "cost": "Add rows of the class that is dearest to miss",
    "mape": 'Use the metric "rmsle" or "mae", which targets near 0 do not dominate',
    **dict.fromkeys(["mae", "pinball"], "Predict the target's logarithm, or add rows"),
    **dict.fromkeys(["rmsle", "poisson_deviance", "gamma_deviance"], "Look at the worst rows, or add rows"),
}
_REMEDY = 'Use the metric "mae", predict the target\'s logarithm, or add rows'


def heavy_tails(sampling: Sampling, held: Floats, deviations: Floats) -> tuple[float, list[Notice]]:
    """The skewness of the mean loss to allow for, and a notice; 0 and none if the tails are light.

    `held` is one model's predictions [1, width, rows], and `deviations` how far each moves the mean loss.
    """
    scoring, metric = sampling.scoring, sampling.scoring.metric
    if not isinstance(metric, RowMetric) or metric.ceiling or metric.name == "brier":
        return 0.0, []
    skew = _skew_of_sum(np.asarray(np.bincount(scoring.splits.held, deviations), float))
    regression, y, predicted = metric.task == "regression", scoring.held_target.y, held[0, 0]
    if skew > _SKEW_OF_MEAN and (
        skew * np.sqrt(sampling.rows) > _SKEW_OF_ROWS or (regression and _peaked(predicted - y, sampling.rows))
    ):
        losses = np.sort(
            np.bincount(scoring.splits.held, sampling.weights * metric.losses(scoring.held_target, held)[0])
        )
        worst = max(2, sampling.rows // 100)
        share = losses[-worst:].sum() / losses.sum()
        seen = (
            f"The losses are heavy-tailed: the worst {worst:,} of {sampling.rows:,} rows make {share:.0%} of the error"
        )
    elif regression and skew > _SKEW_OF_MEAN / 2 and _misses_follow_a_tail(y, predicted, sampling.rows):
        seen = "The target is skewed, and the misses grow along its long tail"
    else:
        return 0.0, []
    message = (
        f"{seen}. New rows may hold larger misses than any seen here, so the interval's top was raised, and may still "
        f"be too low. {_REMEDIES.get(metric.name, _REMEDY)}."
    )
    return max(skew, _SKEW_OF_MEAN), [Notice(code="heavy_tails", message=message)]


def _standardised(values: Floats) -> Floats:
    """Centred, and of length 1 unless they are all equal."""
    centred = values - values.mean()
    return np.asarray(centred / (np.linalg.norm(centred) or 1))


def _skew_of_sum(terms: Floats) -> float:
    standardised = _standardised(terms)
    return float(standardised**2 @ standardised)


def _peaked(misses: Floats, rows: int) -> bool:
    """Whether the typical miss is too small, beside their mean square, for normal errors."""
    squares = misses**2
    return bool(squares.mean() > _NORMAL_MEAN_OVER_MEDIAN * np.exp(4 / np.sqrt(rows)) * np.median(squares))


def _misses_follow_a_tail(y: Floats, predicted: Floats, rows: int) -> bool:
    """Whether the target is clearly skewed, and the size of a miss correlates with the prediction in that direction."""
    skew = _skew_of_sum(y) * np.sqrt(len(y))
    growth = np.sign(skew) * _standardised(predicted) @ _standardised(np.abs(predicted - y))
    return bool(abs(skew) > max(_SKEW_OF_TARGET, 3 * np.sqrt(6 / rows)) and growth > 1.28 / np.sqrt(rows))
