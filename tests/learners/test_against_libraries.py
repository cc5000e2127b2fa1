"""Each learner beside the estimator that it stands for, written by hand."""

import warnings
from dataclasses import replace

import catboost
import lightgbm
import numpy as np
import pytest
import xgboost
from scipy.sparse import csr_matrix
from sklearn import (
    discriminant_analysis,
    dummy,
    ensemble,
    linear_model,
    naive_bayes,
    neighbors,
    neural_network,
    svm,
    tree,
)
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.utils.class_weight import compute_sample_weight

from foldwise.learners import LEARNERS, Training, learner_of
from tests.jobs import finished, mixed, splits_of
from tests.oracle import fold_scores, pipeline

TIGHT = {"tol": 1e-12, "max_iter": 100_000}
FEW = {"n_estimators": 4}
# Keys that keep a fit quick; the estimator for regression and for classes; its further arguments.
STOCK = {
    "constant": ({}, dummy.DummyRegressor, dummy.DummyClassifier, {}),
    "linear_regression": ({}, linear_model.LinearRegression, None, {}),
    "logistic_regression": ({"C": 0.3}, None, linear_model.LogisticRegression, TIGHT),
    "ridge": ({"alpha": 3}, linear_model.Ridge, linear_model.RidgeClassifier, {}),
    "lasso": ({"alpha": 0.05}, linear_model.Lasso, None, TIGHT),
    "elastic_net": ({"alpha": 0.05, "l1_ratio": 0.3}, linear_model.ElasticNet, None, TIGHT),
    "knn": ({"n_neighbors": 4}, neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier, {"algorithm": "brute"}),
    "svm": ({"C": 2}, svm.SVR, svm.SVC, {}),
    "decision_tree": ({"max_depth": 3}, tree.DecisionTreeRegressor, tree.DecisionTreeClassifier, {}),
    "random_forest": (FEW, ensemble.RandomForestRegressor, ensemble.RandomForestClassifier, {}),
    "extra_trees": (FEW, ensemble.ExtraTreesRegressor, ensemble.ExtraTreesClassifier, {}),
    "gradient_boosting": (FEW, ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier, {}),
    "hist_gradient_boosting": (
        {"max_iter": 4, "min_samples_leaf": 5},
        ensemble.HistGradientBoostingRegressor,
        ensemble.HistGradientBoostingClassifier,
        {},
    ),
    "lightgbm": (
        {"n_estimators": 4, "min_child_samples": 5, "extra_trees": True, "colsample_bytree": 0.8},
        lightgbm.LGBMRegressor,
        lightgbm.LGBMClassifier,
        {"n_jobs": 1, "verbose": -1},
    ),
    "mlp": ({"max_iter": 8, "hidden_layer_sizes": 5}, neural_network.MLPRegressor, neural_network.MLPClassifier, {}),
    "naive_bayes": ({}, None, naive_bayes.GaussianNB, {}),
    "lda": ({}, None, discriminant_analysis.LinearDiscriminantAnalysis, {}),
}


@pytest.mark.parametrize(
    ("name", "classes"),
    [(name, classes) for name, stock in STOCK.items() for classes in (0, 2, 3) if stock[2 if classes else 1]],
)
def test_fold_errors_and_g_equal_scikit_learn(name, classes):
    keys, regressor, classifier, more = STOCK[name]
    estimator = (classifier if classes else regressor)(**keys, **more)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=7)
    frame, metric, scoring, ceiling = mixed(classes=classes), "mse", "neg_mean_squared_error", 0
    if classes:
        likely = LEARNERS[name].has_probabilities
        metric, scoring, ceiling = ("log_loss", "neg_log_loss", 0) if likely else ("error_rate", "accuracy", 1)
    job = finished(frame, {"learner": name, **keys}, metric=metric, seed=7)
    scores = fold_scores(frame.drop(columns="y"), frame.y, splits_of(job.job_data), scoring, estimator)
    tolerance = 1e-5 if "tol" in more else 1e-9
    np.testing.assert_allclose(job.fold_errors[0], ceiling - scores, rtol=tolerance, atol=1e-12)
    assert job.result.best.e_cv == pytest.approx(ceiling - scores.mean(), rel=tolerance)
    assert job.result.best.std_error == pytest.approx(scores.std(ddof=1) / 3**0.5, rel=100 * tolerance, abs=1e-12)
    everything = [(np.arange(len(frame)),) * 2]
    (on_all_rows,) = fold_scores(frame.drop(columns="y"), frame.y, everything, scoring, estimator)
    assert job.result.e_in == pytest.approx(ceiling - on_all_rows, rel=tolerance, abs=1e-12)


