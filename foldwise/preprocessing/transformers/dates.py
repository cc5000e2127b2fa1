"""A date as numbers: the time itself, and parts of it by the clock that its cell showed."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .base import Columns, Floats, Graph, Inputs, Reader, Term
from .matrix import Dense, Matrix

_PARTS: dict[str, Callable[[Any], Any]] = {
    "time": lambda times: times.astype(np.int64),
    "month": lambda times: times.astype("M8[M]").astype(np.int64) % 12 + 1,
    "day": lambda times: (times.astype("M8[D]") - times.astype("M8[M]")).astype(np.int64) + 1,
    "day_of_week": lambda times: (times.astype("M8[D]").astype(np.int64) + 3) % 7,  # 1970 began on a Thursday.
    "hour": lambda times: times.astype("M8[h]").astype(np.int64) % 24,
}
_MARCH_OF_YEAR_0 = -719_468
"""In days since 1970. Years that begin in March have their leap day last."""


class DateParts(Reader):
    """Seconds since 1970, and then the `parts` that are asked for. Monday is 0, and a missing date gives NaN."""

    kind = "dates"

    def __init__(self, columns: list[str], parts: list[str]) -> None:
        self.columns, self.parts = columns, parts

    def transform(self, x: Columns) -> Floats:
        (name,) = self.columns
        times = np.asarray(x[name], "M8[s]")
        z = np.column_stack([_PARTS[part](times) for part in ("time", *self.parts)]).astype(float)
        z[np.isnat(times)] = np.nan
        return z

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [term.renamed(f": {part}") for term in super().terms() for part in ("time", *self.parts)]

    def to_onnx(self, graph: Graph, x: Inputs) -> Matrix:
        """The calendar's arithmetic in doubles, which hold these whole numbers exactly, and carry a NaN through."""
        op = graph.op

        def floored(value: str, times: float, plus: float, over: float) -> str:
            return op("Floor", op("Div", op("Add", op("Mul", value, float(times)), float(plus)), float(over)))

        def modulo(value: str, plus: float, period: float) -> str:
            return op("Sub", op("Add", value, float(plus)), op("Mul", floored(value, 1, plus, period), float(period)))

        seconds = op("Floor", x(self.kind, self.columns))
        days = floored(seconds, 1, 0, 86_400)
        left = op("Sub", days, float(_MARCH_OF_YEAR_0))
        for days_in_four in (146_097, 1_461):  # Takes off whole centuries, and then whole years.
            left = op("Sub", left, floored(floored(left, 4, 3, days_in_four), days_in_four, 0, 4))
        months = floored(left, 5, 2, 153)  # From March on, every five months have 153 days.
        parts = {
            "month": op("Add", modulo(months, 2, 12), 1.0),
            "day": op("Add", op("Sub", left, floored(months, 153, 2, 5)), 1.0),
            "day_of_week": modulo(days, 3, 7),
            "hour": modulo(floored(seconds, 1, 0, 3_600), 0, 24),
        }
        return Dense(graph, op("Concat", seconds, *map(parts.get, self.parts), axis=1), 1 + len(self.parts))
