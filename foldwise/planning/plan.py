"""A spec, checked against a dataset and filled in. It reads the target, the split columns, dates and text."""

from dataclasses import dataclass
from typing import Literal

from foldwise.candidates.blocks import expand
from foldwise.errors import InvalidInput, shown
from foldwise.forecasting.candidates import expand_forecasters
from foldwise.learners import learner_of
from foldwise.learners.registry import plugin_versions
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.metrics.registry import METRICS, needs_of
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Ints
from foldwise.planning.columns import choose_features, dropped_identifiers, merged_levels, with_exact_names
from foldwise.planning.decisions import check_decisions
from foldwise.planning.defaults import with_dates_and_text, with_decisions, with_search
from foldwise.planning.effort import validation_for
from foldwise.planning.embeddings import with_encoder
from foldwise.planning.feasibility import (
    check_fits,
    check_predictions_fit,
    check_scoring,
    check_target_transforms,
    obstacle,
    passes,
)
from foldwise.planning.forecasts import as_series, refuse_forecast_keys, series_shape
from foldwise.planning.monotone import with_monotone
from foldwise.planning.row_time import quick_candidates
from foldwise.planning.structure import structures_of, with_table_date
from foldwise.planning.target import positive_by_rarity, read_target, with_task
from foldwise.planning.trials import count_trials, trial_extremes
from foldwise.preprocessing.arrays import MAX_LEVELS
from foldwise.preprocessing.identifiers import with_identifying
from foldwise.preprocessing.registry import column_types_used, other_steps
from foldwise.resampling.column_kinds import ColumnKinds
from foldwise.resampling.held_back import check_test_part, selection_and_test
from foldwise.resampling.row_structure import RowStructure, UnnamedColumns
from foldwise.resampling.scoring import Scoring
from foldwise.resampling.splits import Splits
from foldwise.resampling.splitters import make_splits, with_defaults
from foldwise.schemas.base import Label, Params, Value, optional
from foldwise.schemas.datasets import Column, Profile
from foldwise.schemas.limits import Limits
from foldwise.schemas.notices import Notice
from foldwise.schemas.spec import Spec
from foldwise.solvers import JobShape
from foldwise.tables import Table
from foldwise.tables.arrays import used_rows

_BASELINE: list[Params] = [{"learner": "constant"}]
FORECAST_BASELINE: Params = {"learner": "seasonal_naive"}


class Plan(Value):
    """With the dataset, it decides every unit and every result."""

    format: Literal[1] = 1
    spec: Spec
    """With every default filled in."""
    candidates: list[Params]
    features: list[str]
    """In the dataset's order."""
    labels: list[Label] | None
    """The target's sorted labels; None for regression."""
    shape: JobShape
    notices: list[Notice]
    splits_hash: str | None = None
    """The splits are made anew whenever they are needed, and checked against it. Release 1.0 stored none."""
    plugins: dict[str, str] = optional({})
    """For each of its learners that is a plug-in, the distribution as `name==version`."""
    limits: Limits = optional(Limits())
    """Candidates that are added during the search keep within them too."""
    unnamed_columns: UnnamedColumns = optional(UnnamedColumns())

    @property
    def group_by(self) -> list[str]:
        """The columns whose equal values make a group; none if the rows are independent."""
        return [self.spec.group_column] if self.spec.group_column else self.unnamed_columns.groups

    @property
    def baseline(self) -> Params:
        """The candidate that the model must beat."""
        return FORECAST_BASELINE if self.spec.forecast else _BASELINE[0]

    @property
    def prediction_format(self) -> PredictionFormat:
        """How its held-out predictions are laid out."""
        return PredictionFormat(self.shape.classes, needs_of(self.spec.metric) == "scores")


def plan_job(spec: Spec, table: Table, limits: Limits | None = None) -> Plan:
    """The job's plan. Raises InvalidInput for a spec that cannot run on this table."""
    return plan_and_split(spec, table, limits)[0]


