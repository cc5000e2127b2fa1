import warnings
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.preprocessing.transformers import TargetScale
from foldwise.search.auto import learnt_order, portfolio
from foldwise.search.auto.context import AutoContext
from foldwise.search.auto.entries import block_of
from foldwise.search.auto.families import FAMILIES
from foldwise.search.auto.pool import POOL
from tests.jobs import job_data_of, mixed
from tests.preprocessing.tables import saved, shop
from tests.search.driving import drive

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return saved(shop(), tmp_path_factory.mktemp("auto"))


@pytest.fixture(scope="module")
def quick(file):
    return foldwise.select(file[0], target="y", auto=True, effort="quick", validation={"folds": 3})


def test_it_uses_every_column_and_its_pipeline_predicts_as_it_does(quick, file):
    assert quick.spec.features == [name for name in file[1] if name != "y"]
    assert quick.result.e_out.estimate < 0.35 * quick.result.baseline
    assert not [candidate.error for candidate in quick.candidates if candidate.status == "failed"]
    typed = file[1].assign(engine=file[1].engine.str.replace(r"\D", "", regex=True).astype(float))
    np.testing.assert_allclose(quick.model.predict(typed), quick.predict(file[0]).prediction)
    assert quick.result.e_in == pytest.approx(np.mean((quick.model.predict(typed) - file[1].y) ** 2))


def test_its_filled_spec_repeats_it_and_its_candidates_can_be_pasted(quick, file):
    again = foldwise.select(file[0], quick.spec)
    assert (again.candidates, again.result) == (quick.candidates, quick.result)
    best = quick.result.best
    pasted = foldwise.select(file[0], target="y", validation={"folds": 3}, candidates=[best.params])
    assert pasted.result.best.e_cv == pytest.approx(best.e_cv, rel=1e-4)


def test_it_keeps_to_groups_time_weights_and_the_metric_and_runs_the_specs_own_candidates():
    table = mixed(150, classes=2).assign(day=np.arange(150), patient=np.arange(150) // 3, weight=np.arange(150) % 3 + 1)
    own = {"learner": "decision_tree", "max_depth": 2}
    keys = {"group_column": "patient", "weight_column": "weight", "metric": "f1", "candidates": [own]}
    validation = {"scheme": "time_series", "time_column": "day", "folds": 3}
    found = foldwise.select(table, target="y", auto=True, effort="quick", validation=validation, **keys)
    assert {candidate.status for candidate in found.candidates} == {"ok"}
    assert own in [candidate.params for candidate in found.candidates]
    assert "knn" not in {candidate.params["learner"] for candidate in found.candidates}
    assert found.result.e_out.estimate < found.result.baseline


def test_a_table_wider_than_it_is_long_is_searched_on_selected_terms():
    x = np.random.default_rng(0).normal(size=(50, 1_200))
    table = pd.DataFrame(x).add_prefix("g").assign(y=x[:, 0] > 0)
    found = foldwise.select(table, target="y", auto=True, effort="quick", validation={"folds": 3})
    assert all(each.params.get("select") for each in found.candidates if each.params["learner"] != "constant")
    assert found.result.best.e_cv < 0.2


@pytest.mark.parametrize(
    ("rows", "keys", "expected"),
    [
        (100, {}, {"scheme": "vfold", "folds": 5, "repeats": 2}),
        (100, {"group_column": "three"}, {"scheme": "vfold", "folds": 3, "repeats": 1}),
        (100, {"validation": {}}, {"scheme": "vfold", "folds": 10, "repeats": 1}),
        (30_000, {"time_budget": 600}, {"scheme": "vfold", "folds": 5, "repeats": 1}),
        (30_000, {"time_budget": 60}, {"scheme": "vfold", "folds": 3, "repeats": 1}),
        (30_000, {"time_budget": 10}, {"scheme": "holdout", "fraction": 0.2}),
    ],
)
def test_the_folds_suit_the_table_unless_they_are_given(rows, keys, expected):
    table = mixed(rows).assign(three=np.arange(rows) % 3)
    assert expected.items() <= job_data_of(table, auto=True, **keys).spec.validation.model_dump().items()


def searched_on_text(effort):
    words = np.random.default_rng(0).choice([f"word{n}" for n in range(40)], size=(150, 9))
    table = pd.DataFrame({"note": [" ".join(row) for row in words], "y": (words == "word0").any(axis=1)})
    return foldwise.select(table, target="y", metric="roc_auc", auto=True, effort=effort, validation={"folds": 3})


def test_text_alone_is_searched_on_its_ngrams():
    found = searched_on_text("quick")
    tried = {(each.params["learner"], each.params.get("text")) for each in found.candidates}
    learners = ("logistic_regression", "nb_logistic", "multinomial_nb", "lightgbm", "knn", "extra_trees", "mlp")
    assert tried == {("constant", None), *((learner, "tfidf") for learner in learners)}
    assert found.result.best.e_cv < 0.02


def test_a_family_of_few_choices_is_searched_until_they_run_out(monkeypatch):
    monkeypatch.setattr(portfolio, "_for_text_alone", lambda: [portfolio.PortfolioEntry("multinomial_nb")])
    tried = defaultdict(set)
    for each in searched_on_text("thorough").candidates:
        tried[each.params["learner"]].add(tuple(map(each.params.get, ("ngrams", "text_shapes", "text_counts"))))
    assert len(tried["multinomial_nb"]) == 3 * 2
    # Two settings of the twelve differ from the best in all three keys.
    assert len(tried["logistic_regression"]) >= 3 * 2 * 2 - 2


def test_a_far_out_row_gets_no_runaway_prediction_of_a_skewed_target():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(150, 3)), columns=list("abc"))
    table["y"] = np.exp(5 + 0.5 * table.sum(axis=1) + random.normal(0, 0.05, 150))
    found = foldwise.select(table, target="y", auto=True, effort="quick", validation={"folds": 3})
    assert found.result.best.params["target_transform"].startswith("log1p")
    with pytest.warns(UserWarning, match="far outside the training range"):
        predicted = found.predict(pd.DataFrame({"a": [40.0], "b": 0.0, "c": 0.0})).prediction
    assert predicted[0] < 3 * table.y.max()


