"""The contract of a transformer, and the values that describe a fitted one."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import TransformerTags

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

Columns = Any
"""Typed columns by name, as a dict of arrays or a DataFrame. Transformers take their types on trust.

A number is a float, with NaN for missing. A category or a text is a string, and anything else is missing. A date is a
`datetime64` with no time zone.
"""

Inputs = Callable[[str, list[str]], str]
"""The source of a graph's inputs: for a kind of column and some names, a tensor [rows, names]."""

ML = "ai.onnx.ml"


class Graph(Protocol):
    """An ONNX graph under construction. A string names a tensor, and any other argument becomes a constant."""

    def op(self, kind: str, *arguments: Any, **attributes: Any) -> str: ...

    def ops(self, kind: str, outputs: int, *arguments: Any, **attributes: Any) -> list[str]: ...

    def cast(self, tensor: str, dtype: Any) -> str: ...

    def inline(self, model: bytes, *inputs: str) -> str: ...


class Term(NamedTuple):
    """One output of a transformer."""

    name: str
    columns: tuple[str, ...]
    """The user's columns that it comes from."""
    levels: tuple[str, ...] = ()
    """The level that each code stands for, if it holds codes."""

    def renamed(self, suffix: str) -> "Term":
        return Term(self.name + suffix, self.columns)


class Retained(NamedTuple):
    """Something of the training rows that a fitted transformer holds, such as 31 levels of a column."""

    column: str
    kind: str
    number: int


class Transformer(BaseEstimator):  # type: ignore[misc]
    """A step's arithmetic. A subclass writes `transform` and `to_onnx`, and whatever else differs from the defaults.

    It never writes to its input, which other transformers share. What it learns stands in attributes that end in an
    underscore, as arrays and plain Python values.
    """

    retains: ClassVar[str | None] = None
    """The statistic that it learns of each input, such as "median"."""

    def fit(self, x: Any, y: Any = None) -> Self:
        return self

    def transform(self, x: Any) -> Any:
        raise NotImplementedError

    def fit_transform(self, x: Any, y: Any = None) -> Any:
        return self.fit(x, y).transform(x)

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        """Its outputs, given its inputs."""
        return list(given)

    def retained(self, given: Sequence[Term] = ()) -> list[Retained]:
        """What it holds of the training rows, given its inputs."""
        return [Retained(name, self.retains, 1) for term in given for name in term.columns] if self.retains else []

    def to_onnx(self, graph: Graph, x: Any) -> Any:
        """The nodes that do what `transform` does. Numbers come and go as a `Matrix`."""
        raise NotImplementedError(f"the step {type(self).__name__} has no ONNX form")

    def leaves(self) -> list["Transformer"]:
        """The transformers that it is made of, in the order in which they run."""
        return [self]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags, tags.requires_fit = TransformerTags(), False
        return tags


class Reader(Transformer):
    """A transformer that takes typed columns, and so begins a branch. Its `to_onnx` takes `Inputs`."""

    kind: ClassVar[str]
    """The input that holds its columns: "numbers", "categories", "dates" or "texts"."""

    def __init__(self, columns: list[str]) -> None:
        self.columns = columns

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [Term(name, (name,)) for name in self.columns]


def strings(cells: Any) -> list[str]:
    """A category's or a text's cells, with "" for missing, as in an ONNX graph."""
    return [cell if isinstance(cell, str) else "" for cell in np.asarray(cells, object).tolist()]


def looked_up(graph: Graph, keys: str, table: dict[Any, int], default: int) -> str:
    """Each key's value in a table whose keys are all strings or all whole numbers."""
    known = {"keys_strings" if isinstance(next(iter(table)), str) else "keys_int64s": list(table)}
    values = list(table.values())
    return graph.op("LabelEncoder", keys, domain=ML, values_int64s=values, default_int64=default, **known)
