"""g from the folds' sums is the g of a plain fit."""

import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, mean_squared_error

from foldwise.execution import member_fit
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.metrics.registry import METRICS
from foldwise.preprocessing.fold import Fold
from foldwise.solvers import SolverContext
from foldwise.solvers.least_squares import final_fit
from foldwise.solvers.refit import fit_candidate
from tests.jobs import finished, mixed
from tests.solvers.awkward import TRAITS, awkward_problem, awkward_splits
from tests.solvers.test_linear import problem_of


@pytest.fixture(autouse=True)
def small_tables_too(monkeypatch):
    monkeypatch.setattr(final_fit, "MIN_CELLS", 1)


@pytest.mark.parametrize(
    "params",
    [
        {"learner": "linear_regression"},
        {"learner": "ridge", "alpha": 30},
        {"learner": "lasso", "alpha": 0.02},
        {"learner": "elastic_net", "alpha": 0.02},
    ],
)
def test_its_weights_and_predictions_are_the_plain_fits(params):
    served = 0
    for seed, trait in enumerate(TRAITS * 2):
        random = np.random.default_rng(seed)
        training_data = awkward_problem(random, trait, 600, classes=0)
        context = SolverContext(training_data, awkward_splits(random, "vfold", training_data), PredictionFormat(0))
        fit = final_fit.from_gram_matrix(context, params, METRICS["mse"])
        if fit is None:
            continue
        served += 1
        fold = Fold(training_data, np.arange(len(training_data)), np.arange(1))
        plain, z = fit_candidate(fold, params)[0], fold.transformed(params)[0].z
        unseen_levels = z * (np.arange(z.shape[1]) < len(training_data.columns))
        close = {"rtol": 1e-8, "atol": 1e-8 * training_data.target.y.std(), "err_msg": trait}
        truth = {
            "y_true": training_data.target.y,
            "y_pred": plain.predict(z),
            "sample_weight": training_data.target.weights,
        }
        assert fit.e_in == pytest.approx(mean_squared_error(**truth), rel=1e-9)
        assert final_fit.from_gram_matrix(context, params, METRICS["mae"]).e_in == pytest.approx(
            mean_absolute_error(**truth), rel=1e-8
        )
        np.testing.assert_allclose(fit.estimator.predict(z), plain.predict(z), **close)
        np.testing.assert_allclose(fit.estimator.predict(unseen_levels), plain.predict(unseen_levels), **close)
    assert served >= 20


@pytest.mark.parametrize("validation", [{"folds": 3}, {"scheme": "holdout"}, {"scheme": "time_series"}])
def test_a_job_gives_the_g_and_e_in_of_refit_without_a_plain_fit(validation, monkeypatch):
    frame, ridge = mixed(300), {"learner": "ridge", "alpha": [1, 100]}
    plain = finished(frame, ridge, validation=validation, solver="refit")
    monkeypatch.setattr(member_fit, "fit_learner", None)
    shared = finished(frame, ridge, validation=validation)

    new_rows = mixed(50, seed=1).replace("coast", "moon")
    np.testing.assert_allclose(shared.g.predict(new_rows), plain.g.predict(new_rows), rtol=1e-9)
    assert shared.result.e_in == pytest.approx(plain.result.e_in, rel=1e-9)


@pytest.mark.parametrize("noise", [1, 1e-1, 1e-2, 1e-4, 1e-6])
def test_e_in_keeps_its_digits_however_close_the_fit(noise):
    random = np.random.default_rng(0)
    x = random.normal(size=(600, 4))
    training_data = problem_of(x, y := x.sum(axis=1) + noise * random.normal(size=600), 0)
    context = SolverContext(training_data, awkward_splits(random, "vfold", training_data), PredictionFormat(0))
    fit = final_fit.from_gram_matrix(context, {"learner": "linear_regression"}, METRICS["mse"])
    squares = np.linalg.lstsq(np.column_stack([x, np.ones(600)]), y)[1][0]
    assert fit.e_in == pytest.approx(squares / 600, rel=1e-9, abs=0)
