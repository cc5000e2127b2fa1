"""The answer in plain words."""

import math
from collections import Counter
from collections.abc import Sequence

from foldwise.report.formatting import METRIC_WORDS, compact, counted, learner_name, quoted, settings, validation_name
from foldwise.report.headline import Tested, soundest_first
from foldwise.schemas.report import Misses, Standing, Verdict
from foldwise.schemas.results import Candidate, Result
from foldwise.schemas.retraining import JobComparison
from foldwise.schemas.spec import Spec

_SQUARED = ("mse", "r2")
_GUESSES = {
    "mae": "the median",
    "pinball": "that quantile",
    **dict.fromkeys(("mape", "rmsle"), "the best single value"),
    **dict.fromkeys(("f1", "precision", "recall", "specificity", "kappa", "mcc", "cost"), "the best single class"),
}


def verdict(
    result: Result,
    spec: Spec,
    misses: Misses | None = None,
    *,
    candidates: Sequence[Candidate] = (),
    tests: Sequence[Tested] = (),
) -> Verdict:
    """The verdict on a finished job, whose spec has its defaults filled in. Its `tests` come newest first."""
    standing, test = _standing(result), next(iter(soundest_first(result, tests)), None)
    return Verdict(
        model=_model(result, spec, Counter(each.status for each in candidates if each.status != "ok")),
        expect=_misses(misses, spec) + _expect(result, spec),
        baseline=_baseline(result, spec, standing),
        standing=standing,
        test=evaluation_verdict(test, result.metric) + _last_word(test) if test else None,
        earlier=comparison_verdict(result.against_earlier) if result.against_earlier else None,
    )


def evaluation_verdict(test: Tested, metric: str) -> str:
    """What a test of the model showed."""
    words, evaluation = METRIC_WORDS[metric], test.evaluation
    span, rows = words.span(evaluation.low, evaluation.high), counted(evaluation.rows, "row")
    found = words.phrase(evaluation.e_test) + (f" (95% interval: {span})" if span else "")
    if test.dataset is None:
        return f"Tested on the {rows} that were kept out of every choice, before it learnt from them, it had {found}."
    if not evaluation.left_out:
        return f"Tested on the {rows} of {quoted(test.dataset)}, it had {found}."
    text = f"Tested on {rows} of {quoted(test.dataset)}, with {evaluation.left_out:,} left out, it had {found}."
    if known := evaluation.known_groups:
        text += f" On the {counted(known.rows, 'row')} of groups that it knows, it had {words.phrase(known.e_test)}."
    return text


def _last_word(test: Tested) -> str:
    return " That is the figure to quote." if test.is_sound else ""


def comparison_verdict(found: JobComparison) -> str:
    """What a rerun's comparison with the earlier model showed, on the metric's own scale."""
    words = METRIC_WORDS[found.metric]
    if found.low is None or found.high is None:
        finding = "It is too soon to say whether the new model is better than the earlier one"
    elif found.low <= 0 <= found.high:
        finding = "The new model is neither clearly better nor clearly worse than the earlier one"
    else:
        finding = f"The new model is {'worse' if found.low > 0 else 'better'} than the earlier one"
    both = f"it has {words.phrase(found.first_error)}, against {words.figure(found.second_error)}"
    return f"{finding}: on {counted(found.rows, 'row')} that neither had seen, {both}."


def _model(result: Result, spec: Spec, fates: Counter[str]) -> str:
    keys = settings(result.best.params)
    # An automatic search sets a dozen keys that its caller never chose. The leaderboard has them.
    name = learner_name(result.best.params) + (f" ({', '.join(keys)})" if keys and not spec.auto else "")
    how = f"{validation_name(spec)}, on {counted(result.rows - (result.test.rows if result.test else 0), 'row')}"
    if result.ensemble:
        mean = f"a weighted mean of {len(result.ensemble.members)} of the {result.candidates:,} candidates"
        return f"The model is {mean}, chosen by {how}. The best single one was {name}."
    if result.candidates == 1:
        return f"The only candidate was {name}. It was assessed by {how}."
    unfinished = fates.total()
    finished = result.candidates - unfinished
    among = f"the {finished:,} candidates that finished" if unfinished else f"{finished:,} candidates"
    others = f" {_unfinished(fates)}" if unfinished else ""
    if finished == 1:
        return f"The chosen model is {name}: the only one of {result.candidates:,} candidates that finished {how}."
    if spec.rule == "one_se":
        choice = f"the simplest of {among} {'and' if unfinished else 'that'} came within one standard error of the best"
        return f"The chosen model is {name}: {choice} in {how}.{_simplicity(result)}{others}"
    return f"The chosen model is {name}: the best of {among} in {how}.{others}"


