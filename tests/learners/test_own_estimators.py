import subprocess
import sys

import joblib
import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import HuberRegressor, LogisticRegression, Ridge, SGDClassifier
from sklearn.multiclass import OutputCodeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import foldwise
from tests.jobs import job_data_of, mixed, splits_of
from tests.oracle import fold_scores

FOLDS = {"folds": 3}


def select(frame, *candidates, **keys):
    return foldwise.select(frame, target="y", validation=FOLDS, candidates=list(candidates), **keys)


def by_hand(frame, estimator, scoring="neg_mean_squared_error"):
    splits = splits_of(job_data_of(frame, validation=FOLDS, candidates=[{"learner": "constant"}]))
    return -fold_scores(frame.drop(columns="y"), frame.y, splits, scoring, estimator).mean()


def errors(found):
    return [each.e_cv for each in sorted(found.candidates, key=lambda each: each.index)]


def test_parameters_are_keys_and_the_estimator_is_left_as_it_was():
    frame, bagging = mixed(), BaggingRegressor(DecisionTreeRegressor(), n_estimators=3)
    found = select(
        frame,
        {"learner": bagging, "estimator__max_depth": {"from": 1, "to": 2}},
        {"learner": SVR(kernel="poly"), "learner__degree": 2, "C": {"from": 1, "to": 2, "count": 3}},
    )
    expected = [BaggingRegressor(DecisionTreeRegressor(max_depth=d), n_estimators=3, random_state=0) for d in (1, 2)]
    expected += [SVR(kernel="poly", degree=2, C=C) for C in (1, 1.5, 2)]
    assert errors(found) == pytest.approx([by_hand(frame, each) for each in expected], rel=1e-9)
    assert (bagging.random_state, bagging.estimator.max_depth, hasattr(bagging, "estimators_")) == (None, None, False)


def test_two_of_one_class_get_two_names_beside_built_in_learners():
    found = select(mixed(), {"learner": [Ridge(1), "ridge", Ridge(50)]})
    e_cv = found.leaderboard().set_index("learner").e_cv
    assert e_cv["Ridge"] == pytest.approx(e_cv["ridge"])
    assert e_cv["Ridge_2"] == pytest.approx(by_hand(mixed(), Ridge(50)))
    assert errors(foldwise.select(mixed(), found.spec)) == errors(found)
    with pytest.raises(foldwise.InvalidInput, match="'Ridge' is unknown"):
        select(mixed(), {"learner": "Ridge"})


def test_class_weights_name_the_real_labels_in_every_fold():
    frame = mixed(classes=2).assign(y=lambda frame: np.where(frame.y == "low", 1, 2))
    estimator = LogisticRegression(class_weight={1: 9})
    found = select(frame, {"learner": estimator}, metric="log_loss")
    assert found.result.best.e_cv == pytest.approx(by_hand(frame, estimator, "neg_log_loss"), rel=1e-9)


def test_a_classifier_that_gives_only_labels():
    frame, estimator = mixed(classes=3), OutputCodeClassifier(LogisticRegression(), random_state=0)
    found = select(frame, {"learner": estimator})
    assert found.result.best.e_cv == pytest.approx(1 + by_hand(frame, estimator, "accuracy"))
    assert list(found.predict(frame).prediction) == list(found.model.predict(frame))


def test_a_pipeline_gets_the_weights():
    frame = mixed().assign(w=np.linspace(0.1, 3, 60))
    found = select(frame, {"learner": ["ridge", make_pipeline("passthrough", Ridge())]}, weight_column="w")
    assert errors(found)[1] == pytest.approx(errors(found)[0], rel=1e-9)


@pytest.mark.slow
def test_the_report_the_card_and_the_files(tmp_path):
    frame = mixed()
    found = select(frame, {"learner": LGBMRegressor(verbose=-1, min_child_samples=5), "n_estimators": [5, 10]})
    found.report(tmp_path / "report.html")
    assert "LGBMRegressor" in (tmp_path / "report.html").read_text()
    assert "LGBMRegressor" in repr(found)
    assert "lightgbm" in found.card().versions
    for name in ("g.joblib", "g.skops"):
        found.export(tmp_path / name)
    without_foldwise = "import joblib, sys; sys.modules['foldwise'] = None; joblib.load('g.joblib')"
    subprocess.run([sys.executable, "-c", without_foldwise], cwd=tmp_path, check=True)
    np.testing.assert_allclose(joblib.load(tmp_path / "g.joblib").predict(frame), found.predict(frame).prediction)


SCRIPT = """
import os, time, numpy as np, pandas as pd, foldwise
from pathlib import Path
from sklearn.linear_model import Ridge

class Mine(Ridge):
    def fit(self, x, y):
        Path(f"pid-{os.getpid()}").touch()
        if WAIT and len(list(Path().glob("pid-*"))) < 2:
            time.sleep(1)
        return super().fit(x, y)

frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=["a", "b", "y"])
spec = {"target": "y", "candidates": [{"learner": Mine(), "alpha": list(range(1, 31))}]}
WAIT = True
two = foldwise.select(frame, spec, workers=2)
WAIT = False
assert two.candidates == foldwise.select(frame, spec).candidates
assert type(two.model[-1]) is Mine
"""


@pytest.mark.slow
def test_a_class_from_the_callers_script_runs_on_other_workers(tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert len(list(tmp_path.glob("pid-*"))) == 2


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"learner": Ridge}, r"candidates.0.learner: Ridge is a class. .*Ridge\(\)"),
        ({"learner": StandardScaler()}, "is no scikit-learn classifier or regressor"),
        ({"learner": HuberRegressor(), "epsilom": 2}, "Did you mean 'epsilon'"),
        ({"learner": LogisticRegression()}, "is for classification"),
        ({"learner": SVR(), "degree": 2}, "learner__degree"),
    ],
)
def test_bad_input_names_the_remedy(block, message):
    with pytest.raises(foldwise.InvalidInput, match=message):
        select(mixed(), block)


def test_a_key_may_not_turn_probabilities_into_scores():
    with pytest.raises(foldwise.InvalidInput, match="whether SGDClassifier gives probabilities"):
        select(mixed(classes=2), {"learner": SGDClassifier("log_loss"), "loss": "hinge"}, metric="log_loss")


def test_a_bad_value_fails_its_candidate_in_the_estimators_words():
    found = select(mixed(), {"learner": Ridge(), "alpha": [1, -1]})
    assert [each.status for each in found.candidates] == ["ok", "failed"]
    assert "'alpha' parameter of Ridge" in found.candidates[1].error


def test_a_search_by_trials_takes_an_estimator():
    found = select(mixed(), {"learner": Ridge(), "alpha": {"from": 0.1, "to": 100, "log": True}, "trials": 3})
    assert errors(found) == pytest.approx(
        [by_hand(mixed(), Ridge(each.params["alpha"])) for each in sorted(found.candidates, key=lambda c: c.index)]
    )
