"""The model's costs, threshold, calibration and intervals, and its other metrics."""

from foldwise.report.formatting import METRIC_WORDS, compact, number, percent, quoted
from foldwise.report.headline import key_figure
from foldwise.report.reported_job import ReportedJob
from foldwise.schemas.decisions import Calibration, Costs, Coverage, MetricEstimate, ThresholdGoal
from foldwise.schemas.report import DecisionsSection, KeyFigure

_MOST_COSTS = 12
_METHODS = {"temperature": "temperature scaling", "sigmoid": "a sigmoid", "isotonic": "isotonic regression"}


def decisions_section(job: ReportedJob) -> DecisionsSection:
    result, notes = job.result, {}
    if job.spec.costs:
        notes["Costs"] = _costs(job.spec.costs)
    if result.threshold is not None:
        notes["Threshold"] = _threshold(job, result.threshold)
    if result.calibration:
        notes["Calibration"] = _calibration(result.calibration)
    if result.interval:
        is_number = job.spec.task == "regression"
        notes["Intervals" if is_number else "Prediction sets"] = _coverage(result.interval, is_number)
    metrics = [_figure(name, each) for name, each in (result.metrics or {}).items() if name != result.metric]
    return DecisionsSection(notes=notes, metrics=metrics)


def _costs(costs: Costs) -> str:
    stated = [
        f"Taking {quoted(str(actual))} for {quoted(str(predicted))} costs {cost:,.10g}."
        for actual, row in costs.items()
        for predicted, cost in row.items()
        if cost
    ]
    rest = f"The spec has {len(stated) - _MOST_COSTS:,} more." if stated[_MOST_COSTS:] else "All else costs nothing."
    return " ".join([*stated[:_MOST_COSTS], rest])


def _threshold(job: ReportedJob, threshold: float) -> str:
    output, asked = "probability" if job.conclusion.recipe.has_probabilities else "score", job.spec.threshold
    label = quoted(str(job.spec.positive_label))
    text = f"The model predicts {label} where its {output} is at least {number(threshold, 3)}."
    if isinstance(asked, float):
        return f"{text} The spec set that threshold."
    if asked == "bayes":
        return f"{text} From there on, that prediction has the lower expected cost."
    goal = f"the best {METRIC_WORDS[job.result.metric].name}"
    if isinstance(asked, ThresholdGoal):
        least = asked.min_precision or asked.min_recall or 0
        goal = f"a {'precision' if asked.min_precision else 'recall'} of at least {percent(least)}"
    return (
        f"{text} That threshold was tuned on held-out rows for {goal}, and the error to expect allows for the tuning."
    )


def _calibration(calibration: Calibration) -> str:
    if calibration.method == "none":
        return "No method of calibration improved the probabilities on held-out rows, so they are left as they were."
    before, after = (number(calibration.log_loss[method], 3) for method in ("none", calibration.method))
    method = _METHODS[calibration.method]
    return f"The probabilities are calibrated by {method}, which took their held-out log loss from {before} to {after}."


def _coverage(coverage: Coverage, is_number: bool) -> str:
    kind = "an interval" if is_number else "a set of classes"
    size = f"were {compact(coverage.mean_size)} wide" if is_number else f"had {number(coverage.mean_size, 3)} classes"
    return (
        f"Each prediction comes with {kind} that should hold the actual value for {100 * coverage.asked:g}% of new "
        f"rows. On held-out rows they held it for {percent(coverage.covered)}, and {size} on average."
    )


def _figure(metric: str, estimate: MetricEstimate) -> KeyFigure:
    low, high = estimate.low, estimate.high
    if METRIC_WORDS[metric].is_score and low is not None and high is not None:
        low, high = 1 - high, 1 - low
    return key_figure("Expected", metric, estimate.error, low, high)
