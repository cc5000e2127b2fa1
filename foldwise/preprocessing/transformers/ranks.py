"""Transformers that replace a number by its rank among the training rows, and by splines of that rank."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import ndtri
from sklearn.preprocessing import QuantileTransformer

from .base import Floats, Graph, Retained, Term, Transformer
from .matrix import Dense, Matrix
from .numbers import Elementwise, clipped

_QUANTILES = 200
_SEARCHED = 256
"""The power of two to which a graph pads the quantiles, for its binary search."""
_MARGIN = 1e-7
"""As in scikit-learn: how near a normal rank comes to 0 and 1, and how near an end a number counts as that end."""
_LEAST_RANK = _MARGIN - np.spacing(1)


class Ranks(Elementwise):
    """Each number's rank from 0 to 1, or the normal quantile of that, as `QuantileTransformer` has it."""

    def __init__(self, is_normal: bool, seed: int = 0) -> None:
        self.is_normal, self.seed = is_normal, seed

    def fit(self, x: Floats, y: Any = None) -> Self:
        fitted = QuantileTransformer(n_quantiles=min(_QUANTILES, len(x)), random_state=self.seed).fit(x)
        self.quantiles_, self.ranks_ = np.ascontiguousarray(fitted.quantiles_.T), fitted.references_
        return self

    def transform(self, x: Floats) -> Floats:
        z, ranks = np.empty_like(x), self.ranks_
        for values, quantiles, found in zip(x.T, self.quantiles_, z.T, strict=True):
            # From below and from above, so that a value which many rows share gets the middle of their ranks.
            found[:] = 0.5 * (np.interp(values, quantiles, ranks) - np.interp(-values, -quantiles[::-1], -ranks[::-1]))
        lowest, highest = self.quantiles_[:, 0], self.quantiles_[:, -1]
        z[x + _MARGIN > highest if self.is_normal else x >= highest] = 1
        z[x - _MARGIN < lowest if self.is_normal else x <= lowest] = 0
        z[np.isnan(x)] = np.nan
        return ndtri(z.clip(_LEAST_RANK, 1 - _LEAST_RANK)) if self.is_normal else z

    def retained(self, given: Sequence[Term] = ()) -> list[Retained]:
        return [Retained(term.columns[0], "quantiles", len(self.ranks_)) for term in given]

    def _nodes(self, graph: Graph, x: str) -> str:
        op, lowest, highest = graph.op, self.quantiles_[:, 0], self.quantiles_[:, -1]
        z = self._interpolated(graph, x)
        if self.is_normal:
            z = op("Where", op("Greater", op("Add", x, _MARGIN), highest), 1.0, z)
            z = op("Where", op("Less", op("Sub", x, _MARGIN), lowest), 0.0, z)
            return _normal_quantiles(graph, clipped(graph, z, _LEAST_RANK, 1 - _LEAST_RANK))
        return op("Where", op("LessOrEqual", x, lowest), 0.0, op("Where", op("GreaterOrEqual", x, highest), 1.0, z))

    def _interpolated(self, graph: Graph, x: str) -> str:
        op, quantiles, ranks = graph.op, self.quantiles_, self.ranks_

        def table(values: Any) -> str:
            """A constant with a stretch for each number."""
            values = np.broadcast_to(values, (len(quantiles), np.shape(values)[-1]))
            padded = np.pad(values, [(0, 0), (0, _SEARCHED - values.shape[1])], constant_values=np.nan)
            return op("Identity", padded.ravel())

        knots = table(quantiles)
        place = op("Expand", np.arange(len(quantiles)) * _SEARCHED, op("Shape", x))
        for step in _SEARCHED >> np.arange(1, _SEARCHED.bit_length()):
            further = op("Add", place, step)
            place = op("Where", op("LessOrEqual", op("Gather", knots, further), x), further, place)
        with np.errstate(divide="ignore"):
            slopes = np.diff(ranks) / np.diff(quantiles)
        firsts = np.array([np.searchsorted(each, each) for each in quantiles])
        past = op("Sub", x, op("Gather", knots, place))
        between = op("Add", op("Mul", op("Gather", table(slopes), place), past), op("Gather", table(ranks), place))
        return op("Where", op("Equal", past, 0.0), op("Gather", table(0.5 * (ranks + ranks[firsts])), place), between)


class Splines(Transformer):
    """Quadratic B-splines on evenly spaced knots, constant past the training range, as `SplineTransformer` has them.

    A spline whose peak is d knots away has the value ½ max(0, 1½ - d)² - 1½ max(0, ½ - d)².
    """

    def __init__(self, knots: int) -> None:
        self.knots = knots

    def fit(self, x: Floats, y: Any = None) -> Self:
        self.low_, self.high_ = x.min(axis=0), x.max(axis=0)
        varies = self.high_ > self.low_
        self.scale_ = (self.knots - 1) / np.where(varies, self.high_ - self.low_, 1)
        # A constant number has no splines: their peaks are out of its reach.
        self.peaks_ = np.where(varies[:, None], np.arange(self.knots + 1) - 0.5, -2.0)  # [numbers, splines]
        return self

    def transform(self, x: Floats) -> Floats:
        places = (x.clip(self.low_, self.high_) - self.low_) * self.scale_
        z = np.empty((len(x), *self.peaks_.shape))
        for spline, peaks in enumerate(self.peaks_.T):
            distances = np.abs(places - peaks)
            z[:, :, spline] = 0.5 * np.maximum(1.5 - distances, 0) ** 2 - 1.5 * np.maximum(0.5 - distances, 0) ** 2
        return z.reshape(len(x), self.peaks_.size)

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [term.renamed(f": spline {spline}") for term in given for spline in range(1, self.knots + 2)]

    def to_onnx(self, graph: Graph, x: Matrix) -> Matrix:
        op = graph.op
        places = op("Mul", op("Sub", clipped(graph, x.dense(), self.low_, self.high_), self.low_), self.scale_)
        distances = op("Abs", op("Sub", op("Unsqueeze", places, [2]), self.peaks_))
        wide, narrow = (op("Max", op("Sub", reach, distances), 0.0) for reach in (1.5, 0.5))
        z = op("Sub", op("Mul", op("Mul", wide, wide), 0.5), op("Mul", op("Mul", narrow, narrow), 1.5))
        return Dense(graph, op("Flatten", z), self.peaks_.size)


def _normal_quantiles(graph: Graph, ranks: str) -> str:
    """ONNX has no `ndtri`. It is smooth in u = ln(-ln(tail)), where a polynomial matches it to 13 digits."""
    op = graph.op
    ends = np.log(-np.log([0.5, _LEAST_RANK]))
    fitted = Chebyshev.interpolate(lambda u: ndtri(np.exp(-np.exp(u))), 20, ends).convert(ends, Polynomial)
    shift, scale = fitted.mapparms()
    is_low = op("Less", ranks, 0.5)
    u = op("Log", op("Neg", op("Log", op("Where", is_low, ranks, op("Sub", 1.0, ranks)))))
    u, value = op("Add", op("Mul", u, scale), shift), fitted.coef[-1]
    for coefficient in fitted.coef[-2::-1]:
        value = op("Add", op("Mul", u, value), coefficient)
    return op("Where", is_low, value, op("Neg", value))
