"""How far to trust a selection: e_out, who else might be best, and paired comparisons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.analysis.ranking import Ranking
from foldwise.arrays import Floats, Ints
from foldwise.execution.results import ResampleResults
from foldwise.metrics.target import Target
from foldwise.planning.job_data import JobData
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Comparison, HoeffdingBound, OutOfSample
from foldwise.stats.cluster_losses import ClusterLosses
from foldwise.stats.contenders import difference_margin, ruled_out
from foldwise.stats.evaluation import e_test_interval
from foldwise.stats.hoeffding import hoeffding_bound
from foldwise.stats.interval_checks import why_no_interval
from foldwise.stats.out_of_sample import estimate_error, no_better_than_baseline, search_too_large
from foldwise.stats.sampling import Sampling


@dataclass(frozen=True)
class Assessment:
    e_out: OutOfSample
    ruled_out: dict[int, bool]
    hoeffding: HoeffdingBound | None
    notices: list[Notice]


@np.errstate(all="ignore")
def assess(job_data: JobData, ranking: Ranking, baseline: ResampleResults) -> Assessment:
    """`baseline` holds the constant learner as its candidate 0. Only candidates with every fold take part."""
    sampling, best, tried = _sampling(job_data), ranking.order[0], len(ranking.candidates)
    finished = sorted(ranking.order, key=ranking.simplicity.__getitem__)
    clustered, chosen = _cluster_losses(sampling, ranking.results, finished), finished.index(best)
    constants = ClusterLosses.of(sampling, _constant_predictions(job_data, baseline))
    held, constant = ranking.results.held_out([best]), float(constants.expected_errors.min())
    found = estimate_error(clustered, chosen, held, job_data.spec.rule, constant)
    out = (
        np.zeros(len(finished), bool)
        if why_no_interval(sampling)
        else ruled_out(clustered, found.top, found.widening.factor)
    )
    out[chosen] = False
    notices = found.notices + search_too_large(clustered, chosen, found, tried)
    if any(params["learner"] != "constant" for params in ranking.candidates):
        notices += no_better_than_baseline(clustered, chosen, found, constants)
    # Refining picks its candidates by the held-out rows, and the bound is for a list that was fixed beforehand.
    fixed = tried == len(job_data.plan.candidates)
    hoeffding = hoeffding_bound(sampling, float(ranking.e_cv[best]), tried) if fixed else None
    verdicts = dict.fromkeys(ranking.dropped, True) | dict(zip(finished, out.tolist(), strict=True))
    return Assessment(found.e_out, verdicts, hoeffding, notices)


@np.errstate(all="ignore")
def paired(job_data: JobData, ranking: Ranking, first: int, second: int) -> Comparison:
    """Both candidates have finished."""
    sampling, difference = _sampling(job_data), ranking.e_cv[first] - ranking.e_cv[second]
    pair = None if why_no_interval(sampling) else _cluster_losses(sampling, ranking.results, [first, second])
    margin = np.nan if pair is None else difference_margin(pair)
    low, high = (difference - margin, difference + margin) if np.isfinite(margin) else (None, None)
    return Comparison(first=first, second=second, difference=difference, low=low, high=high)


def interval_of_test(
    job_data: JobData, target: Target, held: Floats, groups: Ints | None
) -> tuple[float | None, float | None, list[Notice]]:
    """The 95% interval of g's error on other rows, from its predictions [1, width, rows].

    For a time series, the rows' order stands for the time.
    """
    times = None if job_data.keys.times is None else np.arange(len(target.y))
    return e_test_interval(job_data.metric, target, held, groups, times, job_data.spec.seed)


def _sampling(job_data: JobData) -> Sampling:
    return Sampling(job_data.scoring, job_data.spec.seed, job_data.keys.groups, job_data.keys.times)


def _cluster_losses(sampling: Sampling, results: ResampleResults, indexes: Sequence[int]) -> ClusterLosses:
    return ClusterLosses.of(sampling, results.held_out_in_runs(indexes))


def _constant_predictions(job_data: JobData, baseline: ResampleResults) -> Iterator[Floats]:
    """The constant learner's, and a fixed label's: leaving a row out tips an even vote against it every time."""
    held, target = baseline.held_out([0]), job_data.target
    # Should the constant have no result, predicting 0 everywhere stands in.
    yield np.nan_to_num(held)
    if target.classes and job_data.metric.needs == "predictions":
        for label in {int(np.bincount(target.y, target.weights).argmax()), target.positive or 0}:
            yield np.full_like(held, label)
