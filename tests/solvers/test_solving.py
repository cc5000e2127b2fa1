"""Which solver is offered a candidate, and what happens when one raises."""

import numpy as np
import pytest

from foldwise.resampling.splits import Splits
from foldwise.solvers import SOLVERS, groups_of
from tests.solvers.awkward import shape_of
from tests.solvers.beside_refit import both, grid, messy

SHARED = {
    "least_squares": grid("ridge", alpha=[0.1, 1.0]),
    "lasso_path": grid("lasso", alpha=[0.1, 1.0]),
    "neighbours": grid("knn", n_neighbors=[1, 3]),
    "kernel": grid("svm", C=[0.1, 1.0]),
}


@pytest.mark.parametrize("name", SHARED)
def test_a_key_that_a_solver_does_not_claim_sends_the_candidate_to_refit(name):
    shape = shape_of(messy(), Splits.of(90, [np.arange(45), np.arange(45, 90)]))

    def solvers(**keys):
        return [solver.name for solver, _ in groups_of({i: p | keys for i, p in enumerate(SHARED[name])}, shape)]

    assert solvers() == solvers(scale="minmax", transform="polynomial", degree=2, terms=4) == [name]
    assert solvers(a_new_step="on") == ["refit"]


def test_a_solver_that_raises_is_logged_and_refit_gives_the_answer(monkeypatch, caplog):
    assert not both(messy(), SHARED["least_squares"]).shared.fell_back
    monkeypatch.setattr(SOLVERS["least_squares"], "solve", lambda *_: 1 / 0)
    found = both(messy(), SHARED["least_squares"])
    found.agree()
    assert found.shared.fell_back
    [record] = caplog.records
    assert "least_squares" in record.getMessage()
    assert record.exc_info[0] is ZeroDivisionError
