import numpy as np
import pytest
from sklearn import metrics

import foldwise
from tests.decisions.tables import COSTS, LOGISTIC, fraud, plane_and_step


def select(table, *candidates, **keys):
    keys = {"validation": {"folds": 3}, **keys}
    return foldwise.select(table, target="y", candidates=list(candidates) or [LOGISTIC], **keys)


def cost(actual, flagged, weights=None):
    return np.average(np.where(flagged, actual == "no", 10 * (actual == "yes")), weights=weights)


@pytest.mark.parametrize("positive", ["yes", "no"])
@pytest.mark.parametrize("learner", ["logistic_regression", "ridge", "decision_tree"])
def test_a_tuned_threshold_is_the_best_of_all_and_g_carries_it(learner, positive):
    table, test = fraud(600)[0].assign(w=1 + np.arange(600) % 2), fraud(500, 1)[0]
    found = select(
        table, {"learner": learner}, costs=COSTS, threshold="tune", positive_label=positive, weight_column="w"
    )
    held, threshold = found.g_held_out(), found.result.threshold
    scores = held.filter(like=f":{positive}").iloc[:, 0]
    weights = held.weight / held.groupby("split").weight.transform("sum")
    costs = [cost(held.actual, (scores >= cut) == (positive == "yes"), weights) for cut in [*set(scores), np.inf]]
    assert found.result.best.e_cv == pytest.approx(min(costs))
    assert cost(held.actual, held.predicted == "yes", weights) == pytest.approx(min(costs))
    assert found.result.e_out.estimate > min(costs)

    said = found.model.predict(test)
    if learner == "ridge":
        own = found.model.decision_function(test) * (1 if positive == "yes" else -1)
    else:
        own = found.predict(test)[f"probability:{positive}"]
    np.testing.assert_array_equal(said == positive, own >= threshold)
    np.testing.assert_array_equal(said, found.predict(test).prediction)
    assert found.test(test).e_test == pytest.approx(cost(test.y, said == "yes"))


def test_candidates_are_compared_at_their_own_thresholds_however_the_work_is_cut():
    table, blocks = fraud(900, shift=-4)[0], [LOGISTIC, {"learner": "constant"}, {"learner": "knn", "n_neighbors": 1}]
    whole, raced = (
        select(table, *blocks, metric="f1", threshold="tune", racing=racing, validation={"folds": 10})
        for racing in (False, True)
    )
    assert whole.result.best.params == LOGISTIC
    assert raced.result.best.e_cv == pytest.approx(whole.result.best.e_cv)


def test_a_given_threshold_scores_every_candidate():
    found = select(fraud(400)[0], metric="f1", threshold=0.2)
    folds = found.held_out().groupby("split")
    scores = [metrics.f1_score(fold.actual == "yes", fold["probability:yes"] >= 0.2) for _, fold in folds]
    assert (found.result.threshold, found.result.best.e_cv) == pytest.approx((0.2, 1 - np.mean(scores)))


@pytest.mark.parametrize(("key", "least"), [("min_precision", 0.6), ("min_recall", 0.9)])
def test_a_least_precision_or_recall_is_met_at_the_least_loss_of_the_other(key, least):
    found = select(fraud(900)[0], threshold={key: least})
    held = found.g_held_out()
    actual, flagged = held.actual == "yes", held.predicted == "yes"
    precisions, recalls, _ = metrics.precision_recall_curve(actual, held["probability:yes"])
    if key == "min_precision":
        assert metrics.recall_score(actual, flagged) == recalls[precisions >= least].max()
    else:
        assert metrics.precision_score(actual, flagged) == precisions[recalls >= least].max()
    quoted = found.result.metrics[key.removeprefix("min_")]
    assert quoted.low < least < quoted.high


