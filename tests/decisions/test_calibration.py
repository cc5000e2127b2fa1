import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

import foldwise
from foldwise.decisions.calibration import Calibrator
from tests.decisions.tables import COSTS, LOGISTIC, fraud, plane_and_step


def select(table, *candidates, **keys):
    keys = {"calibrate": True, "validation": {"folds": 3}, **keys}
    return foldwise.select(table, target="y", candidates=list(candidates), **keys)


def echoed(table):
    """Naive Bayes counts each copy as more evidence."""
    return table.assign(**{f"{name}{copy}": table[name] for name in "ab" for copy in range(5)})


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("learner", [GaussianNB(), LinearSVC()])
@pytest.mark.parametrize("method", ["temperature", "sigmoid", "isotonic"])
def test_a_stored_calibrator_is_scikit_learns(method, learner, classes):
    table = plane_and_step(500, classes)
    x, y = table.drop(columns="y").to_numpy(), np.unique(table.y, return_inverse=True)[1]
    model, likely = clone(learner).fit(x, y), hasattr(learner, "predict_proba")
    scores = model.predict_proba(x) if likely else model.decision_function(x)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    stored = Calibrator.fit(method, likely, scores, y, np.ones(500)).model_dump_json()
    expected = CalibratedClassifierCV(FrozenEstimator(model), method=method).fit(x, y).predict_proba(x)
    np.testing.assert_allclose(Calibrator.model_validate_json(stored).probabilities(scores), expected, atol=0.005)


@pytest.mark.slow
def test_an_overconfident_model_is_mended_and_a_sound_one_is_not_harmed():
    (table, _), (test, chance) = fraud(1500, shift=0), fraud(3000, 1, shift=0)
    mended = select(echoed(table), {"learner": "naive_bayes"}, metric="log_loss")
    losses = mended.result.calibration.log_loss
    assert losses[mended.result.calibration.method] == min(losses.values()) < 0.6 * losses["none"]
    assert np.abs(mended.predict(echoed(test))["probability:yes"] - chance).mean() < 0.05
    e_out = mended.result.e_out
    assert e_out.low < mended.test(echoed(test)).e_test < e_out.high < mended.result.best.e_cv
    assert np.abs(select(table, LOGISTIC).predict(test)["probability:yes"] - chance).mean() < 0.03


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("block", [{"learner": "ridge"}, {**LOGISTIC, "C": 0.001}], ids=["scores", "timid"])
@pytest.mark.slow
def test_g_gives_the_probabilities_that_its_held_out_predictions_promise(block, classes):
    table = plane_and_step(3000, classes)
    found = select(table[:600], block, also=["log_loss"])
    promised = found.result.metrics["log_loss"]
    assert found.result.calibration.method != "none"
    assert promised.low < log_loss(table.y[600:], found.model.predict_proba(table[600:])) < promised.high


@pytest.mark.parametrize("keys", [{"group_column": "group"}, {"validation": {"scheme": "time_series", "folds": 3}}])
@pytest.mark.slow
def test_an_ensemble_is_calibrated_and_then_thresholded_inside_the_file(tmp_path, keys):
    table = echoed(fraud(900, shift=-1)[0])
    blocks = {"learner": "naive_bayes"}, {"learner": "knn"}
    features, table = list(table.columns.drop("y")), table.assign(group=np.arange(900) // 4, w=1.0)
    found = select(table, *blocks, features=features, ensemble=True, costs=COSTS, threshold="tune", **keys)
    found.export(tmp_path / "g.joblib")
    model, said = joblib.load(tmp_path / "g.joblib"), found.predict(table)
    np.testing.assert_array_equal(model.predict(table), said.prediction)
    np.testing.assert_array_equal(said.prediction == "yes", said["probability:yes"] >= found.result.threshold)
    assert 0.02 < found.result.threshold < 0.25  # For true probabilities the costs put it at 1/11.
    assert set(clone(model).fit(table[features], table.y).predict(table[features])) == {"yes", "no"}


@pytest.mark.parametrize(
    "keys",
    [
        {"validation": {"scheme": "holdout", "size": 1}, "group_column": "group"},
        {"validation": {"scheme": "loo"}},
        {"validation": {"scheme": "monte_carlo", "repeats": 2, "size": 30}},
    ],
    ids=["one group", "loo", "monte_carlo"],
)
@pytest.mark.slow
def test_every_decision_at_once_works_on_the_fewest_held_out_rows(keys):
    table = fraud(60, shift=0)[0].assign(group=np.arange(60) // 30)
    blocks, more = (
        [{"learner": "naive_bayes"}, {"learner": "knn"}],
        {"ensemble": True, "interval": 0.8, "also": ["mcc"]},
    )
    found = select(table, *blocks, features=["a", "b"], metric="f1", threshold="tune", **more, **keys)
    assert (found.result.e_out.estimate is None) == ("group_column" in keys)
    assert found.test(fraud(300, 1, shift=0)[0]).covered > 0.6


def test_a_class_that_a_fold_never_saw_does_not_spoil_the_others():
    table = plane_and_step(300, 2).assign(y=lambda table: table.y.mask(table.index == 0, "c"))
    found = select(table, {"learner": "ridge"}, also=["brier"])
    assert found.result.metrics["brier"].value < 0.45  # The classes' shares alone give 0.5.


@pytest.mark.parametrize(
    ("rare", "block", "keys"),
    [
        (60, LOGISTIC, {"group_column": "site"}),
        (60, {"learner": "ridge"}, {"group_column": "site"}),
        (60, LOGISTIC, {"validation": {"scheme": "time_series", "folds": 3}}),
        (2, {"learner": "decision_tree"}, {}),
        (24, {"learner": "decision_tree", "min_samples_leaf": 24}, {}),
    ],
    ids=["one group", "one group, scores", "only of late", "two rows", "too few for a fold's tree"],
)
def test_calibration_keeps_a_class_that_the_validation_saw_seldom(rare, block, keys):
    random = np.random.default_rng(0)
    plan = np.r_[random.choice(["basic", "plus"], 540), ["new"] * rare]
    y = np.where(plan == "new", "c", np.where((plan == "basic") == (random.random(len(plan)) < 0.9), "a", "b"))
    site = np.where(plan == "new", "z", random.choice(list("abcdefgh"), len(plan)))
    found = select(pd.DataFrame({"plan": plan, "site": site, "y": y}), block, features=["plan"], **keys)
    said = found.predict(pd.DataFrame({"plan": ["basic", "plus", "new"]}))
    assert list(said.prediction) == ["a", "b", "c"]
    assert said["probability:c"][2] > 0.6
    assert said["probability:a"][0] == pytest.approx(0.9, abs=0.06)
