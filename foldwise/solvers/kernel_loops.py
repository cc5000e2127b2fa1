"""Kernel matrices with the bits that libsvm computes: a BLAS dot product for each pair, then its formula.

    linear  x·y        poly  (γ x·y + c)^degree        sigmoid  tanh(γ x·y + c)        rbf  exp(−γ ‖x − y‖²)

In training it expands ‖x − y‖² into x·x + y·y − 2 x·y; in prediction it subtracts first.
"""

import ctypes
import math
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

from foldwise.numerics.arrays import Floats
from foldwise.numerics.compiling import njit

Kernel = tuple[int, float, float, int]
"""Its place in `KINDS`, γ, c and the degree."""

KINDS = ("linear", "poly", "sigmoid", "rbf")
_LINEAR, _POLY, _SIGMOID, _RBF = range(4)
_TILE = 64
# The routine that libsvm calls, by addresses: (length, x, stride, y, stride). `np.dot` takes four times as long.
_DDOT = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_size_t] * 5)(
    get_cython_function_address("scipy.linalg.cython_blas", "ddot")
)


def matrices(x: Floats, held: Floats, kernel: Kernel) -> tuple[Floats, Floats]:
    """The kernel among the rows of `x` [rows, rows], and from those of `held` to them [held, rows]."""
    x, held = np.array(x, float, order="C"), np.array(held, float, order="C")
    within, across = np.empty((len(x), len(x))), np.empty((len(held), len(x)))
    counts = np.array([x.shape[1], 1], np.intc)
    length, one = counts.ctypes.data, counts[1:].ctypes.data
    _fill_within(within, x, _squares(x, _DDOT, length, one), kernel, _DDOT, length, one)
    _fill_across(across, held, x, np.empty(x.shape[1]), kernel, _DDOT, length, one)
    return within, across


@njit(cache=True)
def _squares(x: Floats, ddot: Any, length: int, one: int) -> Floats:
    squares, start, step = np.empty(len(x)), np.intp(x.ctypes.data), 8 * x.shape[1]
    for row in range(len(x)):
        squares[row] = ddot(length, start + row * step, one, start + row * step, one)
    return squares


@njit(cache=True)
def _fill_within(matrix: Floats, x: Floats, squares: Floats, kernel: Kernel, ddot: Any, length: int, one: int) -> None:
    """Each pair once, in tiles, so that writing the mirror image stays in the cache."""
    start, step = np.intp(x.ctypes.data), 8 * x.shape[1]
    for top in range(0, len(x), _TILE):
        bottom = min(top + _TILE, len(x))
        for row in range(top, bottom):
            for other in range(row + 1):
                matrix[row, other] = ddot(length, start + row * step, one, start + other * step, one)
            for other in range(row + 1):
                product = matrix[row, other]
                if kernel[0] == _RBF:
                    product = squares[row] + squares[other] - 2 * product
                matrix[row, other] = _formula(product, kernel)
        for other in range(bottom):
            for row in range(max(top, other + 1), bottom):
                matrix[other, row] = matrix[row, other]


@njit(cache=True)
def _fill_across(
    matrix: Floats, held: Floats, x: Floats, apart: Floats, kernel: Kernel, ddot: Any, length: int, one: int
) -> None:
    first, start, step = np.intp(held.ctypes.data), np.intp(x.ctypes.data), 8 * x.shape[1]
    for row in range(len(held)):
        for other in range(len(x)):
            if kernel[0] == _RBF:
                for term in range(len(apart)):
                    apart[term] = held[row, term] - x[other, term]
                product = ddot(length, apart.ctypes.data, one, apart.ctypes.data, one)
            else:
                product = ddot(length, first + row * step, one, start + other * step, one)
            matrix[row, other] = _formula(product, kernel)


@njit(cache=True)
def _formula(product: float, kernel: Kernel) -> float:
    """`product` is x·y, or for `rbf` the squared distance."""
    kind, gamma, coef0, degree = kernel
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
