"""Transformers that read numbers, fill in the missing ones, and scale them."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from .base import Columns, Floats, Graph, Inputs, Reader, Term, Transformer
from .matrix import Dense, Matrix


class NumberColumns(Reader):
    kind = "numbers"

    def transform(self, x: Columns) -> Floats:
        """Column by column in memory, like a DataFrame, so that sums round as they do in scikit-learn."""
        return np.array([x[name] for name in self.columns], float).T

    def to_onnx(self, graph: Graph, x: Inputs) -> Matrix:
        return Dense(graph, x(self.kind, self.columns), len(self.columns))


class Elementwise(Transformer):
    """A transformer with one output for each input."""

    def to_onnx(self, graph: Graph, x: Matrix) -> Matrix:
        return Dense(graph, self._nodes(graph, x.dense()), x.width)

    def _nodes(self, graph: Graph, x: str) -> str:
        raise NotImplementedError


class FillMedian(Elementwise):
    retains = "median"

    def fit(self, x: Floats, y: Any = None) -> Self:
        self.medians_ = np.array([median(column) for column in x.T])
        return self

    def transform(self, x: Floats) -> Floats:
        if (missing := np.isnan(x)).any():
            x = x.copy("K")
            np.copyto(x, self.medians_, where=missing)
        return x

    def _nodes(self, graph: Graph, x: str) -> str:
        return graph.op("Where", graph.op("IsNaN", x), self.medians_, x)


class KeepMissing(Elementwise):
    """Missing values as they are, but zeros for a number that no training row has. Some learners fail on such a one."""

    def fit(self, x: Floats, y: Any = None) -> Self:
        self.is_empty_ = np.isnan(x).all(axis=0)
        return self

    def transform(self, x: Floats) -> Floats:
        return np.where(self.is_empty_, 0.0, x) if self.is_empty_.any() else x

    def _nodes(self, graph: Graph, x: str) -> str:
        return graph.op("Where", self.is_empty_, 0.0, x) if self.is_empty_.any() else x


class MissingFlags(Elementwise):
    def transform(self, x: Floats) -> Floats:
        return np.isnan(x).astype(float)

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [term.renamed(" is missing") for term in given]

    def _nodes(self, graph: Graph, x: str) -> str:
        return graph.cast(graph.op("IsNaN", x), float)


class Standardise(Elementwise):
    retains = "mean and deviation"

    def fit(self, x: Floats, y: Any = None) -> Self:
        scaler = StandardScaler().fit(x)
        self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        return self

    def transform(self, x: Floats) -> Floats:
        z: Floats = x - self.mean_
        z /= self.scale_
        return z

    def _nodes(self, graph: Graph, x: str) -> str:
        return graph.op("Div", graph.op("Sub", x, self.mean_), self.scale_)


class MinMax(Elementwise):
    """A linear map of the training rows' range onto `low` to 1."""

    retains = "minimum and maximum"

    def __init__(self, low: float = 0) -> None:
        self.low = low

    def fit(self, x: Floats, y: Any = None) -> Self:
        scaler = MinMaxScaler((self.low, 1)).fit(x)
        self.scale_, self.min_ = scaler.scale_, scaler.min_
        return self

    def transform(self, x: Floats) -> Floats:
        z: Floats = x * self.scale_
        z += self.min_
        return z

    def _nodes(self, graph: Graph, x: str) -> str:
        return graph.op("Add", graph.op("Mul", x, self.scale_), self.min_)


class OverMaximum(Elementwise):
    """Values that are never negative, as shares of the training rows' largest. A zero stays a zero."""

    retains = "maximum"

    def fit(self, x: Floats, y: Any = None) -> Self:
        largest = x.max(axis=0)
        self.scale_: Floats = 1 / np.where(largest > 0, largest, 1)
        return self

    def transform(self, x: Floats) -> Floats:
        return x * self.scale_

    def _nodes(self, graph: Graph, x: str) -> str:
        return graph.op("Mul", x, self.scale_)


class Clip(Elementwise):
    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high

    def transform(self, x: Floats) -> Floats:
        return x.clip(self.low, self.high)

    def _nodes(self, graph: Graph, x: str) -> str:
        return clipped(graph, x, self.low, self.high)


class WithinRange(Elementwise):
    """A value beyond the training rows' range is moved to the nearer end of it. `margin` widens each end by a share."""

    retains = "minimum and maximum"

    def __init__(self, margin: float = 0.0) -> None:
        self.margin = margin

    def fit(self, x: Floats, y: Any = None) -> Self:
        low, high = np.nan_to_num([np.fmin.reduce(x), np.fmax.reduce(x)])
        self.low_, self.high_ = low - self.margin * (high - low), high + self.margin * (high - low)
        return self

    def transform(self, x: Floats) -> Floats:
        return x.clip(self.low_, self.high_)

    def _nodes(self, graph: Graph, x: str) -> str:
        return clipped(graph, x, self.low_, self.high_)


def clipped(graph: Graph, x: str, low: Any, high: Any) -> str:
    """`np.clip` in a graph. It keeps a NaN, which ONNX's own `Clip` does not promise."""
    x = graph.op("Where", graph.op("Less", x, low), low, x)
    return graph.op("Where", graph.op("Greater", x, high), high, x)


def median(values: Floats) -> float:
    """`np.nanmedian`, or 0 where all are missing. Partitioning at one place is several times quicker than at two."""
    missing = np.isnan(values)
    present = values[~missing] if missing.any() else values.copy()
    if not len(present):
        return 0.0
    half = len(present) // 2
    present.partition(half)
    return float(present[half] if len(present) % 2 else (present[:half].max() + present[half]) / 2)
