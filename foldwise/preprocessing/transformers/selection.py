"""Transformers that keep some of the terms."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

from sklearn.feature_selection import SelectKBest, f_classif, f_regression

from .base import Graph, Ints, Term, Transformer
from .matrix import Matrix


class KeptTerms(Transformer):
    """A subclass's `fit` sets `kept_`, the places of the terms in ascending order."""

    kept_: Ints

    def transform(self, x: Any) -> Any:
        return x[:, self.kept_]

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [given[place] for place in self.kept_]

    def to_onnx(self, graph: Graph, x: Matrix) -> Matrix:
        return x.select(self.kept_)


class BestTerms(KeptTerms):
    """The `k` terms with the highest F statistic."""

    def __init__(self, k: int, has_classes: bool) -> None:
        self.k, self.has_classes = k, has_classes

    def fit(self, x: Any, y: Any = None) -> Self:
        selector = SelectKBest(f_classif if self.has_classes else f_regression, k=min(self.k, x.shape[1]))
        with warnings.catch_warnings(action="ignore"):  # Of constant terms, which rank last.
            self.kept_ = selector.fit(x, y).get_support(indices=True)
        return self
