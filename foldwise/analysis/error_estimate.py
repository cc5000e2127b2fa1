"""How far to trust a selection: e_out, who else might be best, and paired comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldwise.analysis.baseline import baseline_error, constant_predictions
from foldwise.analysis.ensembles import mean_predictions
from foldwise.analysis.post_processing import g_held_out, nothing_flagged
from foldwise.analysis.ranking import Ranking
from foldwise.analysis.recipe_choice import sampling_of
from foldwise.analysis.resampled_recipes import resampled_predictions
from foldwise.execution.results import ResampleResults
from foldwise.learners import learner_of
from foldwise.metrics.registry import Metric
from foldwise.model.recipe import ModelRecipe
from foldwise.numerics.arrays import Floats
from foldwise.planning.job_data import JobData
from foldwise.schemas.decisions import Ensemble, EnsembleMember, MetricEstimate
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Comparison, HoeffdingBound, OutOfSample
from foldwise.stats.cluster_losses import ClusterLosses
from foldwise.stats.contenders import difference_margin, ruled_out
from foldwise.stats.fixed_models import Ends, intervals_around
from foldwise.stats.hoeffding import hoeffding_bound
from foldwise.stats.interval_checks import why_no_interval
from foldwise.stats.optimism import Choices, winners
from foldwise.stats.out_of_sample import (
    ErrorEstimate,
    estimate_error,
    for_next_origin,
    no_better_than_baseline,
    refit_gain,
    search_too_large,
)
from foldwise.stats.sampling import Sampling


@dataclass(frozen=True)
class Assessment:
    e_out: OutOfSample
    metrics: dict[str, MetricEstimate]
    baseline: float | None
    ensemble: Ensemble | None
    ruled_out: dict[int, bool]
    intervals: dict[int, Ends]
    hoeffding: HoeffdingBound | None
    notices: list[Notice]


@np.errstate(all="ignore")
def assess(
    job_data: JobData, ranking: Ranking, baseline: ResampleResults, recipe: ModelRecipe, e_in: float | None
) -> Assessment:
    """`baseline` holds the constant learner as its candidate 0, and `e_in` is g's. Only finished candidates count."""
    spec, sampling, best, tried = job_data.spec, sampling_of(job_data), ranking.order[0], len(ranking.candidates)
    finished = sorted(ranking.order, key=ranking.simplicity.__getitem__)
    candidates, constants = (
        _cluster_losses(sampling, ranking.results, finished),
        constant_predictions(job_data, baseline),
    )
    constant_losses = ClusterLosses.of(sampling, constants)
    constant, ensemble = float(constant_losses.expected_errors.min()), _ensemble(ranking, recipe)
    is_adaptive = spec.auto or (tried > len(job_data.plan.candidates) and not spec.refine)
    choices = Choices(
        candidates,
        finished.index(best),
        winners(candidates, spec.rule),
        spec.rule == "min",
        refit_gain(sampling, ensemble.e_cv if ensemble else float(ranking.e_cv[best]), e_in) if is_adaptive else 0,
    )
    found = estimate_error(choices, ranking.results.held_out([best]), constant)
    verdicts = dict.fromkeys(ranking.dropped, True) | dict(zip(finished, _ruled_out(choices, found), strict=True))
    intervals = dict(zip(finished, intervals_around(ranking.e_cv[finished], candidates, found.widening), strict=True))

    # Beyond m*, g may rest on more choices, which only the rows that a resample leaves out can judge.
    rule, others = sampling.scoring.threshold, {}
    chose_more = spec.wants_ensemble or spec.calibrate or (rule is not None and rule.is_tuned)
    if chose_more or job_data.other_metrics:
        held = g_held_out(ranking.results, recipe)[None]
        # A single cluster cannot be resampled. A second model then only says that there was a choice.
        resampled = [held] * (chose_more or len(finished) > 1)
        if len(candidates.weights) > 1:
            resampled = list(resampled_predictions(job_data, ranking, recipe, candidates, finished))
        if chose_more:
            choices = _choices_of_g(choices, sampling, held, resampled)
            found = estimate_error(choices, held, constant)
        for metric in job_data.other_metrics:
            other = replace(
                sampling, scoring=replace(sampling.scoring, metric=metric), few_clusters=bool(job_data.function)
            )
            of_g = replace(_choices_of_g(choices, other, held, resampled), is_lowest=False)
            least = float(ClusterLosses.of(other, constants).expected_errors.min())
            e_out = estimate_error(of_g, held, least).e_out if _has_error(of_g) else None
            e_out = for_next_origin(e_out, other, held) if e_out and spec.forecast else e_out
            others[metric.name] = _as_quoted(metric, e_out)

    if spec.forecast:
        found = replace(found, e_out=for_next_origin(found.e_out, sampling, g_held_out(ranking.results, recipe)[None]))
    notices = found.notices + search_too_large(choices.losses, choices.chosen, found, tried)
    if any(learner_of(params).reads_features for params in ranking.candidates):
        notices += no_better_than_baseline(choices.losses, choices.chosen, found, constant_losses, bool(spec.forecast))
    if rule:
        notices += nothing_flagged(job_data, g_held_out(ranking.results, recipe))
    # The bound is for a list of models that was fixed before the held-out rows were seen.
    fixed = tried == len(job_data.plan.candidates) and not chose_more
    return Assessment(
        found.e_out,
        {job_data.metric.name: _as_quoted(job_data.metric, found.e_out), **others},
        baseline_error(sampling.scoring, constants),
        ensemble,
        verdicts,
        intervals,
        hoeffding_bound(sampling, float(ranking.e_cv[best]), tried) if fixed else None,
        notices,
    )


