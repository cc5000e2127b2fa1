"""The answer in plain words."""

import math
from dataclasses import dataclass
from typing import Literal

from foldwise.report.formatting import METRIC_WORDS, counted, learner_name, number, quoted, settings, validation_name
from foldwise.schemas.results import Evaluation, Result
from foldwise.schemas.spec import Spec

Standing = Literal["better", "unclear", "no_better", "unknown"]


@dataclass(frozen=True)
class Verdict:
    """Plain text, which may hold users' column names: escape it for wherever it goes."""

    model: str
    """Which model, and how it was chosen."""
    expect: str
    """What error to expect, and in what range."""
    baseline: str
    """How that compares with using no feature at all."""
    standing: Standing
    """That comparison in a word."""

    def __str__(self) -> str:
        return f"{self.model} {self.expect} {self.baseline}"


def verdict(result: Result, spec: Spec) -> Verdict:
    """Of a finished job, whose spec has its defaults filled in."""
    standing = _standing(result)
    return Verdict(_model(result, spec), _expect(result, spec), _baseline(result, spec, standing), standing)


def evaluation_verdict(evaluation: Evaluation, metric: str, dataset: str) -> str:
    """What a test of g showed."""
    words = METRIC_WORDS[metric]
    span = words.span(evaluation.low, evaluation.high)
    found = words.phrase(evaluation.e_test) + (f" (95% interval: {span})" if span else "")
    return f"Tested on the {counted(evaluation.rows, 'row')} of {quoted(dataset)}, it had {found}."


def _model(result: Result, spec: Spec) -> str:
    keys = settings(result.best.params)
    name = learner_name(result.best.params) + (f" ({', '.join(keys)})" if keys else "")
    how = f"{validation_name(spec)}, on {counted(result.rows, 'row')}"
    if result.candidates == 1:
        return f"The only candidate was {name}. It was assessed by {how}."
    if spec.rule == "one_se":
        choice = f"the simplest of {result.candidates:,} candidates that came within one standard error of the best"
        return f"The chosen model is {name}: {choice} in {how}."
    return f"The chosen model is {name}: the best of {result.candidates:,} candidates in {how}."


def _expect(result: Result, spec: Spec) -> str:
    words, e_out = METRIC_WORDS[result.metric], result.e_out
    if e_out.estimate is None:
        return "The data are too few to say how it will do on new rows."
    span = words.span(e_out.low, e_out.high)
    text = f"On new rows like these, expect {words.phrase(e_out.estimate)}"
    text += f" (95% interval: {span})." if span else "; the data cannot put a range on that."
    if result.metric == "mse":
        text += f" That is a typical miss of {number(math.sqrt(e_out.estimate), 3)} in {quoted(spec.target)}."
    return text


def _standing(result: Result) -> Standing:
    estimate, high = result.e_out.estimate, result.e_out.high
    if result.best.params["learner"] == "constant":
        return "no_better"
    if estimate is None or result.baseline is None:
        return "unknown"
    if estimate >= result.baseline:
        return "no_better"
    return "better" if high is not None and high < result.baseline else "unclear"


def _baseline(result: Result, spec: Spec, standing: Standing) -> str:
    if result.baseline is None:
        return "There is no baseline to compare it with."
    if spec.task == "regression":
        guess = "Always predicting the mean"
    elif result.metric in ("log_loss", "brier", "roc_auc", "average_precision"):
        guess = "Giving every row the same probabilities"
    else:
        guess = "Always predicting the commonest class"
    text = f"{guess} gives {METRIC_WORDS[result.metric].phrase(result.baseline)}"
    if standing == "no_better":
        return f"{text}, so the model is no better than that."
    if result.e_out.estimate is None:
        return f"{text}."
    cut = 1 - result.e_out.estimate / result.baseline
    share = "under 1%" if cut < 0.01 else "over 99%" if 0.99 < cut < 1 else f"{cut:.0%}"
    doubt = "" if standing == "better" else ", but that gain may be luck"
    return f"{text}. The model removes {share} of that guess's error{doubt}."
