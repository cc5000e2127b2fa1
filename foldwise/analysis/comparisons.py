"""Two jobs' models on the same rows: the paired difference of their errors, with its interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from foldwise.analysis.conclusion import Conclusion
from foldwise.analysis.judged_rows.fair_rows import FEWEST_ROWS, fair_rows
from foldwise.analysis.judged_rows.paired_rows import paired_rows
from foldwise.analysis.post_processing import g_held_out
from foldwise.analysis.recipe_choice import sampling_of
from foldwise.analysis.testing import TrainedModel, evaluation_of, scored_rows
from foldwise.errors import InvalidInput, shown
from foldwise.execution.results import results_by_name
from foldwise.execution.units import History
from foldwise.metrics.registry import Metric
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.job_data import JobData
from foldwise.resampling.scoring import Scoring
from foldwise.resampling.splits import Splits
from foldwise.schemas.base import Label
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Evaluation
from foldwise.schemas.retraining import JobComparison
from foldwise.schemas.spec import Spec
from foldwise.stats.cluster_losses import ClusterLosses
from foldwise.stats.contenders import difference_margin
from foldwise.stats.interval_checks import why_no_interval
from foldwise.stats.sampling import Sampling
from foldwise.tables import NewRows

# Together they say what an error is.
_SHARED_KEYS = ("target", "task", "metric", "positive_label", "weight_column", "costs", "quantile")
# Two rows that predict each other err together, which can double the variance of an out-of-fold error. Candidates on
# the same folds share much of that and two jobs need not, so this raises the candidates' margin of 1.25 to √2.
_HELD_OUT_WIDENING = 1.13


@dataclass(frozen=True)
class FinishedJob:
    job_data: JobData
    history: History
    conclusion: Conclusion

    @cached_property
    def held_out(self) -> Floats:
        """The final model's out-of-fold predictions. [width, rows]"""
        return g_held_out(results_by_name(self.job_data, self.history)("main"), self.conclusion.recipe)

    @property
    def optimism(self) -> float:
        """How far those predictions flatter the model, which was chosen on them: what `e_out` adds to their error."""
        result, spec = self.conclusion.result, self.job_data.spec
        if result.e_out.estimate is None or not (result.candidates > 1 or spec.calibrate or spec.threshold):
            return 0
        with np.errstate(all="ignore"):
            losses = ClusterLosses.of(sampling_of(self.job_data), [self.held_out[None]])
        return float(np.fmax(result.e_out.estimate - losses.error(losses.expected_errors[0]), 0))


def compare_on_test(
    first: TrainedModel, second: TrainedModel, tables: Sequence[NewRows]
) -> tuple[JobComparison, list[Evaluation]]:
    """The comparison on rows that neither model has seen, and each one's test on them.

    `tables` is the test set as each of the two reads it.
    """
    _require_comparable(*((each.spec, each.function, each.model.labels) for each in (first, second)))
    (one, ours), (other, theirs) = scored_rows(first, tables[0]), scored_rows(second, tables[1])
    if not np.array_equal(one.target.y, other.target.y):
        raise InvalidInput("dataset_id", "the two jobs read its target differently. Test each job by itself.")
    kept, notices = fair_rows(ours, theirs)
    one, other = one.take(kept), other.take(kept)
    tests = [evaluation_of(first, one), evaluation_of(second, other)]
    groups, times = _either(one.groups, other.groups), _either(one.times, other.times)
    sampling = sampling_on(first.metrics[0], one.target, first.spec.seed, groups, times)
    said = list(dict.fromkeys(notices + one.notices + other.notices))
    found = compared(sampling, np.concatenate([one.predictions, other.predictions]), "test", said)
    left_out = int((~kept).sum())
    return found.model_copy(update={"left_out": left_out}), [
        test.model_copy(update={"notices": notices + test.notices, "left_out": left_out}) for test in tests
    ]


def compare_held_out(first: FinishedJob, second: FinishedJob) -> JobComparison:
    """The comparison on the jobs' own splits if those are the same, else on each shared row's first prediction."""
    one, other = first.job_data, second.job_data
    _require_comparable(*((each.spec, each.function, each.plan.labels) for each in (one, other)))
    ours, theirs = paired_rows(one, other)
    _require_validated_alike(one, other, ours, theirs)
    held, sampling = [first.held_out, second.held_out], sampling_of(one)
    is_same = len(ours) == len(one.rows) == len(other.rows) and np.array_equal(ours, theirs)
    if not (
        is_same and all(np.array_equal(getattr(one.splits, a), getattr(other.splits, a)) for a in ("held", "starts"))
    ):
        places = np.array([first_predictions(one.splits)[ours], first_predictions(other.splits)[theirs]])
        both = (places >= 0).all(axis=0)
        if both.sum() < FEWEST_ROWS:
            too_few = f"{both.sum()} of their rows were held out by both jobs, and a verdict needs {FEWEST_ROWS}."
            raise InvalidInput("second", f"{too_few} Compare them on a test set.")
        held = [each[:, place[both]] for each, place in zip(held, places, strict=True)]
        sampling = sampling_among(one, ours[both])
    message = (
        "Each job chose its model on these same rows. The errors allow for that by an estimate. "
        "For the last word, compare them on a test set."
    )
    notices = [Notice(code="chosen_on_these_rows", message=message)]
    return compared(sampling, np.stack(held), "held_out", notices, (first.optimism, second.optimism))


