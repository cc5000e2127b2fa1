"""What a job predicts: its task, labels, weights and metric."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.metrics.registry import METRICS
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Label, Task, label_text
from foldwise.schemas.datasets import Column
from foldwise.schemas.decisions import ThresholdGoal
from foldwise.schemas.limits import Limits
from foldwise.schemas.notices import Notice
from foldwise.schemas.spec import Spec
from foldwise.tables import Table
from foldwise.tables.arrays import as_labels, cells, coded, floats

_FEW_CLASSES = 20
_YES = (1.0, "true", "yes")
_YES_AND_NO = ({"y", "n"}, {"t", "f"})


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
    metric = known_metric(spec.metric or _default_metric(spec, task), task, "metric")
    if task == "regression" and spec.positive_label is not None:
        raise InvalidInput("positive_label", "a regression has no labels. Remove it, or set `task`.")
    return spec.model_copy(update={"task": task, "metric": metric})


def _default_metric(spec: Spec, task: Task) -> str:
    if task == "regression":
        return "mse" if spec.quantile is None else "pinball"
    if spec.costs is not None:
        return "cost"
    return "average_precision" if isinstance(spec.threshold, ThresholdGoal) else "error_rate"


def known_metric(name: str, task: Task, field: str) -> str:
    """The name, if it is that of a metric for the task."""
    suitable = [known.name for known in METRICS.values() if known.task == task]
    if name not in METRICS:
        raise InvalidInput(field, f"{shown(name)} is unknown. {suggestion(name, suitable)}")
    if name not in suitable:
        message = f"{shown(name)} is for {METRICS[name].task}, and this job's task is {task}."
        raise InvalidInput(field, f"{message} {suggestion('', suitable)} Or set `task`.")
    return name


def read_target(spec: Spec, table: Table, rows: Ints) -> tuple[Target, list[Label] | None]:
    """The target of the used rows, and the sorted labels."""
    column, weights = cells(table.data, spec.target, rows), None
    if spec.weight_column is not None:
        weights = read_weights(cells(table.data, spec.weight_column, rows), spec.weight_column)
    if spec.task == "regression":
        return Target(floats(column), weights), None
    if spec.defaults > 1:
        column = as_labels(column, table.profile.column(spec.target, "target"))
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


def code_of(given: Label, labels: list[Label], target: str, field: str) -> int:
    """The place among the labels of one that a spec names, whatever its case, and as text or as a number."""
    if given in labels:
        return labels.index(given)
    spelt = _spelling(given)
    # YAML makes a boolean of an unquoted yes or no.
    for wanted in ([spelt], {"true": ["yes", "y", 1.0], "false": ["no", "n", 0.0]}.get(str(spelt), [])):
        if len(matches := [code for code, label in enumerate(labels) if _spelling(label) in wanted]) == 1:
            return matches[0]
    remedy = suggestion(label_text(given), map(label_text, labels))
    raise InvalidInput(field, f"{shown(given)} is no label of {shown(target)}. {remedy}")


def positive_by_rarity(spec: Spec, labels: list[Label] | None, target: Target) -> list[Notice]:
    """Say which label is the positive one, where that matters and nothing but its rarity chose it."""
    if labels is None or target.positive is None or spec.positive_label is not None or _yes(labels) is not None:
        return []
    uses = [f"{shown(name)} scores" for name in [str(spec.metric), *(spec.also or [])] if METRICS[name].of_one_class]
    uses = ["`monotone` constrains the probability of"] * bool(spec.monotone) + uses
    if not (uses := uses + ["The threshold flags"] * bool(spec.threshold)):
        return []
    message = (
        f"{uses[0]} the class {shown(labels[target.positive])}, since it is no commoner than "
        f"{shown(labels[1 - target.positive])}. Set `positive_label` to confirm that, or to choose the other."
    )
    return [Notice(code="positive_label", message=message, column=spec.target)]


def _positive(spec: Spec, labels: list[Label], codes: Ints) -> int | None:
    if spec.positive_label is not None:
        return code_of(spec.positive_label, labels, spec.target, "positive_label")
    if len(labels) > 2:
        return None
    return int(2 * np.count_nonzero(codes) <= len(codes)) if (yes := _yes(labels)) is None else yes


def _yes(labels: list[Label]) -> int | None:
    """The one of two labels that means yes. A lone Y or T may stand for any word."""
    spelt = [_spelling(label) for label in labels]
    yeses = ("y", "t") if set(spelt) in _YES_AND_NO else _YES
    return next((code for code in (1, 0) if spelt[code] in yeses), None)


def _spelling(label: Label) -> float | str:
    text = str(label).strip().casefold()
    try:
        return float(text)
    except ValueError:
        return text
