import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import model_selection as splitters
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, mean_squared_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import foldwise
from foldwise import FoldwiseClassifier, FoldwiseRegressor
from tests.manual.pages import run_examples

RIDGE, LOGISTIC = [{"learner": "ridge"}], [{"learner": "logistic_regression"}]
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60, 3))
Y = X @ [1, 2, 0] + RANDOM.normal(size=60)
GROUPS = np.array([f"g{row % 12}" for row in range(60)])
BOOTSTRAP = [(drawn, np.setdiff1d(range(60), drawn)) for drawn in RANDOM.integers(60, size=(3, 60))]

# A weight counts in the learner's loss and in the metric. The steps learn from each row once, whatever its weight, so
# that a fold equals scikit-learn's own Pipeline, which gives `sample_weight` to the learner alone.
EXEMPT = dict.fromkeys(
    ["check_sample_weight_equivalence_on_dense_data", "check_sample_weight_equivalence_on_sparse_data"],
    "Scaling is not weighted, so a weight of 2 differs from a repeated row.",
)


@pytest.mark.slow
@pytest.mark.parametrize(
    "estimator",
    [FoldwiseRegressor(candidates=RIDGE, cv=2), FoldwiseClassifier(candidates=LOGISTIC, cv=2)],
    ids=["regressor", "classifier"],
)
def test_scikit_learns_own_checks_pass(estimator):
    found = estimator_checks.check_estimator(estimator, expected_failed_checks=EXEMPT, on_skip=None, on_fail=None)
    assert {each["check_name"]: each["exception"] for each in found if each["status"] == "failed"} == {}
    assert sum(each["status"] == "passed" for each in found) > 50


@pytest.mark.parametrize("check", EXEMPT)
def test_the_exempt_checks_pass_without_scaling(check):
    for kind, (block,) in ((FoldwiseRegressor, RIDGE), (FoldwiseClassifier, LOGISTIC)):
        getattr(estimator_checks, check)(kind.__name__, kind(candidates=[block | {"scale": "none"}], cv=2))


def test_the_manuals_example_runs():
    assert run_examples("scikit-learn")["search"].result_.e_out.high < 0.05


def test_every_key_of_a_spec_is_a_parameter():
    parameters = FoldwiseRegressor().get_params() | FoldwiseClassifier().get_params()
    assert foldwise.Spec.model_fields.keys() - parameters.keys() <= {"target", "task", "defaults", "forecast"}


@pytest.mark.parametrize(
    "cv",
    [
        3,
        splitters.ShuffleSplit(3, train_size=0.5, test_size=0.3, random_state=1),
        splitters.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        splitters.TimeSeriesSplit(3, max_train_size=20, gap=2),
        splitters.LeaveOneOut(),
        splitters.GroupKFold(3),
        BOOTSTRAP,
    ],
    ids=lambda cv: type(cv).__name__,
)
def test_any_splitter_gives_the_errors_of_cross_val_score(cv):
    groups = GROUPS if isinstance(cv, splitters.GroupKFold) else None
    peers = {"ridge": Ridge(), "knn": KNeighborsRegressor()}
    fitted = FoldwiseRegressor(candidates=[{"learner": list(peers)}], cv=cv).fit(X, Y, groups=groups)
    for each in fitted.selection_.candidates:
        peer = make_pipeline(StandardScaler(), peers[each.params["learner"]])
        scores = splitters.cross_val_score(peer, X, Y, groups=groups, cv=cv, scoring="neg_mean_squared_error")
        assert each.e_cv == pytest.approx(-scores.mean(), rel=1e-9)


def test_a_splitter_reaches_other_processes():
    alone = FoldwiseRegressor(candidates=RIDGE, cv=BOOTSTRAP).fit(X, Y).selection_._job_data
    plan = pickle.loads(pickle.dumps(alone.plan))
    np.testing.assert_array_equal(type(alone)(plan, alone.table).splits.train(1), np.sort(BOOTSTRAP[1][0]))


def test_weights_count_in_the_fit_and_the_error():
    weights, (train, held) = np.arange(60.0), (np.arange(40), np.arange(40, 60))
    fitted = FoldwiseRegressor(candidates=RIDGE, cv=[(train, held)]).fit(X, Y, sample_weight=weights)
    peer = make_pipeline(StandardScaler(), Ridge()).fit(X[train], Y[train], ridge__sample_weight=weights[train])
    expected = mean_squared_error(Y[held], peer.predict(X[held]), sample_weight=weights[held])
    assert fitted.result_.best.e_cv == pytest.approx(expected)


@pytest.mark.parametrize("cv", [None, 3])
def test_groups_without_a_splitter_stay_whole(cv):
    held = FoldwiseRegressor(candidates=RIDGE, cv=cv).fit(X, Y, groups=GROUPS).selection_.held_out()
    assert set(held.groupby(GROUPS[held.row]).split.nunique()) == {1}


