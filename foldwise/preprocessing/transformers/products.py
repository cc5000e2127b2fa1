"""Products of numbers, or of their Legendre polynomials, up to a total degree.

Each term is an earlier term times one factor. The order of the multiplications is scikit-learn's, since a tree's
threshold may be a training row's very value, and then the last bit decides the branch.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, combinations_with_replacement, count, groupby, islice

import numpy as np

from .base import Floats, Graph, Ints, Term, Transformer
from .matrix import Dense, Matrix

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_CELLS_AT_ONCE = 2**16


class Products(Transformer):
    """The first `width` terms, in order of degree, without the constant."""

    def __init__(self, width: int, is_legendre: bool = False) -> None:
        self.width, self.is_legendre = width, is_legendre

    def transform(self, x: Floats) -> Floats:
        degrees = _by_degree(x.shape[1], self.width, self.is_legendre)
        if self.is_legendre:
            table = np.concatenate(np.polynomial.legendre.legvander(x, len(degrees)).T[1:])  # [factors, rows]
        else:
            table = np.ascontiguousarray(x.T)
        z, end, step = np.ones((1 + self.width, len(x))), 1, 1 + _CELLS_AT_ONCE // max(len(x), 1)
        for earlier, factors in degrees:
            for start in range(0, len(earlier), step):
                block = z[earlier[start : start + step]]
                np.multiply(block, table[factors[start : start + step]], out=z[end : (end := end + len(block))])
        return z[1:].T

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        """Such as `age`, `age² × income` and `P2(age)`."""
        return [
            Term(
                " × ".join(self._factor(given[number].name, power) for number, power in each.items()),
                tuple(name for number in each for name in given[number].columns),
            )
            for each in powers(len(given), self.width)
        ]

    def to_onnx(self, graph: Graph, x: Matrix) -> Matrix:
        op, numbers, degrees = graph.op, x.dense(), _by_degree(x.width, self.width, self.is_legendre)
        polynomials = [op("Expand", 1.0, op("Shape", numbers)), numbers]
        for n in range(2, len(degrees) + 1 if self.is_legendre else 0):
            rising = op("Mul", op("Mul", polynomials[-1], numbers), 2.0 * n - 1)
            polynomials.append(op("Div", op("Sub", rising, op("Mul", polynomials[-2], n - 1.0)), float(n)))
        table, z = op("Concat", *polynomials[1:], axis=1), op("Add", x.zeros(1), 1.0)
        for earlier, factors in degrees:
            products = op("Mul", op("Gather", z, earlier, axis=1), op("Gather", table, factors, axis=1))
            z = op("Concat", z, products, axis=1)
        return Dense(graph, op("Slice", z, [1], [1 + self.width], [1]), self.width)

    def _factor(self, name: str, power: int) -> str:
        if self.is_legendre:
            return f"P{power}({name})"
        return name if power == 1 else name + str(power).translate(_SUPERSCRIPTS)


def powers(numbers: int, width: int) -> Iterator[Counter[int]]:
    """For each term, the power of each number that is in it."""
    return map(Counter, _combinations(numbers, width))


def _combinations(numbers: int, width: int) -> Iterator[tuple[int, ...]]:
    by_degree = (combinations_with_replacement(range(numbers), degree) for degree in count(1))
    return islice(chain.from_iterable(by_degree), width)


@lru_cache(maxsize=32)
def _by_degree(numbers: int, width: int, is_legendre: bool) -> list[tuple[Ints, Ints]]:
    """For each degree's terms, the earlier term (0 is the constant) and the factor that make it."""
    places: dict[tuple[int, ...], int] = {(): 0}
    found = []
    for _, terms in groupby(_combinations(numbers, width), len):
        pairs = []
        for term in terms:
            places[term] = len(places)
            if is_legendre:
                power = term.count(term[-1])
                pairs.append((places[term[:-power]], (power - 1) * numbers + term[-1]))
            else:
                pairs.append((places[term[1:]], term[0]))
        earlier, factors = np.array(pairs).T
        found.append((earlier, factors))
    return found
