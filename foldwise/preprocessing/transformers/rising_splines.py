"""Splines that never fall, for numbers under a monotone constraint."""

from typing import Any

import numpy as np

from .base import Floats, Graph
from .matrix import Dense, Matrix
from .numbers import clipped
from .ranks import Splines


class RisingSplines(Splines):
    """Of each number that `is_rising`, a spline is the sum of its B-spline and all later ones (Ramsay's I-splines).

    At u knots past its start it has the value ½ clip(u, 0, 1)² + ½ - ½ clip(2 - u, 0, 1)². Unlike the sum itself,
    that cannot fall by rounding, which a tree might split on.
    """

    def __init__(self, knots: int, is_rising: list[bool]) -> None:
        self.knots, self.is_rising = knots, is_rising

    def transform(self, x: Floats) -> Floats:
        z = super().transform(x).reshape(len(x), *self.peaks_.shape)
        places = (x.clip(self.low_, self.high_) - self.low_) * self.scale_
        for number in np.flatnonzero(self.is_rising):
            past = places[:, [number]] - (self.peaks_[number] - 1.5)
            z[:, number] = 0.5 * (past.clip(0, 1) ** 2 - (2 - past).clip(0, 1) ** 2) + 0.5
        return z.reshape(len(x), self.peaks_.size)

    def to_onnx(self, graph: Graph, x: Matrix) -> Matrix:
        op = graph.op

        def square(values: Any) -> str:
            within = clipped(graph, values, 0.0, 1.0)
            return op("Mul", within, within)

        places = op("Mul", op("Sub", clipped(graph, x.dense(), self.low_, self.high_), self.low_), self.scale_)
        past = op("Flatten", op("Sub", op("Unsqueeze", places, [2]), self.peaks_ - 1.5))
        rising = op("Add", op("Mul", op("Sub", square(past), square(op("Sub", 2.0, past))), 0.5), 0.5)
        z = op("Where", np.repeat(self.is_rising, self.knots + 1), rising, super().to_onnx(graph, x).dense())
        return Dense(graph, z, self.peaks_.size)
