"""The function of a regression's target that is fitted in its place."""

from typing import Any, Self

import numpy as np
from sklearn.preprocessing import StandardScaler

from .base import Floats, Graph, Transformer

_FUNCTIONS: dict[str, Any] = {
    "log1p": (np.log1p, np.expm1),
    "log": (np.log1p, np.expm1),
    "sqrt": (np.sqrt, np.square),
    "": (np.asarray, np.asarray),
}


class TargetScale(Transformer):
    """`name` is a value of `target_transform`, such as "log1p_standard". It takes arrays of any shape."""

    def __init__(self, name: str) -> None:
        self.name = name

    def fit(self, x: Any, y: Any = None) -> Self:
        self.unit_, self.mean_, self.scale_ = 1.0, 0.0, 1.0
        if self._function == "log" and len(positive := np.extract(np.asarray(x) > 0, x)):
            self.unit_ = float(np.median(positive))
        if self.name.endswith("standard"):
            scaler = StandardScaler().fit(self.transform(x).reshape(-1, 1))
            self.mean_, self.scale_ = float(scaler.mean_[0]), float(scaler.scale_[0])
        return self

    def transform(self, x: Any) -> Floats:
        return np.asarray((_FUNCTIONS[self._function][0](np.asarray(x, float) / self.unit_) - self.mean_) / self.scale_)

    def inverse_transform(self, x: Any) -> Floats:
        return np.asarray(_FUNCTIONS[self._function][1](np.asarray(x, float) * self.scale_ + self.mean_) * self.unit_)

    def inverse_to_onnx(self, graph: Graph, x: str) -> str:
        x = graph.op("Add", graph.op("Mul", x, self.scale_), self.mean_)
        if self._function.startswith("log"):
            # ONNX has no `expm1`. Near 0, where exp(x) - 1 loses its digits, x + x²/2 keeps them.
            series = graph.op("Add", x, graph.op("Mul", graph.op("Mul", x, x), 0.5))
            is_small = graph.op("Less", graph.op("Abs", x), 1e-5)
            x = graph.op("Where", is_small, series, graph.op("Sub", graph.op("Exp", x), 1.0))
            return graph.op("Mul", x, self.unit_)
        return graph.op("Mul", x, x) if self._function == "sqrt" else x

    @property
    def _function(self) -> str:
        return self.name.removesuffix("standard").rstrip("_")
