"""A model's error on new rows that have a target."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.analysis.judged_rows.fair_rows import fair_rows
from foldwise.analysis.judged_rows.mistaken_tests import require_same_labels, require_same_scale, require_some_input
from foldwise.analysis.training_record import Familiarity, TrainingRecord
from foldwise.caller_input.name_matching import folded_name
from foldwise.data_checks.equal_rows import Mask
from foldwise.errors import InvalidInput, shown
from foldwise.metrics.function import ErrorFunction, FunctionMetric
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.metrics.registry import Metric
from foldwise.metrics.target import Target
from foldwise.model import Model
from foldwise.model.forecaster import Forecaster
from foldwise.model.predicted import Predicted
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.decisions import metric_of, other_metrics
from foldwise.planning.job_data import JobData
from foldwise.planning.target import read_weights
from foldwise.schemas.base import finite_or_none, label_text
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Evaluation
from foldwise.schemas.retraining import KnownGroups
from foldwise.schemas.schemes import TimeSeries
from foldwise.schemas.spec import Spec
from foldwise.stats.evaluation import e_test_interval
from foldwise.tables import Expected, NewRows, conform_table, names_of
from foldwise.tables.arrays import codes_among, floats, used_rows


@dataclass(frozen=True)
class TrainedModel:
    """A model with the record of its training rows: all that a test needs, with no job and no table."""

    model: Model
    record: TrainingRecord
    function: ErrorFunction | None = None
    """The caller's own metric, if the job had one."""

    @classmethod
    def of(cls, job_data: JobData, model: Model) -> Self:
        return cls(model, TrainingRecord.of(job_data, model.expected.names), job_data.function)

    @property
    def spec(self) -> Spec:
        return self.record.trained.spec

    @property
    def expected(self) -> Expected:
        """What a test set must hold."""
        return Expected(self.record.trained.profile, self.model.expected.names).in_test(self.spec.target)

    @cached_property
    def metrics(self) -> list[Metric]:
        """The job's own, and then the others that it reports."""
        spec, labels = self.spec, self.model.labels
        own = FunctionMetric.of(self.function, labels) if self.function else metric_of(str(spec.metric), spec, labels)
        return [own, *(metric_of(name, spec, labels) for name in other_metrics(spec))]

    @property
    def prediction_format(self) -> PredictionFormat:
        return self.record.trained.prediction_format


@dataclass(frozen=True)
class ScoredRows:
    """A model's predictions of the rows of a test set that have a target."""

    target: Target
    predictions: Floats
    """[1, width, rows]"""
    groups: Ints | None
    times: Ints | None
    covered: Mask | None
    """Whether each row's target is in its interval or set, if the model gives those."""
    notices: list[Notice]

    def take(self, kept: Mask) -> Self:
        rows = np.flatnonzero(kept)
        arrays: dict[str, Any] = {
            name: array[..., rows] for name, array in vars(self).items() if isinstance(array, np.ndarray)
        }
        return replace(self, target=self.target.take(rows), **arrays)


def evaluate(trained: TrainedModel, other: NewRows) -> Evaluation:
    """The error on those of the rows that the model was not trained on."""
    scored, familiarity = scored_rows(trained, other)
    kept, notices = fair_rows(familiarity)
    found, known_groups = evaluation_of(trained, scored.take(kept)), None
    if (known := familiarity.known_group & ~familiarity.seen & ~kept).any():
        with suppress(InvalidInput):  # These few rows may have no error by this metric.
            known_groups = KnownGroups.model_validate(evaluation_of(trained, scored.take(known)), from_attributes=True)
    more = {"notices": notices + found.notices, "left_out": int((~kept).sum()), "known_groups": known_groups}
    return found.model_copy(update=more)


def evaluation_of(trained: TrainedModel, scored: ScoredRows) -> Evaluation:
    """The error on all these rows, whatever the model knows of them."""
    (own, *others), arrays = trained.metrics, (scored.target, scored.predictions)
    if not np.isfinite(e_test := own.error(*arrays)[0]):
        raise InvalidInput("dataset_id", f"these rows have no finite {shown(own.name)}. Test on more rows.")
    if scored.target.classes > len(trained.model.labels or ()):  # An unknown label has no probability, score or cost.
        others = [metric for metric in others if _scores_any_label(metric)]
    ends, quoted = {}, {}
    for metric in (own, *others):
        ends[metric.name] = e_test_interval(metric, *arrays, scored.groups, scored.times, trained.spec.seed)
        quoted[metric.name] = metric.quoted(finite_or_none(metric.error(*arrays)[0]), *ends[metric.name][:2])
    low, high, notices = ends[own.name]
    return Evaluation(
        e_test=e_test,
        low=low,
        high=high,
        rows=len(scored.target.y),
        notices=scored.notices + notices,
        metrics=quoted,
        covered=None if scored.covered is None else float(np.average(scored.covered, weights=scored.target.weights)),
    )


