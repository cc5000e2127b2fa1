import re
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler

import foldwise
from tests.preprocessing.tables import saved, shop

FOLDS = KFold(3, shuffle=True, random_state=0)
THREE = {"folds": 3, "stratify": False}
TREES = {"learner": "hist_gradient_boosting", "max_iter": 8, "min_samples_leaf": 5}
STEPS = [
    {"learner": "ridge", "dates": "parts", "quantities": "both", "missing": "indicator"},
    {"learner": "ridge", "text": "tfidf", "max_levels": None, "codes": "both"},
    {
        "learner": "ridge",
        "text": "svd",
        "text_components": 4,
        "ngrams": "words",
        "text_counts": True,
        "text_shapes": True,
        "categories": "target",
    },
    {"learner": "ridge", "distribution": "clipped", "target_transform": "standard"},
    {"learner": "ridge", "splines": 4, "distribution": "normal", "categories": "hybrid", "max_levels": 5},
    {"learner": "ridge", "target_transform": "log1p_standard", "categories": "target", "codes": "both"},
    {**TREES, "categories": "native", "missing": "native", "codes": "both", "dates": "parts"},
]


def select(data, *candidates, **keys):
    return foldwise.select(data, **{"target": "y", "validation": THREE, "candidates": list(candidates), **keys})


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("params", STEPS, ids=lambda params: "-".join(params))
def test_e_cv_is_the_cross_validation_of_g_on_a_clean_file(params, classes, tmp_path):
    frame = shop(classes=classes)
    path, raw = saved(frame.assign(engine=frame.engine.str.replace(r"\D", "", regex=True)), tmp_path)
    found = select(path, {**params, "dates": params.get("dates", "parts")})
    features, scoring = raw.drop(columns="y"), "accuracy" if classes else "neg_mean_squared_error"
    with warnings.catch_warnings(action="ignore"):
        scores = cross_val_score(clone(found.model), features, raw.y, cv=FOLDS, scoring=scoring, error_score="raise")
        served = found.predict(path).prediction
    assert found.result.best.e_cv == pytest.approx(
        bool(classes) - scores.mean(), rel=2e-3 if "tfidf" in params.values() else 1e-7
    )
    assert list(found.model.predict(features)) == (list(served) if classes else pytest.approx(list(served), rel=1e-9))


def test_selection_and_a_transformed_target_equal_a_pipeline_written_by_hand():
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 300))
    y = np.exp(x[:, 7] + random.normal(size=60) / 4)
    found = select(
        pd.DataFrame(x).add_prefix("g").assign(y=y), {"learner": "ridge", "select": 5, "target_transform": "log1p"}
    )
    steps = make_pipeline(StandardScaler(), SelectKBest(f_regression, k=5), Ridge())
    by_hand = TransformedTargetRegressor(steps, func=np.log1p, inverse_func=np.expm1)
    assert found.result.best.e_cv == pytest.approx(
        -cross_val_score(by_hand, x, y, cv=FOLDS, scoring="neg_mean_squared_error").mean()
    )
    kept = by_hand.fit(x, y).regressor_[1].get_support(indices=True)
    only_those = pd.DataFrame(x).add_prefix("g").iloc[:, kept]
    np.testing.assert_allclose(found.model.predict(only_those), by_hand.predict(x))


@pytest.mark.parametrize(
    "keys", [{}, {"group_column": "patient"}, {"validation": {"scheme": "time_series", "time_column": "day"}}]
)
def test_target_encoding_does_not_learn_from_a_rows_own_group_or_time(keys):
    """Each visit code belongs to one patient and one day, so it tells nothing about any other."""
    visit = np.repeat(np.arange(150), 1 if not keys else 6)
    y = np.random.default_rng(0).normal(size=150)[visit]
    frame = pd.DataFrame({"code": [f"c{each}" for each in visit], "patient": visit, "day": visit, "y": y})
    tree = {"learner": "decision_tree", "categories": "target", "min_samples_leaf": 10}
    found = select(frame, tree, features=["code"], options={"column_types": {"code": "category"}}, **keys)
    assert found.result.e_in > 0.7 * y.var()


def test_editing_g_changes_no_later_job():
    frame, quadratic = shop()[["size", "postcode", "y"]], {"learner": "knn", "transform": "quadratic"}
    first = select(frame, quadratic)
    for step in first.model["features"].leaves():
        step.set_params(**dict.fromkeys(step.get_params()))
    assert select(frame, quadratic).result.best.e_cv == first.result.best.e_cv


