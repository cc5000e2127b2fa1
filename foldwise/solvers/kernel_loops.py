"""Kernel matrices with the bits that libsvm computes: a BLAS dot product for each pair, then its formula.

    linear  x·y        poly  (γ x·y + c)^degree        sigmoid  tanh(γ x·y + c)        rbf  exp(−γ ‖x − y‖²)

In training it expands ‖x − y‖² into x·x + y·y − 2 x·y; in prediction it subtracts first.
"""

import math

import numpy as np
from numba import njit

from foldwise.values import Floats

KINDS = ("linear", "poly", "sigmoid", "rbf")
_LINEAR, _POLY, _SIGMOID, _RBF = range(4)
_TILE = 64


@njit(cache=True)
def fill_within(matrix: Floats, x: Floats, kind: int, gamma: float, coef0: float, degree: int) -> None:
    """Each pair once, in tiles, so that writing the mirror image stays in the cache."""
    squares = np.empty(len(x))
    for row in range(len(x)):
        squares[row] = np.dot(x[row], x[row])
    for top in range(0, len(x), _TILE):
        bottom = min(top + _TILE, len(x))
        for row in range(top, bottom):
            for other in range(row + 1):
                product = np.dot(x[row], x[other])
                if kind == _RBF:
                    product = squares[row] + squares[other] - 2 * product
                matrix[row, other] = _kernel(product, kind, gamma, coef0, degree)
        for other in range(bottom):
            for row in range(max(top, other + 1), bottom):
                matrix[other, row] = matrix[row, other]


@njit(cache=True)
def fill_across(matrix: Floats, held: Floats, x: Floats, kind: int, gamma: float, coef0: float, degree: int) -> None:
    apart = np.empty(x.shape[1])
    for row in range(len(held)):
        for other in range(len(x)):
            if kind == _RBF:
                for term in range(len(apart)):
                    apart[term] = held[row, term] - x[other, term]
                product = np.dot(apart, apart)
            else:
                product = np.dot(held[row], x[other])
            matrix[row, other] = _kernel(product, kind, gamma, coef0, degree)


@njit(cache=True, inline="always")
def _kernel(product: float, kind: int, gamma: float, coef0: float, degree: int) -> float:
    """`product` is x·y, or for `rbf` the squared distance."""
    if kind == _RBF:
        return math.exp(-gamma * product)
    if kind == _LINEAR:
        return product
    base = gamma * product + coef0
    if kind == _SIGMOID:
        return math.tanh(base)
    power = 1.0
    while degree:
        if degree % 2:
            power *= base
        base *= base
        degree //= 2
    return power
