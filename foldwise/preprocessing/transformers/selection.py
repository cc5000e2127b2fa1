"""The terms with the highest F statistic."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

from sklearn.feature_selection import SelectKBest, f_classif, f_regression

from .base import Graph, Term, Transformer
from .matrix import Matrix


class BestTerms(Transformer):
    def __init__(self, k: int, has_classes: bool) -> None:
        self.k, self.has_classes = k, has_classes

    def fit(self, x: Any, y: Any = None) -> Self:
        selector = SelectKBest(f_classif if self.has_classes else f_regression, k=min(self.k, x.shape[1]))
        with warnings.catch_warnings(action="ignore"):  # Of constant terms, which rank last.
            self.kept_ = selector.fit(x, y).get_support(indices=True)
        return self

    def transform(self, x: Any) -> Any:
        return x[:, self.kept_]

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [given[place] for place in self.kept_]

    def to_onnx(self, graph: Graph, x: Matrix) -> Matrix:
        return x.select(self.kept_)