def first_predictions(splits: Splits) -> Ints:
    """Each row's first place among the held-out predictions, or -1."""
    found = np.full(splits.rows, -1)
    rows, places = np.unique(splits.held, return_index=True)
    found[rows] = places
    return found


def sampling_among(job_data: JobData, rows: Ints) -> Sampling:
    """The sampling of some of a job's rows, each predicted once."""
    structure = job_data.structure.take(rows)
    return sampling_on(
        job_data.metric, job_data.target.take(rows), job_data.spec.seed, structure.groups, structure.times
    )


def sampling_on(metric: Metric, target: Target, seed: int, groups: Ints | None, times: Ints | None) -> Sampling:
    """The sampling of rows that are each predicted once."""
    rows = len(target.y)
    return Sampling(Scoring(metric, target, Splits.of(rows, [np.arange(rows)])), seed, groups, times)


@np.errstate(all="ignore")
def compared(
    sampling: Sampling,
    pair: Floats,
    on: Literal["test", "held_out"],
    notices: list[Notice],
    optimism: tuple[float, float] = (0, 0),
    names: tuple[str, str] = ("first", "second"),
) -> JobComparison:
    """The comparison of predictions [2, width, rows], with each model's `optimism` added to its error."""
    scoring = sampling.scoring
    if scoring.pooled or len(scoring.splits) == 1:
        errors = scoring.metric.error(scoring.held_target, pair)
    else:
        errors = scoring.mean(scoring.fold_errors(pair, range(len(scoring.splits))))[0]
    if not np.isfinite(errors := errors + optimism).all():
        raise InvalidInput("dataset_id", f"these rows have no finite {shown(scoring.metric.name)}. Use more rows.")
    difference, rows = float(errors[0] - errors[1]), len(np.unique(scoring.splits.held))
    margin = np.nan if why_no_interval(sampling) else difference_margin(ClusterLosses.of(sampling, [pair]))
    margin *= _HELD_OUT_WIDENING if on == "held_out" else 1
    margin = float(np.hypot(margin, np.hypot(*optimism)))  # An estimate of luck is about as uncertain as it is large.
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
        verdict=_verdict(errors, low, high, f"{rows:,} {on.replace('_', '-')} rows", names),
        notices=notices,
    )


def _verdict(errors: Floats, low: float | None, high: float | None, rows: str, names: tuple[str, str]) -> str:
    both = f"the {names[0]} model's error is {errors[0]:.4g} and the {names[1]} one's {errors[1]:.4g}"
    if low is None or high is None:
        return f"On {rows}, {both}. These rows give no interval, so the difference may be chance."
    finding = "Neither is clearly better" if low <= 0 <= high else f"The {names[low > 0]} model is better"
    return f"{finding}: on {rows}, {both}. The 95% interval of the difference is {low:.3g} to {high:.3g}."


def _require_comparable(*jobs: tuple[Spec, object, list[Label] | None]) -> None:
    """Each job is its spec, its metric's function and its labels."""
    specs, functions, labels = zip(*jobs, strict=True)
    for key in _SHARED_KEYS:
        if (one := getattr(specs[0], key)) != (other := getattr(specs[1], key)):
            differs = f"its `{key}` is {shown(other)} and the first job's is {shown(one)}"
            raise InvalidInput("second", f"{differs}, so their errors differ in kind. Run both with the same.")
    if functions[0] != functions[1]:
        raise InvalidInput("second", "its `metric` is not the first job's function. Run both with the same.")
    # A dataset of release 1.0 or 1.1 has words where a later one has booleans.
    old, new = ([{"false": False, "true": True}.get(str(one).lower(), one) for one in each or ()] for each in labels)
    if old != new:
        raise InvalidInput("second", "its target has other classes than the first job's. Test each job by itself.")


def _require_validated_alike(one: JobData, other: JobData, ours: Ints, theirs: Ints) -> None:
    """A job whose folds knew a row's group, or its future, would win for that alone."""
    first, second = one.structure.take(ours), other.structure.take(theirs)
    groups = [np.arange(len(ours)) if each is None else each for each in (first.groups, second.groups)]
    pairs = np.unique(groups[0] * len(ours) + groups[1])
    if (first.times is None) != (second.times is None):
        differs = "only one of the jobs was validated forward in time"
    elif len(pairs) > min(each.max() for each in groups) + 1:
        differs = "the jobs did not keep the same groups together"
    else:
        return
    remedy = "Give both the same `group_column` and `validation`, or compare them on a test set."
    raise InvalidInput("second", f"{differs}, so their held-out errors differ in kind. {remedy}")


def _either(first: Ints | None, second: Ints | None) -> Ints | None:
    return second if first is None else first
