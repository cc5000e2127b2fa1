"""What g is to be made of, chosen from the out-of-fold predictions once the search has ended."""

import numpy as np

from foldwise.analysis.conformal import fit_intervals
from foldwise.analysis.ensembles import Weights, ensemble_weights, mean_predictions, steadied_weights
from foldwise.analysis.forecasts import with_band
from foldwise.analysis.post_processing import (
    calibrated,
    choose_calibration,
    fit_calibrator,
    have_probabilities,
    score_offset,
)
from foldwise.analysis.ranking import Ranking
from foldwise.decisions.least_cost import LeastCostRule
from foldwise.model.recipe import Member, ModelRecipe
from foldwise.planning.job_data import JobData
from foldwise.stats.sampling import Sampling
from foldwise.stats.selection import TIE


def sampling_of(job_data: JobData) -> Sampling:
    return Sampling(job_data.scoring, job_data.spec.seed, job_data.structure.groups, job_data.structure.times)


@np.errstate(all="ignore")
def choose_recipe(job_data: JobData, ranking: Ranking) -> ModelRecipe:
    """Members come from `ranking.order`."""
    spec, sampling, layout = job_data.spec, sampling_of(job_data), job_data.plan.prediction_format
    weights = _members(job_data, ranking)
    members = [Member(index=index, params=ranking.candidates[index], weight=weights[index]) for index in weights]
    recipe, rule, target = ModelRecipe(members=members), sampling.scoring.threshold, sampling.scoring.held_target
    if not (spec.calibrate or rule or spec.interval):
        return recipe
    held = mean_predictions(ranking.results, [weights])[0]
    if spec.forecast and spec.interval:
        return with_band(job_data, recipe, held[0], spec.interval)
    if spec.calibrate:
        likely, rising = have_probabilities(member.params for member in members), bool(spec.monotone)
        calibration = choose_calibration(sampling, layout, held, likely, rising)
        calibrator = fit_calibrator(sampling, layout, held, likely, calibration.method, sampling.weights, rising)
        recipe = recipe.model_copy(update={"calibration": calibration, "calibrator": calibrator})
        held = calibrated(layout, held, calibrator)
    if isinstance(rule, LeastCostRule):
        rule.apply(target, held, sampling.weights)
        recipe = recipe.model_copy(update={"costs": rule.costs.tolist()})
    elif rule:
        threshold = rule.apply(target, held, sampling.weights) - score_offset(target.positive, recipe.has_probabilities)
        recipe = recipe.model_copy(update={"threshold": threshold})
    if spec.interval:
        interval, coverage = fit_intervals(job_data, sampling, recipe, held, spec.interval)
        recipe = recipe.model_copy(update={"interval": interval, "coverage": coverage})
    return recipe


def _members(job_data: JobData, ranking: Ranking) -> Weights:
    """m* alone, unless a weighted mean has a lower E_cv; under `one_se`, lower by a standard error.

    Among the many candidates of `auto`, the lowest E_cv is partly luck. So there the weights are steadied, and their
    mean may be a standard error behind m*.
    """
    best, spec, scoring = ranking.order[0], job_data.spec, job_data.scoring
    if not spec.wants_ensemble:
        return {best: 1.0}
    std_error = np.nan_to_num(ranking.std_error[best])
    if spec.auto and spec.rule == "min" and not spec.forecast:
        weights, margin = steadied_weights(ranking.results, ranking.order, sampling_of(job_data)), -std_error
    else:
        weights, margin = (
            ensemble_weights(ranking.results, ranking.order, spec.seed),
            std_error * (spec.rule == "one_se"),
        )
    if len(weights) == 1:
        return {best: 1.0}
    e_cv = scoring.e_cv(scoring.decided(mean_predictions(ranking.results, [weights])))[0]
    return weights if e_cv + margin < ranking.e_cv[best] * (1 - TIE) else {best: 1.0}
