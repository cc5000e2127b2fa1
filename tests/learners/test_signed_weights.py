"""Constrained fits, against scikit-learn's and SciPy's answers and the conditions of optimality."""

import numpy as np
import pytest
from scipy import optimize, sparse
from sklearn.linear_model import ElasticNet, LogisticRegression, TweedieRegressor

from foldwise.decisions.calibration import Calibrator
from foldwise.learners import LEARNERS, Training
from foldwise.learners.squared import Ridge

DIRECTIONS = np.array([1, -1, 1, -1, 0])


def training(task, layout=np.asarray, directions=DIRECTIONS):
    """The third and fourth terms act against their constraints."""
    random = np.random.default_rng(0)
    z = random.normal(size=(200, 5)) + random.normal(size=(200, 1)) / 2
    score = z @ [1, -1, -0.7, 0.7, -0.5] + random.normal(size=200)
    y = (score > 0).astype(np.intp) if task == "classification" else 50 * np.exp(score / 3)
    z = layout(z * [1, 30, 1, 1, 1] + [0, 0, 0, 2, 0])
    return Training(z, y, random.uniform(0.5, 2, 200), task, 0, np.ones(5, np.intp), directions=directions)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
class TestSignedWeights:
    def test_least_squares_equals_scipys_bounded_solver(self, layout):
        rows, plain = training("regression", layout), training("regression")
        fitted, roots = LEARNERS["linear_regression"].fit(rows, {}), np.sqrt(rows.weights)
        signs = np.append(0, DIRECTIONS)
        bounds = np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf)
        expected = optimize.lsq_linear(np.c_[np.ones(200), plain.z] * roots[:, None], rows.y * roots, bounds, "bvls").x
        assert np.append(fitted.intercept_, fitted.coef_) == pytest.approx(expected, rel=1e-5, abs=1e-9)
        assert list(fitted.coef_[2:4]) == [0, 0]

    def test_the_elastic_net_equals_scikit_learns_positive_one(self, layout):
        rows = training("regression", layout, np.ones(5, np.intp))
        fitted = LEARNERS["elastic_net"].fit(rows, {"alpha": 0.5})
        expected = ElasticNet(0.5, positive=True, tol=1e-12).fit(training("regression").z, rows.y, rows.weights)
        assert fitted.coef_ == pytest.approx(expected.coef_, rel=1e-5, abs=1e-9)

    @pytest.mark.parametrize(
        ("params", "reference"),
        [
            ({"learner": "logistic_regression"}, LogisticRegression(solver="newton-cholesky", tol=1e-10)),
            (
                {"learner": "logistic_regression", "regularizer": "l1", "C": 0.2},
                LogisticRegression(C=0.2, l1_ratio=1, solver="liblinear", intercept_scaling=1e4, tol=1e-10),
            ),
            *(
                ({"learner": "glm", **keys}, TweedieRegressor(power=power, solver="newton-cholesky", tol=1e-10))
                for keys, power in [({}, 1), ({"family": "gamma"}, 2), ({"family": "tweedie"}, 1.5)]
            ),
        ],
    )
    def test_a_likelihood_is_that_of_the_free_fit_without_the_terms_that_are_held_at_zero(
        self, layout, params, reference
    ):
        task = "regression" if params["learner"] == "glm" else "classification"
        rows = training(task, layout)
        found = np.ravel(LEARNERS[params["learner"]].fit(rows, params).coef_)
        reference.fit(training(task).z[:, [0, 1, 4]], rows.y, sample_weight=rows.weights)
        assert found == pytest.approx(np.insert(np.ravel(reference.coef_), 2, [0, 0]), rel=1e-3, abs=1e-9)


def test_a_subclass_must_say_again_that_it_keeps_constraints():
    class Other(Ridge):
        name = "other"

    assert Ridge.keeps_monotone
    assert not Other.keeps_monotone


def test_a_sigmoid_on_scores_that_are_worse_than_chance_is_level_and_not_reversed():
    scores, y = np.c_[np.linspace(1, 0, 100), np.linspace(0, 1, 100)], (np.arange(100) < 30).astype(np.intp)
    free, rising = (Calibrator.fit("sigmoid", True, scores, y, np.ones(100), each) for each in (False, True))
    assert np.diff(free.probabilities(scores)[:, 1]).min() < 0
    assert rising.probabilities(scores)[:, 1] == pytest.approx(31 / 102)