@pytest.mark.parametrize(
    "labels", [["NA", "", "yes", "Yes", " yes"], ["01", "1", "1.0"], [-999, 0, 2**60 + 1], [False, True], [0.0, 1.0]]
)
def test_labels_are_never_cleaned_or_retyped(labels):
    y = np.array(labels)[np.argsort(np.argsort(Y)) * len(labels) // 60]
    fitted = FoldwiseClassifier(candidates=LOGISTIC, cv=3, positive_label=labels[0]).fit(X, y)
    peer = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10)).fit(X, y)
    np.testing.assert_array_equal(fitted.predict(X), peer.predict(X), strict=True)
    np.testing.assert_allclose(fitted.predict_proba(X), peer.predict_proba(X), atol=1e-4)
    assert set(fitted.selection_.held_out().actual) == set(labels)


def test_an_arrays_numbers_are_taken_as_they_are():
    x, y = np.column_stack([np.arange(60), np.where(X[:, 0] > 1, -999, X[:, 1] ** 2)]), np.where(Y > 2, -999, Y**2)
    expected = make_pipeline(StandardScaler(), Ridge()).fit(x, y).predict(x)
    for given in (x, sparse.csr_array(x), x.tolist()):
        np.testing.assert_allclose(FoldwiseRegressor(candidates=RIDGE, cv=3).fit(given, y).predict(given), expected)


def test_a_model_without_probabilities_gives_scores():
    fitted = FoldwiseClassifier(candidates=[{"learner": "svm"}], cv=3).fit(X, Y > 0)
    assert not hasattr(fitted, "predict_proba")
    np.testing.assert_array_equal(fitted.decision_function(X) > 0, fitted.predict(X))
    assert get_scorer("roc_auc")(fitted, X, Y > 0) > 0.9


def frames():
    table = pd.DataFrame(
        {"target": X[:, 0], "place": GROUPS, "day": pd.date_range("2024-01-01", periods=60, unit="us")}
    )
    table = table.assign(code=pd.Categorical(list("123") * 20), count=pd.array([None, *range(59, 0, -1)]))
    return table, pl.from_pandas(table), pa.Table.from_pandas(table)


def test_frames_of_any_library_give_one_model_and_it_pickles_without_their_rows():
    table, *others = frames()
    expected = foldwise.select(table.assign(y=Y), target="y", candidates=RIDGE, validation={"folds": 3})
    for frame in (table, *others):
        fitted = FoldwiseRegressor(candidates=RIDGE, validation={"folds": 3}).fit(frame, Y)
        assert list(fitted.feature_names_in_) == list(table)
        loaded = pickle.loads(saved := pickle.dumps(fitted))
        np.testing.assert_allclose(loaded.predict(frame), expected.predict(table).prediction)
        assert (hasattr(fitted, "selection_"), hasattr(loaded, "selection_")) == (True, False)
        assert not any(cell.tobytes() in saved or cell.byteswap().tobytes() in saved for cell in (X[0, 0], Y[0]))


def test_select_takes_polars_and_arrow():
    table, *others = frames()
    keys = {"target": "target", "candidates": RIDGE, "validation": {"folds": 3}}
    expected = foldwise.select(table, **keys)
    for frame in others:
        found = foldwise.select(frame, **keys)
        assert found.dataset == expected.dataset
        np.testing.assert_array_equal(found.predict(frame), expected.predict(table))
        assert found.explain(frame[:2]) == expected.explain(table[:2])
    for wrong in (others[0].lazy(), others[0]["target"], table.target):
        with pytest.raises(foldwise.InvalidInput, match=type(wrong).__name__):
            foldwise.select(wrong, **keys)


@pytest.mark.service
def test_the_client_takes_polars_and_arrow(service_url):
    with foldwise.Client(service_url) as client:
        assert len({client.upload(frame).content_hash for frame in frames()}) == 1


@pytest.mark.parametrize(
    ("keys", "more", "message"),
    [
        ({"cv": [(range(40), range(30, 60))]}, {}, "also trains on"),
        ({"cv": [([0, 1], [99])]}, {}, "among the 60 rows"),
        ({"cv": iter([])}, {}, "no splits"),
        ({"cv": 3, "validation": {"folds": 3}}, {}, "`validation` says the same"),
        ({"cv": 3, "nested": True}, {}, "whole table"),
        ({"cv": 3, "test": {"fraction": 0.2}}, {}, "whole table"),
        ({}, {"groups": [None] + ["a"] * 59}, "1 of the rows have none"),
        ({"limits": foldwise.Limits(max_columns=2)}, {}, "made dense"),
    ],
)
def test_what_cannot_work_is_a_value_error(keys, more, message):
    with pytest.raises(ValueError, match=message):
        FoldwiseRegressor(candidates=RIDGE, **keys).fit(sparse.csr_array(X), Y, **more)
