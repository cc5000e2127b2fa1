"""A transform's terms as products of one polynomial in each number, and what rescaling the numbers does to them.

With x' = a·x + b, each polynomial of x' is a sum of those of x up to its own degree. So z' = T z + a constant, where
T[s, t] is the product over the numbers of the coefficient of t's polynomial in s's.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, combinations_with_replacement, islice

import numpy as np

from foldwise.numerics.arrays import Floats, Ints
from foldwise.preprocessing.polynomial import Transform


@dataclass(frozen=True)
class Basis:
    """The terms of one transform, in its order."""

    transform: Transform
    numbers: Ints  # [factors, terms]: the number in each factor of each term
    orders: Ints  # [factors, terms]: the degree of that factor; 0 where a term has fewer factors

    def expand(self, scaled: Floats, out: Floats) -> None:
        """[numbers, rows] into [terms, rows]."""
        if self.transform.degree == 1:
            out[:] = scaled[: len(out)]
            return
        table = self._polynomials(np.ones_like(scaled), lambda values: values * scaled)
        out[:] = table[self.orders[0], self.numbers[0]]
        for orders, numbers in zip(self.orders[1:], self.numbers[1:], strict=True):
            out *= table[orders, numbers]

    def rescaling(self, slope: Floats, offset: Floats) -> Floats:
        """T, for the numbers slope·x + offset. [terms, terms]"""
        size, terms = self.transform.degree + 1, self.transform.terms
        if size == 2:
            return np.diag(slope[:terms])
        # x·P_k is P_k+1 for powers, and ((k + 1)·P_k+1 + k·P_k−1) / (2k + 1) for Legendre's polynomials.
        k = np.arange(size)
        up = (k + 1) / (2 * k + 1) if self.transform.legendre else np.ones(size)
        times_x = np.diag(up[:-1], 1) + np.diag(1 - up[1:], -1)
        one = np.eye(1, size).repeat(len(slope), axis=0)
        table = self._polynomials(one, lambda sums: slope[:, None] * (sums @ times_x) + offset[:, None] * sums)
        powers = np.zeros((len(slope), terms), np.intp)
        np.add.at(powers, (self.numbers, np.arange(terms)), self.orders)
        used = (powers > 0) * 1.0
        change: Floats = (used.T @ used == used.sum(axis=0)) * 1.0  # t may use no number that s does not.
        for number, power in enumerate(powers):
            change[power > 0] *= table[power[power > 0], number][:, power]
        return change

    def _polynomials(self, one: Floats, times_x: Callable[[Floats], Floats]) -> Floats:
        """Every degree's polynomial, stacked on a new first axis."""
        table = np.empty((self.transform.degree + 1, *one.shape))
        table[0] = one
        for k in range(self.transform.degree):
            table[k + 1] = times_x(table[k])
            if self.transform.legendre and k:
                table[k + 1] = (table[k + 1] * (2 * k + 1) - table[k - 1] * k) / (k + 1)
        return table


@lru_cache(maxsize=64)
def basis_of(transform: Transform) -> Basis:
    products = chain.from_iterable(
        combinations_with_replacement(range(transform.numbers), degree) for degree in range(1, transform.degree + 1)
    )
    factors = np.zeros((2, max(1, min(transform.numbers, transform.degree)), transform.terms), np.intp)
    for term, product in enumerate(islice(products, transform.terms)):
        for factor, (number, order) in enumerate(Counter(product).items()):
            factors[:, factor, term] = number, order
    return Basis(transform, factors[0], factors[1])
