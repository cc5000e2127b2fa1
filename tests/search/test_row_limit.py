"""The ensemble and `auto` under `max_row_seconds`."""

import pytest

import foldwise
from foldwise.planning.row_time import row_seconds
from tests.planning.test_row_time import FRAME, RIDGE, SHAPE, TREES, members_of


def test_an_ensemble_keeps_the_limit_that_each_member_keeps_alone():
    spec = {"target": "y", "candidates": [RIDGE, TREES], "ensemble": True, "validation": {"folds": 3}}
    free = foldwise.select(FRAME, spec)
    assert len(members_of(free)) == 2
    limited = foldwise.select(FRAME, spec, max_row_seconds=row_seconds([TREES], SHAPE))
    assert len(limited.candidates) == 2
    assert members_of(limited) == [free.result.best.params]


@pytest.mark.slow
def test_auto_tries_and_delivers_only_what_keeps_the_limit():
    limit = 1.2 * row_seconds([TREES], SHAPE)
    found = foldwise.select(FRAME, target="y", effort="quick", validation={"folds": 2}, max_row_seconds=limit)
    assert "lightgbm" in {each.params["learner"] for each in found.candidates}
    assert max(row_seconds([each.params], SHAPE) for each in found.candidates) <= limit
    assert row_seconds(members_of(found), SHAPE) <= limit