def test_in_time_order_a_trend_is_followed_for_a_while_and_no_further():
    days = pd.date_range("2020-01-01", periods=200)
    table = pd.DataFrame({"day": days, "y": np.arange(200) + np.random.default_rng(0).normal(0, 2, 200)})
    validation = {"scheme": "time_series", "time_column": "day", "folds": 3}
    found = foldwise.select(table, target="y", effort="quick", validation=validation)
    with warnings.catch_warnings(action="ignore"):
        soon, late = found.predict(pd.DataFrame({"day": days[0] + pd.to_timedelta([230, 5_000], "D")})).prediction
    assert soon == pytest.approx(230, abs=10)
    assert late < 270


def test_a_skewed_target_far_below_one_gets_a_logarithm_that_tames_it():
    y = 1e-6 * np.exp(np.random.default_rng(0).normal(size=150))
    job_data = job_data_of(pd.DataFrame({"a": np.arange(150) % 7, "y": y}), auto=True)
    context = AutoContext.of(job_data, job_data.main)
    (probe,) = (entry for entry in portfolio.opening(context) if entry.probes == "target_transform")
    scale = TargetScale(probe.changes["target_transform"])
    np.testing.assert_allclose(scale.fit_transform(y), np.log1p(y / np.median(y)))
    np.testing.assert_allclose(scale.inverse_transform(scale.transform(y)), y)


def test_it_finds_a_ratio_that_the_target_follows():
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (200, 4)), columns=list("abcd"))
    found = searched(table.assign(y=table.a / table.b - table.c / table.d))
    plain = min(each.e_cv for each in found.candidates if each.e_cv and "arithmetic" not in each.params)
    assert found.result.best.e_cv < plain / 2


def test_a_search_with_nothing_to_gain_ends_early_and_says_so():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("aby"))
    found = foldwise.select(table, target="y", time_budget=3_600, validation={"folds": 2})
    assert "ended_early" in [notice.code for notice in found.notices]
    assert len(found.candidates) < 400


@pytest.mark.parametrize("classes", [0, 3])
def test_every_trial_of_the_pool_is_ranked_and_gives_candidates(classes):
    for order in (learnt_order.FEW_ROWS, learnt_order.SOON_LEARNT, learnt_order.SLOWLY_LEARNT):
        assert sorted(order) == sorted(POOL)
    job_data = job_data_of(mixed(400, classes), auto=True)
    context = AutoContext.of(job_data, job_data.main)

    def candidates(entry):
        family = FAMILIES[entry.family](context)
        return context.candidates(block_of(entry.keys(family.start, context, {}), family))

    assert [name for name, entry in POOL.items() if not candidates(entry)] == ([] if classes else ["discriminant"])