def _choices_of_g(of_best: Choices, sampling: Sampling, held: Floats, resampled: list[Floats]) -> Choices:
    losses = ClusterLosses.of(sampling, [held, *resampled])
    return replace(of_best, losses=losses, chosen=0, winners=1 + np.arange(len(resampled)))


def _has_error(choices: Choices) -> bool:
    return bool(np.isfinite(choices.losses.means).all())


def _ruled_out(choices: Choices, found: ErrorEstimate) -> list[bool]:
    if why_no_interval(choices.losses.sampling):
        return [False] * len(choices.losses.sums)
    out = ruled_out(choices.losses, found.top, found.widening.factor)
    return [bool(verdict) and place != choices.chosen for place, verdict in enumerate(out)]


def _as_quoted(metric: Metric, e_out: OutOfSample | None) -> MetricEstimate:
    return metric.quoted(e_out.estimate, e_out.low, e_out.high) if e_out else metric.quoted(None, None, None)


def _ensemble(ranking: Ranking, recipe: ModelRecipe) -> Ensemble | None:
    if len(recipe.members) == 1:
        return None
    scoring = ranking.results.resampling.scoring
    e_cv = scoring.e_cv(scoring.decided(mean_predictions(ranking.results, [recipe.weights])))[0]
    return Ensemble(members=[EnsembleMember(index=m.index, weight=m.weight) for m in recipe.members], e_cv=e_cv)


@np.errstate(all="ignore")
def paired(job_data: JobData, ranking: Ranking, first: int, second: int) -> Comparison:
    """Both candidates have finished."""
    sampling, difference = sampling_of(job_data), ranking.e_cv[first] - ranking.e_cv[second]
    pair = None if why_no_interval(sampling) else _cluster_losses(sampling, ranking.results, [first, second])
    margin = np.nan if pair is None else difference_margin(pair)
    low, high = (difference - margin, difference + margin) if np.isfinite(margin) else (None, None)
    return Comparison(first=first, second=second, difference=difference, low=low, high=high)


def _cluster_losses(sampling: Sampling, results: ResampleResults, indexes: Sequence[int]) -> ClusterLosses:
    return ClusterLosses.of(sampling, results.held_out_in_runs(indexes))
