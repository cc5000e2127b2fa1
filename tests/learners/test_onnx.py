"""Each learner's ONNX part against its estimator, in the settings that its conformance test leaves out."""

import pytest

from foldwise.learners import LEARNERS
from foldwise.onnx_graph import NoOnnxForm
from foldwise.testing import check_onnx

LIGHTGBM = {"n_estimators": 12, "min_child_samples": 3, "min_data_per_group": 3, "cat_smooth": 1.0}
CATBOOST = {"iterations": 12, "depth": 4, "learning_rate": 0.3, "border_count": 16}
FIRST = {"ties": "first", "weights": "distance"}
CASES = [
    *(("lightgbm", LIGHTGBM, kind) for kind in ("categories", "sparse")),
    ("lightgbm", {"n_estimators": 6, "boosting_type": "dart"}, "gaps"),
    ("lightgbm", {"min_child_samples": 400}, "plain"),
    *(("xgboost", {"n_estimators": 8}, kind) for kind in ("categories", "sparse")),
    ("xgboost", {"n_estimators": 8, "gamma": 8.0}, "gaps"),
    ("catboost", CATBOOST, "gaps"),
    ("catboost", CATBOOST | {"one_hot_max_size": 8, "max_ctr_complexity": 1}, "categories"),
    ("hist_gradient_boosting", {"max_iter": 8, "min_samples_leaf": 3}, "categories"),
    ("gradient_boosting", {"n_estimators": 5}, "sparse"),
    *((name, {"n_estimators": 7}, kind) for name in ("random_forest", "extra_trees") for kind in ("gaps", "sparse")),
    ("decision_tree", {"ccp_alpha": 100.0}, "plain"),
    *(("knn", FIRST | {"p": p}, kind) for p in (1.0, 2.0, 3.0) for kind in ("ties", "plain")),
    ("knn", FIRST, "sparse"),
    ("knn", {"ties": "first", "metric": "manhattan"}, "sparse"),
    ("knn", {"metric": "chebyshev", "weights": "distance", "n_neighbors": 1}, "plain"),
    *(
        (name, {"kernel": kernel}, kind)
        for name in ("svm", "nystroem", "kernel_ridge")
        for kernel in ("linear", "poly", "rbf", "sigmoid" if name == "svm" else "laplacian")
        for kind in ("plain", "sparse")
    ),
    ("svm", {"epsilon": 100.0}, "plain"),
    *(
        ("mlp", {"hidden_layer_sizes": [5, 3], "max_iter": 2, "activation": each}, "sparse")
        for each in ("relu", "tanh", "logistic")
    ),
    *((name, {}, "plain") for name in ("constant", "naive_bayes", "lda", "pla", "glm", "lasso")),
    *((name, {}, "sparse") for name in ("ridge", "logistic_regression", "nb_logistic", "multinomial_nb")),
]


@pytest.mark.parametrize(("name", "params", "kind"), CASES, ids=str)
def test_the_graph_answers_as_the_estimator_does(name, params, kind):
    for classes in (0, 2, 3):
        if ("classification" if classes else "regression") in LEARNERS[name].tasks:
            check_onnx(LEARNERS[name], params, kind, classes)


@pytest.mark.parametrize(
    ("name", "key", "params"),
    [
        ("lightgbm", "objective", LIGHTGBM),
        ("xgboost", "objective", {"n_estimators": 5}),
        ("catboost", "loss_function", CATBOOST),
        ("hist_gradient_boosting", "loss", {"max_iter": 3}),
        ("gradient_boosting", "loss", {"n_estimators": 3}),
    ],
)
def test_every_objective_is_written(name, key, params):
    for parameter in LEARNERS[name].parameters:
        for choice in parameter.choices if parameter.name == key else ():
            check_onnx(LEARNERS[name], params | {key: choice}, "plain", 2 * (parameter.task == "classification"))


@pytest.mark.parametrize(
    ("name", "params", "kind", "reason"),
    [
        ("lightgbm", {"linear_tree": True, "n_estimators": 3}, "plain", "linear models"),
        ("catboost", CATBOOST | {"grow_policy": "Depthwise"}, "plain", "not symmetric"),
        ("catboost", CATBOOST | {"max_ctr_complexity": 3, "iterations": 40}, "categories", "max_ctr_complexity"),
        ("knn", {"metric": "cosine"}, "plain", "cosine"),
    ],
)
def test_a_setting_that_cannot_be_written_is_named(name, params, kind, reason):
    with pytest.raises(NoOnnxForm, match=reason):
        check_onnx(LEARNERS[name], params, kind, 0)