def plan_and_split(
    spec: Spec, table: Table, limits: Limits | None = None, has_own_metric: bool = False
) -> tuple[Plan, Splits]:
    """The plan and its splits, for a process that goes on to run the job, perhaps with a function as its metric."""
    limits, profile = limits or Limits(), table.profile
    is_metric_open, is_validation_open = spec.metric is None, "validation" not in spec.model_fields_set
    spec = Spec.model_construct(**{name: getattr(spec, name) for name in Spec.model_fields})
    spec = with_exact_names(with_search(spec), profile)
    if spec.forecast:
        return _plan_forecast(spec, table, limits, is_validation_open)
    refuse_forecast_keys(spec)
    spec = with_task(spec, profile.column(spec.target, "target"), limits)
    rows = used_rows(table.data, spec.target)
    target, labels = read_target(spec, table, rows)
    spec, unnamed, on_date = with_table_date(spec, table)
    request = _Request(table, limits, rows, target, labels, is_metric_open, is_validation_open, has_own_metric)
    on_failure: list[Notice] = []
    for found in structures_of(spec, table, rows, target, unnamed, is_validation_open):
        try:
            on_splits = [*on_date, *found.notices(), *on_failure]
            return _plan(request, *found.written_into(spec, table, unnamed), on_splits)
        except InvalidInput as error:
            on_failure = on_failure or [found.why_not_kept(error)]
    return _plan(request, spec, unnamed, on_date + on_failure)


@dataclass(frozen=True)
class _Request:
    """What planning knows before the rows are split."""

    table: Table
    limits: Limits
    rows: Ints
    """The rows that have a target."""
    target: Target
    labels: list[Label] | None
    is_metric_open: bool
    is_validation_open: bool
    has_own_metric: bool


def _plan(request: _Request, spec: Spec, unnamed: UnnamedColumns, on_splits: list[Notice]) -> tuple[Plan, Splits]:
    table, limits, labels, profile = request.table, request.limits, request.labels, request.table.profile
    spec, features, given, extremes, notices = _with_features(spec, profile, limits)
    structure = RowStructure.read(spec, table, request.rows, unnamed)
    selection, test = selection_and_test(spec, request.target, structure)
    target = request.target
    if spec.test:
        target, structure = target.take(selection), structure.take(selection)
    groups = None if structure.groups is None else int(structure.groups.max()) + 1
    if request.is_validation_open and structure.times is None:
        spec = spec.model_copy(update={"validation": validation_for(spec, profile, groups)})
    spec = spec.model_copy(update={"validation": with_defaults(spec, has_groups=bool(groups))})
    if not request.has_own_metric:
        spec, on_metric = with_decisions(spec, target, labels, given + extremes, request.is_metric_open)
        notices += on_metric
    splits = make_splits(spec.validation, target, structure, spec.seed)
    notices += on_splits + _missing_target(spec.target, profile.rows - len(request.rows))
    notices += check_decisions(spec, target, labels, splits) + positive_by_rarity(spec, labels, target)
    notices += check_scoring(Scoring(METRICS[str(spec.metric)], target, splits), labels)
    if spec.test:
        check_test_part(spec, target, request.target.take(test), labels)

    names = [column.name for column in features]
    spec, shape = with_monotone(spec, _shape(features, table, target, splits), profile, names, target)
    shape, on_encoder = with_encoder(spec, shape, profile, given + extremes)
    shape = shape.model_copy(update={"max_row_seconds": spec.max_row_seconds})
    candidates, on_row_time = quick_candidates(given if spec.candidates else _BASELINE, shape)
    notices += on_encoder + on_row_time
    for params in candidates + extremes:
        if refusal := obstacle(params, spec, shape, limits):
            raise refusal
    check_fits(candidates, spec, shape, limits)
    check_target_transforms(candidates + extremes, target)
    notices += merged_levels(candidates + extremes, shape.kinds) + dropped_identifiers(candidates, shape.kinds)
    if spec.nested:
        _check_inner_splits(spec, target, structure, splits)

    positive = None if labels is None or target.positive is None else labels[target.positive]
    spec = spec.model_copy(update={"features": names, "positive_label": positive})
    plan = Plan(
        spec=spec,
        candidates=candidates,
        features=names,
        labels=labels,
        shape=shape,
        notices=notices,
        unnamed_columns=unnamed,
    )
    return _completed(plan, splits, limits, request.rows[test])


