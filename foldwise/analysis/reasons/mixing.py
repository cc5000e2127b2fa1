"""Predictions for rows whose cells come from two rows of a table: what importances, effects and contributions share."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.model import Model
from foldwise.numerics.arrays import Floats, Ints

_ROWS_AT_ONCE = 20_000
_CELLS_AT_ONCE = 4_000_000
_BRANCHING = 4


def predict_mixed(
    model: Model, form: PredictionFormat, table: pa.Table, own: Ints, other: Ints, swaps: Sequence[Ints]
) -> Floats:
    """The predictions for the rows `own`, with each swap's columns taken from the rows `other`. [swaps, width, rows]

    `other` is [rows], or [swaps, rows] if it differs from swap to swap.
    """
    swapped = np.zeros((table.num_columns, len(swaps)), bool)
    for place, columns in enumerate(swaps):
        swapped[columns, place] = True
    # A row's swaps stand together, so that its texts are in one batch and are cut into n-grams once.
    row, swap = np.divmod(np.arange(len(swaps) * len(own)), len(swaps))
    kept, taken = own[row], np.broadcast_to(other, (len(swaps), len(own)))[swap, row]

    def source(column: int, cases: Ints) -> Ints:
        if not swapped[column].any():
            return kept[cases]
        return np.where(swapped[column, swap[cases]], taken[cases], kept[cases])

    found = predict_cases(model, form, table, len(swaps) * len(own), source)
    return found.reshape(form.width, len(own), len(swaps)).transpose(2, 0, 1)


def predict_cases(
    model: Model, form: PredictionFormat, table: pa.Table, count: int, source: Callable[[int, Ints], Ints]
) -> Floats:
    """`source(column, cases)` gives the row from which each case takes that column's cell. [width, count]"""
    step, found = max(1, min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // max(table.num_columns, 1))), []
    for first in range(0, count, step):
        cases = np.arange(first, min(first + step, count))
        cells = [column.take(source(place, cases)) for place, column in enumerate(table.columns)]
        # A table without columns cannot tell its length.
        found.append(model.scores(pa.table(cells or [cases], table.column_names or [""]), form))
    return np.concatenate(found, axis=1)


def output_of(model: Model, predicted: Floats, code: int | None) -> Floats:
    """The predicted number, or one class's probability or else its score, from predictions [..., width, rows]."""
    if code is None:
        return predicted[..., 0, :]
    if len(model.labels or ()) > 2:
        return predicted[..., 1 + code, :]
    return predicted[..., 1, :] if code else float(model.has_probabilities) - predicted[..., 1, :]


def moves(model: Model, table: pa.Table, own: Ints, other: Ints, swaps: Sequence[Ints]) -> Floats:
    """How far each swap moves the predictions on average; for classes, the probability that changes hands."""
    form = PredictionFormat(len(model.labels or ()))
    predicted = predict_mixed(model, form, table, own, other, [np.empty(0, np.intp), *swaps])[:, bool(form.classes) :]
    return np.asarray(np.abs(predicted[1:] - predicted[0]).sum(axis=1).mean(axis=1) / (2 if form.classes > 2 else 1))


def leading_columns(model: Model, table: pa.Table, own: Ints, other: Ints, count: int) -> Ints:
    """At most `count` columns that move the predictions most, in the table's order.

    Blocks of columns are swapped, and those that matter most are cut finer, so the work grows with the logarithm of
    the table's width.
    """
    if table.num_columns <= count:
        return np.arange(table.num_columns)
    blocks = np.array_split(np.arange(table.num_columns), min(table.num_columns, 2 * count))
    while True:
        blocks = [blocks[place] for place in np.argsort(-moves(model, table, own, other, blocks), kind="stable")]
        if all(len(block) == 1 for block in blocks):
            return np.sort(np.concatenate(blocks[:count]))
        kept = blocks[: count if max(map(len, blocks)) <= _BRANCHING else count // 2]
        blocks = [part for block in kept for part in np.array_split(block, min(len(block), _BRANCHING))]


def affordable_rows(columns: int, passes: int, least: int, most: int) -> int:
    """How many rows can be predicted that many times. It counts cells and not seconds, so answers repeat exactly."""
    return int(np.clip(min(250_000, 1e8 / max(columns, 1)) / passes, least, most))
