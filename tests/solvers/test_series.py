"""Ridge weights from a series in λ equal those of a plain fit."""

from dataclasses import replace

import numpy as np
import pytest

from foldwise.solvers.linear import ridge
from foldwise.solvers.linear.series import series_weights
from tests.solvers.beside_refit import both, grid
from tests.solvers.test_linear import problem_of


@pytest.fixture
def served(monkeypatch):
    """Whether the series converged, each time that it was tried."""
    outcomes = []

    def watched(*given):
        outcomes.append((weights := series_weights(*given)) is not None)
        return weights

    monkeypatch.setattr(ridge, "series_weights", watched)
    return outcomes


def awkward(classes, twin_noise=1.0):
    """Skewed, offset and weighted, with gaps. The last column is the first plus noise."""
    random = np.random.default_rng(classes)
    numbers = random.lognormal(sigma=0.5, size=(2_000, 45))
    numbers[:, -1] = numbers[:, 0] + twin_noise * random.normal(size=2_000)
    y = numbers[:, :5].sum(axis=1) + random.normal(size=2_000)
    numbers = (numbers + 100) * 10 ** random.uniform(-4, 4, 45)
    numbers[random.random(2_000) < 0.1, 2] = np.nan
    training_data = problem_of(numbers, np.argsort(np.argsort(y)) * classes // 2_000 if classes else y + 1e4, classes)
    return replace(training_data, target=replace(training_data.target, weights=random.uniform(0.2, 3, 2_000)))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_mild_penalties_on_an_awkward_table_equal_refit(served, classes):
    found = both(awkward(classes), grid("ridge", alpha=[1e-6, 0.1, 1, 30]))
    assert served == [True, True]
    assert found.shared.answered.all()
    found.agree(1e-11)


@pytest.mark.parametrize("twin_noise", [0.03, 1e-3, 1e-7, 0])
def test_one_weak_direction_leaves_the_fold_to_a_decomposition(served, twin_noise):
    found = both(awkward(0, twin_noise), grid("ridge", alpha=[0.1, 1, 30]))
    assert served == [False, False]
    assert found.shared.answered.all()
    found.agree(1e-11)


@pytest.mark.parametrize("hidden", [1, 1e-6, 1e-12, 0])
def test_a_weak_direction_that_the_target_hardly_has_is_declined_or_exact(hidden):
    squares, cross, extra = np.array([1e4, 3e3, 1]), np.array([[5e3], [-2e3], [hidden]]), np.array([0, 1, 50])
    weights = series_weights(np.diag(squares**-0.5), cross, extra)
    if hidden:
        assert weights is None
    else:
        np.testing.assert_allclose(weights[:, 0], cross.T / (squares + extra[:, None]), rtol=1e-15)