@pytest.mark.parametrize("name", [name for name in STOCK if LEARNERS[name].takes_weights and STOCK[name][2]])
def test_balanced_classes_equal_scikit_learn(name):
    keys, _, classifier, more = STOCK[name]
    frame, estimator = mixed(classes=2), classifier(**keys, **more)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    weights = {"learner__sample_weight": compute_sample_weight("balanced", frame.y)}
    if "class_weight" in estimator.get_params():
        estimator, weights = estimator.set_params(class_weight="balanced"), {}
    job = finished(frame, {"learner": name, **keys, "class_weight": "balanced"})
    features = frame.drop(columns="y")
    with warnings.catch_warnings(action="ignore"):
        model = pipeline(features, estimator).fit(features, frame.y, **weights)
    method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    np.testing.assert_allclose(getattr(job.g, method)(features), getattr(model, method)(features), atol=1e-6)


@pytest.mark.parametrize("sparse", [False, True])
def test_ridge_balances_the_classes_weights_and_not_their_counts(sparse):
    """`RidgeClassifier(class_weight="balanced")` would count rows, and leave the heavier class ahead."""
    random = np.random.default_rng(0)
    z, y = random.normal(size=(50, 3)), random.integers(0, 2, 50)
    weights = random.uniform(0.5, 1, 50) + 4 * y
    training = Training(csr_matrix(z) if sparse else z, y, weights, "classification", 0, np.ones(3, int))
    found = LEARNERS["ridge"].fit(training, {"class_weight": "balanced"})
    equal_totals = weights * weights.sum() / 2 / np.bincount(y, weights)[y]
    expected = linear_model.RidgeClassifier().fit(z, y, equal_totals)
    np.testing.assert_allclose(found.decision_function(z), expected.decision_function(z), atol=1e-7)


@pytest.mark.parametrize(
    ("params", "classes"),
    [
        ({"learner": "linear_regression"}, 0),
        ({"learner": "linear_regression", "lambda": 2.0, "regularizer": "l1"}, 3),
        ({"learner": "linear_regression", "lambda": 2.0, "intercept": "penalized"}, 0),
        ({"learner": "ridge", "alpha": 0.3}, 3),
        ({"learner": "lasso", "alpha": 0.01}, 0),
        ({"learner": "elastic_net", "alpha": 0.01, "l1_ratio": 0.2}, 2),
        ({"learner": "logistic_regression", "C": 30.0}, 3),
        ({"learner": "logistic_regression", "lambda": 0.5, "class_weight": "balanced"}, 2),
        ({"learner": "logistic_regression", "regularizer": "l1"}, 2),
        ({"learner": "logistic_regression", "T": 5}, 2),
        ({"learner": "glm", "alpha": 0.01, "family": "gamma"}, 0),
    ],
    ids=str,
)
def test_a_sparse_fit_is_the_dense_one(params, classes):
    random = np.random.default_rng(0)
    z = random.normal(size=(80, 8)) * (random.random((80, 8)) < 0.4)
    y = np.exp(z[:, 0] - z[:, 1] + random.normal(size=80) / 2)
    y = np.argsort(np.argsort(y)) * classes // 80 if classes else y
    dense = Training(
        z, y, random.uniform(0.5, 2, 80), "classification" if classes else "regression", 0, np.ones(8, int)
    )
    first, second = (learner_of(params).fit(each, params) for each in (dense, replace(dense, z=csr_matrix(z))))
    tolerance = 2e-2 if params.get("regularizer") == "l1" and "lambda" not in params else 1e-3  # SAGA stops sooner.
    np.testing.assert_allclose(second.coef_, first.coef_, atol=tolerance)
    shift = np.mean(second.intercept_ - first.intercept_) if params.get("C") else 0  # Softmax ignores a common one.
    np.testing.assert_allclose(second.intercept_ - shift, first.intercept_, atol=tolerance)


