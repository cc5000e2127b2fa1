"""The input and the outputs of a learner's part of a graph."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from sklearn.base import is_classifier

from foldwise.onnx_graph import Graph


class Matrix(Protocol):
    """z inside a graph. Each method gives a tensor of doubles; all but `dense` are quick on a wide, sparse z."""

    @property
    def width(self) -> int:
        """The number of terms."""

    @property
    def is_sparse(self) -> bool:
        """Whether the learner was fitted to a CSR matrix."""

    def dense(self) -> str:
        """[rows, terms]"""

    def columns(self, indices: Any) -> str:
        """[rows, indices]"""

    def times(self, weights: Any) -> str:
        """The product with an array or a sparse matrix [terms, outputs]. [rows, outputs]"""

    def squared_norms(self) -> str:
        """[rows, 1]"""


@dataclass(frozen=True)
class Answers:
    """The tensors that hold what an estimator's methods give."""

    predictions: str  # [rows]: doubles, or for a classifier the places in its `classes_`
    probabilities: str | None = None  # [rows, classes]
    scores: str | None = None  # [rows, 1 or classes]: the decision function
    tolerance: float = 1e-9
    """How far rounding may set them from the estimator's own, as a share of their size."""
    may_differ: bool = False
    """Whether the estimator settles ties by a rule that the graph cannot follow."""


def affine(graph: Graph, x: str, weights: Any, bias: Any) -> str:
    return graph.op("Add", graph.op("MatMul", x, weights), np.asarray(bias, float))


def linear_scores(graph: Graph, estimator: Any, z: Matrix) -> str:
    """z @ coef_.T + intercept_. [rows, outputs]"""
    return graph.op("Add", z.times(np.atleast_2d(estimator.coef_).T), np.asarray(estimator.intercept_, float))


def likeliest(graph: Graph, scores: str, last_of_equals: bool = False) -> str:
    return graph.op("ArgMax", scores, axis=1, keepdims=0, select_last_index=int(last_of_equals))


def of_scores(graph: Graph, estimator: Any, scores: str, zero_is_second: bool = False) -> Answers:
    """The answers from predicted numbers or log-odds [rows, outputs]. Two classes share one score."""
    if not is_classifier(estimator):
        return Answers(graph.op("Reshape", scores, [-1]))
    two = len(estimator.classes_) == 2
    by_class = graph.op("Pad", scores, [0, 1, 0, 0]) if two else scores
    return Answers(
        likeliest(graph, by_class, two and zero_is_second),
        graph.op("Softmax", by_class, axis=1) if hasattr(estimator, "predict_proba") else None,
        scores if hasattr(estimator, "decision_function") else None,
    )


def of_means(graph: Graph, estimator: Any, means: str) -> Answers:
    """The answers from a mean target [rows, 1], or from the classes' shares [rows, classes]."""
    return Answers(likeliest(graph, means), means) if is_classifier(estimator) else of_scores(graph, estimator, means)
