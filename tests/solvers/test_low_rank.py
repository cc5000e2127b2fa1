"""Scores from a few directions equal those from every model's own weights."""

from dataclasses import replace

import numpy as np
import pytest

from foldwise.solvers.linear import low_rank
from tests.solvers.beside_refit import both, grid
from tests.solvers.test_linear import problem_of


@pytest.fixture
def ranks(monkeypatch):
    """How many directions stood in for the models, each time that any did."""
    found, in_tiles = [], low_rank._in_tiles
    monkeypatch.setattr(low_rank, "_in_tiles", lambda *factors: found.append(len(factors[1])) or in_tiles(*factors))
    return found


def test_a_tiny_model_and_a_tiny_entry_keep_their_own_digits(ranks):
    random = np.random.default_rng(0)
    sizes, lengths = 10.0 ** random.uniform(-30, 30, 60), 10.0 ** random.uniform(-100, 100, (40, 1))
    weights = random.normal(size=(40, 3)) @ random.normal(size=(3, 60))
    weights[0], weights[1] = 0, random.normal(size=60)
    weights[2, 7] += 1e-10
    rows = random.normal(size=(60, 2_500))
    found = low_rank.scores_of(weights * lengths / sizes, rows * sizes[:, None], sizes)
    assert ranks == [5]
    assert not found[0].any()
    np.testing.assert_allclose(found / lengths, weights @ rows, rtol=0, atol=1e-12)


@pytest.mark.parametrize("declined", [False, True])
def test_unrelated_or_declined_models_get_the_plain_product(ranks, declined):
    random = np.random.default_rng(0)
    weights, rows = random.normal(size=(1 if declined else 40, 60)) * np.ones((40, 1)), random.normal(size=(60, 2_500))
    weights[3] *= np.nan if declined else 1
    np.testing.assert_array_equal(low_rank.scores_of(weights, rows, np.ones(60)), weights @ rows)
    assert not ranks


@pytest.mark.parametrize("classes", [0, 2])
def test_a_long_ridge_path_on_an_awkward_table_equals_refit(ranks, classes):
    random = np.random.default_rng(classes)
    numbers, codes = random.lognormal(size=(4_000, 50)), random.integers(0, 3, (4_000, 1))
    y = numbers[:, :5].sum(axis=1) + codes[:, 0] + random.normal(size=4_000)
    numbers = numbers * 10 ** random.uniform(-6, 6, 50) + 1e-3
    numbers[random.random(4_000) < 0.1, 2], codes[0] = np.nan, 3
    training_data = problem_of(numbers, (y > np.median(y)).astype(int) if classes else y + 1e4, classes, codes)
    training_data = replace(training_data, target=replace(training_data.target, weights=random.uniform(0.2, 3, 4_000)))
    found = both(training_data, grid("ridge", alpha=np.geomspace(1e-1, 1e2, 48).tolist()))
    assert len(ranks) == 2
    assert found.shared.answered.all()
    found.agree(1e-10)
