from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from foldwise.metrics.target import Target
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import plan_job
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.spec import Spec
from foldwise.search.run import run_search
from foldwise.solvers.neighbours import search
from foldwise.solvers.neighbours.screening import Screen
from foldwise.tables import table_from_frame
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
    training_data = messy()
    found = both(
        replace(training_data, columns=training_data.columns * 1e160), grid("knn", n_neighbors=[1, 2], scale="none")
    )
    assert not found.shared.answered.any()
    found.agree()


def test_sorted_rows_grow_the_log_up_to_its_bound(monkeypatch):
    line = np.arange(1_500.0) // 2
    training_data = TrainingData([line], np.empty((1_500, 0), np.intp), (), Target(np.sin(np.arange(1_500.0))), seed=0)
    candidates, held = grid("knn", n_neighbors=[1, 2, 3], scale="none"), [np.arange(1_400, 1_500, 9)]
    assert_one_search(both(training_data, candidates, held=held))
    monkeypatch.setattr(search, "MAX_LOG_BYTES", 1_000)
    bounded = both(training_data, candidates, held=held)
    assert not bounded.shared.answered.any()
    bounded.agree()


def spread_out(rows, classes=0):
    random = np.random.default_rng(1)
    numbers, y = random.standard_t(3, (rows, 6)), random.integers(0, classes or 1_000, rows)
    return TrainingData(
        numbers.T, np.empty((rows, 0), np.intp), (), Target(y if classes else y / 7, None, classes), seed=0
    )


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("offset", [0, 30, 1e6])
@pytest.mark.parametrize("twins", [0, 40])
def test_a_large_table_gives_the_same_whether_screening_can_tell_or_not(classes, offset, twins):
    training_data = spread_out(1_500, classes)
    training_data.columns[:] += offset
    rows = training_data.columns.T
    rows[260 : 260 + twins] = rows[500 : 500 + twins] = rows[600 : 600 + twins]
    candidates = grid("knn", n_neighbors=[1, 2, 20], weights=BOTH_WEIGHTINGS, scale="none")
    found = both(training_data, candidates, held=[np.arange(300)])
    assert found.shared.answered.all()
    found.agree(1e-9)


def test_screening_finds_the_nearest_rows_unless_they_nearly_tie():
    x, held = np.split(spread_out(1_300).columns.T.copy(), [1_200])
    distances, rows = Screen(x, 10).nearest(held, weighs=True)
    every = cdist(held, x, "sqeuclidean")
    np.testing.assert_array_equal(rows, every.argsort()[:, :10])
    np.testing.assert_allclose(distances, np.sort(every)[:, :10])
    assert Screen(np.vstack([x, x[rows[-1, 5]] * (1 + 1e-15)]), 10).nearest(held, weighs=False) is None
    assert Screen(np.vstack([x, x[rows[-1, 5]]]), 10).nearest(held, weighs=False) is None


@pytest.mark.parametrize("weights", BOTH_WEIGHTINGS)
@pytest.mark.parametrize("decimals", [0, 9])
def test_e_in_of_a_large_table_is_that_of_g(weights, decimals):
    training_data = spread_out(2_000)
    x, y = pd.DataFrame(training_data.columns.T.round(decimals), columns=list("abcdef")), training_data.target.y
    table, block = table_from_frame(x.assign(y=y)), {"learner": "knn", "weights": weights}
    spec = Spec.model_validate({"target": "y", "candidates": [block], "validation": {"scheme": "holdout"}})
    conclusion, history = run_search(JobData(plan_job(spec, table), table))
    with threadpool_limits(1):
        predicted = history.artifacts.load_model(conclusion.model).pipeline.predict(x)
    assert conclusion.result.e_in == pytest.approx(np.mean((predicted - y) ** 2), rel=1e-8)
