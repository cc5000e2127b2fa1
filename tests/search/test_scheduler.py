"""The choice of m*, and a search that loses units, runs out of time or asks for more."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_validate

from foldwise.analysis.leaderboard import standings
from foldwise.errors import SearchFailed
from foldwise.execution.memory import MemoryArtifacts
from foldwise.execution.running import run_unit
from foldwise.execution.units import History, Outcome, Record
from foldwise.search.scheduler import next_round
from tests.jobs import finished, job_data_of, mixed
from tests.oracle import pipeline
from tests.search.driving import drive, holds

ALPHAS = [0.01, 1, 10, 100]
GRID = [{"learner": "ridge", "alpha": ALPHAS}, {"learner": "decision_tree", "max_depth": [1, 3]}]


def test_the_lowest_e_cv_wins_and_the_rest_follow_in_order():
    candidates = finished(mixed(), *GRID).conclusion.candidates
    assert [candidate.rank for candidate in candidates] == [1, 2, 3, 4, 5, 6]
    assert [candidate.e_cv for candidate in candidates] == sorted(candidate.e_cv for candidate in candidates)


@pytest.mark.parametrize(
    ("block", "simplest"),
    [
        ({"learner": "decision_tree", "max_depth": [None, 9, 5]}, {"max_depth": 5}),
        ({"learner": "ridge", "alpha": [0.1, 1]}, {"alpha": 1}),
        ({"learner": "logistic_regression", "C": [9, 3]}, {"C": 3}),
        ({"learner": "knn", "n_neighbors": [1, 3]}, {"n_neighbors": 3}),
        ({"learner": "ridge", "transform": "polynomial", "degree": [2, 1]}, {"degree": 1}),
        ({"learner": ["lda", "decision_tree", "ridge"]}, {"learner": "ridge"}),
    ],
)
def test_ties_go_to_the_simpler_candidate_in_either_order(block, simplest):
    apart = pd.DataFrame({"a": np.arange(30) % 2 * 50 + np.linspace(0, 1, 30), "y": ["no", "yes"] * 15})
    backwards = {key: value[::-1] if isinstance(value, list) else value for key, value in block.items()}
    for job in (finished(apart, block), finished(apart, backwards)):
        assert {candidate.e_cv for candidate in job.by_index} == {0}
        assert simplest.items() <= job.result.best.params.items()


def test_one_se_takes_the_simplest_within_a_standard_error():
    job = finished(
        mixed(), {"learner": "ridge", "alpha": {"from": 0.1, "to": 1e3, "count": 17, "log": True}}, rule="one_se"
    )
    lowest = min(job.by_index, key=lambda candidate: candidate.e_cv)
    within = [
        candidate.params["alpha"] for candidate in job.by_index if candidate.e_cv <= lowest.e_cv + lowest.std_error
    ]
    assert lowest.params["alpha"] < job.result.best.params["alpha"] == max(within) < 1e3


def test_a_candidate_that_raises_or_overflows_fails_alone():
    diverging = {"learner": "logistic_regression", "lambda": 1e6, "T": 500, "eta": 10}
    job = finished(mixed(30, 2), {"learner": "knn", "n_neighbors": [25, 3]}, diverging, {"learner": "lda"})
    too_many, fine, diverged, other = job.by_index
    assert [candidate.status for candidate in job.by_index] == ["failed", "ok", "failed", "ok"]
    assert (job.result.best in (fine, other), too_many.e_cv, too_many.rank) == (True, None, None)
    assert "n_neighbors" in too_many.error
    assert "not finite" in diverged.error
    assert "candidates_failed" in job.codes


def test_a_job_whose_candidates_all_fail_says_why():
    with pytest.raises(SearchFailed, match=r"No candidate finished: 1 × On split 0, .*n_neighbors"):
        finished(mixed(30), {"learner": "knn", "n_neighbors": 25})


def test_the_order_in_which_units_run_changes_no_bit():
    job = finished(mixed(), *GRID, refine=True, nested=True)
    conclusion, _ = drive(job_data_of(mixed(), candidates=GRID, validation={"folds": 3}, refine=True, nested=True))
    assert (conclusion.result, conclusion.candidates) == (job.result, job.conclusion.candidates)


def test_a_candidate_that_kills_its_process_fails_and_its_neighbours_do_not():
    job_data = job_data_of(mixed(), candidates=GRID, validation={"folds": 3})
    conclusion, _ = drive(job_data, lambda unit: holds(unit, alpha=10) and Outcome(lost="It passed the time limit"))
    for candidate in conclusion.candidates:
        undisturbed = finished(mixed(), *GRID).by_index[candidate.index].e_cv
        guilty = candidate.params.get("alpha") == 10
        expected = ("It passed the time limit", None) if guilty else (None, pytest.approx(undisturbed))
        assert (candidate.error, candidate.e_cv) == expected
    assert conclusion.result.baseline is not None


def test_a_g_that_cannot_be_fitted_fails_the_job():
    with pytest.raises(SearchFailed, match="could not be fitted to all rows: no memory"):
        drive(job_data_of(mixed(), candidates=GRID), lambda unit: unit.refit and Outcome(lost="no memory"))


def test_a_spent_time_budget_ends_with_the_candidates_that_finished():
    slow = {"learner": "random_forest", "n_estimators": 5000}
    job = finished(mixed(), slow, GRID[0], time_budget=1e-9, refine=True, nested=True, diagnostics=["learning_curve"])
    assert (job.result.best.params["learner"], job.by_index[0].status, job.result.nested) == ("ridge", "dropped", None)
    assert "time_budget" in job.codes


def test_the_leaderboard_so_far_shows_finished_candidates_first():
    job_data = job_data_of(mixed(), candidates=[{"learner": "random_forest", "n_estimators": 5000}, GRID[0]])
    artifacts = MemoryArtifacts()
    units = [unit for unit in next_round(job_data, History([], artifacts)).units if not holds(unit, n_estimators=5000)]
    records = [Record(unit, run_unit(job_data, unit, artifacts)) for unit in units]
    shown = standings(job_data.plan, History(records, artifacts))
    expected = finished(mixed(), GRID[0], validation={}).conclusion.candidates
    assert [candidate.e_cv for candidate in shown] == pytest.approx([*(c.e_cv for c in expected), None])
    assert shown[-1].status == "pending"


def test_a_job_of_several_seconds_has_ten_steps_or_more():
    job_data = job_data_of(
        mixed(), candidates=[{"learner": "random_forest", "n_estimators": 200}], validation={"folds": 10}
    )
    assert len(next_round(job_data, History([], MemoryArtifacts())).units) >= 10


def test_refining_finds_the_minimum_between_grid_points():
    job = finished(mixed(), GRID[0], refine=True)
    dense = finished(mixed(), {"learner": "ridge", "alpha": {"from": 0.01, "to": 100, "count": 200, "log": True}})
    assert job.result.best.params["alpha"] == pytest.approx(dense.result.best.params["alpha"], rel=0.1)
    assert job.result.best.params["alpha"] not in ALPHAS
    assert job.result.candidates == len(job.by_index) == len(job.fold_errors) > len(ALPHAS)


def test_nested_validation_equals_a_grid_search_inside_cross_validation():
    table, folds = mixed(), KFold(3, shuffle=True, random_state=0)
    features, scoring = table.drop(columns="y"), "neg_mean_squared_error"
    search = GridSearchCV(pipeline(features, Ridge()), {"learner__alpha": ALPHAS}, cv=folds, scoring=scoring)
    outer = cross_validate(search, features, table.y, cv=folds, scoring=scoring, return_estimator=True)
    nested = finished(table, GRID[0], nested=True).result.nested
    assert nested.estimate == pytest.approx(-outer["test_score"].mean(), rel=1e-9)
    chosen = [winner.params["alpha"] for winner in nested.winners for _ in range(winner.wins)]
    assert sorted(chosen) == sorted(fitted.best_params_["learner__alpha"] for fitted in outer["estimator"])


def test_e_in_is_each_candidates_error_on_all_rows():
    table = mixed()
    for candidate in finished(table, GRID[0], e_in=True).by_index:
        model = pipeline(table.drop(columns="y"), Ridge(candidate.params["alpha"])).fit(table, table.y)
        assert candidate.e_in == pytest.approx(((model.predict(table) - table.y) ** 2).mean(), rel=1e-9)


def test_curves_run_over_the_training_rows_and_the_holdout_size():
    result = finished(mixed(300), {"learner": "ridge"}, diagnostics=["learning_curve", "holdout_curve"]).result
    first, *_, last = result.learning_curve
    assert (first.rows, last.rows, last.e_val) == (20, 200, pytest.approx(result.best.e_cv))
    assert first.e_val - first.e_in > last.e_val - last.e_in > 0
    assert [point.rows for point in result.holdout_curve] == [15, 30, 60, 90, 150, 210, 270]
    assert result.holdout_curve[0].std_error > result.holdout_curve[4].std_error


@pytest.mark.parametrize(
    "spec",
    [
        {"validation": {"scheme": "loo"}, "metric": "r2"},
        {"validation": {"scheme": "holdout"}},
        {"validation": {"scheme": "monte_carlo", "repeats": 2}, "group_column": "family"},
        {"validation": {"scheme": "time_series", "folds": 2}},
        {"validation": {"scheme": "predefined", "column": "family"}},
    ],
)
def test_every_extra_works_under_every_scheme(spec):
    table, block = mixed(24).assign(family=np.arange(24) % 6), {"learner": "ridge", "alpha": [0.1, 10]}
    result = finished(
        table, block, nested=True, e_in=True, diagnostics=["learning_curve", "holdout_curve"], **spec
    ).result
    assert result.nested.estimate > 0
    assert result.best.e_in == pytest.approx(result.e_in)
    assert min(len(result.learning_curve), len(result.holdout_curve)) >= 3


@pytest.mark.parametrize(
    ("alphas", "at_edge"), [([100, 1e3, 1e4], True), ([1e-3, 3, 1e4], False), ([0, 1e3, 1e4], False)]
)
def test_a_winner_at_the_edge_of_the_grid_is_noticed(alphas, at_edge):
    assert ("grid_edge" in finished(mixed(), {"learner": "ridge", "alpha": alphas}).codes) == at_edge


def test_a_key_whose_values_are_lists_has_no_edge():
    job = finished(mixed(), {"learner": "mlp", "hidden_layer_sizes": [[4, 4], [3, 2]], "max_iter": 2})
    assert "grid_edge" not in job.codes
