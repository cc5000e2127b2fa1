import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

import foldwise
from tests.report.reports import generated, parsed

FEATURES = ["noise", "weak", "strong"]
ROW = dict.fromkeys(FEATURES, 1)
LINEAR = [{"learner": "linear_regression"}]


def select(frame, candidates=LINEAR, **spec):
    return foldwise.select(frame, {"target": "y", "candidates": candidates, "validation": {"folds": 3}} | spec)


def importances(found):
    return {each.column: each for each in found.reasons().importances}


def total(explanation):
    return [explanation.base + sum(row.values()) for row in explanation.contributions]


@pytest.fixture(scope="module")
def linear():
    return select(generated(600))


def test_importances_are_scikit_learns_on_the_same_held_out_rows(linear):
    frame, expected = generated(600), []
    x, y = frame[FEATURES], frame.y
    for train, held in KFold(3, shuffle=True, random_state=0).split(x):
        model = LinearRegression().fit(x.iloc[train], y[train])
        found = permutation_importance(model, x.iloc[held], y[held], scoring="neg_mean_squared_error", random_state=0)
        expected.append(found.importances_mean)
    assert list(importances(linear)) == FEATURES[::-1]
    for name, value in zip(FEATURES, np.mean(expected, axis=0), strict=True):
        assert importances(linear)[name].importance == pytest.approx(value, rel=0.1, abs=0.01)


def test_the_error_bar_is_the_spread_over_new_samples(linear):
    # A row's rise is (3d)² + 2·3d·e, where d is the difference of two draws. Its own draw gives a variance of 162 + 36.
    assert importances(linear)["strong"].std_error == pytest.approx(np.sqrt(198 / 600), rel=0.3)


def test_a_column_that_a_tree_learnt_by_heart_has_no_importance():
    found = importances(select(generated(300), [{"learner": "decision_tree"}]))
    assert abs(found["noise"].importance) < 3 * found["noise"].std_error < found["strong"].importance / 10


def test_rows_of_one_group_widen_the_error_bar():
    frame = generated(30).assign(site=np.arange(30)).loc[np.repeat(np.arange(30), 10)]
    alone, grouped = select(frame, exclude=["site"], group_column=False), select(frame, group_column="site")
    assert importances(grouped)["strong"].std_error > 2 * importances(alone)["strong"].std_error


def test_weights_decide_which_rows_count():
    frame = generated(400).assign(w=[1, 1e-6] * 200)
    frame["y"] = np.where(frame.w == 1, frame.weak, 10 * frame.strong)
    assert next(iter(importances(select(frame, weight_column="w")))) == "weak"


def test_an_effect_is_scikit_learns_partial_dependence():
    frame = generated(200)
    found = select(frame, [{"learner": "decision_tree", "max_depth": 4}])
    effect = found.reasons().effects[0]
    expected = partial_dependence(found.model, frame[FEATURES], ["strong"], custom_values={"strong": effect.values})
    assert (effect.column, effect.values) == ("strong", sorted(effect.values))
    assert effect.curves[0].means == pytest.approx(expected["average"][0])


def test_a_linear_models_contributions_are_its_weights_times_the_distance_from_typical_rows(linear):
    frame = generated(600)
    rows, weights = frame[FEATURES][:4], LinearRegression().fit(frame[FEATURES], frame.y).coef_
    explanation = linear.explain(rows)
    parts = pd.DataFrame(explanation.contributions)[FEATURES]
    assert total(explanation) == pytest.approx(linear.predict(rows).prediction.tolist())
    assert explanation.base == pytest.approx(frame.y.mean(), abs=0.05)
    np.testing.assert_allclose(parts - parts.iloc[0], weights * (rows - rows.iloc[0]), atol=1e-9)
    np.testing.assert_allclose(parts, weights * (rows - frame[FEATURES].mean()), atol=0.4)


@pytest.mark.parametrize(("classes", "label"), [(2, None), (2, "c00"), (2, "c01"), (3, None), (3, "c02")])
def test_contributions_add_up_to_a_classs_probability(classes, label):
    frame = generated(classes=classes)
    found = select(frame, [{"learner": "random_forest", "n_estimators": 5}], validation={"scheme": "holdout"})
    explanation, predicted = found.explain(frame[FEATURES][:3], label=label), found.predict(frame[:3])
    assert explanation.explained_label == (label or found.spec.positive_label or predicted.prediction[0])
    assert total(explanation) == pytest.approx(predicted[f"probability:{explanation.explained_label}"].tolist())


def test_text_dates_and_categories_count_as_whole_columns_in_time_order(tmp_path):
    random, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=240)
    mood, shop = random.choice(["awful", "splendid"], 240), random.choice(["north", "south", None], 240)
    notes = [f"Customer {row} wrote that it was {word} all in all" for row, word in enumerate(mood)]
    y = 8 * (mood == "splendid") + 3 * (shop == "north") + days.day_of_week + random.normal(size=240) / 4
    frame = pd.DataFrame({"note": notes, "day": days, "shop": shop, "y": y, "order": np.arange(240)})
    block = {"learner": "ridge", "alpha": 0.1, "text": "tfidf", "dates": "parts"}
    found = select(frame, [block], validation={"scheme": "time_series", "time_column": "order", "folds": 2})
    effects = {effect.column: effect for effect in found.reasons().effects}
    assert (next(iter(importances(found))), set(effects)) == ("note", {"day", "shop"})
    north, south = (effects["shop"].curves[0].means[effects["shop"].values.index(name)] for name in ("north", "south"))
    assert north - south == pytest.approx(3, abs=0.5)
    assert total(found.explain(frame[:2])) == pytest.approx(found.predict(frame[:2]).prediction.tolist())
    found.report(tmp_path / "report.html")
    assert {"Importances", "The effect of day", "The effect of shop"} <= set(
        parsed((tmp_path / "report.html").read_text()).plots
    )


@pytest.mark.slow
def test_in_a_wide_table_the_few_columns_that_matter_are_found():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 200))).add_prefix("x")
    frame["y"] = 3 * frame.x17 - 2 * frame.x199
    found = select(frame, [{"learner": "lasso", "alpha": 0.1}], validation={"scheme": "holdout"})
    assert (list(importances(found))[:2], len(importances(found))) == (["x17", "x199"], 128)
    explanation = found.explain(frame[:1])
    assert {"x17", "x199", "(other columns)"} <= explanation.contributions[0].keys()
    assert total(explanation) == pytest.approx(found.predict(frame[:1]).prediction.tolist())


def test_leave_one_out_and_a_constant_have_reasons_too():
    assert next(iter(importances(select(generated(30), validation={"scheme": "loo"})))) == "strong"
    constant = select(generated(30), [{"learner": "constant"}])
    assert constant.reasons().importances == []
    assert total(constant.explain([{"weak": 1}])) == pytest.approx([generated(30).y.mean()])


@pytest.mark.parametrize(
    ("rows", "label", "words"),
    [([ROW] * 101, None, "at most 100"), ([ROW], "yes", "predicts a number"), ([], None, "a dict")],
)
def test_what_cannot_be_explained_is_refused_with_the_remedy(linear, rows, label, words):
    with pytest.raises(foldwise.InvalidInput, match=words):
        linear.explain(rows, label=label)
