"""Test sets that cannot be meant, since their target is not written as the model's was. They are refused."""

import numpy as np
import pyarrow as pa

from foldwise.analysis.training_record import Trained
from foldwise.errors import InvalidInput, shown
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Label
from foldwise.schemas.schemes import TimeSeries
from foldwise.tables.types.text import listed

_FEWEST_ROWS = 5
_TIMES, _TIMES_IN_A_SERIES = 10, 50  # A series may grow.


def require_same_labels(trained: Trained, labels: list[Label], cells: pa.ChunkedArray, codes: Ints) -> None:
    """Refuse if most labels are unknown, or unknown ones stand in for a class. Their code is `len(labels)`."""
    counts = np.bincount(codes, minlength=len(labels) + 1)
    unknown, shares = counts[-1], np.array(trained.class_rows) / sum(trained.class_rows)
    missed = len(codes) * shares[counts[:-1] == 0].sum()
    if 2 * unknown >= len(codes) or (unknown >= _FEWEST_ROWS and unknown / 3 <= missed <= 3 * unknown):
        strange = [shown(label) for label in cells.filter(codes == len(labels)).unique()[:6].to_pylist()]
        found = f"{shown(trained.spec.target)} is {listed(strange, most=5)} in {unknown:,} of the {len(codes):,} rows"
        known = listed([shown(label) for label in labels], most=5)
        raise InvalidInput("dataset_id", f"{found}, but the model's labels are {known}. Write them as in training.")


def require_same_scale(trained: Trained, y: Floats, predicted: Floats) -> None:
    """Refuse numbers that are many times larger, or smaller, than both the training targets and the predictions."""
    if trained.target_sizes is None or len(y) < _FEWEST_ROWS:
        return
    times = _TIMES_IN_A_SERIES if isinstance(trained.spec.validation, TimeSeries) else _TIMES
    (usual, largest), sizes, said = trained.target_sizes, np.abs(y), np.abs(predicted)
    too_large = np.quantile(sizes, 0.75) > times * max(largest, said.max()) > 0
    too_small = 0 < times * sizes.max() < min(usual, float(np.median(said)))
    if too_large or too_small:
        raise InvalidInput(
            "dataset_id",
            f"{shown(trained.spec.target)} runs from {y.min():.4g} to {y.max():.4g} here, but the model predicts "
            f"{predicted.min():.4g} to {predicted.max():.4g}. Give it in the training table's units.",
        )


def require_some_input(inputs: pa.Table) -> None:
    if inputs.num_columns and len(inputs) >= _FEWEST_ROWS and all(c.null_count == len(c) for c in inputs.columns):
        raise InvalidInput("dataset_id", "every column that the model reads is empty here. Send them with values.")
