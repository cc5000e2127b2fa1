"""The rows that a spec's `test` keeps out of every choice."""

import numpy as np

from foldwise.errors import InvalidInput, shown
from foldwise.metrics.registry import METRICS, RankingMetric
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Ints
from foldwise.resampling.row_structure import RowStructure
from foldwise.resampling.split_off import cut
from foldwise.schemas.base import Label
from foldwise.schemas.spec import Spec
from foldwise.schemas.splits import SplitOff


def selection_and_test(spec: Spec, target: Target, structure: RowStructure) -> tuple[Ints, Ints]:
    """The places, among all rows with a target, of those that the selection sees and of the test part."""
    rows = len(target.y)
    if spec.test is None:
        return np.arange(rows), np.arange(0)
    how, classes = SplitOff(fraction=spec.test.fraction, seed=spec.seed), target.y if target.classes else None
    if (
        not getattr(spec.validation, "shuffle", True)
        and structure.groups is None
        and spec.validation.scheme == "holdout"
    ):
        structure = RowStructure(
            times=np.arange(rows)
        )  # Its caller validates on the last rows, and so tests on them too.
    try:
        return cut(rows, structure, classes, how, getattr(spec.validation, "gap", 0))
    except InvalidInput as error:
        raise InvalidInput("test.fraction", error.message) from None


def check_test_part(spec: Spec, selection: Target, test: Target, labels: list[Label] | None) -> None:
    """Refuse a cut after which nothing could be chosen, or nothing scored."""
    counted = test.y if test.weights is None else test.y[test.weights > 0]
    metric = METRICS[str(spec.metric)]
    if len(counted) < 2:
        raise InvalidInput("test.fraction", f"it leaves {len(counted)} of the rows to test on. Raise it.")
    if (isinstance(metric, RankingMetric) or metric.name == "r2") and len(np.unique(counted)) < 2:
        message = f"every row of the test part has the same target, so it has no {shown(metric.name)}."
        raise InvalidInput("test.fraction", f"{message} Raise it, or use another metric.")
    if labels and len(np.unique(selection.y)) < 2:
        message = f"every row outside the test part has the label {shown(labels[selection.y[0]])}."
        raise InvalidInput("test.fraction", f"{message} Lower it.")