def searched(table, **keys):
    return foldwise.select(table, target="y", effort="quick", validation={"folds": 2}, ensemble=False, **keys)


def errors_by_trial(found, unit=1.0):
    return [each.e_cv / unit for each in sorted(found.candidates, key=lambda each: each.index)]


@pytest.fixture(scope="module")
def curved():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(150, 3)), columns=list("abc"))
    return table.assign(y=3 * np.sin(2 * table.a) + table.b * table.c + random.normal(0, 0.3, 150))


@pytest.mark.parametrize(("classes", "solver"), [(False, "least_squares"), (True, "logistic_path")])
def test_its_plain_linear_trial_reaches_the_fast_solver(curved, classes, solver):
    table = curved.assign(y=curved.y > 0 if classes else curved.y, kind=list("pqr") * 50)
    opening = sorted(searched(table).candidates, key=lambda each: each.index)
    linear = [each for each in opening if each.params["learner"] in ("ridge", "logistic_regression")][:4]
    assert [each.solver for each in linear] == [solver] * 4


def test_the_unit_of_the_weights_changes_no_error(curved):
    units = (1, 2.0**-30)  # A power of two rounds alike, and so settles a forest's tied splits alike.
    plain, tiny = (searched(curved.assign(w=unit * (1 + np.arange(150) % 2)), weight_column="w") for unit in units)
    np.testing.assert_allclose(errors_by_trial(tiny), errors_by_trial(plain), rtol=1e-3)


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1, 1e9)])
def test_the_unit_and_origin_of_the_target_cost_no_learner_its_fit(curved, unit, origin):
    found = searched(curved.assign(y=origin + unit * curved.y), metric="mse")
    for learner in ("lightgbm", "catboost"):
        errors = [each.e_cv for each in found.candidates if each.params["learner"] == learner]
        assert min(errors) < 0.6 * found.result.baseline


def context_of(table):
    job_data = job_data_of(table, auto=True)
    return AutoContext.of(job_data, job_data.main)


@pytest.mark.parametrize(
    ("rows", "kernel", "has_neighbours"), [(500, "kernel_ridge", True), (2_600, "nystroem", False)]
)
def test_no_member_compares_a_new_row_with_over_a_million_values(rows, kernel, has_neighbours):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 401))).add_prefix("x")
    context = context_of(table.rename(columns={"x0": "y"}))
    assert FAMILIES["kernel"](context).start["learner"] == kernel
    assert bool(context.candidates(FAMILIES["neighbours"](context).start)) == has_neighbours


def test_an_objective_is_offered_only_for_a_target_in_its_domain(curved):
    context = context_of(curved.assign(y=curved.y.clip(0)))
    assert context.candidates({"learner": "lightgbm", "objective": "poisson"})
    assert not context.candidates({"learner": "lightgbm", "objective": "gamma"})


@pytest.mark.parametrize(("rows", "is_text"), [(500, True), (5_000, False)])
def test_a_category_of_phrases_is_also_text_only_while_its_levels_have_few_rows(rows, is_text):
    table = mixed(rows).assign(office=[f"north wing {row % 60}" for row in range(rows)])
    assert ("text" in context_of(table).steps("svd")) == is_text


def test_keys_for_categories_make_no_second_trial_of_a_table_without_any(curved):
    context, plain = context_of(curved), {"learner": "catboost", "iterations": 10}
    assert context.candidates(plain | {"categories": "native", "one_hot_max_size": 8}) == context.candidates(plain)


@pytest.mark.parametrize(("noise", "order"), [(0, learnt_order.SLOWLY_LEARNT), (30, learnt_order.SOON_LEARNT)])
def test_the_order_follows_whether_the_openings_error_was_still_falling(noise, order):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(1_200, 3)), columns=list("abc"))
    table["y"] = table.a * table.b + np.sin(3 * table.c) + noise * random.normal(size=len(table))
    _, history = drive(job_data_of(table, auto=True, effort="quick", validation={"folds": 2}), rounds=2)
    trials = history.rounds[-1].decisions[-1].proposal.state["trials"]
    assert next(trial["family"] for trial in trials if trial["round"]) == POOL[order[0]].family
