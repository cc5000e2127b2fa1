"""What a job predicts: its task, labels, weights and metric."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.arrays import Floats, Ints
from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.metrics.registry import METRICS
from foldwise.metrics.target import Target
from foldwise.schemas.base import Label, Task
from foldwise.schemas.datasets import Column
from foldwise.schemas.limits import Limits
from foldwise.schemas.spec import Spec
from foldwise.tables import Table
from foldwise.tables.arrays import cells, coded, floats

_FEW_CLASSES = 20


def with_task(spec: Spec, column: Column, limits: Limits) -> Spec:
    """The spec with its task and metric, once the target's profile is known to suit them."""
    name = shown(column.name)
    if column.type in ("date", "text"):
        kind = "dates" if column.type == "date" else f"free text, with {column.distinct:,} different values"
        raise InvalidInput("target", f"{name} holds {kind}. Choose a column of numbers or of classes.")
    if column.distinct < 2:
        values = "only one value" if column.distinct else "no values"
        raise InvalidInput("target", f"{name} has {values}, so there is nothing to predict. Choose another column.")
    task: Task = spec.task or ("classification" if column.type == "category" or column.distinct == 2 else "regression")
    if task == "regression" and column.type == "category":
        raise InvalidInput("task", f'{name} is a category, so it cannot be regressed on. Use "classification".')
    if task == "classification" and column.distinct > limits.max_classes:
        remedy = 'Use "task": "regression".' if column.type == "number" else "Merge the rarer ones."
        message = f"{name} has {column.distinct:,} different values, and the limit is {limits.max_classes:,} classes."
        raise InvalidInput("task" if spec.task else "target", f"{message} {remedy}")
    metric = spec.metric or ("mse" if task == "regression" else "error_rate")
    suitable = [known.name for known in METRICS.values() if known.task == task]
    if metric not in METRICS:
        raise InvalidInput("metric", f"{shown(metric)} is unknown. {suggestion(metric, suitable)}")
    if metric not in suitable:
        message = f"{shown(metric)} is for {METRICS[metric].task}, and this job's task is {task}."
        raise InvalidInput("metric", f"{message} {suggestion('', suitable)} Or set `task`.")
    if task == "regression" and spec.positive_label is not None:
        raise InvalidInput("positive_label", "a regression has no labels. Remove it, or set `task`.")
    return spec.model_copy(update={"task": task, "metric": metric})


def read_target(spec: Spec, table: Table, rows: Ints) -> tuple[Target, list[Label] | None]:
    """The target of the used rows, and the sorted labels."""
    column, weights = cells(table.data, spec.target, rows), None
    if spec.weight_column is not None:
        weights = read_weights(cells(table.data, spec.weight_column, rows), spec.weight_column)
    if spec.task == "regression":
        return Target(floats(column), weights), None
    codes, levels = coded(column)
    labels: list[Label] = levels.to_pylist()
    if _is_continuous(labels, len(rows)):
        raise InvalidInput(
            "task",
            f"{shown(spec.target)} is continuous, with {len(labels):,} different numbers in {len(rows):,} rows. "
            'Use "regression".',
        )
    return Target(codes, weights, len(labels), _positive(spec, labels, codes)), labels


def read_weights(column: pa.ChunkedArray, name: str) -> Floats:
    """Weights that are all there, not negative and not all zero."""
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        flaw = "does not hold numbers"
    elif column.null_count:
        flaw = f"is missing in {column.null_count:,} of the rows"
    elif (lowest := pc.min(column).as_py()) < 0:
        flaw = f"has the negative value {lowest:g}"
    elif not 0 < pc.max(column).as_py() < 1e100:
        flaw = "is all zeros, or too large to compute with"
    else:
        return floats(column)
    raise InvalidInput("weight_column", f"{shown(name)} {flaw}. Give every row a weight of 0 or more.")


def _is_continuous(labels: list[Label], rows: int) -> bool:
    if len(labels) == 2 or isinstance(labels[0], str):
        return False
    many, mostly_distinct = len(labels) > _FEW_CLASSES, 2 * len(labels) > rows
    whole = all(float(label).is_integer() for label in labels)
    return (many and mostly_distinct) if whole else (many or mostly_distinct)


def _positive(spec: Spec, labels: list[Label], codes: Ints) -> int | None:
    if spec.positive_label is not None:
        if spec.positive_label in labels:
            return labels.index(spec.positive_label)
        wanted = {_spelling(spec.positive_label)}
        if isinstance(spec.positive_label, bool):  # What YAML makes of an unquoted yes or no.
            wanted.add("yes" if spec.positive_label else "no")
        matches = [code for code, label in enumerate(labels) if _spelling(label) in wanted]
        if len(matches) != 1:
            remedy = suggestion(str(spec.positive_label), map(str, labels))
            message = f"{shown(spec.positive_label)} is no label of {shown(spec.target)}. {remedy}"
            raise InvalidInput("positive_label", message)
        return matches[0]
    if len(labels) > 2:
        return None
    usual = [code for code, label in enumerate(labels) if _spelling(label) in (1.0, "true", "yes")]
    return usual[-1] if usual else int(2 * np.count_nonzero(codes) <= len(codes))


def _spelling(label: Label) -> float | str:
    text = str(label).strip().casefold()
    try:
        return float(text)
    except ValueError:
        return text
