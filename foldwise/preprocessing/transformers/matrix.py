"""Terms in an ONNX graph. ONNX has no sparse arithmetic, so these classes write it.

A linear model multiplies the terms by its weights, and trees take the few terms that they split on. Neither makes a
dense tensor as wide as a vocabulary.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse

from .base import Graph, Ints


class Matrix(ABC):
    """Doubles [rows, width]. Methods that return a string have added nodes to the graph, and name the result."""

    graph: Graph
    width: int
    is_sparse: bool = False
    """Whether `transform` gives these terms as a sparse matrix."""

    @abstractmethod
    def rows(self) -> str:
        """The number of rows. [1]"""

    @abstractmethod
    def dense(self) -> str:
        """[rows, width]"""

    @abstractmethod
    def select(self, kept: Ints) -> "Matrix":
        """Some of the terms, whose places ascend."""

    @abstractmethod
    def times(self, weights: Any) -> str:
        """The product with an array or a sparse matrix [width, k]. [rows, k]"""

    @abstractmethod
    def squared_norms(self) -> str:
        """[rows, 1]"""

    def columns(self, places: Any) -> str:
        """Some of the terms, in any order. [rows, places]"""
        kept, order = np.unique(np.asarray(places, np.intp), return_inverse=True)
        found = (self if len(kept) == self.width else self.select(kept)).dense()
        return found if np.array_equal(kept, places) else self.graph.op("Gather", found, order, axis=1)

    def zeros(self, width: int) -> str:
        return self.graph.op("Expand", 0.0, self.graph.op("Concat", self.rows(), [width], axis=0))


@dataclass(eq=False)
class Dense(Matrix):
    graph: Graph
    tensor: str
    width: int

    def rows(self) -> str:
        return self.graph.op("Shape", self.tensor, end=1)

    def dense(self) -> str:
        return self.tensor

    def select(self, kept: Ints) -> Matrix:
        return Dense(self.graph, self.graph.op("Gather", self.tensor, kept, axis=1), len(kept))

    def times(self, weights: Any) -> str:
        return self.graph.op("MatMul", self.tensor, _array(weights))

    def squared_norms(self) -> str:
        return self.graph.op("ReduceSumSquare", self.tensor, [1])


@dataclass(eq=False)
class Indicators(Matrix):
    """One-hot terms."""

    graph: Graph
    places: str
    """The term that is 1 for each category, or -1. [rows, categories]"""
    sources: Ints
    """The category of each term."""

    def __post_init__(self) -> None:
        self.width = len(self.sources)

    def rows(self) -> str:
        return self.graph.op("Shape", self.places, end=1)

    def dense(self) -> str:
        own = self.graph.op("Gather", self.places, self.sources, axis=1)
        return self.graph.cast(self.graph.op("Equal", own, np.arange(self.width)), float)

    def select(self, kept: Ints) -> Matrix:
        places = self.graph.op("Gather", _new_places(kept, self.width + 1), self.places)
        return Indicators(self.graph, places, self.sources[kept])

    def times(self, weights: Any) -> str:
        table = np.vstack([_array(weights), np.zeros(weights.shape[1])])
        return self.graph.op("ReduceSum", self.graph.op("Gather", table, self.places), [1], keepdims=0)

    def squared_norms(self) -> str:
        return self.times(np.ones((self.width, 1)))


@dataclass(eq=False)
class Sparse(Matrix):
    """The entries that are not zero, in order of row and then of term, so that sums round as SciPy's do."""

    graph: Graph
    row_count: str
    row: str
    term: str
    value: str
    width: int

    def rows(self) -> str:
        return self.row_count

    def dense(self) -> str:
        return self._summed(self.row, self.term, self.value, self.width)

    def select(self, kept: Ints) -> Matrix:
        op = self.graph.op
        places = op("Gather", _new_places(kept, self.width), self.term)
        is_kept = op("GreaterOrEqual", places, 0)
        row, term, value = (op("Compress", each, is_kept) for each in (self.row, places, self.value))
        return replace(self, row=row, term=term, value=value, width=len(kept))

    def times(self, weights: Any) -> str:
        if sparse.issparse(weights):
            return self._times_sparse(sparse.csr_matrix(weights))
        op = self.graph.op
        products = op("Mul", op("Gather", _array(weights), self.term), op("Unsqueeze", self.value, [1]))
        rows = op("Expand", op("Unsqueeze", self.row, [1]), [1, weights.shape[1]])
        return op("ScatterElements", self.zeros(weights.shape[1]), rows, products, reduction="add")

    def squared_norms(self) -> str:
        squares = self.graph.op("Mul", self.value, self.value)
        return self.graph.op("Unsqueeze", sums(self.graph, squares, self.row, self.row_count), [1])

    def _times_sparse(self, weights: Any) -> str:
        """Each entry is repeated once for each weight of its term."""
        op, starts = self.graph.op, weights.indptr.astype(np.int64)
        counts = op("Gather", np.diff(starts), self.term)
        ends, total = op("CumSum", counts, 0), op("ReduceSum", counts)
        steps = sums(self.graph, op("Expand", 1, op("Shape", ends)), ends, op("Add", total, 1), zero=0)
        entry = op("Slice", op("CumSum", steps, 0), [0], total)
        offsets = op("Sub", op("Gather", starts[1:], self.term), ends)
        weight = op("Add", op("Range", 0, op("Squeeze", total), 1), op("Gather", offsets, entry))
        products = op("Mul", op("Gather", weights.data.astype(float), weight), op("Gather", self.value, entry))
        outputs = self.graph.cast(op("Gather", weights.indices, weight), np.int64)
        return self._summed(op("Gather", self.row, entry), outputs, products, weights.shape[1])

    def _summed(self, row: str, column: str, value: str, width: int) -> str:
        op = self.graph.op
        flat = sums(self.graph, value, op("Add", op("Mul", row, width), column), op("Mul", self.row_count, width))
        return op("Reshape", flat, op("Concat", self.row_count, [width], axis=0), allowzero=1)


