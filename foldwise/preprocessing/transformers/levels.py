"""Readers that give each level of a column a code: its place in sorted order, with missing last."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from .base import ML, Columns, Floats, Graph, Inputs, Ints, Reader, Retained, Term, looked_up, strings
from .spelling import MANY_ROWS, is_identifying

UNSEEN = 2**30
"""The code of a level that no training row had."""
_MISSING = "(missing)"
_FEW_CELLS = 100
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_FIRST_NUMBER = re.compile(r"[0-9.]+")


class LevelCodes(Reader):
    """In the `private` columns, a rare level that holds a long number or an address is not learnt, and stays unseen."""

    kind = "categories"

    def __init__(self, columns: list[str], private: Sequence[str] = ()) -> None:
        self.columns, self.private = columns, private

    def fit(self, x: Columns, y: Any = None) -> Self:
        found = (_levels(x[name], name in self.private) for name in self.columns)
        ordered = (sorted(levels - {""}) + [""] * ("" in levels) for levels in found)
        self.codes_ = [{level: code for code, level in enumerate(levels)} for levels in ordered]
        return self

    def transform(self, x: Columns) -> Ints:
        return np.array([_coded(x[name], codes) for name, codes in zip(self.columns, self.codes_, strict=True)], int).T

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        named = zip(self.columns, self.codes_, strict=True)
        return [Term(name, (name,), tuple(level or _MISSING for level in codes)) for name, codes in named]

    def retained(self, given: Sequence[Term] = ()) -> list[Retained]:
        named = zip(self.columns, self.codes_, strict=True)
        return [Retained(name, "levels", len(codes.keys() - {""})) for name, codes in named]

    def to_onnx(self, graph: Graph, x: Inputs) -> str:
        named = zip(self.columns, self.codes_, strict=True)
        codes = [looked_up(graph, x(self.kind, [name]), table or {"": UNSEEN}, UNSEEN) for name, table in named]
        return graph.op("Concat", *codes, axis=1)


class NumberCodes(Reader):
    """The same for whole numbers that stand for levels, such as postcodes. Infinity stands for a missing one."""

    kind = "numbers"

    def __init__(self, columns: list[str], missing_is_level: bool = True) -> None:
        self.columns, self.missing_is_level = columns, missing_is_level

    def fit(self, x: Columns, y: Any = None) -> Self:
        found = (np.unique(_without_nan(x[name])) for name in self.columns)
        self.levels_ = [levels if self.missing_is_level else levels[levels < np.inf] for levels in found]
        return self

    def transform(self, x: Columns) -> Ints:
        found = []
        for name, levels in zip(self.columns, self.levels_, strict=True):
            places = levels.searchsorted(values := _without_nan(x[name]))
            found.append(np.where(np.append(levels, np.nan)[places] == values, places, UNSEEN))
        return np.array(found).T

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [
            Term(name, (name,), tuple(f"{level:.0f}" if level < np.inf else _MISSING for level in levels))
            for name, levels in zip(self.columns, self.levels_, strict=True)
        ]

    def retained(self, given: Sequence[Term] = ()) -> list[Retained]:
        named = zip(self.columns, self.levels_, strict=True)
        return [Retained(name, "levels", int(np.isfinite(levels).sum())) for name, levels in named]

    def to_onnx(self, graph: Graph, x: Inputs) -> str:
        op, found = graph.op, []
        for name, levels in zip(self.columns, self.levels_, strict=True):
            values = x(self.kind, [name])
            values = op("Where", op("IsNaN", values), np.inf, values)
            # A table may not be empty, so each has an entry that changes nothing.
            table = {"keys_tensor": np.append(levels, -np.inf), "values_int64s": [*range(len(levels)), UNSEEN]}
            found.append(op("LabelEncoder", values, domain=ML, default_int64=UNSEEN, **table))
        return op("Concat", *found, axis=1)


class FirstNumber(Reader):
    """The first number in each level, such as 190 in `190Nm@ 2000rpm`. Releases 1.0 and 1.1 stopped at a comma."""

    kind = "categories"

    def __init__(self, columns: list[str], is_legacy: bool = False) -> None:
        self.columns, self.is_legacy = columns, is_legacy

    def transform(self, x: Columns) -> Floats:
        (name,) = self.columns
        cells = strings(x[name]) if self.is_legacy else [_THOUSANDS.sub("", cell) for cell in strings(x[name])]
        found = [match[0] if match else "" for match in map(_FIRST_NUMBER.search, cells)]
        return np.asarray(pd.to_numeric(found, errors="coerce"), float).reshape(-1, 1)

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [term.renamed(": its number") for term in super().terms()]

    def to_onnx(self, graph: Graph, x: Inputs) -> str:
        raise NotImplementedError('`"quantities": "both"` has no ONNX form')


def _levels(cells: Any, is_private: bool) -> set[str]:
    if not is_private:
        return set(strings(pd.unique(cells)))
    return {level for level, rows in Counter(strings(cells)).items() if rows >= MANY_ROWS or not is_identifying(level)}


def _coded(cells: Any, codes: dict[str, int]) -> Any:
    if len(cells) <= _FEW_CELLS:
        return [codes.get(cell, UNSEEN) for cell in strings(cells)]
    places, distinct = pd.factorize(cells)  # A missing cell has the place -1.
    return np.array([codes.get(cell, UNSEEN) for cell in [*strings(distinct), ""]])[places]


def _without_nan(cells: Any) -> Floats:
    values = np.asarray(cells, float)
    return np.where(np.isnan(values), np.inf, values)
