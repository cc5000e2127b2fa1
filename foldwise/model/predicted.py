"""A model's answers for some rows."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.arrays import Floats
from foldwise.model.labels import label_array
from foldwise.schemas.base import Label, label_text
from foldwise.schemas.decisions import PredictionInterval


@dataclass(frozen=True)
class Predicted:
    """Arrays in the rows' order. The properties give them as JSON has them, which takes far more memory."""

    labels: list[Label] | None
    values: Floats
    """The predicted numbers, or the codes of the predicted labels."""
    by_label: Floats | None = None  # [rows, labels]: the probabilities
    ends: Floats | None = None  # [rows, 2]: each interval's low and high end
    in_set: NDArray[np.bool_] | None = None  # [rows, labels]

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
