"""φ, the terms that a candidate makes of the scaled numbers, as stock scikit-learn steps."""

from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, combinations_with_replacement, islice
from math import comb
from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures

from foldwise.arrays import Ints
from foldwise.learners.parameters import Parameter
from foldwise.preprocessing.stock.step import Stage, Term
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

    def powers(self) -> Iterator[Counter[int]]:
        """For each term, the power of each number that is in it."""
        degrees = range(1, self.degree + 1)
        products = chain.from_iterable(combinations_with_replacement(range(self.numbers), degree) for degree in degrees)
        return map(Counter, islice(products, self.terms))

    @property
    def keys(self) -> Params:
        """Keys that stand for it."""
        kind = "legendre" if self.legendre else "polynomial"
        return {"scale": self.scale, "transform": kind, "degree": self.degree, "terms": self.terms or None}

    def stages(self) -> list[Stage]:
        """From the scaled numbers to the terms. They learn nothing from rows, and their output is too large to keep."""
        if self.legendre:
            stages = _legendre_stages(self)
        else:
            stages = [Stage.of("products", PolynomialFeatures, degree=self.degree, include_bias=False)] * (
                self.degree > 1
            )
            stages += [_calling("terms", np.take, indices=np.arange(self.terms), axis=1)] * (self.terms < self.made)
        return [replace(stage, is_shared=False) for stage in stages]

    def named_terms(self, names: list[str]) -> list[Term]:
        """Such as `age`, `age² × income` and `P2(age)`."""
        return [
            Term(
                " × ".join(_factor(names[number], power, self.legendre) for number, power in powers.items()),
                tuple(names[number] for number in powers),
            )
            for powers in self.powers()
        ]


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


def _legendre_stages(transform: Transform) -> list[Stage]:
    """Tabulate P_0..P_degree of each number, then multiply the entries that each term names."""
    orders = transform.degree + 1
    factors = np.zeros((transform.terms, min(transform.numbers, transform.degree)), np.intp)  # Entry 0 is P_0 = 1.
    for term, powers in enumerate(transform.powers()):
        entries = [number * orders + power for number, power in powers.items()]
        factors[term, : len(entries)] = entries
    return [
        _calling("legendre", np.polynomial.legendre.legvander, deg=transform.degree),  # [rows, numbers, orders]
        _calling("flatten", np.reshape, shape=(-1, transform.numbers * orders)),
        _calling("factors", np.take, indices=factors, axis=1),  # [rows, terms, factors]
        _calling("products", np.prod, axis=2),
    ]


def _calling(name: str, function: Any, **arguments: Any) -> Stage:
    return Stage(name, lambda rows: FunctionTransformer(function, kw_args=deepcopy(arguments)))


def _factor(name: str, power: int, legendre: bool) -> str:
    if legendre:
        return f"P{power}({name})"
    return name if power == 1 else name + str(power).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
