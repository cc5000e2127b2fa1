"""The values among which a search may choose."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Interval:
    """Every number from `low` to `high`."""

    low: float
    high: float
    log: bool = False
    integer: bool = False

    def __contains__(self, value: object) -> bool:
        return type(value) in (int, float) and isinstance(value, int | float) and self.low <= value <= self.high

    def rounded(self, value: float) -> float:
        """To about a thousandth of the interval, so that a candidate's keys are short enough to read."""
        if self.integer:
            return int(value)
        scale = abs(value) if self.log else self.high - self.low
        return float(min(max(round(value, 3 - math.floor(math.log10(scale))), self.low), self.high))


Space = Mapping[str, Interval | Sequence[Any]]
"""For each key, an interval or a list of choices."""
