"""φ, the terms that a candidate makes of the scaled numbers."""

from dataclasses import dataclass
from functools import lru_cache
from math import comb

import numpy as np

from foldwise.learners.parameters import Parameter
from foldwise.numerics.arrays import Ints
from foldwise.preprocessing.step import Stage
from foldwise.preprocessing.transformers.products import Products
from foldwise.schemas.base import Params

DEGREE = Parameter("degree", "The highest total degree, for `polynomial` and `legendre`.", 2, integer=(1, 100))
TERMS = Parameter("terms", "Keep only the first k terms, the constant not counted.", None, (1, 10**6), choices=(None,))
TRANSFORM = Parameter(
    "transform",
    "The terms made of the numbers: themselves, or all products up to a total degree.",
    "linear",
    choices=("linear", "quadratic", "polynomial", "legendre"),
)
SCALE = Parameter(
    "scale",
    "How numbers are scaled; `minmax` maps onto [-1, 1], and is the default for `legendre`.",
    "standard",
    choices=("standard", "minmax", "none"),
)
TRANSFORM_PARAMETERS = (DEGREE, TERMS, TRANSFORM, SCALE)
WITH_DEGREE = ("polynomial", "legendre")


@dataclass(frozen=True, order=True)
class Transform:
    """Two candidates with equal transforms see the same z."""

    scale: str
    legendre: bool
    degree: int
    terms: int
    """How many terms are kept."""
    numbers: int
    """How many numbers they are made of."""

    @classmethod
    def of(cls, params: Params, numbers: int) -> "Transform":
        """The candidate's transform, at the lowest degree that has all the terms it keeps."""
        legendre = params.get("transform") == "legendre"
        scale = params.get("scale", "minmax" if legendre else "standard")
        return _transform(scale, legendre, stated_degree(params), params.get("terms"), numbers)

    @property
    def made(self) -> int:
        """How many terms are computed on the way to those that are kept."""
        return self.terms if self.legendre else _products(self.numbers, self.degree)

    @property
    def degrees(self) -> Ints:
        """The degree of each term."""
        ends = [_products(self.numbers, degree) for degree in range(1, self.degree + 1)]
        return np.searchsorted(ends, np.arange(self.terms), side="right") + 1

    @property
    def keys(self) -> Params:
        """Keys that stand for it."""
        kind = "legendre" if self.legendre else "polynomial"
        return {"scale": self.scale, "transform": kind, "degree": self.degree, "terms": self.terms or None}

    def stages(self) -> list[Stage]:
        """The stages from scaled numbers to terms. They learn nothing, and their output is too large to keep."""
        is_needed = self.degree > 1 or self.terms < self.numbers
        return [Stage.of(Products(self.terms, self.legendre), is_shared=False)] if is_needed else []


@lru_cache(maxsize=4_096)
def _transform(scale: str, legendre: bool, degree: int, kept: int | None, numbers: int) -> Transform:
    terms = min(_products(numbers, degree), kept or float("inf"))
    degree = next(lower for lower in range(1, degree + 1) if _products(numbers, lower) >= terms)
    return Transform(scale, legendre and degree > 1, degree, int(terms), numbers)


def stated_degree(params: Params) -> int:
    """The degree that a candidate's keys say."""
    kind = params.get("transform", TRANSFORM.default)
    return int(params.get("degree", DEGREE.default)) if kind in WITH_DEGREE else 2 if kind == "quadratic" else 1


def _products(numbers: int, degree: int) -> int:
    return comb(numbers + degree, degree) - 1
