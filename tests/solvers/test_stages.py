from dataclasses import replace

import numpy as np
import pytest

from tests.solvers.beside_refit import both, grid, messy

STEPS = [
    grid("pla", T=[40, 1, 7, 1_000]),
    grid("pocket", T=[40, 1, 7], transform="quadratic"),
    grid("logistic_regression", T=[1, 30, 5], eta=0.5, regularizer="l1", C=0.5),
]
STOCK = [
    grid("random_forest", n_estimators=[5, 1, 2]),
    grid("extra_trees", n_estimators=[2, 4], max_depth=3),
    grid("gradient_boosting", n_estimators=[1, 6, 3], subsample=0.7, max_features=2),
    grid("hist_gradient_boosting", max_iter=[1, 5, 3], min_samples_leaf=3, max_features=0.5),
    grid("xgboost", n_estimators=[1, 6, 3], subsample=0.7, colsample_bynode=0.5),
]


def named(candidates):
    return candidates[0]["learner"]


def assert_read_off_one_fit(found):
    assert found.solver == "stages"
    assert found.shared.answered.all()
    found.agree()


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("candidates", STEPS, ids=named)
def test_each_count_of_steps_has_the_bits_of_its_own_run(candidates, classes):
    assert_read_off_one_fit(both(messy(classes=classes, coarse=True), candidates))


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("candidates", STOCK, ids=named)
def test_each_size_has_the_bits_of_its_own_fit(candidates, classes):
    balanced = {"class_weight": "balanced"} if classes == 3 else {}
    training_data = messy(classes=classes, weighted=classes != 2)
    assert_read_off_one_fit(both(training_data, [params | balanced for params in candidates]))


@pytest.mark.parametrize("candidates", STEPS + STOCK, ids=named)
def test_one_held_row_of_a_class_that_training_lacks(candidates):
    training_data = messy(classes=2)
    y = training_data.target.y * 2
    y[0] = 1
    training_data = replace(training_data, target=replace(training_data.target, y=y, classes=3))
    assert_read_off_one_fit(both(training_data, candidates, held=[[0]]))


def test_boosting_that_stops_by_itself_gives_every_longer_size_its_last_stage():
    found = both(
        messy(), grid("hist_gradient_boosting", max_iter=[2, 200, 300], early_stopping=True, learning_rate=1.5)
    )
    assert_read_off_one_fit(found)
    np.testing.assert_array_equal(found.shared.held[1], found.shared.held[2])


def test_a_run_that_diverges_fails_only_its_longer_sizes():
    found = both(messy(classes=2), grid("logistic_regression", T=[2, 3_000], eta=100.0, C=1e-3))
    found.agree()
    assert list(found.shared.failures) == [1]


def test_a_fit_that_raises_is_left_to_refit_to_explain():
    found = both(messy(), grid("random_forest", n_estimators=[2, 3], criterion="poisson"))
    found.agree()
    assert "needs a target of 0 or more" in found.shared.failures[0].reason


@pytest.mark.parametrize(
    "candidates",
    [
        grid("random_forest", n_estimators=2, max_depth=[1, 2]),
        grid("mlp", max_iter=[1, 2]),
        grid("lightgbm", n_estimators=[2, 3], boosting_type="dart"),
        grid("catboost", iterations=[2, 3]),
    ],
    ids=named,
)
def test_what_is_no_prefix_is_refit(candidates):
    assert both(messy(), candidates).solver == "refit"