def test_g_names_its_terms_and_predicts_when_scikit_learn_is_set_to_frames():
    frame = shop()[["size", "member", "branch", "y"]]
    with sklearn.config_context(transform_output="pandas"):
        model = select(frame, {"learner": "ridge"}).model
        predicted = model.predict(frame)
    np.testing.assert_array_equal(predicted, model.predict(frame))
    names = list(model["features"].get_feature_names_out())
    assert names[:4] == ["size", "member = false", "member = true", "branch = b0"]
    assert len(names) == len(model[-1].coef_)


def test_notices_name_the_key_that_would_use_a_column_or_keep_its_levels(tmp_path):
    found = select(saved(shop(), tmp_path)[0], {"learner": "ridge", "max_levels": 25, "dates": "drop", "text": "drop"})
    messages = {(notice.code, notice.column): notice.message for notice in found.notices}
    assert '"dates": "parts"' in messages["column_left_out", "when"]
    assert '"text": "tfidf"' in messages["column_left_out", "remark"]
    assert "31 levels, and all but the 24 commonest" in messages["rare_levels_merged", "branch"]
    assert "when" not in found.spec.features


@pytest.mark.parametrize(
    ("params", "limits", "words"),
    [
        ({"learner": "knn", "categories": "native"}, {}, "takes no categories"),
        ({"learner": "ridge", "missing": "native"}, {}, "takes no missing values"),
        ({"learner": "naive_bayes", "text": "tfidf"}, {}, "naive_bayes"),
        ({**TREES, "categories": "native", "select": 3}, {}, "no F statistic"),
        ({**TREES, "categories": "native", "max_levels": None}, {}, "at most 255 levels"),
        ({"learner": "ridge", "text": "bag"}, {}, "'bag' is unknown"),
        ({"learner": "ridge", "target_transform": "log1p"}, {}, "no value for the target -"),
        ({"learner": "ridge", "text": "tfidf"}, {"max_fit_bytes": 500_000}, "the limit for a fit"),
    ],
)
def test_steps_that_cannot_work_are_refused_before_any_fit(params, limits, words):
    frame = shop()
    with pytest.raises(foldwise.InvalidInput, match=words):
        select(frame.assign(y=frame.y - 5), params, limits=foldwise.Limits(**limits))


def test_the_time_column_of_a_series_gives_its_parts_to_candidates_that_ask():
    days = pd.date_range("2024-01-01", periods=120)
    frame = pd.DataFrame(
        {"day": days, "x": np.arange(120) % 5, "y": 10.0 * (days.day_of_week >= 5) + np.arange(120) % 3}
    )
    validation = {"scheme": "time_series", "time_column": "day", "folds": 2}
    tree = {"learner": "decision_tree", "max_depth": 1}
    assert select(frame, {**tree, "dates": "drop"}, validation=validation).spec.features == ["x"]
    assert select(frame, {**tree, "dates": "parts"}, validation=validation).result.best.e_cv < 1


def test_shapes_equal_a_pipeline_written_by_hand_and_tell_codes_that_were_never_seen():
    random = np.random.default_rng(0)
    y = np.arange(90) % 2
    letters, digits = list("abcdefghéжλ"), list("0123456789")
    codes = ["".join([*random.choice(letters, 3), *random.choice(digits, 3)]) for _ in y]
    notes = [f"{'so it goes ' * (row % 40)}{code.upper() if y[row] else code}" for row, code in enumerate(codes)]
    frame = pd.DataFrame({"note": notes, "y": y * 1.0})
    block = {"learner": "ridge", "alpha": 0.1, "text": "tfidf", "ngrams": "words", "text_shapes": [False, True]}
    found = select(frame, block, task="regression", options={"column_types": {"note": "text"}})

    def shape(note):
        return re.sub(r"\d", "0", re.sub("[A-ZÉЖΛ]", "A", re.sub("[a-zéжλ]", "a", note)))

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    shapes = TfidfVectorizer(analyzer="char", ngram_range=(1, 5), preprocessor=shape, sublinear_tf=True)
    by_hand = make_pipeline(make_union(words, shapes), Ridge(0.1, tol=1e-10))
    scores = cross_val_score(by_hand, frame.note, frame.y, cv=FOLDS, scoring="neg_mean_squared_error")
    assert found.result.best.params["text_shapes"]
    assert found.result.best.e_cv == pytest.approx(-scores.mean(), rel=2e-3)
    assert found.result.best.e_cv < 0.1 * frame.y.var()
    np.testing.assert_allclose(found.model.predict(frame), by_hand.fit(frame.note, y).predict(frame.note), atol=1e-3)
