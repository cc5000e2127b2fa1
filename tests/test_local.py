import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise
from tests.export.awkward import CATEGORY, COUNT, TARGET, awkward

ALPHAS = np.logspace(-1, 3, 5)
RIDGE = [{"learner": "ridge"}]


@pytest.fixture(scope="module")
def diabetes():
    return load_diabetes(as_frame=True).frame


@pytest.fixture(scope="module")
def found(diabetes):
    return foldwise.select(diabetes[:400], target="target", candidates=[{"learner": "ridge", "alpha": ALPHAS}])


def test_the_leaderboard_g_and_the_test_equal_scikit_learns(diabetes, found):
    x, y = diabetes.drop(columns="target"), diabetes.target
    grid = GridSearchCV(
        make_pipeline(StandardScaler(), Ridge()),
        {"ridge__alpha": ALPHAS},
        cv=KFold(10, shuffle=True, random_state=0),
        scoring="neg_mean_squared_error",
    ).fit(x[:400], y[:400])
    board = found.leaderboard().sort_values("param_alpha")
    np.testing.assert_allclose(board.e_cv, -grid.cv_results_["mean_test_score"], rtol=1e-9)
    np.testing.assert_allclose(found.predict(x[400:]).prediction, grid.predict(x[400:]), rtol=1e-9)
    assert found.test(diabetes[400:]).e_test == pytest.approx(-grid.score(x[400:], y[400:]), rel=1e-9)


def test_held_out_predictions_give_e_cv(found):
    held = found.held_out()
    by_split = ((held.actual - held.predicted) ** 2).groupby(held.split).mean()
    assert by_split.mean() == pytest.approx(found.result.best.e_cv, rel=1e-12)
    with pytest.raises(foldwise.InvalidInput, match="no candidate 5"):
        found.held_out(5)


def test_a_file_and_the_filled_spec_repeat_the_result(diabetes, found, tmp_path):
    diabetes[:400].to_csv(tmp_path / "d.csv", index=False)
    steps = []
    again = foldwise.select(tmp_path / "d.csv", found.spec, on_progress=lambda *step: steps.append(step))
    assert again.result == found.result
    assert steps[-1][0] == steps[-1][1]
    assert "The chosen model is" in repr(again)


def test_predictions_keep_the_frames_index_and_warn_of_an_unseen_level():
    found = foldwise.select(awkward("two"), target=TARGET, candidates=[{"learner": "logistic_regression"}])
    new = awkward("two", rows=3, seed=1).set_axis(["c", "a", "b"])
    new.loc["a", CATEGORY] = "new"
    with pytest.warns(UserWarning, match="no level 'new'"):
        predicted = found.predict(new)
    assert list(predicted.index) == ["c", "a", "b"]
    assert list(predicted.columns) == ["prediction", *(f"probability:{label}" for label in found.model.classes_)]
    with pytest.raises(foldwise.InvalidInput, match="has no column '=1"):
        found.predict(new.drop(columns=COUNT))


def test_rows_are_explained_in_every_form_that_is_predicted():
    frame = pd.DataFrame({"x": np.arange(30.0), "day": pd.date_range("2024-01-01", periods=30), "y": np.arange(30) % 7})
    found, new = foldwise.select(frame, target="y", candidates=RIDGE), frame[:1].assign(x=np.nan)
    for rows in (new, new.to_dict("records"), new.to_dict("records")[0]):
        explained = found.explain(rows)
        total = explained.base + sum(explained.contributions[0].values())
        assert total == pytest.approx(found.predict(new).prediction[0])


def test_a_dicts_numbers_keep_their_values_where_the_file_had_decimal_commas(tmp_path):
    (tmp_path / "d.csv").write_text("x;y\n" + "".join(f"{row},5;{row},5\n" for row in range(20)))
    found = foldwise.select(tmp_path / "d.csv", target="y", candidates=[{"learner": "linear_regression"}])
    predicted = [found.predict({"x": kind("1.125")}).prediction[0] for kind in (float, np.float32, Decimal)]
    assert predicted == pytest.approx([1.125] * 3)


@pytest.mark.parametrize("keys", [{}, {"calibrate": True}])
def test_labels_with_fractions_are_decided_as_words_are(diabetes, keys):
    frame, is_rare = diabetes.drop(columns="target"), diabetes.target > 270
    numbers, words = (
        foldwise.select(frame.assign(y=y), target="y", candidates=[{"learner": "logistic_regression"}], **keys)
        for y in (np.where(is_rare, 1.5, 0.5), np.where(is_rare, "b", "a"))
    )
    assert numbers.result.threshold == words.result.threshold < 0.5
    assert list(numbers.model.predict(frame) == 1.5) == list(words.predict(frame).prediction == "b")


def test_a_rerun_keeps_the_limits():
    frame = pd.DataFrame({"x": np.arange(204.0), "y": [f"class {row % 102}" for row in range(204)]})
    keys = {
        "candidates": [{"learner": "constant"}],
        "validation": {"folds": 2},
        "options": {"column_types": {"y": "category"}},
    }
    found = foldwise.select(frame, target="y", limits=foldwise.Limits(max_classes=102), **keys)
    assert found.rerun(frame).result.rows == 204


def test_a_rerun_that_ends_with_a_constant_is_compared(diabetes):
    keys = {"candidates": [{"learner": "constant"}], "validation": {"scheme": "time_series"}}
    found = foldwise.select(diabetes[:200], target="target", **keys).rerun(diabetes[:230]).result.against_earlier
    assert found.first_error == pytest.approx(((diabetes.target[215:230] - diabetes.target[:215].mean()) ** 2).mean())


@pytest.mark.parametrize(
    ("data", "keys", "message"),
    [
        ("absent.csv", {}, "data: there is no file 'absent.csv'"),
        (np.zeros((3, 3)), {}, "data: .*ndarray.* Give a file's path or a pandas DataFrame"),
        (pd.DataFrame(), {}, "data: has no columns"),
        (None, {"spec": "y"}, 'spec: .*target="price"'),
        (None, {"metrik": "mae"}, "metrik: there is no such key. Did you mean 'metric'"),
        (None, {"candidates": [{"learner": "ridge", "alpha": Ridge()}]}, r"spec: Ridge\(\) will not do"),
        (None, {"time_budget": np.inf}, "spec: it cannot be written as JSON"),
        (None, {"options": {"seperator": ";"}}, "Did you mean 'separator'"),
        (None, {"limits": foldwise.Limits(max_candidates=1), "candidates": [{"learner": ["ridge", "knn"]}]}, "limit"),
    ],
)
def test_bad_input_names_the_field_and_the_remedy(data, keys, message):
    with pytest.raises(foldwise.InvalidInput, match=message):
        foldwise.select(awkward() if data is None else data, target=TARGET, **keys)


def test_the_public_names_are_these_and_load_late():
    names = (
        "Candidate Client Dataset Evaluation FoldwiseClassifier FoldwiseError FoldwiseRegressor InvalidInput Job "
        "JobFailed Limits ModelCard Notice Result SearchFailed Selection ServiceError Spec Unreachable select"
    )
    assert [getattr(foldwise, name).__name__ for name in foldwise.__all__] == names.split()
    program = (
        "import sys, foldwise.cli; print([name for name in ('numpy', 'httpx', 'pydantic') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"
