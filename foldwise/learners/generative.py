"""Classifiers that model how each class's terms are distributed."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

from foldwise.learners.learner import Estimator, FitSize, StockLearner
from foldwise.learners.onnx import Answers, Matrix
from foldwise.learners.onnx.answers import likeliest
from foldwise.learners.own_estimators import ShiftedMultinomialNB
from foldwise.learners.parameters import NOT_NEGATIVE, UNIT, Bounds, Parameter
from foldwise.onnx_graph import Graph
from foldwise.schemas.base import Params, Task


class NaiveBayes(StockLearner):
    """scikit-learn's `GaussianNB`."""

    name = "naive_bayes"
    title = "naive Bayes"
    tasks = ("classification",)
    estimators = {"classification": GaussianNB}
    parameters = (
        Parameter(
            "var_smoothing",
            "The share of the largest variance that is added to all.",
            1e-9,
            real=NOT_NEGATIVE,
            simpler="higher",
        ),
    )

    def seconds(self, size: FitSize, params: Params) -> float:
        return 2e-3 + 3e-8 * size.terms * (size.rows + size.held * size.classes)

    def latency(self, size: FitSize, params: Params) -> float:
        return 1e-5 + 5e-9 * size.terms * size.classes

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        with np.errstate(divide="ignore"):
            constant = np.log(estimator.class_prior_) - 0.5 * np.log(2 * np.pi * estimator.var_).sum(axis=1)
        offsets = graph.op("Sub", graph.op("Unsqueeze", z.dense(), [1]), estimator.theta_)  # [rows, classes, terms]
        squares = graph.op("Div", graph.op("Mul", offsets, offsets), 2 * estimator.var_)
        scores = graph.op("Sub", constant, graph.op("ReduceSum", squares, [2], keepdims=0))
        return Answers(likeliest(graph, scores), graph.op("Softmax", scores, axis=1))


class LinearDiscriminant(StockLearner):
    """scikit-learn's linear discriminant analysis."""

    name = "lda"
    title = "linear discriminant analysis"
    is_linear = True
    tasks = ("classification",)
    estimators = {"classification": LinearDiscriminantAnalysis}
    takes_weights = False
    parameters = (
        Parameter(
            "shrinkage",
            "How far the covariance is shrunk to a diagonal; `auto` is Ledoit and Wolf's choice.",
            None,
            real=UNIT,
            choices=("auto", None),
            simpler="higher",
        ),
        Parameter(
            "solver", "The method; unless given, `lsqr` with a `shrinkage`.", "svd", choices=("svd", "lsqr", "eigen")
        ),
    )

    def inactive(self, params: Params) -> set[str]:
        return {"shrinkage"} if params.get("solver") == "svd" else set()

    def complexity(self, params: Params, task: Task) -> list[tuple[float, float]]:
        return super().complexity({**params, "shrinkage": params.get("shrinkage") or 0.0}, task)

    def arguments(self, params: Params, task: Task) -> Params:
        shrinkage = params.get("shrinkage")
        return {"shrinkage": shrinkage, "solver": params.get("solver", "svd" if shrinkage is None else "lsqr")}

    def seconds(self, size: FitSize, params: Params) -> float:
        return 2e-3 + size.rows * size.terms * (5e-8 + 1e-9 * min(size.rows, size.terms))


class MultinomialNaiveBayes(StockLearner):
    """scikit-learn's `MultinomialNB`, for `tfidf` text. A term with values below 0 is counted from its lowest."""

    name = "multinomial_nb"
    title = "multinomial naive Bayes"
    tasks = ("classification",)
    estimators = {"classification": ShiftedMultinomialNB}
    takes_sparse = True
    is_linear = True
    extrapolates = True
    parameters = (
        Parameter(
            "alpha",
            "What is added to each term's total in each class.",
            1.0,
            real=Bounds(1e-100, 1e100),
            simpler="higher",
        ),
    )

    def seconds(self, size: FitSize, params: Params) -> float:
        return 2e-3 + 1e-8 * size.classes * (size.rows * size.entries + 3 * size.terms)
