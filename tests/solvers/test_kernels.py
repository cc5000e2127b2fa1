from dataclasses import replace

import numpy as np
import pytest

from foldwise.solvers import kernels
from foldwise.validation import Problem, Target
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
    problem = messy(150, classes, weighted=classes != 2, coarse=classes == 2)
    found = both(problem, grid("svm", C=[0.1, 5.0], **other, **kernel))
    assert found.solver == "kernel"
    assert found.shared.answered.all()
    found.agree(1e-12)


def test_a_fit_cut_short_is_unconverged():
    found = both(messy(classes=2), grid("svm", max_iter=[2, -1]))
    found.agree(1e-12)
    assert found.shared.converged.tolist() == [False, True]


def test_rows_of_no_weight_are_left_to_refit():
    problem = messy(classes=2)
    problem = replace(problem, target=replace(problem.target, weights=np.arange(90.0) % 5))
    found = both(problem, grid("svm", C=[1.0, 2.0]))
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
    problem = Problem([np.array([0.0, -1, 1])], np.empty((3, 0), np.intp), (), Target(np.array([0, 0, 1]), None, 2), 0)
    found = both(problem, grid("svm", kernel="linear", C=[1.0, 2.0]), held=[[0]])
    assert not found.shared.held[:, 1].any()
    found.agree()
