import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg.blas import ddot

from foldwise.metrics.target import Target
from foldwise.resampling.training_data import TrainingData
from foldwise.solvers import kernel_loops, kernels
from tests.solvers.beside_refit import both, grid, messy

KERNELS = [
    {},
    {"gamma": 0.7, "transform": "polynomial", "degree": 5, "scale": "minmax"},
    {"kernel": "linear"},
    {"kernel": "poly", "kernel_degree": 5, "gamma": "auto", "coef0": 1.0},
    {"kernel": "sigmoid", "gamma": 0.05, "coef0": -0.3},
]


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("kernel", KERNELS, ids=str)
def test_each_cost_takes_the_path_of_its_own_fit(kernel, classes):
    other = {"class_weight": [None, "balanced"]} if classes else {"epsilon": [0.1, 0.5]}
    training_data = messy(150, classes, weighted=classes != 2, coarse=classes == 2)
    found = both(training_data, grid("svm", C=[0.1, 5.0], **other, **kernel))
    assert found.solver == "kernel"
    assert found.shared.answered.all()
    found.agree(1e-12)


def test_a_fit_cut_short_is_unconverged():
    found = both(messy(classes=2), grid("svm", max_iter=[2, -1]))
    found.agree(1e-12)
    assert found.shared.converged.tolist() == [False, True]


def test_rows_of_no_weight_are_left_to_refit():
    training_data = messy(classes=2)
    training_data = replace(training_data, target=replace(training_data.target, weights=np.arange(90.0) % 5))
    found = both(training_data, grid("svm", C=[1.0, 2.0]))
    assert not found.shared.answered.any()
    found.agree()


def test_no_matrix_passes_the_memory_bound(monkeypatch):
    monkeypatch.setattr(kernels, "MAX_MATRIX_BYTES", 8 * 45 * 90)
    candidates = grid("svm", C=[1.0, 2.0])
    assert both(messy(), candidates, folds=3).solver == "refit"
    uneven = both(messy(), candidates, held=[np.arange(45), np.arange(45, 50)])
    assert uneven.shared.answered[0].tolist() == [True, False]
    uneven.agree(1e-12)


def test_a_score_of_exactly_zero_predicts_as_in_libsvm():
    training_data = TrainingData(
        [np.array([0.0, -1, 1])], np.empty((3, 0), np.intp), (), Target(np.array([0, 0, 1]), None, 2), 0
    )
    found = both(training_data, grid("svm", kernel="linear", C=[1.0, 2.0]), held=[[0]])
    assert not found.shared.held[:, 1].any()
    found.agree()


@pytest.mark.parametrize("offset", [0, 30, 1e3, 1e9])
def test_an_rbf_matrix_has_the_bits_of_libsvms_formula(offset):
    x = np.random.default_rng(0).normal(size=(300, 7)) * np.geomspace(0.01, 30, 300)[:, None] + offset
    x[1] = x[0]
    found, _ = kernel_loops.matrices(x, x[:1], (kernel_loops.KINDS.index("rbf"), 0.05, 0.0, 3))
    products = np.array([[ddot(row, other) for other in x] for row in x])
    distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
    expected = np.vectorize(math.exp)(-0.05 * distances)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_a_large_rbf_fit_has_the_bits_of_its_own(classes):
    found = both(messy(1_500, classes), grid("svm", C=[1.0, 30.0]))
    assert found.shared.answered.all()
    found.agree()
