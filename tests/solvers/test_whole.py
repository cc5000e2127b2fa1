"""g from the folds' sums is the g of a plain fit."""

import numpy as np
import pytest

from foldwise.solvers import Scope, whole
from foldwise.solvers.refit import fit_candidate
from foldwise.validation import Fold, Layout
from tests.jobs import finished, mixed
from tests.solvers.awkward import TRAITS, awkward_problem, awkward_splits


@pytest.fixture(autouse=True)
def small_tables_too(monkeypatch):
    monkeypatch.setattr(whole, "MIN_CELLS", 1)


@pytest.mark.parametrize(
    "params",
    [
        {"learner": "linear_regression"},
        {"learner": "ridge", "alpha": 30},
        {"learner": "lasso", "alpha": 0.02},
        {"learner": "elastic_net", "alpha": 0.02},
    ],
)
def test_its_weights_scaling_and_predictions_are_the_plain_fits(params):
    served = 0
    for seed, trait in enumerate(TRAITS * 2):
        random = np.random.default_rng(seed)
        problem = awkward_problem(random, trait, 600, classes=0)
        fit = whole.from_moments(Scope(problem, awkward_splits(random, "vfold", problem), Layout(0)), params)
        if fit is None:
            continue
        served += 1
        fold = Fold(problem, np.arange(len(problem)), np.empty(0, np.intp))
        plain, z, scaler = fit_candidate(fold, params)[0], fold.transformed(params)[0].z, fold.scaled("standard")[0]
        unseen_levels = z * (np.arange(z.shape[1]) < len(problem.columns))
        close = {"rtol": 1e-8, "atol": 1e-8 * problem.target.y.std(), "err_msg": trait}
        np.testing.assert_allclose(fit.held[0], plain.predict(z), **close)
        np.testing.assert_allclose(fit.estimator.predict(z), plain.predict(z), **close)
        np.testing.assert_allclose(fit.estimator.predict(unseen_levels), plain.predict(unseen_levels), **close)
        np.testing.assert_allclose((fit.scaler.mean_ - scaler.mean_) / scaler.scale_, 0, atol=1e-9)
        np.testing.assert_allclose(fit.scaler.scale_, scaler.scale_, rtol=1e-9)
    assert served >= 20


@pytest.mark.parametrize("validation", [{"folds": 3}, {"scheme": "holdout"}, {"scheme": "time_series"}])
def test_a_job_gives_the_g_and_e_in_of_refit_without_a_plain_fit(validation, monkeypatch):
    frame, ridge = mixed(300), {"learner": "ridge", "alpha": [1, 100]}
    plain = finished(frame, ridge, validation=validation, solver="refit")
    monkeypatch.delattr("foldwise.search.model._plain_fit")
    shared = finished(frame, ridge, validation=validation)

    new_rows = mixed(50, seed=1).replace("coast", "moon")
    np.testing.assert_allclose(shared.g.predict(new_rows), plain.g.predict(new_rows), rtol=1e-9)
    assert shared.result.e_in == pytest.approx(plain.result.e_in, rel=1e-9)
