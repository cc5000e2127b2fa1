"""The values of one key of a block: a value, a list, or an inclusive range."""

import json
import math
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field, ValidationError

from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.learners import Parameter
from foldwise.schemas.schemes import SpecPart

_Bound = Annotated[float, Field(strict=True, ge=-1e100, le=1e100)]


class Range(SpecPart):
    """The values from one end to the other, both included."""

    start: _Bound = Field(alias="from")
    """The first value."""
    to: _Bound
    """The last value."""
    step: Annotated[float, Field(strict=True, ge=1e-100)] | None = None
    """The distance between values; 1 unless this or `count` is given."""
    count: Annotated[int, Field(strict=True, ge=2)] | None = None
    """How many evenly spaced values, in place of `step`."""
    log: bool = False
    """Whether `count` spaces them by ratio."""

    @property
    def size(self) -> int:
        return self.count or math.floor((self.to - self.start) / (self.step or 1) + 1e-9) + 1

    def flaw(self) -> str | None:
        if self.count and self.step:
            return "has both `count` and `step`. Give one of them."
        if self.log and not (self.start > 0 and self.to > 0):
            return "is on a log scale, so it needs ends above 0."
        if self.log and not self.count:
            return "is on a log scale, so it needs a `count`, or else no `step` and `trials` in its block."
        if not self.count and self.to < self.start:
            return "ends before it starts. Swap `from` and `to`."
        if not (self.count or self.step or (self.start.is_integer() and self.to.is_integer())):
            return "has ends that are not whole numbers. Add a `count` or a `step`, or give its block `trials`."
        return None

    def numbers(self) -> list[float]:
        last = self.to if self.count else self.start + (self.step or 1) * (self.size - 1)
        spaced = (np.geomspace if self.log else np.linspace)(self.start, last, self.size)
        spaced[np.abs(spaced) < (0 if self.log else 1e-14 * abs(last))] = 0
        return [float(f"{number:.14g}") for number in spaced]  # 0.3, not 0.30000000000000004.


@dataclass(frozen=True)
class GridValues:
    """The values of one key, counted before they are made, so that a grid of a billion costs nothing to refuse."""

    given: list[Any] | Range
    field: str

    @classmethod
    def of(cls, value: Any, field: str) -> "GridValues":
        if isinstance(value, dict):
            return cls(_checked_range(value, field), field)
        if isinstance(value, list | tuple | range):
            if not len(value):
                raise InvalidInput(field, "the list is empty. Give at least one value.")
            return cls(list(value), field)
        return cls([value], field)

    @property
    def size(self) -> int:
        return self.given.size if isinstance(self.given, Range) else len(self.given)

    def check_ends(self, key: Parameter) -> None:
        """Check every listed value, or a range's ends."""
        for value in (self.given.start, self.given.to) if isinstance(self.given, Range) else self.given:
            key.checked(value, self.field)

    def values(self, key: Parameter) -> list[Any]:
        """The distinct values, each checked."""
        given: list[Any]
        if isinstance(self.given, Range):
            self.check_ends(key)
            counts = key.integer and not (key.real and (self.given.start in key.real) and self.given.start < 1)
            rounded = counts and (self.given.count or float(self.given.step or 1).is_integer())
            given = [round(number) if rounded else number for number in self.given.numbers()]
        else:
            given = self.given
        checked = (key.checked(value, self.field) for value in given)
        return list({json.dumps(value): value for value in checked}.values())


def _checked_range(value: dict[str, Any], field: str) -> Range:
    try:
        found = Range.model_validate(value)
    except ValidationError as error:
        first = max(error.errors(), key=lambda problem: problem["type"] == "extra_forbidden")
        key = str(first["loc"][0]) if first["loc"] else ""
        known = ("from", "to", "step", "count", "log")
        remedy = f"`{key}`: {first['msg']}." if key in known else f"{shown(key)} is unknown. {suggestion(key, known)}"
        raise InvalidInput(field, f"{shown(value)} is no range. {remedy}") from None
    if flaw := found.flaw():
        raise InvalidInput(field, f"the range {shown(value)} {flaw}")
    return found
