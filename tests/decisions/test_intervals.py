import joblib
import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.decisions.bounds import intervals
from tests.decisions.tables import LOGISTIC, plane_and_step, prices


def select(table, *candidates, **keys):
    keys = {"interval": 0.9, "validation": {"folds": 5}, **keys}
    return foldwise.select(table, target="y", candidates=list(candidates) or [{"learner": "ridge"}], **keys)


def inside(found, test):
    said = found.predict(test)
    return (said.low <= test.y) & (test.y <= said.high)


def test_intervals_cover_the_calm_and_the_noisy_rows_alike_and_say_so():
    found, test = select(prices(3000)), prices(10_000, 1)
    covered = inside(found, test)
    assert covered.mean() == pytest.approx(0.9, abs=0.015)
    assert covered.groupby([pd.qcut(test.risk, 3, labels=False), test.shop]).mean().between(0.85, 0.95).all()
    said = found.predict(test)
    assert found.result.interval.covered == pytest.approx(0.9, abs=0.005)
    assert found.result.interval.mean_size == pytest.approx((said.high - said.low).mean(), rel=0.05)
    assert found.test(test).covered == pytest.approx(covered.mean())


@pytest.mark.slow
def test_few_rows_are_covered_on_average():
    test = prices(2000, 100)
    assert 0.88 < np.mean([inside(select(prices(40, seed)), test).mean() for seed in range(12)]) < 0.97


def test_skewed_errors_of_a_positive_target_get_uneven_ends_that_stop_at_zero():
    table = prices(3000).assign(y=np.random.default_rng(0).exponential(size=3000))
    said = select(table).predict(table)
    assert (said.low.median(), said.high.median()) == pytest.approx(-np.log([0.95, 0.05]), abs=0.2)
    assert said.low.min() >= 0


def test_new_groups_are_covered_though_a_model_can_recognise_the_old_ones():
    def shops(seed, count):
        random, shop = np.random.default_rng(seed), np.arange(5 * count) // 5
        a, level = random.normal(size=(2, count))[:, shop]
        return pd.DataFrame({"a": a, "shop": shop, "y": level + 0.1 * random.normal(size=len(shop))})

    found = select(shops(0, 300), {"learner": "knn", "n_neighbors": 3}, group_column="shop")
    assert inside(found, shops(1, 1000)).mean() == pytest.approx(0.9, abs=0.04)


def test_weights_say_whose_coverage_counts():
    table = prices(3000).assign(w=lambda table: 1 + 50 * table.shop)
    found, test = select(table, features=["size"], weight_column="w"), prices(5000, 1)
    assert inside(found, test)[test.shop].mean() == pytest.approx(0.9, abs=0.03)


def test_missing_values_and_a_perfect_fit_still_give_intervals():
    table = prices(400).assign(risk=lambda table: table.risk.mask(table.shop), word=["a", "b", None, "c"] * 100)
    assert inside(select(table), table).mean() > 0.85
    exact = table.assign(y=table.shop * 1.0 + (table.word == "a"))
    said = select(exact, {"learner": "decision_tree"}, features=["shop", "word"]).predict(exact)
    np.testing.assert_allclose(said[["low", "high"]], np.column_stack([exact.y, exact.y]), atol=1e-9)
    assert (said.low < said.high).all()


@pytest.mark.parametrize("case", ["negative predictions", "a trend", "mostly zero"])
def test_an_interval_has_width_and_holds_its_prediction(case):
    def table(seed):
        random = np.random.default_rng(seed)
        a, b = random.uniform(size=(2, 600))
        y = {
            "negative predictions": 5 + 400 * (a * b) ** 2 * random.lognormal(0, 0.1, 600),
            "a trend": np.arange(600) + a,
            "mostly zero": 50 * a * (b < 0.01),
        }
        return pd.DataFrame({"a": a, "b": b, "y": y[case]})

    validation = {"scheme": "time_series"} if case == "a trend" else {"folds": 5}
    found = select(
        table(0),
        {"learner": "decision_tree" if case == "mostly zero" else "ridge"},
        validation=validation,
        task="regression",
    )
    said = found.predict(table(1))
    assert ((said.low <= said.prediction) & (said.prediction <= said.high) & (said.low < said.high)).all()
    if case == "negative predictions":
        assert inside(found, table(1))[said.prediction < 0].mean() > 0.8


def test_a_rule_from_an_earlier_release_gives_the_ends_that_it_gave():
    rule = {"terms": [], "below": -1.0, "above": 2.0, "never_negative": True}
    assert intervals(rule, pd.DataFrame(), np.array([-5.0, -1.0, 3.0])).tolist() == [[0, 0], [0, 1], [2, 5]]


@pytest.mark.parametrize("block", [LOGISTIC, {"learner": "ridge"}])
@pytest.mark.slow
def test_a_set_has_the_true_label_as_often_as_asked_and_always_the_predicted_one(block):
    table = plane_and_step(5000, 3)
    found = select(table[:1500], block, calibrate=block is not LOGISTIC)
    said = found.predict(table[1500:])
    members = said[[f"in_set:{label}" for label in "abc"]].set_axis(list("abc"), axis=1)
    assert members.stack()[list(table.y[1500:].items())].mean() == pytest.approx(0.9, abs=0.025)
    assert members.stack()[list(said.prediction.items())].all()
    assert found.result.interval.mean_size == pytest.approx(members.sum(axis=1).mean(), abs=0.1)


@pytest.mark.parametrize("classes", [0, 3])
def test_the_cards_snippet_gives_the_same_from_the_file_and_a_plain_csv(tmp_path, classes):
    table = plane_and_step(300, 3) if classes else prices(1500)
    found = select(table, LOGISTIC if classes else {"learner": "ridge"}, {"learner": "knn"}, ensemble=True)
    found.export(tmp_path / "g.joblib")
    table.to_csv(tmp_path / "rows.csv", index=False)
    model, frame, code = joblib.load(tmp_path / "g.joblib"), pd.read_csv(tmp_path / "rows.csv"), {}
    exec(found.card().interval_snippet, code)
    assert code["RULE"] == model.interval_rule_
    if classes:
        sets = code["label_sets"](code["RULE"], model.classes_, model.predict(frame), model.predict_proba(frame))
        np.testing.assert_array_equal(sets, found.predict(table).filter(like="in_set"))
    else:
        assert "shop" in [term["column"] for term in code["RULE"]["terms"]]
        ends = code["intervals"](code["RULE"], frame, model.predict(frame))
        np.testing.assert_allclose(ends, found.predict(table)[["low", "high"]])
