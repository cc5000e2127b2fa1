import pytest

from foldwise.metrics.registry import METRICS
from foldwise.report.formatting import METRIC_WORDS, number, percent
from foldwise.report.headline import Tested as MadeTest
from foldwise.report.headline import soundest_first
from foldwise.report.verdict import evaluation_verdict, verdict
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Candidate, Evaluation, OutOfSample, Result
from foldwise.schemas.spec import Spec

HALVES = {"members": [{"index": 0, "weight": 0.5}, {"index": 1, "weight": 0.5}], "e_cv": 0.01}


def said(metric="mse", e_out=(16.0, 12.0, 20.0), baseline=64.0, learner="ridge", candidates=25, ensemble=None, **spec):
    unfinished = [Candidate(index=0, params={}, status=status) for status in spec.pop("unfinished", ())]
    estimate, low, high = e_out
    result = Result(
        metric=metric,
        best=Candidate(index=0, params={"learner": learner, "alpha": 0.1}, e_cv=0.0123),
        e_in=0,
        baseline=baseline,
        e_out=OutOfSample(estimate=estimate, low=low, high=high, method="any"),
        candidates=candidates,
        rows=1200,
        versions={},
        ensemble=ensemble,
    )
    spec = Spec.model_validate({"target": "mpg", "task": METRICS[metric].task, **spec})
    return verdict(result, spec, candidates=unfinished)


def test_it_names_the_model_the_error_to_expect_and_the_baseline():
    assert str(said()) == (
        "The chosen model is ridge regression (alpha=0.1): the best of 25 candidates in 10-fold cross validation, "
        "on 1,200 rows. On new rows like these, expect a mean squared error of 16.0 (95% interval: 12.0 to 20.0). "
        "Its square root, in the units of “mpg”, is 4.00. Always predicting the mean gives a mean squared error of "
        "64.0. In the units of “mpg”, the model removes 50% of that guess's error."
    )


@pytest.mark.parametrize(
    ("unfinished", "told"),
    [
        (["dropped"] * 4, "The other 4 dropped out early."),
        (["failed"], "The other one failed."),
        (["dropped", "failed", "dropped"], "Of the others, 2 dropped out early and 1 failed."),
    ],
)
def test_candidates_that_were_dropped_are_told_apart_from_those_that_failed(unfinished, told):
    assert said(unfinished=unfinished).model.endswith(f"on 1,200 rows. {told}")


def test_a_score_is_told_as_the_score_with_its_interval_turned_round():
    found = said("accuracy", (0.04, 0.02, 0.07), 0.4)
    assert "an accuracy of 96.0% (95% interval: 93.0% to 98.0%)" in found.expect
    assert "commonest class gives an accuracy of 60.0%" in found.baseline


@pytest.mark.parametrize(
    ("case", "standing", "words"),
    [
        ({"baseline": 18.0}, "unclear", "may be luck"),
        ({"e_out": (16.0, None, None)}, "unclear", "cannot put a range"),
        ({"baseline": 16.0}, "no_better", "no better"),
        ({"baseline": 0.0, "e_out": (0.0, 0.0, 0.0)}, "no_better", "no better"),
        ({"learner": "constant"}, "no_better", "no better"),
        ({"learner": "constant", "ensemble": HALVES}, "better", "removes 50%"),
        ({"e_out": (None, None, None)}, "unknown", "too few"),
        ({"baseline": None}, "unknown", "no baseline"),
    ],
)
def test_it_claims_no_gain_that_the_interval_does_not_show(case, standing, words):
    found = said(**case)
    assert found.standing == standing
    assert words in str(found)


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ({"candidates": 1}, "The only candidate was"),
        ({"rule": "one_se"}, "the simplest of 25 candidates that came within one standard error"),
        ({"validation": {"repeats": 3, "stratify": True}}, "stratified 10-fold cross validation, repeated 3 times"),
        ({"validation": {"scheme": "loo"}, "group_column": "site"}, "leave-one-out validation, grouped by “site”"),
        ({"validation": {"scheme": "holdout", "shuffle": False}}, "validation on the last rows"),
        ({"validation": {"scheme": "monte_carlo"}}, "10 random holdouts"),
        ({"validation": {"scheme": "time_series", "time_column": "day"}}, "5 stretches of “day”"),
        ({"validation": {"scheme": "predefined", "column": "fold"}}, "the folds in “fold”"),
    ],
)
def test_it_says_how_the_choice_was_made(case, words):
    assert words in said(**case).model


def test_a_test_is_told_on_the_metrics_own_scale():
    evaluation = Evaluation(e_test=0.1, low=0.05, high=0.2, rows=80, notices=[])
    assert evaluation_verdict(MadeTest("march", evaluation), "r2") == (
        "Tested on the 80 rows of “march”, it had an R² of 0.900 (95% interval: 0.800 to 0.950)."
    )


def test_every_metric_has_words():
    assert METRIC_WORDS.keys() == {*METRICS, "function"}


def test_rounding_never_makes_a_result_look_perfect():
    assert (percent(0.99996), percent(0.00004), percent(1), percent(0)) == ("99.996%", "0.004%", "100.0%", "0.0%")
    assert METRIC_WORDS["roc_auc"].figure(0.00013) == "0.99987"
    assert METRIC_WORDS["r2"].figure(1.0003) == "0.000"


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (-0.012345, "−0.01235"), (9.9999, "10.00"), (1234567.8, "1,234,568"), (3e-9, "3.000e−09")],
)
def test_numbers_keep_four_digits(value, text):
    assert number(value) == text


def made(name, rows, *codes, e_test=1.0, low=0.5, **more):
    notices = [Notice(code=code, message="") for code in codes]
    return MadeTest(name, Evaluation(e_test=e_test, low=low, high=low and 2, rows=rows, notices=notices, **more))


def test_the_headline_is_the_soundest_test_and_not_the_newest():
    tests = [
        made("mislabelled", 9000, "unknown_label"),
        made("tiny", 5, low=None),
        made("with training rows scored", 9000, "shared_rows"),
        made("used before", 9000, "test_reused"),
        made("small", 50),
        made("large", 500, "shared_rows", left_out=100),
    ]
    result = Result.model_construct()
    assert [test.dataset for test in soundest_first(result, tests)] == ["large", "small", "used before", "tiny"]
