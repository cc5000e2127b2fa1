"""`auto` on many rows. A small table stands in for them, with the costs of a large one, on a simulated clock."""

import numpy as np
import pandas as pd
import pytest

from foldwise.execution import threads
from foldwise.execution.units import Round, Unit
from foldwise.learners import LEARNERS
from foldwise.search import run
from foldwise.search.auto import trials
from foldwise.search.auto.families import FAMILIES, Family
from foldwise.solvers import JobShape
from tests.jobs import job_data_of, mixed
from tests.search.driving import drive_in_time

pytest.importorskip("catboost")

BUDGET = 600
# The other families cost nothing on so few rows, and would fill the budget with trials.
BOOSTERS_AND_CONSTANTS = {
    name: make if name in ("lightgbm", "catboost") else lambda context: Family({"learner": "constant"})
    for name, make in FAMILIES.items()
}


@pytest.fixture(autouse=True)
def many_rows(monkeypatch):
    monkeypatch.setattr(JobShape, "has_many_rows", True)
    monkeypatch.setattr(threads, "_ROWS_A_THREAD", 10)
    for name, key in (("lightgbm", "n_estimators"), ("catboost", "iterations")):
        monkeypatch.setattr(LEARNERS[name], "seconds", lambda size, params, key=key: params[key] * size.rows / 500)
    monkeypatch.setattr(trials, "FAMILIES", BOOSTERS_AND_CONSTANTS)


def seconds_to_refit(params):
    return params.get("n_estimators", params.get("iterations")) * 1_000 / 500 / threads.speedup(2)


def test_each_booster_gets_a_fit_so_long_that_its_refit_on_all_cores_takes_much_of_the_budget():
    x = np.random.default_rng(0).random((1_000, 3))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=np.sin(6 * x[:, 0] * x[:, 1]) + x[:, 2])
    job_data = job_data_of(frame, time_budget=BUDGET, validation={"scheme": "holdout", "train_size": 200})
    conclusion, history, _ = drive_in_time(job_data, 1, workers=2)
    done = [record.unit for record in history.records if not record.outcome.skipped]
    validated = [batch.params[-1] for unit in done for batch in unit.batches]
    for learner in ("lightgbm", "catboost"):
        _, long, *_ = (params for params in validated if params["learner"] == learner)
        assert BUDGET / 3 < seconds_to_refit(long) < BUDGET * 2 / 3
    refits = [unit for unit in done if unit.refit]
    assert len(refits) == sum(bool(record.unit.refit) for record in history.records)
    assert conclusion.result.best.params in [unit.refit for unit in refits]
    assert refits[0].threads == 2


def test_a_lesser_member_that_would_end_late_is_not_begun(monkeypatch):
    """In `select`, nothing can interrupt it."""
    job_data = job_data_of(mixed(), candidates=[{"learner": "ridge"}], time_budget=BUDGET)
    short, long = (Unit(refit={"learner": "ridge"}, seconds=each, skippable=True) for each in (1, 2 * BUDGET))
    rounds = iter([Round([short, long], deadline=BUDGET), None])
    monkeypatch.setattr(run, "next_round", lambda job_data, history: next(rounds))
    _, history = run.run_search(job_data)
    assert [record.outcome.skipped for record in history.records] == [False, True]
