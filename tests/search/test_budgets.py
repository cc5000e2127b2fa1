"""Time budgets on a simulated clock, so that no test depends on the machine's speed."""

import pytest

import foldwise
from foldwise.execution.proposals import Proposal
from foldwise.execution.units import Outcome
from foldwise.learners import LEARNERS
from foldwise.search.strategies.base import Strategy
from tests.jobs import job_data_of, mixed
from tests.search.driving import drive, drive_in_time

TREE = {"learner": "decision_tree", "max_depth": 1}
AUTO = {"auto": True, "candidates": [TREE], "validation": {"folds": 3}, "ensemble": False}


class Endless(Strategy):
    """Proposes more trees until the budget, or else a fixed amount of work, is spent."""

    name = "endless"

    def applies(self, job_data):
        return True

    def propose(self, view):
        if view.time is None and len(view.candidates) > 2:
            return None
        first = len(view.candidates)
        trees = [{"learner": "decision_tree", "max_depth": first + more} for more in range(3)]
        return Proposal(add=trees, in_order=True)


@pytest.fixture(autouse=True)
def trees_of_a_second(monkeypatch):
    monkeypatch.setattr(LEARNERS["decision_tree"], "seconds", lambda size, params: 1.0)


def test_a_race_that_runs_out_of_time_finishes_its_leader():
    block = {"learner": "decision_tree", "max_depth": 3, "min_samples_leaf": {"from": 1, "to": 20}}
    job_data = job_data_of(mixed(300), candidates=[block], racing=True, time_budget=100)
    conclusion, _, _ = drive_in_time(job_data, 1)
    assert conclusion.result.best.status == "ok"
    assert "The time budget was spent before it finished" in {each.error for each in conclusion.candidates}
    assert "time_budget" in [notice.code for notice in conclusion.notices]


@pytest.mark.parametrize("keys", [{}, {"nested": True}], ids=str)
def test_under_auto_the_budget_covers_g_and_more_workers_try_more(only, keys):
    only(Endless())
    job_data = job_data_of(mixed(), time_budget=120, **AUTO, **keys)
    finished = []
    for workers in (1, 3):
        conclusion, _, seconds = drive_in_time(job_data, 2, workers)
        assert 90 < seconds <= 120
        assert (conclusion.result.nested is not None) == bool(keys)
        finished.append(sum(each.status == "ok" for each in conclusion.candidates))
    assert 1 < finished[0] < finished[1]


def test_under_auto_a_budget_too_short_for_anything_still_ends_with_a_g(only):
    only(Endless())
    selection = foldwise.select(mixed(), target="y", time_budget=1e-9, **AUTO)
    assert [each.status for each in selection.candidates].count("ok") == 1
    assert len(selection.predict(mixed())) == 60


def test_under_auto_a_winner_that_cannot_be_refit_gives_way_to_the_next(only):
    only(Endless())
    job_data = job_data_of(mixed(), **AUTO)
    first, second = drive(job_data)[0].candidates[:2]
    conclusion, _ = drive(job_data, lambda unit: unit.refit == first.params and Outcome(lost="no memory"))
    assert conclusion.recipe.members[0].index == conclusion.result.best.index == second.index
    assert conclusion.candidates[-1].error == "It could not be fitted to all rows: no memory"


def test_what_a_budget_tried_can_be_run_again_as_a_list(only, monkeypatch):
    only(Endless())
    job_data = job_data_of(mixed(), time_budget=100, **AUTO)
    conclusion, history, _ = drive_in_time(job_data, 2)
    monkeypatch.undo()
    tried = [each.params for each in conclusion.candidates if each.status == "ok"]
    again = foldwise.select(mixed(), job_data.spec, auto=False, time_budget=None, candidates=tried)
    assert [each.e_cv for each in again.candidates] == [each.e_cv for each in conclusion.candidates[: len(tried)]]
    assert (again.model.predict(mixed()) == history.artifacts.load_model(conclusion.model).predict(mixed())).all()
