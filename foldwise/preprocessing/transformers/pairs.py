"""Terms that are made of two columns each."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any, Self

import numpy as np

from .base import Floats, Graph, Ints, Retained, Term, Transformer, looked_up
from .compose import Memo, SideBySide
from .encoders import Encoder
from .levels import UNSEEN
from .matrix import Dense, Joined, Matrix
from .numbers import clipped

_LARGEST = 1e30
"""Trees hold their terms in single precision."""


class MixedColumns(SideBySide):
    """Readers of numbers and of level codes, side by side. Doubles hold the codes exactly."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for reader in self.steps for name in reader.columns))

    def to_onnx(self, graph: Graph, x: Any, memo: Memo | None = None) -> Matrix:
        parts: list[Matrix] = []
        for reader in self.steps:
            read = reader.to_onnx(graph, x)
            parts.append(Dense(graph, graph.cast(read, float), len(reader.columns)) if isinstance(read, str) else read)
        return Joined(graph, parts)


class Arithmetic(Transformer):
    """The sum, difference, product and ratio of each pair. A ratio to zero is 0, and a missing number gives NaN."""

    def transform(self, x: Floats) -> Floats:
        a, b = (x.T[places] for places in np.triu_indices(x.shape[1], 1))  # [pairs, rows]
        z = np.empty((4, *a.shape))
        with np.errstate(all="ignore"):
            for operation, out in zip((np.add, np.subtract, np.multiply, np.divide), z, strict=True):
                operation(a, b, out=out)
        np.copyto(z[3], z[2], where=b == 0)
        return z.clip(-_LARGEST, _LARGEST, out=z).reshape(4 * len(a), len(x)).T

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        pairs = list(combinations(given, 2))
        return [Term(f"({a.name} {sign} {b.name})", a.columns + b.columns) for sign in "+−×÷" for a, b in pairs]

    def to_onnx(self, graph: Graph, x: Matrix) -> Matrix:
        op, numbers, (first, second) = graph.op, x.dense(), np.triu_indices(x.width, 1)
        a, b = op("Gather", numbers, first, axis=1), op("Gather", numbers, second, axis=1)
        products = op("Mul", a, b)
        ratios = op("Where", op("Equal", b, 0.0), products, op("Div", a, b))
        z = op("Concat", op("Add", a, b), op("Sub", a, b), products, ratios, axis=1)
        return Dense(graph, clipped(graph, z, -_LARGEST, _LARGEST), 4 * len(first))


class PairCodes(Transformer):
    """For each pair of categories, a code for each pair of their levels that the training rows have."""

    def fit(self, x: Floats, y: Any = None) -> Self:
        self.seen_ = [np.unique(joined) for joined in self._joined(x)]
        return self

    def transform(self, x: Floats) -> Ints:
        found = []
        for seen, joined in zip(self.seen_, self._joined(x), strict=True):
            places = seen.searchsorted(joined)
            found.append(np.where(seen.take(places, mode="clip") == joined, places, UNSEEN))
        return np.array(found).T

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [Term(f"{a.name} & {b.name}", a.columns + b.columns) for a, b in combinations(given, 2)]

    def retained(self, given: Sequence[Term] = ()) -> list[Retained]:
        pairs = zip(self.terms(given), self.seen_, strict=True)
        return [Retained(name, "pairs of levels", len(seen)) for term, seen in pairs for name in term.columns]

    def to_onnx(self, graph: Graph, x: Matrix) -> str:
        op, codes, found = graph.op, graph.cast(x.dense(), np.int64), []
        each = [op("Gather", codes, [place], axis=1) for place in range(x.width)]
        for (a, b), seen in zip(combinations(each, 2), self.seen_, strict=True):
            table = {joined: code for code, joined in enumerate(seen.tolist())}
            found.append(looked_up(graph, op("Add", op("Mul", a, 2 * UNSEEN), b), table, UNSEEN))
        return op("Concat", *found, axis=1)

    def _joined(self, x: Floats) -> list[Ints]:
        return [a * (2 * UNSEEN) + b for a, b in combinations(x.T.astype(np.int64), 2)]


class CategoryMeans(Encoder):
    """Each number's mean for the row's level of each category, and then how far the row's own number is above it.

    The first `numbers` inputs are numbers, and the others level codes. A level with no number gets the overall mean.
    """

    def __init__(self, numbers: int) -> None:
        self.numbers = numbers

    def fit(self, x: Floats, y: Any = None) -> Self:
        self._lay_out(codes := x[:, self.numbers :].astype(np.intp))
        entries, size, means = self._entries(codes), int(self.sizes_.sum()) + len(self.sizes_), []
        for values in x.T[: self.numbers]:
            is_known = ~np.isnan(values)
            known, flat = values[is_known], entries[is_known].ravel()
            totals = np.bincount(flat, known.repeat(codes.shape[1]), size)
            counts, overall = np.bincount(flat, minlength=size), known.mean() if len(known) else 0.0
            means.append(np.where(counts > 0, totals / counts.clip(1), overall))
        self.table_ = np.column_stack(means)  # [entries, numbers]
        return self

    def transform(self, x: Floats) -> Floats:
        entries = self._entries(x[:, self.numbers :].astype(np.intp))
        means = self.table_.take(entries, axis=0).reshape(len(x), len(self._sources))
        return np.ascontiguousarray(np.hstack([means, x[:, self._sources] - means]))

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        pairs = list(product(given[self.numbers :], given[: self.numbers]))
        return [
            Term(wording.format(number.name, category.name), number.columns + category.columns)
            for wording in ("mean of {} by {}", "{} − its mean by {}")
            for category, number in pairs
        ]

    def retained(self, given: Sequence[Term] = ()) -> list[Retained]:
        levels = sum(len(category.levels) for category in given[self.numbers :])
        return [Retained(number.columns[0], "means by level", levels) for number in given[: self.numbers]]

    def to_onnx(self, graph: Graph, x: Matrix) -> Matrix:
        codes = graph.cast(x.columns(np.arange(self.numbers, x.width)), np.int64)
        means = graph.op("Flatten", self._gathered(graph, self.table_, codes))
        above = graph.op("Sub", x.columns(self._sources), means)
        return Dense(graph, graph.op("Concat", means, above, axis=1), 2 * len(self._sources))

    @property
    def _sources(self) -> Ints:
        """The number of each mean."""
        return np.tile(np.arange(self.numbers), len(self.sizes_))