@pytest.mark.parametrize(
    ("keys", "estimator"),
    [
        ({"learner": "glm", "alpha": 0.1}, linear_model.PoissonRegressor(alpha=0.1, **TIGHT)),
        ({"learner": "glm", "family": "gamma"}, linear_model.GammaRegressor(**TIGHT)),
        ({"learner": "glm", "family": "tweedie", "power": 1.2}, linear_model.TweedieRegressor(power=1.2, **TIGHT)),
        (
            {"learner": "gradient_boosting", "loss": "quantile", "quantile": 0.8, **FEW},
            ensemble.GradientBoostingRegressor(loss="quantile", alpha=0.8, random_state=0, **FEW),
        ),
        (
            {"learner": "nystroem", "n_components": 9, "gamma": 0.1, "alpha": 0.2},
            make_pipeline(Nystroem(gamma=0.1, n_components=9, random_state=0), linear_model.Ridge(0.2)),
        ),
        (
            {"learner": "xgboost", "objective": "reg:quantileerror", "quantile_alpha": 0.8, **FEW},
            xgboost.XGBRegressor(objective="reg:quantileerror", quantile_alpha=0.8, random_state=0, n_jobs=1, **FEW),
        ),
        (
            {"learner": "catboost", "loss_function": "Tweedie", "variance_power": 1.2, **FEW},
            catboost.CatBoostRegressor(
                loss_function="Tweedie:variance_power=1.2",
                silent=True,
                allow_writing_files=False,
                thread_count=1,
                **FEW,
            ),
        ),
    ],
    ids=lambda value: value["learner"] if isinstance(value, dict) else "",
)
def test_losses_for_positive_targets_equal_the_librarys(keys, estimator):
    frame = mixed().assign(y=lambda frame: np.exp(frame.y / 2))
    job = finished(frame, keys)
    scores = fold_scores(frame.drop(columns="y"), frame.y, splits_of(job.job_data), "neg_mean_squared_error", estimator)
    np.testing.assert_allclose(job.fold_errors[0], -scores, rtol=1e-6)


def test_kernel_ridge_follows_an_offset_of_the_target():
    frame = mixed()
    near, far = (finished(frame.assign(y=frame.y + offset), {"learner": "kernel_ridge"}) for offset in (0, 1e4))
    np.testing.assert_allclose(far.fold_errors, near.fold_errors, rtol=1e-8)


def test_a_balanced_forest_takes_labels_that_spell_numbers():
    frame = mixed(classes=3)
    block = {"learner": "random_forest", "class_weight": "balanced", **FEW}
    spelt = frame.assign(y=frame.y.map({"low": "1", "mid": "2", "top": "3 or more"}))
    np.testing.assert_allclose(*(finished(each, block).g.predict_proba(frame) for each in (frame, spelt)))


def test_the_remedy_for_a_fit_that_did_not_converge_is_a_key_of_its_learner():
    frame = mixed(classes=2).assign(y=lambda frame: frame.a > 50)
    job = finished(frame, {"learner": "logistic_regression", "lambda": 0}, {"learner": "mlp", "max_iter": 1})
    (message,) = (notice.message for notice in job.conclusion.notices if notice.code == "not_converged")
    assert "for logistic_regression, raise `lambda`" in message
    assert "for mlp, raise `max_iter`" in message
