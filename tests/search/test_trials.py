"""Blocks with `trials`, and the suggestions behind them."""

import re

import numpy as np
import pytest

import foldwise
from foldwise.candidates.spaces import Interval
from foldwise.planning.dry_run import dry_run
from foldwise.search.suggesting import suggest
from tests.jobs import finished, job_data_of, mixed
from tests.search.driving import drive

WIDE = {"from": 1e-6, "to": 1e8, "log": True}
RIDGE = {"learner": "ridge", "alpha": WIDE, "trials": 24}


def test_trials_find_the_minimum_of_a_dense_grid_and_are_ordinary_candidates():
    searched = finished(mixed(), RIDGE)
    dense = finished(mixed(), {"learner": "ridge", "alpha": WIDE | {"count": 300}})
    assert searched.result.candidates == 24
    assert searched.result.best.e_cv == pytest.approx(dense.result.best.e_cv, rel=0.01)
    pasted = finished(mixed(), *(candidate.params for candidate in searched.by_index))
    assert [each.params for each in pasted.by_index] == [each.params for each in searched.by_index]
    np.testing.assert_allclose(pasted.fold_errors, searched.fold_errors, rtol=1e-9)


def test_trials_repeat_in_any_order_of_units_and_change_with_the_seed():
    spec = {"candidates": [RIDGE | {"trials": 14}], "validation": {"folds": 3}}
    once = finished(mixed(), *spec["candidates"]).conclusion
    again, other = (drive(job_data_of(mixed(), seed=seed, **spec))[0] for seed in (0, 1))
    assert (again.result, again.candidates) == (once.result, once.candidates)
    assert other.result.best.params != once.result.best.params


def test_suggestions_gather_near_the_minimum_as_random_ones_would_not():
    space, tried = {"x": Interval(0, 10), "kind": ["bad", "good"]}, []
    for round_ in range(10):
        points = suggest(space, tried, 4, (0, round_), dict)
        tried += [(point, abs(point["x"] - 7) if point["kind"] == "good" else np.nan) for point in points]
    # A random point is this near one time in ten.
    assert sum(error < 1 for _, error in tried[20:]) >= 8


def test_whole_numbers_choices_and_listed_blocks_go_together():
    tree = {"learner": "decision_tree", "max_depth": {"from": 1, "to": 3}, "min_samples_leaf": [1, 5], "trials": 50}
    job = finished(mixed(), {"learner": "decision_tree", "max_depth": 2, "min_samples_leaf": 5}, tree, nested=True)
    keys = [(each.params["max_depth"], each.params["min_samples_leaf"]) for each in job.by_index]
    assert keys[0] == (2, 5)
    assert sorted(keys) == [(depth, leaf) for depth in (1, 2, 3) for leaf in (1, 5)]
    assert sum(winner.wins for winner in job.result.nested.winners) == 3


def test_a_spent_budget_starts_no_more_trials():
    job = finished(mixed(), RIDGE, time_budget=1e-9)
    assert [each.status for each in job.by_index] == ["ok"] * 8 + ["dropped"] * 4
    assert "time_budget" in job.codes


def test_a_dry_run_counts_the_trials_fits():
    job_data = job_data_of(mixed(), candidates=[RIDGE, {"learner": "knn"}])
    assert dry_run(job_data.plan, job_data.table).fits == 250


@pytest.mark.parametrize(
    ("block", "limits", "message"),
    [
        (RIDGE | {"trials": 0}, {}, "candidates.0.trials: 0 is not allowed"),
        (RIDGE | {"trials": [3, 4]}, {}, "candidates.0.trials: [3, 4] is not allowed"),
        (RIDGE | {"alpha": {"from": -1, "to": 1}}, {}, "candidates.0.alpha: -1.0 is not allowed"),
        (RIDGE | {"alpha": WIDE | {"from": 0}}, {}, "needs ends above 0"),
        (RIDGE | {"alpah": WIDE}, {}, "Did you mean 'alpha'"),
        ({"learner": "ridge", "alpha": WIDE}, {}, "`trials` in its block"),
        ({"learner": "extra_trees", "max_features": {"from": 0.5, "to": 3}, "trials": 2}, {}, "a share at one end"),
        (RIDGE, {"max_candidates": 20}, "24 candidates, and the limit is 20"),
        (RIDGE, {"max_fits": 200}, "240 fits"),
        (RIDGE | {"transform": "polynomial", "degree": {"from": 1, "to": 9}}, {"max_terms": 30}, "at degree 9"),
    ],
)
def test_a_bad_search_is_refused_before_any_work(block, limits, message):
    with pytest.raises(foldwise.InvalidInput, match=re.escape(message)):
        foldwise.select(mixed(), target="y", candidates=[block], limits=foldwise.Limits(**limits))
