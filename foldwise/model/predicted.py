"""A model's answers for some rows."""

from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from foldwise.errors import shown
from foldwise.model.labels import label_array
from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Label, label_text
from foldwise.schemas.decisions import PredictionInterval

_TOLERANCE, _ROUNDING = 1e-7, 1e-10


@dataclass(frozen=True)
class Predicted:
    """Arrays in the rows' order. The properties give them as JSON has them, which takes far more memory."""

    labels: list[Label] | None
    values: Floats
    """The predicted numbers, or the codes of the predicted labels."""
    by_label: Floats | None = None  # [rows, labels]: the probabilities
    ends: Floats | None = None  # [rows, 2]: each interval's low and high end
    in_set: NDArray[np.bool_] | None = None  # [rows, labels]

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        arrays = zip(*((part.values, part.by_label, part.ends, part.in_set) for part in parts), strict=True)
        values, *more = (None if each[0] is None else np.concatenate(each) for each in arrays)
        return cls(parts[0].labels, np.asarray(values), *more)

    def difference(self, other: Self, tolerance: float = 0) -> str | None:
        """How the other answers differ from these, as a clause. Ends that only one of them has are passed over.

        Labels must be equal. `tolerance`, at least 1e-7, bounds a probability's error, and a number's as a share of
        the predictions' deviation. If it is greater, a learner rounds coarsely, by that share of the numbers' size too.
        """
        share, tolerance = _ROUNDING if tolerance <= _TOLERANCE else tolerance, max(tolerance, _TOLERANCE)
        slack = 0 if self.labels else tolerance * float(np.std(self.values))
        if (wrong := ~np.isclose(other.values, self.values, 0 if self.labels else share, slack)).any():
            found, expected = (shown(each.predictions[wrong.argmax()]) for each in (other, self))
            rows = f"{wrong.sum():,} of {len(wrong):,} trial rows"
            return f"predicts otherwise on {rows}, such as {found} in place of {expected}"
        for name, ours, theirs, allowed in (
            ("probabilities", self.by_label, other.by_label, tolerance),
            ("intervals", self.ends, other.ends, slack),
        ):
            if (
                ours is not None
                and theirs is not None
                and not (close := np.isclose(theirs, ours, share, allowed)).all()
            ):
                rows = f"{(~close.all(axis=1)).sum():,} of {len(close):,} trial rows"
                return f"gives other {name} on {rows}, by up to {np.abs(theirs - ours).max():.2g}"
        return None

    @property
    def predictions(self) -> list[Label]:
        return [self.labels[code] for code in self.values.astype(int).tolist()] if self.labels else self.values.tolist()

    @property
    def probabilities(self) -> list[dict[str, float]] | None:
        names = [label_text(label) for label in self.labels or []]
        return None if self.by_label is None else [dict(zip(names, row, strict=True)) for row in self.by_label.tolist()]

    @property
    def intervals(self) -> list[PredictionInterval] | None:
        return None if self.ends is None else [PredictionInterval(low=a, high=b) for a, b in self.ends.tolist()]

    @property
    def sets(self) -> list[list[Label]] | None:
        return None if self.in_set is None else [list(compress(self.labels or [], row)) for row in self.in_set]

    def columns(self) -> dict[str, NDArray[Any]]:
        """`prediction`, and whichever the model has of `low` and `high`, `probability:LABEL` and `in_set:LABEL`."""
        labels = self.labels or []
        columns = {"prediction": label_array(labels)[self.values.astype(int)] if labels else self.values}
        if self.ends is not None:
            columns |= {"low": self.ends[:, 0], "high": self.ends[:, 1]}
        for kind, array in (("probability", self.by_label), ("in_set", self.in_set)):
            if array is not None:
                columns |= {
                    f"{kind}:{label_text(label)}": column for label, column in zip(labels, array.T, strict=True)
                }
        return columns
