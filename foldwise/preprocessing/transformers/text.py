"""Transformers that read a text, weigh its n-grams, reduce them to components, and count its kinds of character."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD

from .base import Columns, Floats, Graph, Inputs, Reader, Term, Transformer, strings
from .characters import Characters
from .matrix import Dense, Matrix, Sparse

COUNTED = {"words": r"\S+", "digits": r"\d", "capitals": r"[A-ZÀ-ÞА-Я]", "signs": r"[^\w\s]"}


class TextColumn(Reader):
    """One column, as a list of strings."""

    kind = "texts"

    def transform(self, x: Columns) -> list[str]:
        (name,) = self.columns
        return strings(x[name])

    def to_onnx(self, graph: Graph, x: Inputs) -> Characters:
        return Characters(graph, x(self.kind, self.columns))


class TfIdf(Transformer):
    """(1 + ln count) × (1 + ln((1 + rows) / (1 + rows with the n-gram))), with each row then scaled to length 1."""

    def fit(self, x: Any, y: Any = None) -> Self:
        self.idf_ = np.log((x.shape[0] + 1.0) / (x.getnnz(axis=0) + 1.0)) + 1
        return self

    def transform(self, x: Any) -> Any:
        weights = (np.log(x.data, dtype=float) + 1) * self.idf_[x.indices]
        squares = sparse.csr_matrix((weights * weights, x.indices, x.indptr), x.shape)
        weights /= np.repeat(np.sqrt(squares @ np.ones(x.shape[1])), np.diff(x.indptr))
        return sparse.csr_matrix((weights, x.indices, x.indptr), x.shape)

    def to_onnx(self, graph: Graph, x: Matrix) -> Matrix:
        if not isinstance(x, Sparse):  # The vocabulary is empty.
            return x
        op = graph.op
        weights = op("Mul", op("Add", op("Log", x.value), 1.0), op("Gather", self.idf_, x.term))
        lengths = op("Sqrt", op("Reshape", replace(x, value=weights).squared_norms(), [-1]))
        return replace(x, value=op("Div", weights, op("Gather", lengths, x.row)))


class Components(Transformer):
    """The leading components of a sparse matrix, by a randomised SVD. There are never more of them than of inputs."""

    def __init__(self, most: int, label: str, seed: int = 0) -> None:
        self.most, self.label, self.seed = most, label, seed

    def fit(self, x: Any, y: Any = None) -> Self:
        if x.shape[1] < 2:
            self.weights_: Floats = np.eye(x.shape[1])
        else:
            svd = TruncatedSVD(min(self.most, x.shape[1]), n_iter=2, random_state=self.seed)
            self.weights_ = np.ascontiguousarray(svd.fit(x).components_.T)  # [inputs, components]
        return self

    def transform(self, x: Any) -> Any:
        return x @ self.weights_

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [Term(f"{self.label}: component {k + 1}", given[0].columns) for k in range(self.weights_.shape[1])]

    def to_onnx(self, graph: Graph, x: Matrix) -> Matrix:
        return Dense(graph, x.times(self.weights_), self.weights_.shape[1])


class CharacterCounts(TextColumn):
    """1 + ln of a text's count of words, of digits, of capitals and of signs; 0 where it has none."""

    def transform(self, x: Columns) -> Any:
        texts = super().transform(x)
        finders = [re.compile(pattern).findall for pattern in COUNTED.values()]
        counts = np.array([list(map(len, map(find, texts))) for find in finders], float).T
        return np.where(counts > 0, np.log(np.maximum(counts, 1)) + 1, 0)

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [term.renamed(f": its {counted}") for term in super().terms() for counted in COUNTED]

    def to_onnx(self, graph: Graph, x: Inputs) -> Any:
        op, text, found = graph.op, super().to_onnx(graph, x), []
        for pattern in COUNTED.values():
            matches = text.matches(pattern.removesuffix("+"))
            found.append(text.count(text.starts(matches) if pattern.endswith("+") else matches))
        counts = op("Concat", *found, axis=1)
        logarithms = op("Where", op("Greater", counts, 0.0), op("Add", op("Log", counts), 1.0), 0.0)
        return Dense(graph, logarithms, len(COUNTED))