def test_a_precision_that_no_threshold_reaches_is_noticed():
    table = fraud(300)[0].assign(y=["yes", "no", "no"] * 100)
    found = select(table, {"learner": "constant"}, threshold={"min_precision": 0.9})
    assert "nothing_flagged" in [notice.code for notice in found.notices]
    assert set(found.g_held_out().predicted) == {"no"}


def test_the_errors_over_all_thresholds_are_those_of_the_held_out_rows():
    found = select(fraud(900)[0], costs=COSTS, threshold=False)
    held, points = found.g_held_out(), found.thresholds()
    assert (points[0].flagged, points[-1].flagged) == pytest.approx((0, 1))
    assert 100 < len(points) <= 202
    for point in points[1::15]:
        actual, flagged = held.actual == "yes", held["probability:yes"] >= point.threshold
        expected = cost(held.actual, flagged), actual[flagged].mean(), flagged[actual].mean(), flagged[~actual].mean()
        assert (point.error, point.precision, point.recall, point.false_positive_rate) == pytest.approx(expected)


def test_costs_may_name_numbers_and_any_number_of_classes():
    table = plane_and_step(300, 3)
    table = table.assign(y=table.y.map({"a": 1, "b": 2, "c": 3}))
    found = select(table, task="classification", costs={1: {3: 5}, "3.0": {1: 2}})
    held = found.held_out()
    paid = 5 * ((held.actual == 1) & (held.predicted == 3)) + 2 * ((held.actual == 3) & (held.predicted == 1))
    assert found.result.best.e_cv == pytest.approx(paid.mean())


@pytest.mark.parametrize(
    ("classes", "keys", "field", "words"),
    [
        (0, {"threshold": 0.3}, "threshold", "regression"),
        (0, {"calibrate": True}, "calibrate", "regression"),
        (0, {"also": ["f1"]}, "also", "classification"),
        (0, {"also": ["maee"]}, "also", "mae"),
        (0, {"metric": "mae", "quantile": 0.9}, "quantile", "pinball"),
        (0, {"interval": 0.99}, "interval", "200 held-out rows"),
        (0, {"interval": 90}, "interval", "less than 1"),
        (0, {"metric": "function"}, "metric", "unknown"),
        (2, {"metric": "cost"}, "costs", "needs them"),
        (2, {"costs": {"a": {"z": 1}}}, "costs", "no label"),
        (2, {"costs": {"a": {"b": 0}}}, "costs", "every cost is 0"),
        (2, {"costs": {"a": {"b": 1, "B": 2}}}, "costs", "two"),
        (2, {"costs": {"a": {"b": -1}}}, "costs.a.b", "greater than or equal to 0"),
        (2, {"threshold": "tune", "metric": "roc_auc"}, "threshold", "nothing to tune"),
        (2, {"threshold": "tune", "metric": "recall"}, "threshold", "min_precision"),
        (2, {"threshold": "tune", "nested": True}, "nested", "threshold"),
        (2, {"threshold": "best"}, "threshold", "tune"),
        (2, {"threshold": {"min_recall": 0.5, "min_precision": 0.5}}, "threshold", "exactly one"),
        (2, {"threshold": 0.3}, "threshold", "needs probabilities"),
        (2, {"interval": 0.9}, "interval", "calibrate"),
        (2, {"also": ["brier"]}, "also", "calibrate"),
        (3, {"threshold": "tune"}, "threshold", "two classes"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(classes, keys, field, words):
    with pytest.raises(foldwise.InvalidInput, match=words) as raised:
        select(plane_and_step(60, classes), {"learner": "ridge"}, **keys)
    assert raised.value.field == field


@pytest.mark.parametrize(
    ("metric", "value"), [("mape", 0), ("rmsle", -1), ("poisson_deviance", -1), ("gamma_deviance", 0)]
)
def test_a_target_outside_a_metrics_domain_is_refused(metric, value):
    table = plane_and_step(60)
    table.loc[7, "y"] = value
    with pytest.raises(foldwise.InvalidInput, match=f"has {value}"):
        select(table, {"learner": "ridge"}, metric=metric)
