"""What a learner declares of each of its keys: the values that it takes, and which end is simpler."""

import json
import math
from dataclasses import dataclass
from typing import Any, Literal

from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.schemas.base import Task

_MAX_LAYERS = 10


@dataclass(frozen=True)
class Bounds:
    """The real numbers between two bounds, which belong to it unless said."""

    low: float
    high: float
    open_low: bool = False
    open_high: bool = False

    def __contains__(self, value: float) -> bool:
        above = value > self.low if self.open_low else value >= self.low
        return above and (value < self.high if self.open_high else value <= self.high)

    def __str__(self) -> str:
        return f"{'(' if self.open_low else '['}{self.low:g}, {self.high:g}{')' if self.open_high else ']'}"


NOT_NEGATIVE = Bounds(0, 1e100)
POSITIVE = Bounds(0, 1e100, open_low=True)
SHARE = Bounds(0, 1, open_low=True)
UNIT = Bounds(0, 1)
FLAG = (False, True)


@dataclass(frozen=True)
class Parameter:
    """A key of a block. Its value is a whole number in `integer`, a number in `real`, or one of `choices`."""

    name: str
    description: str
    default: Any
    integer: tuple[int, int] | None = None
    real: Bounds | None = None
    choices: tuple[str | bool | None, ...] = ()
    layers: bool = False
    """Whether a list of such whole numbers is one value too."""
    simpler: Literal["lower", "higher"] = "lower"
    task: Task | None = None
    """The only task that it applies to, if there is one."""
    effort_only: bool = False
    """Whether it only says how long to compute, so that a best value at the edge of a grid is no reason to go on."""

    @property
    def accepted(self) -> str:
        """Its values, in words."""
        kinds = [f"a whole number from {self.integer[0]:,} to {self.integer[1]:,}"] if self.integer else []
        kinds += [f"a list of up to {_MAX_LAYERS} of those"] if self.layers else []
        kinds += [f"a number in {self.real}"] if self.real else []
        kinds += [json.dumps(choice) for choice in self.choices]
        return " or ".join(filter(None, [", ".join(kinds[:-1]), kinds[-1]]))

    def checked(self, value: Any, field: str) -> Any:
        """The value in its one spelling, so that 1 and 1.0 make one candidate wherever they mean the same."""
        if isinstance(value, list) and self.layers and 0 < len(value) <= _MAX_LAYERS:
            if not any(isinstance(size, list) for size in value):
                return [self.checked(size, field) for size in value]
        elif value is None or isinstance(value, str | bool):
            if value in self.choices:
                return value
        elif isinstance(value, int | float) and (number := self._number(value)) is not None:
            return number
        if isinstance(value, str) and all(isinstance(choice, str) for choice in self.choices) and not self._numeric:
            raise InvalidInput(field, f"{shown(value)} is unknown. {suggestion(value, map(str, self.choices))}")
        raise InvalidInput(field, f"{shown(value)} is not allowed. Use {self.accepted}.")

    def complexity(self, value: Any) -> tuple[float, float]:
        """A sort key, lowest for the simplest value. Null, which lifts a limit, counts as the largest number."""
        if isinstance(value, str | bool):
            return (0, self.choices.index(value))
        size = math.inf if value is None else sum(value) if isinstance(value, list) else value
        return (1, size if self.simpler == "lower" else -size)

    @property
    def _numeric(self) -> bool:
        return bool(self.integer or self.real)

    def _number(self, value: float) -> float | None:
        # As in scikit-learn, where a key takes both, 1 is a count and 1.0 a share.
        is_real = self.real is not None and value in self.real
        is_integer = self.integer is not None and self.integer[0] <= value <= self.integer[1] and value == int(value)
        if is_integer and (isinstance(value, int) or not is_real):
            return int(value)
        return float(value) + 0.0 if is_real else None


CLASS_WEIGHT = Parameter(
    "class_weight",
    "`balanced` weighs rows so that every class counts the same in the fit.",
    None,
    choices=(None, "balanced"),
    task="classification",
)
