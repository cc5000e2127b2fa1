"""A new strategy is one file, and what it decides is stored."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeRegressor

import foldwise
from foldwise.analysis.leaderboard import standings
from foldwise.analysis.out_of_fold import compare
from foldwise.errors import InvalidInput
from foldwise.execution.proposals import Proposal
from foldwise.execution.units import History
from foldwise.planning.job_data import JobData
from foldwise.search.scheduler import next_round
from foldwise.search.strategies.base import Strategy
from tests.jobs import finished, job_data_of, mixed, splits_of
from tests.oracle import pipeline
from tests.search.driving import drive
from tests.search.toy_strategy import Halving

HALVING = {"name": "halving", "candidates": [{"learner": "constant"}], "validation": {"folds": 3}}
RIDGES = {"learner": "ridge", "transform": "polynomial", "degree": [1, 2], "alpha": [0.01, 1, 1e4]}


def test_a_toy_strategy_runs_to_a_g_that_predicts(register):
    register(Halving())
    table = mixed(200)
    selection = foldwise.select(table, target="y", **HALVING)
    assert [each.error for each in selection.candidates] == [None] * 3 + ["In the worse half"] * 2
    features, depth = table.drop(columns="y"), selection.result.best.params["max_depth"]
    oracle = pipeline(features, DecisionTreeRegressor(max_depth=depth, random_state=0))
    splits = splits_of(job_data_of(table, **HALVING))
    scores = cross_val_score(oracle, features, table.y, cv=splits, scoring="neg_mean_squared_error")
    assert selection.result.best.e_cv == pytest.approx(-scores.mean())
    np.testing.assert_allclose(selection.model.predict(features), oracle.fit(features, table.y).predict(features))
    assert "the best of the 3 candidates that finished" in str(selection)


def test_nested_validation_repeats_any_strategy(register):
    register(Halving())
    nested = foldwise.select(mixed(200), target="y", nested=True, **HALVING).result.nested
    assert {winner.params["learner"] for winner in nested.winners} == {"decision_tree"}
    assert sum(winner.wins for winner in nested.winners) == 3


def test_a_strategy_is_never_asked_the_same_question_twice(register):
    asked = []

    class Counted(Halving):
        def propose(self, view):
            asked.append(view.state)
            return super().propose(view)

    register(Counted())
    drive(job_data_of(mixed(), e_in=True, **HALVING))
    assert asked == [None, [1, 2, 3, 4], []]


def test_the_leaderboard_so_far_shows_what_was_added_and_dropped(register):
    register(Halving())
    job_data = job_data_of(mixed(), **HALVING)
    _, history = drive(job_data, rounds=2)
    assert [each.status for each in standings(job_data.plan, history)] == ["ok"] + ["pending"] * 4
    drive(job_data, history=history, rounds=3)
    assert [each.status for each in standings(job_data.plan, history)] == ["ok"] * 3 + ["dropped"] * 2


def test_a_finished_job_is_read_without_its_strategy(register, monkeypatch):
    register(Halving())
    job_data = job_data_of(mixed(), **HALVING)
    conclusion, history = drive(job_data)
    monkeypatch.undo()
    first, second = conclusion.candidates[:2]
    assert compare(job_data, history, conclusion, first.index, second.index).difference == first.e_cv - second.e_cv


@pytest.mark.parametrize("rounds", [1, 3, 6])
def test_a_job_whose_first_rounds_stored_no_decisions_ends_alike_and_repeats_no_fit(rounds):
    job_data = job_data_of(mixed(300), candidates=[RIDGES], racing=True, refine=True)
    whole, full = drive(job_data)
    _, begun = drive(job_data, rounds=rounds)
    resumed, history = drive(job_data, history=replace(begun, rounds=[]))
    assert "dropped" in {each.status for each in whole.candidates}
    assert (resumed.result, resumed.candidates) == (whole.result, whole.candidates)
    assert [record.unit for record in history.records] == [record.unit for record in full.records]


def test_units_follow_the_order_that_a_strategy_asks_for(only):
    class Dearest(Strategy):
        name = "dearest"

        def applies(self, job_data):
            return True

        def propose(self, view):
            return Proposal(run=dict.fromkeys([1, 2, 0]), in_order=True)

    only(Dearest())
    blocks = [{"learner": "ridge"}, {"learner": "random_forest", "n_estimators": 3000}, {"learner": "extra_trees"}]
    units = next_round(job_data_of(mixed(), candidates=blocks), History([], None)).units
    order = [batch.indexes[0] for unit in units for batch in unit.batches if batch.resampling == "main"]
    assert order == sorted(order, key=[1, 2, 0].index)
    assert order.count(1) > 1


@pytest.mark.parametrize("scheme", ["vfold", "time_series", "holdout"])
def test_splits_that_are_no_longer_the_planned_ones_are_refused(scheme):
    job = finished(mixed(), {"learner": "ridge"}, validation={"scheme": scheme}).job_data
    other = job_data_of(mixed(61), candidates=[{"learner": "ridge"}], validation={"scheme": scheme}).plan.splits_hash
    with pytest.raises(InvalidInput, match="paired with the wrong rows"):
        JobData(job.plan.model_copy(update={"splits_hash": other}), job.table).fold_table()
    assert JobData(job.plan.model_copy(update={"splits_hash": None}), job.table).fold_table() == job.fold_table()
