"""λΩ(w), which the linear learners share."""

from dataclasses import dataclass

import numpy as np

from foldwise.learners.parameters import Parameter
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Params

REGULARIZER = Parameter(
    "regularizer",
    "Ω: `l2` is Σw², `l1` is Σ|w|, and `symmetry` is Σw² over the terms of odd degree.",
    "l2",
    choices=("l1", "l2", "symmetry"),
)
INTERCEPT = Parameter("intercept", "Whether Ω counts the constant's weight.", "free", choices=("penalized", "free"))


@dataclass(frozen=True)
class Penalty:
    """l1·Σ|w| + l2·Σw², added to the sum (not the mean) of the rows' weighted losses."""

    l1: float = 0.0
    l2: float = 0.0
    odd_only: bool = False
    free_intercept: bool = True

    @classmethod
    def of(cls, strength: float, params: Params) -> "Penalty":
        """What a candidate's `regularizer` and `intercept` make of λ."""
        kind = params.get("regularizer", REGULARIZER.default)
        free = params.get("intercept", INTERCEPT.default) == "free"
        return cls(strength * (kind == "l1"), strength * (kind != "l1"), kind == "symmetry", free)

    def counted(self, degrees: Ints) -> Floats:
        """1 for each weight that is penalised and 0 for the others; the constant's comes first. [1 + terms]"""
        constant = not (self.free_intercept or self.odd_only)
        return np.concatenate([[constant], degrees % 2 if self.odd_only else np.ones(len(degrees))], dtype=float)