def _simplicity(result: Result) -> str:
    if (cost := result.simplicity_cost) is None or result.best.e_cv is None:
        return ""
    if not cost.difference:
        return " Its simplicity cost nothing: no candidate did better."
    words, error = METRIC_WORDS[result.metric], result.best.e_cv
    return f" It had {words.phrase(error)} there, against {words.figure(error - cost.difference)} for the best."


def _unfinished(fates: Counter[str]) -> str:
    """A search drops hopeless candidates as a matter of course, which must not read as a failure."""
    failed, dropped = fates["failed"], fates.total() - fates["failed"]
    if failed and dropped:
        return f"Of the others, {dropped:,} dropped out early and {failed:,} failed."
    others = "one" if fates.total() == 1 else f"{fates.total():,}"
    return f"The other {others} {'failed' if failed else 'dropped out early'}."


def _misses(misses: Misses | None, spec: Spec) -> str:
    if misses is None:
        return ""
    half, most = compact(misses.half), compact(misses.nine_in_ten)
    predictions = f"half of the predictions of {quoted(spec.target)}"
    return f"In validation, {predictions} were within {half}, and nine in ten within {most}. "


def _expect(result: Result, spec: Spec) -> str:
    words, e_out = METRIC_WORDS[result.metric], result.e_out
    if e_out.estimate is None:
        return "The data are too few to say how it will do on new rows."
    span = words.span(e_out.low, e_out.high)
    when = f"Over the next {counted(spec.forecast.horizon, 'period')}" if spec.forecast else "On new rows like these"
    text = f"{when}, expect {words.phrase(e_out.estimate, bool(spec.weight_column))}"
    text += f" (95% interval: {span})." if span else "; the data cannot put a range on that."
    if result.metric == "mse":
        text += f" Its square root, in the units of {quoted(spec.target)}, is {compact(math.sqrt(e_out.estimate))}."
    return text


def _standing(result: Result) -> Standing:
    from foldwise.learners.registry import is_baseline  # It loads scikit-learn, which most commands do without.

    estimate, high = result.e_out.estimate, result.e_out.high
    if result.ensemble is None and is_baseline(result.best.params["learner"]):
        return "no_better"
    if estimate is None or result.baseline is None:
        return "unknown"
    if estimate >= result.baseline:
        return "no_better"
    return "better" if high is not None and high < result.baseline else "unclear"


def _baseline(result: Result, spec: Spec, standing: Standing) -> str:
    if result.baseline is None:
        return "There is no baseline to compare it with."
    if spec.forecast:
        guess = "Repeating the last value" if spec.forecast.seasons == [1] else "Repeating the last season"
    elif result.metric in _GUESSES:
        guess = f"Always predicting {_GUESSES[result.metric]}"
    elif spec.task == "regression":
        guess = "Always predicting the mean"
    elif result.metric in ("log_loss", "brier", "roc_auc", "average_precision"):
        guess = "Giving every row the same probabilities"
    else:
        guess = "Always predicting the commonest class"
    text = f"{guess} gives {METRIC_WORDS[result.metric].phrase(result.baseline, bool(spec.weight_column))}"
    if standing == "no_better":
        return f"{text}, so the model is no better than that."
    if result.e_out.estimate is None:
        return f"{text}."
    squared = result.metric in _SQUARED
    cut = 1 - (result.e_out.estimate / result.baseline) ** (0.5 if squared else 1)
    share = "under 1%" if cut < 0.01 else "over 99%" if 0.99 < cut < 1 else f"{cut:.0%}"
    doubt = "" if standing == "better" else ", but that gain may be luck"
    units = f"In the units of {quoted(spec.target)}, the" if squared else "The"
    return f"{text}. {units} model removes {share} of that guess's error{doubt}."
