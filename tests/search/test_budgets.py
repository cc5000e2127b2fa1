"""Time budgets on a simulated clock, so that no test depends on the machine's speed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.execution.memory import MemoryArtifacts
from foldwise.execution.proposals import Proposal
from foldwise.execution.results import results_by_name
from foldwise.execution.timing import Slowdown, Timing
from foldwise.execution.units import Clock, History, Outcome
from foldwise.learners import LEARNERS
from foldwise.model.recipe import Member, ModelRecipe
from foldwise.search.budget import TimeBudget
from foldwise.search.scheduler import next_round
from foldwise.search.strategies.base import Strategy
from foldwise.search.strategies.grid import Grid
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
    assert (
        again.model.predict(mixed()) == history.artifacts.load_model(conclusion.model).pipeline.predict(mixed())
    ).all()


@pytest.fixture
def searched(only, monkeypatch):
    """A timed job whose g needs a line and a tree, and its history when the search has ended."""
    only(Grid())
    monkeypatch.setattr(Grid, "applies", lambda self, job_data: True)
    monkeypatch.setattr(LEARNERS["ridge"], "seconds", lambda size, params: 10.0)
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 2)), columns=["slope", "step"])
    table["y"] = 2 * table.slope + 3 * (table.step > 0) + random.normal(scale=0.1, size=400)
    candidates = [{"learner": "ridge", "alpha": 1.0}, {"learner": "decision_tree", "max_depth": 2}]
    job_data = job_data_of(table, auto=True, candidates=candidates, validation={"folds": 3}, time_budget=100)
    return job_data, drive(job_data, rounds=1)[1]


def test_a_late_winner_keeps_the_members_that_idle_workers_can_fit_beside_it(searched):
    job_data, history = searched
    for workers, members in ((1, ["ridge"]), (2, ["ridge", "decision_tree"])):
        fitting = next_round(job_data, replace(history, clock=Clock(99, workers)))
        assert [unit.refit["learner"] for unit in fitting.units] == members


def test_where_time_is_short_the_members_that_weigh_most_for_their_time_stay(searched):
    job_data, history = searched
    trees = [{"learner": "decision_tree", "max_depth": depth} for depth in range(1, 6)]
    weights = [0.1, 0.5, 0.05, 0.3, 0.05]
    members = [Member(index=index, params=trees[index], weight=weight) for index, weight in enumerate(weights)]
    time = TimeBudget(job_data, history, results_by_name(job_data, history)("main").status)
    # Within its grace of 3 s, there is time for three and a half.
    late = Clock(time.last_deadline + 3 - 3.5 * time.seconds_to_refit(trees[0]))
    assert replace(time, history=replace(history, clock=late)).members_in_time(ModelRecipe(members=members), 2) == {
        1,
        2,
        3,
    }


def test_no_time_is_kept_for_parsing_texts_again():
    table = mixed(300).assign(
        note=[f"order {row} came late, and its box number {row * 7} was wet" * 9 for row in range(300)]
    )
    job_data = job_data_of(table, auto=True, time_budget=100)
    history, ridge = History([], MemoryArtifacts()), {"learner": "ridge", "text": "tfidf"}
    time, shape = TimeBudget(job_data, history, results_by_name(job_data, history)("main").status), job_data.plan.shape
    assert time.seconds_to_refit(ridge) < shape.rows * shape.width(ridge).parsing_seconds


def test_g_goes_without_a_lesser_member_that_is_not_fitted_in_time(searched):
    job_data, history = searched
    fitting = next_round(job_data, history)
    assert [(unit.refit["learner"], unit.skippable) for unit in fitting.units] == [
        ("ridge", False),
        ("decision_tree", True),
    ]
    assert 100 < fitting.deadline < 110
    conclusion, _ = drive(job_data, lambda unit: unit.skippable and Outcome(skipped=True), history)
    assert [member.params["learner"] for member in conclusion.recipe.members] == ["ridge"]
    assert conclusion.result.ensemble is None
    assert {each.status for each in conclusion.candidates} == {"ok"}


def test_a_job_that_was_stopped_in_its_search_still_gets_every_member(searched):
    job_data, history = searched
    fitting = next_round(job_data, replace(history, clock=Clock(5, 1, stopped=True)))
    assert [unit.skippable for unit in fitting.units] == [False, False]


@pytest.mark.parametrize(("measured", "untried"), [(0.25, 1.0), (3.0, 3.0)])
def test_an_untried_learner_is_expected_to_share_a_slowdown_but_not_a_speedup(measured, untried):
    opening = next_round(job_data_of(mixed(), candidates=[TREE]), History([], MemoryArtifacts()))
    batch = next(batch for unit in opening.units for batch in unit.batches if batch.params == [TREE])
    slowdown = Slowdown([Timing(batch, measured * batch.seconds)])
    assert slowdown.of([TREE]) == pytest.approx(measured)
    assert slowdown.of([{"learner": "catboost"}]) == pytest.approx(untried)


def test_on_a_single_split_a_long_fit_does_not_leave_the_other_worker_idle(monkeypatch):
    seconds = {"kernel_ridge": 30.0, "ridge": 0.1}
    for name, learner in LEARNERS.items():
        monkeypatch.setattr(learner, "seconds", lambda size, params, name=name: seconds.get(name, 4.0))
    job_data = job_data_of(mixed(200), auto=True, validation={"scheme": "holdout"}, time_budget=100)
    opened = replace(drive(job_data, rounds=1)[1], clock=Clock(0, 2))
    *short, longest = sorted(unit.seconds for unit in next_round(job_data, opened).units)
    assert longest >= 30
    assert sum(short) >= longest / 2


def test_on_a_single_split_the_last_seconds_do_not_go_to_boosting_far_shorter_than_has_been_tried(monkeypatch):
    for name, learner in LEARNERS.items():
        seconds = 0.0 if name == "constant" else 1e6
        monkeypatch.setattr(learner, "seconds", lambda size, params, seconds=seconds: seconds)
    monkeypatch.setattr(LEARNERS["lightgbm"], "seconds", lambda size, params: 0.08 * params["n_estimators"])
    job_data = job_data_of(mixed(200), auto=True, validation={"scheme": "holdout"}, time_budget=100)
    conclusion, _, _ = drive_in_time(job_data, 1)
    tried = pd.DataFrame({each.index: each.params for each in conclusion.candidates}).T.sort_index()
    boosted = tried[tried.learner == "lightgbm"]
    # A trial's candidates differ only in their rounds.
    trials = boosted.drop(columns="n_estimators").map(str).agg(" ".join, axis=1)
    rounds = boosted.n_estimators.astype(int).groupby(trials, sort=False).max()
    assert len(rounds) > 1
    assert (rounds >= rounds.cummax() // 4).all()
