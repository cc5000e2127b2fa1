"""The kit that every learner in the registry must pass."""

import io
import warnings

import joblib
import numpy as np
import pytest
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
from sklearn.utils.class_weight import compute_sample_weight

from foldwise.candidates.blocks import expand
from foldwise.candidates.description import keys_of
from foldwise.candidates.simplicity import complexity
from foldwise.learners import LEARNERS
from foldwise.model.predict import predict
from tests.jobs import finished, mixed, splits_of
from tests.oracle import fold_scores, pipeline

CASES = [
    pytest.param(learner, classes, id=f"{learner.name}-{classes}")
    for learner in LEARNERS.values()
    for classes in (0, 2, 3)
    if ("classification" if classes else "regression") in learner.tasks
]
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
    "mlp": ({"max_iter": 8, "hidden_layer_sizes": 5}, neural_network.MLPRegressor, neural_network.MLPClassifier, {}),
    "naive_bayes": ({}, None, naive_bayes.GaussianNB, {}),
    "lda": ({}, None, discriminant_analysis.LinearDiscriminantAnalysis, {}),
}


def block(learner):
    return {"learner": learner.name, **STOCK.get(learner.name, [{}])[0]}


@pytest.mark.parametrize(("learner", "classes"), CASES)
def test_g_is_stock_and_repeats_and_predicts_the_same_after_loading(learner, classes):
    frame = mixed(classes=classes)
    job, again = (finished(frame, block(learner), seed=7) for _ in range(2))
    assert job.conclusion == again.conclusion

    file = io.BytesIO()
    joblib.dump(job.g, file)
    assert b"foldwise" not in file.getvalue()
    file.seek(0)
    predictions = joblib.load(file).predict(frame)
    answer = predict(job.job_data.plan, job.g, job.job_data.table.data)
    assert predictions.tolist() == answer.predictions
    assert (answer.probabilities is not None) == bool(classes and learner.has_probabilities)
    losses = predictions != frame.y if classes else (predictions - frame.y) ** 2
    assert job.result.e_in == pytest.approx(losses.mean(), rel=1e-9, abs=1e-12)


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


@pytest.mark.parametrize(("learner", "classes"), [case for case in CASES if case.values[1] < 3])
def test_every_declared_choice_fits(learner, classes):
    task, frame = "classification" if classes else "regression", mixed(30, classes).drop(columns="place")
    frame["y"] = frame.y if classes else frame.y.abs() + 0.1
    blocks = [{**block(learner), key.name: list(key.choices)} for key in learner.declared(task) if key.choices]
    job = finished(frame, block(learner), *blocks, validation={"scheme": "holdout"})
    assert [candidate.error for candidate in job.by_index if candidate.status != "ok"] == []
    assert len({str(complexity(candidate.params, task)) for candidate in job.by_index}) == len(job.by_index)


@pytest.mark.parametrize("learner", LEARNERS.values(), ids=list(LEARNERS))
def test_keys_are_documented_and_their_defaults_allowed(learner):
    assert learner.__doc__
    for task in learner.tasks:
        for key in keys_of(learner, task):
            assert key.description.endswith(".")
            if key.default is not None:
                extra = {"transform": "polynomial"} if key.name == "degree" else {}
                assert expand([{"learner": learner.name, key.name: key.default, **extra}], task, 10)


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