@dataclass(eq=False)
class Joined(Matrix):
    """Matrices side by side."""

    graph: Graph
    parts: list[Matrix]
    is_sparse: bool = False

    def __post_init__(self) -> None:
        self.width = sum(part.width for part in self.parts)

    def rows(self) -> str:
        return self.parts[0].rows()

    def dense(self) -> str:
        tensors = [part.dense() for part, _, _ in self._spans()] or [self.zeros(0)]
        return tensors[0] if len(tensors) == 1 else self.graph.op("Concat", *tensors, axis=1)

    def select(self, kept: Ints) -> Matrix:
        parts = []
        for part, start, end in self._spans():
            if len(own := kept[(start <= kept) & (kept < end)] - start):
                parts.append(part if len(own) == part.width else part.select(own))
        return Joined(self.graph, parts or [Dense(self.graph, self.zeros(0), 0)], self.is_sparse)

    def times(self, weights: Any) -> str:
        weights = sparse.csr_matrix(weights) if sparse.issparse(weights) else weights
        return self._added([part.times(weights[start:end]) for part, start, end in self._spans()], weights.shape[1])

    def squared_norms(self) -> str:
        return self._added([part.squared_norms() for part, _, _ in self._spans()], 1)

    def _spans(self) -> list[tuple[Matrix, int, int]]:
        ends = np.cumsum([part.width for part in self.parts]).tolist()
        return [(part, end - part.width, end) for part, end in zip(self.parts, ends, strict=True) if part.width]

    def _added(self, tensors: list[str], width: int) -> str:
        return reduce(lambda total, each: self.graph.op("Add", total, each), tensors or [self.zeros(width)])


def sums(graph: Graph, values: str, groups: str, count: str, zero: float = 0.0) -> str:
    """The sum of each group's values, like `np.bincount`. `zero` has the values' type. [count]"""
    return graph.op("ScatterElements", graph.op("Expand", zero, count), groups, values, reduction="add")


def _array(weights: Any) -> Any:
    return np.asarray(weights.toarray() if sparse.issparse(weights) else weights, float)


def _new_places(kept: Ints, width: int) -> Ints:
    places = np.full(width, -1)
    places[kept] = np.arange(len(kept))
    return places
