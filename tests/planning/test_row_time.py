"""`max_row_seconds`. `python -m benchmarks.row_time` holds the estimates to the clock."""

from math import inf

import pytest

import foldwise
from foldwise.learners import LEARNERS
from foldwise.planning.row_time import quick_rounds, row_seconds
from foldwise.search.auto.families import shortened
from tests.jobs import job_data_of, mixed

FRAME = mixed(200)
RIDGE, TREES = {"learner": "ridge"}, {"learner": "lightgbm", "n_estimators": 100, "learning_rate": 0.05}
SHAPE = job_data_of(FRAME).plan.shape


def members_of(found):
    params = {each.index: each.params for each in found.candidates}
    members = found.result.ensemble.members if found.result.ensemble else [found.result.best]
    return [params[member.index] for member in members]


@pytest.mark.parametrize("name", [name for name, learner in LEARNERS.items() if learner.reads_features])
def test_every_learner_has_an_estimate(name):
    assert row_seconds([], SHAPE) < row_seconds([{"learner": name, "ties": "first"}], SHAPE) < inf


def test_listed_candidates_that_are_too_slow_are_left_out():
    limit = row_seconds([TREES], SHAPE)
    plan = job_data_of(FRAME, candidates=[TREES | {"n_estimators": [10, 100, 101]}], max_row_seconds=limit).plan
    assert [params["n_estimators"] for params in plan.candidates] == [10, 100]
    assert any(notice.code == "slow_candidates" and "1 of 3" in notice.message for notice in plan.notices)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"max_row_seconds": 1e-6}, "reading a row takes"),
        ({"max_row_seconds": 1e-4, "candidates": [TREES | {"n_estimators": 5_000}]}, "'lightgbm' would take"),
        ({"max_row_seconds": 1, "candidates": [{"learner": "knn"}]}, "not known"),
    ],
)
def test_a_limit_that_nothing_can_keep_is_refused(keys, reason):
    with pytest.raises(foldwise.InvalidInput, match=f"max_row_seconds: .*{reason}"):
        job_data_of(FRAME, **keys)


def test_boosting_gets_the_most_rounds_that_keep_the_limit():
    limit = row_seconds([TREES | {"n_estimators": 50}], SHAPE) + 1e-9
    rounds = quick_rounds(TREES, "n_estimators", SHAPE.model_copy(update={"max_row_seconds": limit}))
    assert shortened(TREES, "n_estimators", rounds) == TREES | {"n_estimators": 50, "learning_rate": 0.1}


def test_the_card_gives_the_measured_time():
    assert foldwise.select(FRAME, target="y", candidates=[RIDGE]).card().row_seconds > 0
