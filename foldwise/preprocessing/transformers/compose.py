"""Transformers made of others, and the sharing of equal ones between the members of an ensemble."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse

from .base import Graph, Reader, Retained, Term, Transformer
from .matrix import Dense, Joined, Matrix

Memo = dict[Any, Any]
"""The outputs of one call, by transformer and input. Members that are given one memo run a shared step once."""


class Composite(Transformer):
    def __init__(self, steps: list[Transformer]) -> None:
        self.steps = steps

    def fit(self, x: Any, y: Any = None) -> Self:
        self.fit_transform(x, y)
        return self

    def transform(self, x: Any, memo: Memo | None = None) -> Any:
        def run(step: Any, given: Any) -> Any:
            return step.transform(given, memo) if isinstance(step, Composite) else step.transform(given)

        return self._through(x, _once(run, memo))

    def fit_transform(self, x: Any, y: Any = None) -> Any:
        return self._through(x, lambda step, given: step.fit_transform(given, y))

    def to_onnx(self, graph: Graph, x: Any, memo: Memo | None = None) -> Any:
        raise NotImplementedError

    def leaves(self) -> list[Transformer]:
        return [leaf for step in self.steps for leaf in step.leaves()]

    def _through(self, x: Any, run: Callable[[Transformer, Any], Any]) -> Any:
        raise NotImplementedError


class Chain(Composite):
    """Transformers in a row: each takes the output of the one before it."""

    def _through(self, x: Any, run: Callable[[Transformer, Any], Any]) -> Any:
        for step in self.steps:
            x = run(step, x)
        return x

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return list(self._through(given, lambda step, terms: step.terms(terms)))

    def retained(self, given: Sequence[Term] = ()) -> list[Retained]:
        found = []
        for step in self.steps:
            found += step.retained(given)
            given = step.terms(given)
        return found

    def to_onnx(self, graph: Graph, x: Any, memo: Memo | None = None) -> Any:
        return self._through(x, _writer(graph, memo))


class SideBySide(Composite):
    """Transformers that take one input, with their outputs joined in one matrix."""

    def __init__(self, steps: list[Transformer], is_sparse: bool = False) -> None:
        self.steps, self.is_sparse = steps, is_sparse

    def _through(self, x: Any, run: Callable[[Transformer, Any], Any]) -> Any:
        return side_by_side([run(step, x) for step in self.steps], self.is_sparse)

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [term for step in self.steps for term in step.terms(given)]

    def retained(self, given: Sequence[Term] = ()) -> list[Retained]:
        return [each for step in self.steps for each in step.retained(given)]

    def to_onnx(self, graph: Graph, x: Any, memo: Memo | None = None) -> Matrix:
        write = _writer(graph, memo)
        return Joined(graph, [write(step, x) for step in self.steps], self.is_sparse)


class NeverEmpty(Transformer):
    """A term of zeros where no step found anything, since a learner needs at least one."""

    def transform(self, x: Any) -> Any:
        return x if x.shape[1] else side_by_side([np.zeros((x.shape[0], 1))], sparse.issparse(x))

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return list(given) or [Term("(nothing)", ())]

    def to_onnx(self, graph: Graph, x: Matrix) -> Matrix:
        return x if x.width else Joined(graph, [Dense(graph, x.zeros(1), 1)], x.is_sparse)


class Features(Chain):
    """All of a candidate's steps, from typed columns to the terms that its learner sees."""

    @property
    def inputs(self) -> dict[str, list[str]]:
        """The columns that it reads, by their kind. A column may be of two kinds."""
        found: dict[str, dict[str, None]] = {kind: {} for kind in ("numbers", "categories", "dates", "texts")}
        for leaf in self.leaves():
            if isinstance(leaf, Reader):
                found[leaf.kind] |= dict.fromkeys(leaf.columns)
        return {kind: list(names) for kind, names in found.items()}

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array([term.name for term in self.terms()], object)

    def retained(self, given: Sequence[Term] = ()) -> list[Retained]:
        """One entry for each column and kind. Branches that learn the same thing of a column count once."""
        most: Counter[tuple[str, str]] = Counter()
        for column, kind, number in super().retained():
            most[column, kind] = max(most[column, kind], number)
        return [Retained(column, kind, number) for (column, kind), number in most.items() if number]

    def to_onnx(self, graph: Graph, x: Any, memo: Memo | None = None) -> Any:
        # A bound method is another object each time that it is named.
        return super().to_onnx(graph, x if memo is None else memo.setdefault("inputs", x), memo)


def side_by_side(matrices: Sequence[Any], is_sparse: bool) -> Any:
    if is_sparse:
        parts = [sparse.csr_matrix(matrix, dtype=float) for matrix in matrices]
        return parts[0] if len(parts) == 1 else sparse.hstack(parts, "csr")
    matrices = [matrix.toarray() if sparse.issparse(matrix) else matrix for matrix in matrices]
    return np.asarray(matrices[0] if len(matrices) == 1 else np.hstack(matrices), float)


def share(members: Iterable[Composite]) -> None:
    """Make the members' equal fitted transformers one object, which is then stored, run and exported once."""
    known: dict[type, list[Transformer]] = {}

    def first_equal(step: Transformer) -> Transformer:
        if isinstance(step, Composite):
            step.steps = [first_equal(each) for each in step.steps]
        alike = known.setdefault(type(step), [])
        for other in alike:
            if _equal(vars(step), vars(other)):
                return other
        alike.append(step)
        return step

    for member in members:
        first_equal(member)


def _equal(ours: Any, theirs: Any) -> bool:
    if ours is theirs or type(ours) is not type(theirs):
        return ours is theirs
    if isinstance(ours, np.ndarray):
        return np.array_equal(ours, theirs, equal_nan=ours.dtype.kind == "f")
    if isinstance(ours, dict):
        return ours.keys() == theirs.keys() and all(_equal(value, theirs[name]) for name, value in ours.items())
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(_equal, ours, theirs))
    return bool(ours == theirs)


def _once(run: Callable[[Transformer, Any], Any], memo: Memo | None) -> Callable[[Transformer, Any], Any]:
    if memo is None:
        return run

    def remembered(step: Transformer, given: Any) -> Any:
        if (place := (id(step), id(given))) not in memo:
            memo[place] = run(step, given), given  # While the input lives, no other object gets its id.
        return memo[place][0]

    return remembered


def _writer(graph: Graph, memo: Memo | None) -> Callable[[Transformer, Any], Any]:
    def write(step: Any, given: Any) -> Any:
        return step.to_onnx(graph, given, memo) if isinstance(step, Composite) else step.to_onnx(graph, given)

    return _once(write, memo)
