"""Two jobs' g on the same rows: the paired difference of their errors, with its interval."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from foldwise.analysis.post_processing import g_held_out
from foldwise.arrays import Floats
from foldwise.errors import InvalidInput, shown
from foldwise.execution.results import results_by_name
from foldwise.execution.units import History
from foldwise.model.predict import ScoredRows
from foldwise.model.recipe import ModelRecipe
from foldwise.planning.job_data import JobData
from foldwise.resampling.scoring import Scoring
from foldwise.resampling.splits import Splits
from foldwise.schemas.notices import Notice
from foldwise.schemas.retraining import JobComparison
from foldwise.stats.cluster_losses import ClusterLosses
from foldwise.stats.contenders import difference_margin
from foldwise.stats.interval_checks import why_no_interval
from foldwise.stats.sampling import Sampling

# Together they say what an error is.
_SHARED_KEYS = ("target", "task", "metric", "positive_label", "weight_column", "costs", "quantile")


@dataclass(frozen=True)
class FinishedJob:
    job_data: JobData
    history: History
    recipe: ModelRecipe

    def held_out(self) -> Floats:
        return g_held_out(results_by_name(self.job_data, self.history)("main"), self.recipe)


def require_comparable(first: JobData, second: JobData) -> None:
    for key in _SHARED_KEYS:
        if (one := getattr(first.spec, key)) != (other := getattr(second.spec, key)):
            message = (
                f"its `{key}` is {shown(other)} and the first job's is {shown(one)}, so their errors differ in kind."
            )
            raise InvalidInput("second", f"{message} Run both with the same.")
    if first.function != second.function:
        raise InvalidInput("second", "its `metric` is not the first job's function. Run both with the same.")
    if first.plan.labels != second.plan.labels:
        raise InvalidInput("second", "its target has other classes than the first job's. Test each job by itself.")


def compare_on_test(jobs: tuple[JobData, JobData], first: ScoredRows, second: ScoredRows) -> JobComparison:
    """As in a test of one g, the rows' order stands for the time."""
    if not np.array_equal(first.target.y, second.target.y):
        raise InvalidInput("dataset_id", "the two jobs read its target differently. Test each job by itself.")
    rows = np.arange(len(first.rows))
    scoring = Scoring(jobs[0].metric, first.target, Splits.of(len(rows), [rows]))
    times = rows if any(job.keys.times is not None for job in jobs) else None
    sampling = Sampling(scoring, jobs[0].spec.seed, second.groups if first.groups is None else first.groups, times)
    pair = np.concatenate([first.predictions, second.predictions])
    return _compared(sampling, pair, "test", list(dict.fromkeys(first.notices + second.notices)))


def compare_held_out(first: FinishedJob, second: FinishedJob) -> JobComparison:
    """On the jobs' own splits if those are the same, and otherwise on each shared row's first prediction."""
    one, other = first.job_data, second.job_data
    if not np.array_equal(one.target.y, other.target.y):
        raise InvalidInput("second", "the two jobs did not run on the same rows. Compare them on a test set.")
    scoring, held = one.scoring, [first.held_out(), second.held_out()]
    if not (
        np.array_equal(one.splits.held, other.splits.held) and np.array_equal(one.splits.sizes, other.splits.sizes)
    ):
        rows, *places = np.intersect1d(one.splits.held, other.splits.held, return_indices=True)
        if not len(rows):
            raise InvalidInput("second", "no row was held out by both jobs. Compare them on a test set.")
        scoring = Scoring(one.metric, one.target, Splits.of(one.splits.rows, [rows]))
        held = [each[:, place] for each, place in zip(held, places, strict=True)]
    groups = other.keys.groups if one.keys.groups is None else one.keys.groups
    times = other.keys.times if one.keys.times is None else one.keys.times
    message = (
        "Each job chose its g on these same rows, which flatters the job that chose among more. "
        "For the last word, compare them on a test set."
    )
    notices = [Notice(code="chosen_on_these_rows", message=message)]
    return _compared(Sampling(scoring, one.spec.seed, groups, times), np.stack(held), "held_out", notices)


@np.errstate(all="ignore")
def _compared(
    sampling: Sampling, pair: Floats, on: Literal["test", "held_out"], notices: list[Notice]
) -> JobComparison:
    """`pair` is [2, width, rows]."""
    scoring = sampling.scoring
    if scoring.pooled or len(scoring.splits) == 1:
        errors = scoring.metric.error(scoring.held_target, pair)
    else:
        errors = scoring.mean(scoring.fold_errors(pair, range(len(scoring.splits))))[0]
    if not np.isfinite(errors).all():
        raise InvalidInput("dataset_id", f"these rows have no finite {shown(scoring.metric.name)}. Use more rows.")
    difference, rows = float(errors[0] - errors[1]), len(np.unique(scoring.splits.held))
    margin = np.nan if why_no_interval(sampling) else difference_margin(ClusterLosses.of(sampling, [pair]))
    low, high = (difference - margin, difference + margin) if np.isfinite(margin) else (None, None)
    return JobComparison(
        difference=difference,
        low=low,
        high=high,
        first_error=errors[0],
        second_error=errors[1],
        metric=scoring.metric.name,
        on=on,
        rows=rows,
        verdict=_verdict(errors, low, high, f"{rows:,} {on.replace('_', '-')} rows"),
        notices=notices,
    )


def _verdict(errors: Floats, low: float | None, high: float | None, rows: str) -> str:
    both = f"the first job's error is {errors[0]:.4g} and the second's {errors[1]:.4g}"
    if low is None or high is None:
        return f"On {rows}, {both}. These rows give no interval, so the difference may be chance."
    finding = "The first is better" if high < 0 else "The second is better" if low > 0 else "Neither is clearly better"
    return f"{finding}: on {rows}, {both}. The 95% interval of the difference is {low:.3g} to {high:.3g}."
