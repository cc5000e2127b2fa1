"""Decisions among three classes or more: a row gets the label of least expected cost."""

from dataclasses import dataclass

import numpy as np

from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats


@dataclass(frozen=True)
class LeastCostRule:
    """It takes the place of a `ThresholdRule`, and has nothing to tune."""

    costs: Floats  # [actual, predicted]
    is_tuned = False

    def apply(self, target: Target, held: Floats, weights: Floats) -> None:
        """Rewrite the codes in one model's predictions [width, rows]. A row without a prediction keeps its NaN."""
        expected = held[1:].T @ self.costs
        held[0] = np.where(np.isnan(expected).any(axis=1), np.nan, expected.argmin(axis=1))