def _plan_forecast(spec: Spec, table: Table, limits: Limits, is_validation_open: bool) -> tuple[Plan, Splits]:
    spec, backtests, notices = as_series(spec, table, is_validation_open)
    splits, target, names = backtests.splits, Target(backtests.rows.y, scales=backtests.scales), spec.features or []
    notices += check_decisions(spec, target, None, splits)
    features = [table.profile.column(name, "features") for name in names]
    shape = _shape(features, table, target, splits).model_copy(update={"forecast": series_shape(backtests)})
    candidates = expand_forecasters(spec.candidates or [FORECAST_BASELINE], limits.max_candidates)
    check_fits(candidates, spec, shape, limits)
    plan = Plan(spec=spec, candidates=candidates, features=names, labels=None, shape=shape, notices=notices)
    return _completed(plan, splits, limits)


def _completed(plan: Plan, splits: Splits, limits: Limits, *test_rows: Ints) -> tuple[Plan, Splits]:
    """The plan with all that a worker checks it by, unless its held-out predictions would be too many to keep."""
    count, rows = len(plan.candidates) + count_trials(plan.spec), len(splits.held) * passes(plan.spec, plan.shape)
    check_predictions_fit(count, rows, plan.prediction_format, limits)
    plugins = plugin_versions(plan.spec.candidates or [])
    return plan.model_copy(
        update={"splits_hash": splits.digest(*test_rows), "limits": limits, "plugins": plugins}
    ), splits


def _with_features(
    spec: Spec, profile: Profile, limits: Limits
) -> tuple[Spec, list[Column], list[Params], list[Params], list[Notice]]:
    """The spec with its blocks filled in, the features, its `_candidates`, and notices of the columns left out."""
    given, extremes = _candidates(spec, limits)
    filled = with_dates_and_text(spec, choose_features(spec, profile, {"date", "text"})[0], limits)
    if filled is not spec:
        given, extremes = _candidates(filled, limits)
    stated = given + extremes
    used_types = {kind for params in stated if other_steps(params) for kind in column_types_used(params)}
    features, notices = choose_features(spec, profile, {"date", "text"} if spec.auto else used_types)
    if not features and (not stated or any(learner_of(params).reads_features for params in stated)):
        causes = " ".join(notice.message for notice in notices[:3]) or "Name at least one beside the target."
        raise InvalidInput("features", f"no column is left to predict from. {causes}")
    return filled, features, given, extremes, notices


def _candidates(spec: Spec, limits: Limits) -> tuple[list[Params], list[Params]]:
    """The listed candidates, and those that stand for the blocks with `trials`."""
    listed = expand(spec.candidates or [], spec.task or "regression", limits.max_candidates)
    return listed, trial_extremes(spec, len(listed), limits)


def split_shape(splits: Splits) -> dict[str, int | bool]:
    """The part of a JobShape that the splits decide."""
    held = round(len(splits.held) / len(splits))
    return {
        "rows": splits.rows,
        "train": splits.rows - held if splits.training is None else len(splits.train(len(splits) // 2)),
        "held": held,
        "splits": len(splits),
        "complement": splits.training is None,
        "single_rows": splits.single_rows,
    }


def _shape(features: list[Column], table: Table, target: Target, splits: Splits) -> JobShape:
    numbers = [column for column in features if column.type == "number"]
    kinds = with_identifying(ColumnKinds.of(features, table.data), table.data)
    return JobShape.model_validate(
        {
            **split_shape(splits),
            "numbers": len(numbers),
            "levels": sum(min(count, MAX_LEVELS) for count in kinds.level_counts.values()),
            "kinds": kinds,
            "incomplete": any(column.missing for column in numbers),
            "classes": target.classes,
            "weighted": target.weights is not None,
        }
    )


def _missing_target(name: str, count: int) -> list[Notice]:
    message = f"{shown(name)} is missing in {count:,} of the rows, so those are neither trained on nor scored."
    return [Notice(code="missing_target", message=message, column=name)] if count else []


def _check_inner_splits(spec: Spec, target: Target, structure: RowStructure, splits: Splits) -> None:
    for split in range(len(splits)):
        train = splits.train(split)
        try:
            inner = make_splits(spec.validation, target.take(train), structure.take(train), spec.seed)
            check_scoring(Scoring(METRICS[str(spec.metric)], target.take(train), inner), None)
        except InvalidInput as error:
            message = f"the {len(train):,} training rows of split {split} cannot be split again: {error.message}"
            raise InvalidInput("nested", message) from None
