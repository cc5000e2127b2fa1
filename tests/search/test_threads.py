"""Long fits on the cores that would idle."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from foldwise.execution import running, threads
from foldwise.execution.proposals import RoundLog
from foldwise.execution.threads import Work, in_rounds, makespan
from foldwise.execution.units import Clock
from foldwise.learners import LEARNERS, Training
from foldwise.learners.boosters.threads import fit_threads
from foldwise.model.recipe import Member, ModelRecipe
from foldwise.search.scheduler import next_round
from tests.jobs import Finished, job_data_of, mixed
from tests.search.driving import drive, drive_in_time

pytest.importorskip("catboost")

CATBOOST = {"learner": "catboost", "iterations": [5, 10], "learning_rate": 0.3, "depth": 3}
LIGHTGBM = {"learner": "lightgbm", "n_estimators": 10}


@pytest.fixture
def long_fits(monkeypatch):
    """A small table passes for a large one, on a machine of four cores."""
    monkeypatch.setattr(threads, "_ROWS_A_THREAD", 10)
    monkeypatch.setattr(running, "cpu_count", lambda: 4)
    monkeypatch.setattr(LEARNERS["catboost"], "seconds", lambda size, params: 60.0)
    monkeypatch.setattr(LEARNERS["lightgbm"], "seconds", lambda size, params: 5.0)


def run(workers, *candidates, **keys):
    job_data = job_data_of(mixed(200), candidates=list(candidates), validation={"scheme": "holdout"}, **keys)
    return Finished(job_data, *drive_in_time(job_data, 1, workers)[:2])


def threads_of(job, learner):
    """In its validation, and in its final fit."""
    units = [record.unit for record in job.history.records]
    validating = [u.threads for u in units if any(batch.params[0]["learner"] == learner for batch in u.batches)]
    return validating, [unit.threads for unit in units if unit.refit and unit.refit["learner"] == learner]


@pytest.mark.parametrize(
    ("work", "workers", "rounds"),
    [
        ([Work(60, 8)], 1, [{0: 1}]),
        ([Work(60, 8)], 2, [{0: 2}]),
        ([Work(60, 3)], 8, [{0: 3}]),
        ([Work(60), Work(5, 8)], 2, [{0: 1, 1: 1}]),
        ([Work(5), Work(60, 8), Work(5)], 2, [{1: 2}, {0: 1, 2: 1}]),
        ([Work(60, 8), Work(60)], 2, [{0: 1, 1: 1}]),
        ([Work(60, 4), Work(30, 4)], 6, [{0: 4, 1: 2}]),
        ([Work(10, 8)] * 40, 2, [dict.fromkeys(range(40), 1)]),
    ],
)
def test_a_round_never_has_more_threads_than_workers_and_leaves_no_long_fit_on_one(work, workers, rounds):
    assert in_rounds(work, workers) == rounds


def test_the_makespan_counts_threads():
    assert makespan([Work(60), Work(30), Work(40)], 2) == 70
    assert makespan([Work(60, 2), Work(3)], 2) == pytest.approx(33 + 3)
    assert makespan([], 2) == 0


@pytest.mark.usefixtures("long_fits")
def test_threads_change_no_bit_of_a_job_without_a_time_budget():
    one, three = (run(workers, CATBOOST, LIGHTGBM, {"learner": "ridge"}, ensemble=True) for workers in (1, 3))
    assert threads_of(one, "catboost")[0] == [1]
    assert threads_of(three, "catboost")[0] == [3]
    assert set(threads_of(three, "catboost")[1]) == {3}
    assert (one.result, one.conclusion.candidates) == (three.result, three.conclusion.candidates)
    assert np.array_equal(one.g.predict(mixed(seed=1)), three.g.predict(mixed(seed=1)))


@pytest.mark.usefixtures("long_fits")
def test_a_long_member_starts_on_all_cores_beside_the_short_ones():
    job_data = job_data_of(mixed(200), candidates=[CATBOOST, {"learner": "ridge"}], validation={"scheme": "holdout"})
    _, history = drive(job_data, rounds=1)
    members = [Member(index=index, params=job_data.plan.candidates[index], weight=0.5) for index in (2, 1)]
    history.rounds.append(RoundLog(recipe=ModelRecipe(members=members)))
    units = next_round(job_data, replace(history, clock=Clock(workers=2))).units
    assert [(unit.refit["learner"], unit.threads) for unit in units] == [("catboost", 2), ("ridge", 1)]


@pytest.mark.usefixtures("long_fits")
def test_threads_that_round_otherwise_fit_only_the_final_model_of_a_timed_job():
    assert threads_of(run(2, LIGHTGBM), "lightgbm") == ([1], [1])
    timed = run(2, LIGHTGBM, time_budget=100)
    assert threads_of(timed, "lightgbm") == ([1], [2])
    booster = timed.model.ensemble.members[0].learner
    assert (booster.booster_.params["num_threads"], booster.n_jobs) == (2, 1)


@pytest.mark.parametrize(
    ("task", "keys"),
    [
        ("regression", {"bootstrap_type": "Bernoulli", "subsample": 0.3, "rsm": 0.6}),
        ("regression", {"loss_function": "MAE", "boosting_type": "Ordered"}),
        ("regression", {"grow_policy": "Lossguide"}),
        ("classification", {"grow_policy": "Depthwise", "leaf_estimation_iterations": 3}),
    ],
)
def test_catboost_keeps_its_bits_on_any_number_of_threads(task, keys):
    random = np.random.default_rng(0)
    z = np.column_stack([random.integers(30, size=30_000), random.normal(size=(30_000, 3))])
    y = z[:, 0] % 3 + np.exp(z[:, 1] * z[:, 2])
    y = pd.qcut(y, 3, labels=False) if task == "classification" else y
    training = Training(z, y, random.random(len(y)), task, 0, np.ones(4, int), categorical=1)
    found = []
    for count in (1, 3):
        with fit_threads(count):
            params = {**CATBOOST, "iterations": 4, **keys}
            found.append(LEARNERS["catboost"].staged(training, params, z[:500], [4]))
    assert np.array_equal(*(each.scores if task == "regression" else each.probabilities for each in found))
