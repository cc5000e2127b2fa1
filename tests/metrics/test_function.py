import numpy as np
import pytest
from sklearn import metrics

import foldwise
from tests.decisions.tables import LOGISTIC, fraud, plane_and_step

BLOCKS = [{"learner": "ridge"}, {"learner": "decision_tree", "max_depth": 4}]


def select(table, metric, candidates=BLOCKS, **keys):
    return foldwise.select(
        table, target="y", metric=metric, candidates=candidates, **{"validation": {"folds": 3}, **keys}
    )


def absolute(actual, predicted, sample_weight=None):
    return np.average(np.abs(actual - predicted), weights=sample_weight)


@pytest.mark.parametrize(
    "keys",
    [{}, {"weight_column": "w"}, {"validation": {"scheme": "holdout"}}, {"validation": {"scheme": "time_series"}}],
)
def test_a_function_gives_what_the_metric_that_it_computes_does(keys):
    table = plane_and_step(400).assign(w=1 + np.arange(400) % 3)
    own, named = (select(table, metric, **keys).result for metric in (absolute, "mae"))
    assert (own.metric, own.best.index) == ("function", named.best.index)
    assert (own.best.e_cv, own.baseline) == pytest.approx((named.best.e_cv, named.baseline), rel=0.01)
    assert own.e_out.estimate == pytest.approx(named.e_out.estimate, rel=0.05)
    assert own.e_out.high - own.e_out.low == pytest.approx(named.e_out.high - named.e_out.low, rel=0.4)


def test_a_function_serves_the_refits_of_reasons_and_of_a_rerun():
    table = plane_and_step(240)
    found, named = (select(table[:200], metric, validation={"scheme": "time_series"}) for metric in (absolute, "mae"))
    (own, theirs) = (each.reasons().importances[0] for each in (found, named))
    assert (own.column, own.importance) == (theirs.column, pytest.approx(theirs.importance))
    own, theirs = (each.rerun(table[:230]).result.against_earlier for each in (found, named))
    assert (own.rows, own.difference) == (15, pytest.approx(theirs.difference))


def test_a_function_gets_the_labels_and_serves_tests_and_the_report(tmp_path):
    table, test = fraud(300, shift=0)[0], fraud(200, 1, shift=0)[0]

    def missed(actual, predicted):
        return np.mean(predicted[actual == "yes"] != "yes")

    found = select(table, missed, [LOGISTIC])
    assert found.test(test).e_test == pytest.approx(missed(test.y, found.model.predict(test)))
    found.report(tmp_path / "report.html")
    assert "your function" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("function", "keys", "words"),
    [
        (metrics.r2_score, {}, "0 or more|lower must be better"),
        (lambda actual, predicted: np.mean(actual == predicted), {}, "lower must be better"),
        (lambda actual, predicted: actual - predicted, {}, "one number"),
        (lambda actual, predicted: 0, {"weight_column": "w"}, "sample_weight"),
        (absolute, {"threshold": "tune"}, "threshold"),
    ],
)
def test_a_function_that_cannot_serve_is_refused(function, keys, words):
    table = plane_and_step(60, 2 * ("threshold" in keys)).assign(w=2.0)
    with pytest.raises(foldwise.InvalidInput, match=words):
        select(table, function, **keys)
