from dataclasses import replace

import numpy as np
import pytest

from foldwise.solvers import neighbours
from foldwise.validation import Problem, Target
from tests.solvers.beside_refit import both, grid, messy

BOTH_WEIGHTINGS = ["uniform", "distance"]


def assert_one_search(found):
    assert found.solver == "neighbours"
    assert found.shared.answered.all()
    found.agree(1e-12)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("metric", [{}, {"p": 1.0}, {"p": 3.5}, {"metric": "chebyshev"}], ids=str)
def test_tied_distances_fall_as_in_scikit_learn(metric, classes):
    candidates = grid("knn", n_neighbors=[1, 2, 5, 12, 45], weights=BOTH_WEIGHTINGS, **metric)
    assert_one_search(both(messy(classes=classes, coarse=True), candidates))


@pytest.mark.parametrize("rows", [514, 1_130])
@pytest.mark.parametrize("categories", [False, True])
def test_ties_that_rounding_decides_fall_alike_across_blocks(rows, categories):
    candidates = grid("knn", n_neighbors=[1, 4, 9, 30], weights=BOTH_WEIGHTINGS)
    assert_one_search(both(messy(rows, coarse=True, categories=categories), candidates))


def test_leave_one_out_on_transformed_terms():
    candidates = grid("knn", n_neighbors=[1, 3, 8], transform="quadratic", scale="minmax")
    assert_one_search(both(messy(classes=3, coarse=True), candidates, held=[[row] for row in range(8)]))


def test_the_cosine_is_served_until_its_distances_tie():
    candidates = grid("knn", n_neighbors=[1, 3, 8], metric="cosine", weights=BOTH_WEIGHTINGS)
    assert_one_search(both(messy(classes=2), candidates))
    tied = both(messy(classes=2, coarse=True, categories=False), candidates)
    assert not tied.shared.answered.all()
    tied.agree(1e-12)


@pytest.mark.parametrize("classes", [0, 2])
def test_more_neighbours_than_rows_fails_that_candidate_alone(classes):
    found = both(messy(classes=classes), grid("knn", n_neighbors=[3, 45, 46]))
    found.agree(1e-12)
    assert found.shared.answered.all(axis=1).tolist() == [True, True, False]
    assert list(found.shared.failures) == [2]


def test_distances_that_overflow_are_left_to_refit():
    problem = messy()
    found = both(replace(problem, numbers=problem.numbers * 1e160), grid("knn", n_neighbors=[1, 2], scale="none"))
    assert not found.shared.answered.any()
    found.agree()


def test_sorted_rows_grow_the_log_up_to_its_bound(monkeypatch):
    line = np.arange(1_500.0) // 2
    problem = Problem(line[:, None], np.empty((1_500, 0), np.intp), (), Target(np.sin(np.arange(1_500.0))), seed=0)
    candidates, held = grid("knn", n_neighbors=[1, 2, 3], scale="none"), [np.arange(1_400, 1_500, 9)]
    assert_one_search(both(problem, candidates, held=held))
    monkeypatch.setattr(neighbours, "_MAX_LOG_BYTES", 1_000)
    bounded = both(problem, candidates, held=held)
    assert not bounded.shared.answered.any()
    bounded.agree()
