"""Each learner's arithmetic, from z to its outputs."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from sklearn import dummy, ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree
from sklearn.base import is_classifier

from foldwise.arrays import Floats
from foldwise.export.onnx.builder import DOUBLE, Graph
from foldwise.export.onnx.trees import Tree, rounded, summed
from foldwise.learners import Estimator

Outputs = tuple[str, str | None]
"""Values [rows, 1] or the classes' codes [rows]; and the probabilities [rows, classes], if there are any."""
Converter = Callable[[Graph, Estimator, str], Outputs]

_ACTIVATIONS = {"identity": "Identity", "relu": "Relu", "tanh": "Tanh", "logistic": "Sigmoid"}


def converter_of(estimator: Estimator, is_linear: bool) -> Converter | None:
    """`is_linear` is its learner's trait. A subclass may compute otherwise, so only the very type counts."""
    if isinstance(estimator, neighbors.KNeighborsClassifier | neighbors.KNeighborsRegressor):
        is_euclidean = estimator.effective_metric_ == "euclidean"
        return _neighbours if is_euclidean and estimator.weights == "uniform" else None
    return _linear if is_linear else _CONVERTERS.get(type(estimator))


def _linear(graph: Graph, learner: Estimator, z: str) -> Outputs:
    return _of_scores(graph, learner, _affine(graph, z, np.atleast_2d(learner.coef_).T, learner.intercept_))


def _affine(graph: Graph, z: str, weights: Floats, bias: Any) -> str:
    return graph.op("Add", graph.op("MatMul", z, weights), np.asarray(bias, float))


def _likeliest(graph: Graph, scores: str, last_of_equals: bool = False) -> str:
    return graph.op("ArgMax", scores, axis=1, keepdims=0, select_last_index=int(last_of_equals))


def _of_scores(graph: Graph, learner: Estimator, scores: str, zero_is_second: bool = False) -> Outputs:
    """Two classes share one score, and the probabilities are the softmax."""
    if not is_classifier(learner):
        return scores, None
    two = len(learner.classes_) == 2
    scores = graph.op("Mul", scores, [0.0, 1.0]) if two else scores
    probabilities = graph.op("Softmax", scores, axis=1) if hasattr(learner, "predict_proba") else None
    return _likeliest(graph, scores, two and zero_is_second), probabilities


def _of_means(graph: Graph, learner: Estimator, means: str) -> Outputs:
    """A mean target, or the classes' shares."""
    return (_likeliest(graph, means), means) if is_classifier(learner) else (means, None)


def _generalised_linear(graph: Graph, learner: Estimator, z: str) -> Outputs:
    scores, _ = _linear(graph, learner, z)
    link = getattr(learner, "link", "log")
    is_log = link == "log" or (link == "auto" and learner.power > 0)
    return graph.op("Exp", scores) if is_log else scores, None


def _constant(graph: Graph, learner: Estimator, z: str) -> Outputs:
    values = np.ravel(learner.class_prior_ if is_classifier(learner) else learner.constant_).astype(float)
    shape = graph.op("Concat", graph.op("Shape", z, end=1), [len(values)], axis=0)
    return _of_means(graph, learner, graph.op("Expand", values, shape))


def _forest(graph: Graph, learner: Estimator, z: str) -> Outputs:
    trees = [Tree.exact(each) for each in getattr(learner, "estimators_", [learner])]
    total = summed(graph, rounded(graph, z), trees, trees[0].values.shape[1])
    return _of_means(graph, learner, graph.op("Div", total, float(len(trees))))


def _boosting(graph: Graph, learner: Estimator, z: str) -> Outputs:
    start = learner._raw_predict_init(np.zeros((1, learner.n_features_in_), np.float32))[0]
    trees = [Tree.exact(each, learner.learning_rate) for each in learner.estimators_.ravel()]
    scores = graph.op("Add", summed(graph, rounded(graph, z), trees, len(start)), start)
    scores = graph.op("Mul", scores, 2.0) if learner.loss == "exponential" else scores
    return _of_scores(graph, learner, scores, zero_is_second=True)


def _histogram_boosting(graph: Graph, learner: Estimator, z: str) -> Outputs:
    start = np.ravel(learner._baseline_prediction)
    trees = [Tree.binned(each) for stage in learner._predictors for each in stage]
    scores = graph.op("Add", summed(graph, z, trees, len(start)), start)
    return _of_scores(graph, learner, graph.op("Exp", scores) if learner.loss in ("gamma", "poisson") else scores)


