"""Products and distances between new rows and the training rows that a model keeps, called its points.

They make a number for each pair, or for each pair and term. So each function takes `reduce`, which turns those numbers
[rows, points] into a few for each row, and works on few rows at a time.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from foldwise.learners.onnx.answers import Matrix
from foldwise.onnx_graph import Graph, NoOnnxForm

Reduce = Callable[[str], str]

_NUMBERS_A_BATCH = 2**17


def over_products(graph: Graph, z: Matrix, points: Any, reduce: Reduce) -> str:
    if z.is_sparse:
        return reduce(z.times(points.T))
    return _in_batches(graph, z, points.shape[0], lambda x: reduce(graph.op("MatMul", x, points.T)))


def over_squared_distances(graph: Graph, z: Matrix, points: Any, reduce: Reduce) -> str:
    """The squared distances, reduced. They are |x|² − 2x·p + |p|², as scikit-learn computes them."""

    def reduced(squares: str, products: str) -> str:
        found = graph.op("Add", graph.op("Add", squares, products), row_norms(points, squared=True))
        return reduce(graph.op("Relu", found))

    if z.is_sparse:
        return reduced(z.squared_norms(), z.times(-2 * points.T))
    return _in_batches(
        graph,
        z,
        points.shape[0],
        lambda x: reduced(graph.op("ReduceSum", graph.op("Mul", x, x), [1]), graph.op("MatMul", x, -2 * points.T)),
    )


def over_powered_distances(graph: Graph, z: Matrix, points: Any, power: float, reduce: Reduce) -> str:
    """Σ|x − p| to the power, or the greatest |x − p| if that is infinite."""
    if power == 2:
        return over_squared_distances(graph, z, points, reduce)
    if sparse.issparse(points):
        graph.reserve(8 * points.shape[0] * points.shape[1])
        points = points.toarray()

    def reduced(x: str) -> str:
        sizes = graph.op("Abs", graph.op("Sub", graph.op("Unsqueeze", x, [2]), points.T))  # [rows, terms, points]
        if power == np.inf:
            return reduce(graph.op("ReduceMax", sizes, [1], keepdims=0))
        return reduce(graph.op("ReduceSum", sizes if power == 1 else graph.op("Pow", sizes, power), [1], keepdims=0))

    return _in_batches(graph, z, points.size, reduced)


def kernel_times(graph: Graph, z: Matrix, points: Any, weights: Any, estimator: Any, gamma: float | None) -> str:
    """The estimator's kernel between z and the points, times weights [points, outputs]. [rows, outputs]"""
    gamma = 1 / points.shape[1] if gamma is None else float(gamma)

    def weighted(kernel: str) -> str:
        return graph.op("MatMul", kernel, weights)

    def decayed(distances: str) -> str:
        return weighted(graph.op("Exp", graph.op("Mul", distances, -gamma)))

    def bent(products: str) -> str:
        inner = graph.op("Add", products, float(1 if estimator.coef0 is None else estimator.coef0))
        if estimator.kernel == "sigmoid":
            return weighted(graph.op("Tanh", inner))
        return weighted(graph.op("Pow", inner, float(3 if estimator.degree is None else estimator.degree)))

    match estimator.kernel:
        case "linear":
            return z.times(points.T @ weights)
        case "rbf" | "laplacian":
            return over_powered_distances(graph, z, points, 2 if estimator.kernel == "rbf" else 1, decayed)
        case "poly" | "sigmoid":
            return over_products(graph, z, gamma * points, bent)
    raise NoOnnxForm(f"its kernel is {estimator.kernel!r}")


def _in_batches(graph: Graph, z: Matrix, numbers_a_row: int, compute: Reduce) -> str:
    return graph.in_batches(z.dense(), max(1, _NUMBERS_A_BATCH // numbers_a_row), compute)
