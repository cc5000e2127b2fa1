"""The target of some rows."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Task


@dataclass(frozen=True)
class Target:
    """All that a metric needs to know of some rows."""

    y: NDArray[Any]  # [rows]: floats, or the codes 0..classes-1 of the sorted labels
    weights: Floats | None = None
    classes: int = 0
    """How many the dataset has; 0 for regression."""
    positive: int | None = None
    """The code of the positive label. Past two classes, None averages over the classes."""
    scales: Floats | None = None
    """In a forecast, what `mase` divides each row's error by."""

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    def take(self, rows: Ints | slice) -> "Target":
        weights, scales = (None if each is None else each[rows] for each in (self.weights, self.scales))
        return Target(self.y[rows], weights, self.classes, self.positive, scales)
