"""Each learner's ONNX part against its estimator, in the settings that the conformance kit's plain table misses."""

import warnings
from dataclasses import dataclass

import numpy as np
import onnx
import pytest
from scipy import sparse

from foldwise.learners import LEARNERS, Training
from foldwise.onnx_graph import Graph, NoOnnxForm
from foldwise.onnx_graph.runtime import session_of


@dataclass
class Dense:
    graph: Graph
    tensor: str
    width: int
    is_sparse: bool

    def dense(self):
        return self.tensor

    def columns(self, indices):
        return self.graph.op("Gather", self.tensor, indices, axis=1)

    def times(self, weights):
        return self.graph.op("MatMul", self.tensor, weights.toarray() if sparse.issparse(weights) else weights)

    def squared_norms(self):
        return self.graph.op("ReduceSum", self.graph.op("Mul", self.tensor, self.tensor), [1])


def rows_of(kind, classes):
    """Training rows, and z of them and of new ones. The last term has gaps, and the first high codes, only in those."""
    random = np.random.default_rng(classes)
    z = np.column_stack([random.integers(0, 40, 400), random.integers(0, 3, 400), random.normal(size=(400, 4))])
    z[:, 3] = z[:, 3].round()
    y = np.exp((np.sin(7 * z[:, 0]) + (z[:, 1] == 1) + z[:, 2] + z[:, 3] * z[:, 5] + random.normal(size=400)) / 3)
    y = np.argsort(np.argsort(y)) * classes // 400 if classes else y
    if kind == "categories":
        z[z[:, 0] == 5, 0], z[300:320, 0] = 6, [5, 70] * 10
        z[::11, 0], z[310::7, 1] = np.nan, np.nan
    else:
        z[:, 0] /= 20
    if kind in ("gaps", "categories"):
        z[(y > np.median(y)) & (random.random(400) < 0.3), 2], z[300::3, 5] = np.nan, np.nan
    if kind == "ties":
        z = z[:, 1:4].round() / 3
    if kind == "sparse":
        z = sparse.csr_matrix(z * (random.random(z.shape) < 0.6))
    task = "classification" if classes else "regression"
    return Training(z[:300], y[:300], None, task, 0, np.ones(z.shape[1], int), 2 * (kind == "categories")), z


def assert_agrees(name, params, kind, classes):
    (training, z), learner, graph = rows_of(kind, classes), LEARNERS[name], Graph()
    with warnings.catch_warnings(action="ignore"):
        estimator = learner.fit(training, params)
    matrix = Dense(graph, graph.input("z", float, z.shape[1]), z.shape[1], kind == "sparse")
    answers = learner.write_onnx(graph, estimator, matrix)
    graph.output("predict", answers.predictions, np.int64 if classes else float)
    methods = ["predict"]
    for method, tensor in (("predict_proba", answers.probabilities), ("decision_function", answers.scores)):
        assert hasattr(estimator, method) == bool(tensor)
        if tensor:
            graph.output(method, tensor, float, 1 if classes == 2 and method != "predict_proba" else classes)
            methods.append(method)
    onnx.checker.check_model(graph.serialized(), full_check=True)
    session, dense = session_of(graph.serialized()), z.toarray() if kind == "sparse" else z
    for rows in (400, 1):
        for method, found in zip(methods, session.run(None, {"z": dense[:rows]}), strict=True):
            expected = getattr(estimator, method)(z[:rows])
            np.testing.assert_allclose(found.ravel(), np.ravel(expected), answers.tolerance, answers.tolerance)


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
        for kernel in LEARNERS[name].declared()[[key.name for key in LEARNERS[name].declared()].index("kernel")].choices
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
            assert_agrees(name, params, kind, classes)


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
            assert_agrees(name, params | {key: choice}, "plain", 2 * (parameter.task == "classification"))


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
        assert_agrees(name, params, kind, 0)