def scored_rows(trained: TrainedModel, other: NewRows) -> tuple[ScoredRows, Familiarity]:
    """The predictions, and what the model knows of each row. Weights, groups and times count if the rows have them."""
    model, spec, described = trained.model, trained.spec, trained.record.trained
    weight = [name for name in [spec.weight_column] if name and folded_name(name) in map(folded_name, names_of(other))]
    data, notices = conform_table(other, described.profile, list(dict.fromkeys([*described.read, *weight])))
    # New groups are what a test should have.
    notices = [notice for notice in notices if notice.column != spec.group_column or notice.code == "stray_cells"]
    if not len(rows := used_rows(data, spec.target)):
        raise InvalidInput("dataset_id", f"no row has a value of {shown(spec.target)}. Use predictions instead.")
    if skipped := len(data) - len(rows):
        message = f"{shown(spec.target)} is missing in {skipped:,} of the rows, so those are not scored."
        notices.append(Notice(code="missing_target", message=message, column=spec.target))
        data = data.take(rows)
    require_some_input(data.select(model.expected.names))
    target = _target(trained, data, notices)
    held = model.scores(data, trained.prediction_format, "dataset_id")
    require_same_scale(described, target.y, held[0])
    familiarity, times = trained.record.familiarity(other, rows, data), None
    if isinstance(spec.validation, TimeSeries):  # Without its column, the rows' order stands for the time.
        times = np.unique(rows if familiarity.times is None else familiarity.times, return_inverse=True)[1]
    if isinstance(model, Forecaster):
        scales, periods = model.fitted.scales_and_periods(data)
        target, times = replace(target, scales=scales), np.unique(periods, return_inverse=True)[1]
    if spec.group_column and familiarity.groups is None:
        message = f"This table has no {shown(spec.group_column)}, so its groups cannot be told from the known ones."
        notices.append(Notice(code="groups_not_given", message=message, column=spec.group_column))
    covered = _covered(trained, data, target, held)
    return ScoredRows(target, held[None], familiarity.groups, times, covered, notices), familiarity


def _scores_any_label(metric: Metric) -> bool:
    return metric.needs == "predictions" and metric.name != "cost"


def _covered(trained: TrainedModel, data: pa.Table, target: Target, held: Floats) -> Mask | None:
    labels = trained.model.labels
    probabilities = trained.prediction_format.by_class(held, True).T if labels else None
    predicted = trained.model.bounded(Predicted(labels, held[0], probabilities), data)
    if predicted.in_set is not None:
        return np.asarray((predicted.in_set & (target.y[:, None] == np.arange(len(labels or ())))).any(axis=1))
    if predicted.ends is not None:
        return np.asarray((predicted.ends[:, 0] <= target.y) & (target.y <= predicted.ends[:, 1]))
    return None


def _target(trained: TrainedModel, data: pa.Table, notices: list[Notice]) -> Target:
    spec, labels, weights = trained.spec, trained.model.labels, None
    if spec.weight_column in data.column_names:
        weights = read_weights(data[spec.weight_column], str(spec.weight_column))
    elif spec.weight_column:
        message = f"This table has no {shown(spec.weight_column)}, so the test is unweighted, unlike the validation."
        notices.append(Notice(code="unweighted_test", message=message, column=spec.weight_column))
    column = data[spec.target]
    if labels is None:
        return Target(floats(column), weights)
    if pa.types.is_string(column.type):
        texts = pc.utf8_lower(column) if isinstance(labels[0], bool) else column
        codes = codes_among(texts, pa.array(map(label_text, labels), pa.string()))
    else:
        codes = codes_among(pa.chunked_array([floats(column)]), pa.array([float(label) for label in labels]))
    if len(unknown := np.flatnonzero(codes == len(labels))):
        require_same_labels(trained.record.trained, labels, column, codes)
        example, metric = shown(column[unknown[0]].as_py()), trained.metrics[0]
        seen = f"{len(unknown):,} of the rows have a label that the model never saw, such as {example}"
        if not _scores_any_label(metric):
            raise InvalidInput("dataset_id", f"{seen}, so they have no {shown(metric.name)}. Remove them.")
        notices.append(Notice(code="unknown_label", message=f"{seen}. They count as mistakes.", column=spec.target))
    return Target(codes, weights, len(labels) + bool(len(unknown)), trained.record.trained.positive)
