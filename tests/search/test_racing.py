import numpy as np
import pandas as pd
import pytest

from foldwise.learners import LEARNERS
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import plan_job
from foldwise.schemas.spec import Spec
from foldwise.search.run import run_search
from foldwise.tables import table_from_frame

CURVES = {"learner": "ridge", "transform": "polynomial", "degree": [1, 2, 3], "alpha": [0.01, 1_000]}


def parabola(rows=300, noise=0.3):
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, rows)
    return pd.DataFrame({"x": x, "y": x**2 + noise * random.normal(size=rows)})


def job_data_of(frame, blocks=(CURVES,), **keys):
    table = table_from_frame(frame)
    spec = Spec.model_validate({"target": "y", "candidates": list(blocks), "racing": True, **keys})
    return JobData(plan_job(spec, table), table)


def run(*job, **keys):
    """The conclusion, its candidates by index, and how many splits each ran on."""
    conclusion, history = run_search(job_data_of(*job, **keys))
    candidates, splits = sorted(conclusion.candidates, key=lambda c: c.index), np.zeros(len(conclusion.candidates))
    for batch in (batch for record in history.records for batch in record.unit.batches if batch.resampling == "main"):
        splits[batch.indexes] += len(batch.block)
    return conclusion, candidates, splits.tolist()


def statuses(candidates):
    return [candidate.status for candidate in candidates]


@pytest.mark.parametrize(
    "keys",
    [{}, {"metric": "rmse"}, {"metric": "r2"}, {"validation": {"scheme": "monte_carlo"}}, {"weight_column": "w"}],
    ids=str,
)
def test_clear_losers_stop_early_and_the_rest_are_unchanged(keys):
    frame = parabola().assign(**{"w": 1 + np.arange(300) % 3} if "weight_column" in keys else {})
    raced, candidates, splits = run(frame, **keys)
    plain, unraced, _ = run(frame, racing=False, **keys)
    assert raced.result.best.index == plain.result.best.index
    for candidate, whole, count in zip(candidates, unraced, splits, strict=True):
        if candidate.params["degree"] == 1 or candidate.params["alpha"] == 1_000:
            assert (candidate.status, candidate.e_cv, count) == ("dropped", None, 3)
            assert "after 3 of 10 splits" in candidate.error
        else:
            assert (candidate.e_cv, count) == (pytest.approx(whole.e_cv, rel=1e-9), 10)


@pytest.mark.parametrize("metric", ["error_rate", "f1", "roc_auc", "log_loss"])
def test_classes_race_under_every_kind_of_metric(metric):
    frame = parabola().assign(y=lambda frame: np.where(frame.y > 1, "far", "near"))
    block = {"learner": "logistic_regression", "transform": ["linear", "quadratic"]}
    assert statuses(run(frame, [block], metric=metric)[1]) == ["dropped", "ok"]


def test_equals_on_pure_noise_are_seldom_dropped():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 5))).add_prefix("x").assign(y=random.integers(2, size=300))
    assert statuses(run(frame, [{"learner": "knn", "n_neighbors": {"from": 1, "to": 40}}])[1]).count("dropped") <= 1


def test_exact_ties_all_finish_so_that_the_simplest_wins():
    block = {"learner": "decision_tree", "max_depth": [3, 2, 1]}
    conclusion, candidates, _ = run(pd.DataFrame({"x": np.arange(300) % 4, "y": np.arange(300) % 4 // 2}), [block])
    assert statuses(candidates) == ["ok"] * 3
    assert conclusion.result.best.params["max_depth"] == 1


def test_a_fit_that_blows_up_on_one_row_is_dropped_though_its_spread_is_huge():
    frame, block = parabola(), {"learner": "linear_regression", "transform": "polynomial", "degree": [2, 9]}
    frame.loc[job_data_of(frame).splits.validation(0)[0]] = [6.0, 36.0]
    _, candidates, splits = run(frame, [block])
    assert splits == [10, 3]
    assert "could not end below" in candidates[1].error


def test_one_se_keeps_a_simpler_candidate_that_is_surely_but_slightly_worse():
    # Noise at x = 0, where the slope makes no difference, widens the standard error and not that of the gap.
    x = np.tile([-1.0, 0, 1], 200)
    frame = pd.DataFrame({"x": x, "y": x + (x == 0) * np.random.default_rng(0).normal(size=600)})
    blocks = [{"learner": "ridge", "alpha": [0.001, 80]}]
    assert statuses(run(frame, blocks)[1]) == ["ok", "dropped"]
    raced, plain = (run(frame, blocks, rule="one_se", racing=racing)[0] for racing in (True, False))
    assert raced.result.best.params["alpha"] == plain.result.best.params["alpha"] == 80


def test_those_beaten_by_a_leader_that_fails_later_come_back(monkeypatch):
    job_data, fit = job_data_of(parabola(305)), LEARNERS["knn"].fit
    assert [len(job_data.splits.train(split)) for split in (4, 5)] == [274, 275]

    def failing_late(training, params):
        if len(training.y) == 275:
            raise MemoryError
        return fit(training, params)

    monkeypatch.setattr(LEARNERS["knn"], "fit", failing_late)
    _, candidates, splits = run(parabola(305), [{"learner": "ridge"}, {"learner": "knn"}, {"learner": "constant"}])
    assert statuses(candidates) == ["ok", "failed", "ok"]
    assert splits[::2] == [10, 10]


@pytest.mark.parametrize(
    ("keys", "need"),
    [
        ({"validation": {"scheme": "loo"}}, "dealt at random"),
        ({"validation": {"scheme": "time_series"}}, "dealt at random"),
        ({"validation": {"shuffle": False}}, "dealt at random"),
        ({"validation": {"folds": 3}}, "3 splits"),
        ({"validation": {"folds": 5}, "group_column": "g"}, "10 groups"),
    ],
)
def test_a_job_that_cannot_race_runs_whole_and_says_why(keys, need):
    conclusion, candidates, _ = run(parabola(120).assign(g=np.arange(120) % 8), **keys)
    assert set(statuses(candidates)) == {"ok"}
    assert [need in notice.message for notice in conclusion.notices if notice.code == "not_raced"] == [True]


def test_nested_validation_and_refining_work_with_it():
    conclusion, candidates, _ = run(parabola(), nested=True, refine=True, validation={"folds": 5})
    assert "dropped" in statuses(candidates)
    assert conclusion.result.nested.estimate == pytest.approx(0.09, rel=0.3)
