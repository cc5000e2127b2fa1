"""What comes between the members' mean and g's answer: calibration, and then a threshold."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from foldwise.analysis.ensembles import mean_predictions
from foldwise.decisions.calibration import KEEP_LABELS, METHODS, Calibrator, validated_log_losses
from foldwise.decisions.least_cost import LeastCostRule
from foldwise.decisions.thresholds import flagged_codes, positive_scores
from foldwise.errors import shown
from foldwise.execution.results import ResampleResults
from foldwise.learners import learner_of
from foldwise.metrics.prediction_format import UNSEEN_CLASS_SCORE, PredictionFormat
from foldwise.model.parts.ensemble import LOWEST_SCORE
from foldwise.model.recipe import ModelRecipe
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Params
from foldwise.schemas.decisions import Calibration, CalibrationMethod, ThresholdGoal
from foldwise.schemas.notices import Notice
from foldwise.stats.sampling import Sampling

_FEWEST_ROWS, _MOST_CELLS = 3_000, 60_000
_FEWEST_OF_A_CLASS, _FEWEST_CLUSTERS = 10, 5


def have_probabilities(candidates: Iterable[Params]) -> bool:
    return all(learner_of(params).has_probabilities for params in candidates)


def choose_calibration(
    sampling: Sampling, layout: PredictionFormat, held: Floats, likely: bool, rising: bool = False
) -> Calibration:
    """The best method for one model's predictions [width, rows], by folds that keep groups and times together.

    No method is tried that could erase a class of which these predictions say little.
    """
    rows, scale = _calibration_rows(sampling, layout)
    scores, y = _scores(layout, held[:, rows], likely), sampling.scoring.held_target.y[rows]
    weights = sampling.weights[rows] * scale
    methods = [method for method in METHODS if likely or method != "none"]
    if _is_seldom(sampling, layout, rows, y).any():
        methods = [method for method in methods if method in KEEP_LABELS]
    elif (unnamed := _is_seldom(sampling, layout, rows, scores.argmax(axis=1))).any():
        # Fitted to all rows, the model may be sure of a class that the folds' models hardly ever predicted.
        fits = (Calibrator.fit(method, likely, scores, y, weights, rising) for method in methods)
        methods = [fit.method for fit in fits if fit.keeps(layout.classes)[unnamed].all()]
    losses = validated_log_losses(methods, likely, scores, y, weights, sampling.folds[rows], rising)
    return Calibration(method=min(losses, key=losses.__getitem__), log_loss=dict(losses.items()))


def _calibration_rows(sampling: Sampling, layout: PredictionFormat) -> tuple[Ints, Floats]:
    """A subsample without the rows whose class their fold never learnt, since the final model learns every class."""
    rows, scale = sampling.subsample(max(_FEWEST_ROWS, _MOST_CELLS // layout.classes))
    splits, y = sampling.scoring.splits, sampling.scoring.target.y
    split, held = np.repeat(np.arange(len(splits)), splits.sizes), y[splits.held]
    if splits.training is None:
        cells = split * layout.classes + held
        learnt = (np.bincount(y)[held] > np.bincount(cells)[cells])[rows]
    else:
        counts = np.array([np.bincount(y[splits.train(each)], minlength=layout.classes) for each in range(len(splits))])
        learnt = counts[split[rows], held[rows]] > 0
    return (rows[learnt], scale[learnt]) if len(np.unique(sampling.folds[rows[learnt]])) > 1 else (rows, scale)


def _is_seldom(sampling: Sampling, layout: PredictionFormat, rows: Ints, codes: Ints) -> NDArray[np.bool_]:
    """Whether few rows, or few groups or stretches of time, have each class among these codes. [classes]"""

    def distinct(things: Ints) -> Ints:
        return np.bincount(np.unique(things * layout.classes + codes) % layout.classes, minlength=layout.classes)

    few_rows = distinct(sampling.scoring.splits.held[rows]) < _FEWEST_OF_A_CLASS
    return few_rows | (distinct(sampling.clusters[rows].astype(np.intp)) < min(_FEWEST_CLUSTERS, sampling.count))


def fit_calibrator(
    sampling: Sampling,
    layout: PredictionFormat,
    held: Floats,
    likely: bool,
    method: CalibrationMethod,
    weights: Floats,
    rising: bool = False,
) -> Calibrator | None:
    """The fitted calibrator, or None where the probabilities stay as they are."""
    if method == "none" and likely:
        return None
    rows, scale = _calibration_rows(sampling, layout)
    scores, y = _scores(layout, held[:, rows], likely), sampling.scoring.held_target.y[rows]
    return Calibrator.fit("sigmoid" if method == "none" else method, likely, scores, y, weights[rows] * scale, rising)


def calibrated(layout: PredictionFormat, held: Floats, calibrator: Calibrator | None) -> Floats:
    if calibrator is None:
        return held
    probabilities = calibrator.probabilities(_scores(layout, held, calibrator.likely)).T
    return layout.of_probabilities(probabilities, np.arange(layout.classes))


def _scores(layout: PredictionFormat, held: Floats, likely: bool) -> Floats:
    scores = layout.by_class(held, likely).T
    return np.where(scores == UNSEEN_CLASS_SCORE, LOWEST_SCORE, scores)


def score_offset(positive: int | None, likely: bool) -> float:
    """How far `positive_scores` lies above the score that g itself compares with its threshold."""
    return 0.0 if likely or positive else 1.0


def g_held_out(results: ResampleResults, recipe: ModelRecipe) -> Floats:
    """What g's recipe makes of its members' out-of-fold predictions. [width, rows]"""
    layout, target = results.resampling.context.prediction_format, results.resampling.scoring.held_target
    held = calibrated(layout, mean_predictions(results, [recipe.weights])[0], recipe.calibrator)
    if recipe.threshold is not None:
        threshold = recipe.threshold + score_offset(target.positive, recipe.has_probabilities)
        held[0] = flagged_codes(positive_scores(held, target), threshold, target)
    elif recipe.costs:
        LeastCostRule(np.array(recipe.costs)).apply(target, held, results.resampling.scoring.row_weights)
    return held


def nothing_flagged(job_data: JobData, held: Floats) -> list[Notice]:
    """A notice if the model's threshold flags none of its out-of-fold predictions [width, rows]."""
    if job_data.target.classes > 2 or (held[0] == job_data.target.positive).any():
        return []
    spec, reason = job_data.spec, "No threshold does better than that. Check the costs or the metric"
    if isinstance(spec.threshold, float):
        reason = 'Lower the threshold, or use "tune"'
    elif isinstance(spec.threshold, ThresholdGoal):
        reason = "No threshold reaches that precision. Ask for less, or add features that bear on the target"
    message = (
        f"At its threshold, the model predicts {shown(spec.positive_label)} for none of the held-out rows. {reason}."
    )
    return [Notice(code="nothing_flagged", message=message)]
