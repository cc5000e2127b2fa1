"""Each column's share of one prediction: Shapley values, by sampling orders (Štrumbelj and Kononenko, 2014).

A walk starts from a reference row of the training data and gives it the new row's cells, one column at a time. Each
column is credited with the change that it makes. The changes of every walk add up to f(row) − f(reference), so the
contributions add up exactly, and only their division among columns that interact is approximate.
"""

import numpy as np
import pyarrow as pa

from foldwise.analysis.reasons.mixing import affordable_rows, leading_columns, output_of, predict_cases
from foldwise.errors import InvalidInput, shown
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.model import Model
from foldwise.model.forecaster import NO_REASONS
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.job_data import JobData
from foldwise.planning.target import code_of
from foldwise.schemas.base import Label
from foldwise.schemas.reasons import Explanation

_REFERENCES = 32
_MOST_COLUMNS = 64
_MOST_ROWS = 100
_POOL, _EMBEDDED_POOL = 1_000, 100
_OTHERS = "(other columns)"


def contributions(job_data: JobData, model: Model, data: pa.Table, label: Label | None = None) -> Explanation:
    """The contributions for typed rows. Unless given, the class is the positive one, or else the first row's."""
    if model.description.forecast:
        raise InvalidInput("explain", NO_REASONS)
    names = model.inputs
    walk = 2 * _REFERENCES * min(len(names), _MOST_COLUMNS)
    if len(data) > (most := affordable_rows(len(names), walk or 1, 1, _MOST_ROWS)):
        raise InvalidInput("rows", f"{len(data):,} are too many to explain at once. Send at most {most:,}.")
    form, random, weights = PredictionFormat(job_data.target.classes), np.random.default_rng(0), job_data.target.weights
    size = _EMBEDDED_POOL if model.embeds_text else _POOL
    pool = np.sort(random.choice(len(job_data.rows), min(len(job_data.rows), size), replace=False))
    known = job_data.table.data.select(model.inputs).take(job_data.rows[pool])
    table = (
        pa.concat_tables([known, data.select(model.inputs)], promote_options="permissive") if model.inputs else known
    )
    predicted = predict_cases(model, form, table, len(pool) + len(data), lambda _, cases: cases)
    code = _code(job_data, label, int(predicted[0, len(pool)]) if form.classes else None)
    outputs = output_of(model, predicted, code)
    references = _spread(outputs[: len(pool)], np.ones(len(pool)) if weights is None else weights[pool])
    return Explanation(
        base=float(outputs[references].mean()),
        explained_label=None if code is None or model.labels is None else model.labels[code],
        contributions=[_of_row(model, form, table, len(pool) + row, references, code) for row in range(len(data))],
    )


def _code(job_data: JobData, label: Label | None, predicted: int | None) -> int | None:
    if label is None:
        return predicted if job_data.target.positive is None else job_data.target.positive
    if not (labels := job_data.plan.labels):
        raise InvalidInput(
            "explain_label", f"there is no class {shown(label)}. Leave it out: the model predicts a number."
        )
    return code_of(label, labels, job_data.spec.target, "explain_label")


def _spread(outputs: Floats, weights: Floats) -> Ints:
    """A typical row of each equal share by output, so that these few have about the mean output of all."""
    order = np.argsort(outputs, kind="stable")
    places = (np.arange(_REFERENCES * _POOL) + 0.5) / (_REFERENCES * _POOL) * weights.sum()
    shares = order[np.searchsorted(np.cumsum(weights[order]), places)].reshape(_REFERENCES, -1)
    nearest = np.abs(outputs[shares] - outputs[shares].mean(axis=1, keepdims=True)).argmin(axis=1)
    return np.asarray(shares[np.arange(_REFERENCES), nearest])


def _of_row(
    model: Model, form: PredictionFormat, table: pa.Table, row: int, references: Ints, code: int | None
) -> dict[str, float]:
    if not table.num_columns:
        return {}
    few = references[2::4]
    leading = leading_columns(model, table, np.full(len(few), row), few, _MOST_COLUMNS)
    names = [table.column_names[column] for column in leading]
    # The other columns of a wide table move together, as one more.
    player = np.full(table.num_columns, len(leading))
    player[leading] = np.arange(len(leading))
    if len(leading) < table.num_columns:
        names.append(next(name for stars in range(len(names) + 1) if (name := _OTHERS + "*" * stars) not in names))
    # Each order is also walked backwards, which is exact for interactions of two columns.
    turns = np.random.default_rng(0).permuted(np.tile(np.arange(len(names)), (len(references), 1)), axis=1)
    turns, starts = np.vstack([turns, len(names) - 1 - turns]), np.tile(references, 2)  # [walks, players], [walks]

    def source(column: int, cases: Ints) -> Ints:
        walk, step = np.divmod(cases, len(names) + 1)
        return np.where(turns[walk, player[column]] < step, row, starts[walk])

    outputs = output_of(model, predict_cases(model, form, table, len(turns) * (len(names) + 1), source), code)
    changes = np.take_along_axis(np.diff(outputs.reshape(len(turns), -1)), turns, axis=1)
    return dict(zip(names, changes.mean(axis=0).tolist(), strict=True))