def _network(graph: Graph, learner: Estimator, z: str) -> Outputs:
    *hidden, last = zip(learner.coefs_, learner.intercepts_, strict=True)
    for layer in hidden:
        z = graph.op(_ACTIVATIONS[learner.activation], _affine(graph, z, *layer))
    scores = _affine(graph, z, *last)
    return _of_scores(graph, learner, graph.op("Exp", scores) if learner.out_activation_ == "exp" else scores)


def _naive_bayes(graph: Graph, learner: Estimator, z: str) -> Outputs:
    constant = np.log(learner.class_prior_) - 0.5 * np.log(2 * np.pi * learner.var_).sum(axis=1)
    gaps = graph.op("Sub", graph.op("Unsqueeze", z, [1]), learner.theta_)  # [rows, classes, terms]
    squares = graph.op("ReduceSum", graph.op("Div", graph.op("Mul", gaps, gaps), learner.var_), [2], keepdims=0)
    scores = graph.op("Sub", constant, graph.op("Mul", squares, 0.5))
    return _likeliest(graph, scores), graph.op("Softmax", scores, axis=1)


def _squared_distances(graph: Graph, z: str, points: Floats) -> str:
    """[rows, points]"""
    lengths = graph.op("ReduceSum", graph.op("Mul", z, z), [1])
    return graph.op("Add", graph.op("Add", lengths, graph.op("MatMul", z, -2 * points.T)), (points**2).sum(axis=1))


def _neighbours(graph: Graph, learner: Estimator, z: str) -> Outputs:
    """Equal votes by Euclidean distance."""
    distances = _squared_distances(graph, z, learner._fit_X)
    _, nearest = graph.ops("TopK", 2, distances, [learner.n_neighbors], axis=1, largest=0)
    votes = np.eye(len(learner.classes_))[learner._y] if is_classifier(learner) else learner._y.astype(float)[:, None]
    total = graph.op("ReduceSum", graph.op("Gather", votes, nearest), [1], keepdims=0)
    return _of_means(graph, learner, graph.op("Div", total, float(learner.n_neighbors)))


def _kernel(graph: Graph, learner: Estimator, z: str) -> str:
    """[rows, support vectors]"""
    points, gamma = learner.support_vectors_, float(learner._gamma)
    if learner.kernel == "rbf":
        return graph.op("Exp", graph.op("Mul", _squared_distances(graph, z, points), -gamma))
    if learner.kernel == "linear":
        return graph.op("MatMul", z, points.T)
    inner = _affine(graph, z, gamma * points.T, learner.coef0)
    return graph.op("Pow", inner, float(learner.degree)) if learner.kernel == "poly" else graph.op("Tanh", inner)


def _svm(graph: Graph, learner: Estimator, z: str) -> Outputs:
    """Each pair of classes has a vote, which goes to its first class if its score is above 0."""
    kernel = _kernel(graph, learner, z)
    if not is_classifier(learner):
        return _affine(graph, kernel, learner.dual_coef_.T, learner.intercept_), None
    classes = len(learner.classes_)
    pairs, owner = np.array(list(combinations(range(classes), 2))), np.repeat(np.arange(classes), learner.n_support_)
    graph.reserve(8 * len(owner) * len(pairs))
    dual = learner._dual_coef_
    weights = np.column_stack([dual[j - 1] * (owner == i) + dual[i] * (owner == j) for i, j in pairs])
    wins = graph.op("Cast", graph.op("Greater", _affine(graph, kernel, weights, learner._intercept_), 0.0), to=DOUBLE)
    first, second = np.eye(classes)[pairs.T]
    return _likeliest(graph, _affine(graph, wins, first - second, second.sum(axis=0))), None


_ESTIMATORS: dict[Converter, tuple[type, ...]] = {
    _constant: (dummy.DummyClassifier, dummy.DummyRegressor),
    _generalised_linear: (linear_model.PoissonRegressor, linear_model.GammaRegressor, linear_model.TweedieRegressor),
    _forest: (
        tree.DecisionTreeClassifier,
        tree.DecisionTreeRegressor,
        ensemble.RandomForestClassifier,
        ensemble.RandomForestRegressor,
        ensemble.ExtraTreesClassifier,
        ensemble.ExtraTreesRegressor,
    ),
    _boosting: (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor),
    _histogram_boosting: (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor),
    _network: (neural_network.MLPClassifier, neural_network.MLPRegressor),
    _naive_bayes: (naive_bayes.GaussianNB,),
    _svm: (svm.SVC, svm.SVR),
}
_CONVERTERS = {kind: converter for converter, kinds in _ESTIMATORS.items() for kind in kinds}
