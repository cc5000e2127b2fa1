"""Encoders of categories. Each takes level codes [rows, categories], and looks them up in one table."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.model_selection import KFold

from .base import Floats, Graph, Ints, Retained, Term, Transformer
from .levels import UNSEEN
from .matrix import Dense, Indicators, Matrix

INNER_FOLDS = 5
_SMOOTHING = 5.0
"""Each level's mean is drawn to the overall mean as by this many rows. scikit-learn's `auto` trusts a lone row."""


class Encoder(Transformer):
    """The table has a stretch for each category: an entry for each code, and a last one for unseen levels."""

    def _lay_out(self, codes: Ints) -> None:
        self.sizes_: Ints = np.max(codes, axis=0, where=codes < UNSEEN, initial=-1) + 1
        self.starts_: Ints = np.cumsum(self.sizes_ + 1) - self.sizes_ - 1

    def _entries(self, codes: Ints) -> Ints:
        return np.minimum(codes, self.sizes_) + self.starts_

    def _gathered(self, graph: Graph, table: Any, codes: str) -> str:
        entries = graph.op("Where", graph.op("Less", codes, self.sizes_), codes, self.sizes_)
        return graph.op("Gather", table, graph.op("Add", entries, self.starts_))


class Ordinal(Encoder):
    """Each level's place among the training rows' levels, with the rarest merged into a last one. Unseen is NaN."""

    def __init__(self, max_levels: int | None = None) -> None:
        self.max_levels = max_levels

    def fit(self, x: Ints, y: Any = None) -> Self:
        self._lay_out(x)
        sized = zip(x.T, self.sizes_, strict=True)
        counts = (np.bincount(np.minimum(codes, size), minlength=size + 1)[:size] for codes, size in sized)
        places = [np.append(level_places(each, self.max_levels), -1) for each in counts]
        self.widths_ = np.array([each.max() + 1 for each in places])
        self.table_ = self._table(places)
        return self

    def transform(self, x: Ints) -> Any:
        return self.table_[self._entries(x)]

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [term.renamed(": its level") for term in given]

    def to_onnx(self, graph: Graph, x: str) -> Matrix:
        return Dense(graph, self._gathered(graph, self.table_, x), len(self.sizes_))

    def _table(self, places: list[Ints]) -> Any:
        joined = np.concatenate(places)
        return np.where(joined < 0, np.nan, joined)


class OneHot(Ordinal):
    """A term for each of those places. An unseen level has none."""

    def __init__(self, max_levels: int | None = None, is_sparse: bool = False) -> None:
        self.max_levels, self.is_sparse = max_levels, is_sparse

    def transform(self, x: Ints) -> Any:
        places, shape = self.table_[self._entries(x)], (len(x), self.widths_.sum())
        is_known = places >= 0
        if self.is_sparse:
            ends = np.append(0, is_known.sum(axis=1).cumsum())
            return sparse.csr_matrix((np.ones(ends[-1]), places[is_known], ends), shape)
        z = np.zeros(shape)
        z[is_known.nonzero()[0], places[is_known]] = 1
        return z

    def groups(self, given: Sequence[Term]) -> list[tuple[Term, list[int]]]:
        """For each term, its category and the codes for which it is 1."""
        found: list[tuple[Term, list[int]]] = [
            (term, []) for term, width in zip(given, self.widths_, strict=True) for _ in range(width)
        ]
        for start, size in zip(self.starts_, self.sizes_, strict=True):
            for code in np.flatnonzero(self.table_[start : start + size] >= 0).tolist():
                found[self.table_[start + code]][1].append(code)
        return found

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [
            term.renamed(f" = {term.levels[codes[0]] if len(codes) == 1 else '(rarer levels)'}")
            for term, codes in self.groups(given)
        ]

    def to_onnx(self, graph: Graph, x: str) -> Matrix:
        sources = np.repeat(np.arange(len(self.widths_)), self.widths_)
        return Indicators(graph, self._gathered(graph, self.table_, x), sources)

    def _table(self, places: list[Ints]) -> Any:
        firsts = self.widths_.cumsum() - self.widths_
        return np.concatenate([np.where(own < 0, -1, own + first) for own, first in zip(places, firsts, strict=True)])


class TargetMeans(Encoder):
    """The target's mean for each level, or each class's share, as scikit-learn's `TargetEncoder` has them.

    `fit_transform` gives each row the means of other rows: those of the `splits`, or of shuffled folds. The splits
    serve one fit and are then dropped, since they describe its rows.
    """

    def __init__(self, has_classes: bool, seed: int = 0, splits: list[tuple[Ints, Ints]] | None = None) -> None:
        self.has_classes, self.seed, self.splits = has_classes, seed, splits

    def fit(self, x: Ints, y: Any = None) -> Self:
        self._lay_out(x)
        entries, targets = self._entries(x), self._targets(y)
        self.table_ = self._means(entries, targets)  # [entries, targets]
        self.table_[np.bincount(entries.ravel(), minlength=len(self.table_)) == 0] = targets.mean(axis=0)
        return self

    def transform(self, x: Ints) -> Floats:
        return self.table_.take(self._entries(x), axis=0).reshape(len(x), self._width)

    def fit_transform(self, x: Ints, y: Any = None) -> Floats:
        entries, targets = self.fit(x, y)._entries(x), self._targets(y)
        splits, self.splits = self.splits, None
        if len(x) == 1:
            return self.transform(x)
        z = np.empty((len(x), self._width))
        for train, held in splits or KFold(min(INNER_FOLDS, len(x)), shuffle=True, random_state=self.seed).split(x):
            means = self._means(entries[train], targets[train]) if len(train) else np.full_like(self.table_, np.nan)
            z[held] = means.take(entries[held], axis=0).reshape(len(held), -1)
        return z

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        each = self.table_.shape[1]
        suffixes = [f", class {number}" for number in range(1, each + 1)] if each > 1 else [""]
        return [term.renamed(f": the target's mean{suffix}") for term in given for suffix in suffixes]

    def retained(self, given: Sequence[Term] = ()) -> list[Retained]:
        return [Retained(term.columns[0], "target means by level", len(term.levels)) for term in given]

    def to_onnx(self, graph: Graph, x: str) -> Matrix:
        return Dense(graph, graph.op("Flatten", self._gathered(graph, self.table_, x)), self._width)

    @property
    def _width(self) -> int:
        return len(self.sizes_) * int(self.table_.shape[1])

    def _targets(self, y: Any) -> Floats:
        if not self.has_classes:
            return np.asarray(y, float).reshape(-1, 1)
        classes, codes = np.unique(y, return_inverse=True)
        return np.asarray(codes[:, None] == (np.arange(len(classes)) if len(classes) > 2 else 1), float)

    def _means(self, entries: Ints, targets: Floats) -> Floats:
        size, flat = int(self.sizes_.sum()) + len(self.sizes_), entries.ravel()
        totals = np.repeat(_SMOOTHING * targets.mean(axis=0)[:, None], size, axis=1)
        for total, values in zip(totals, targets.T, strict=True):
            np.add.at(total, flat, np.repeat(values, entries.shape[1]))
        return np.ascontiguousarray((totals / (np.bincount(flat, minlength=size) + _SMOOTHING)).T)


def level_places(counts: Ints, most: int | None) -> Ints:
    """Each level's place, given its count of rows: -1 if it has none, and a shared last one for the rarest."""
    seen = np.flatnonzero(counts)
    merged = 0 if most is None else max(0, len(seen) + 1 - most)
    rare = seen[np.argsort(counts[seen], kind="stable")[:merged]]
    kept = np.setdiff1d(seen, rare, assume_unique=True) if merged else seen
    places = np.full(len(counts), -1)
    places[kept], places[rare] = np.arange(len(kept)), len(kept)
    return places
