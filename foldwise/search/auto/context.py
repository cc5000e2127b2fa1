"""All that `auto` knows of a job before any fit, and which candidates that allows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.candidates.blocks import expand
from foldwise.errors import InvalidInput
from foldwise.learners import learner_of
from foldwise.metrics.target import Target
from foldwise.planning.feasibility import obstacle
from foldwise.planning.job_data import JobData
from foldwise.planning.resamplings import Resampling
from foldwise.preprocessing.categories import FEW_LEVELS, category_counts
from foldwise.preprocessing.registry import with_step_defaults, without_inactive_steps
from foldwise.schemas.base import Params
from foldwise.schemas.limits import Limits
from foldwise.schemas.schemes import TimeSeries
from foldwise.schemas.spec import Spec
from foldwise.search.auto.monotone import keeping_monotone
from foldwise.search.auto.units import Units
from foldwise.solvers import JobShape

MOST_TERMS = 1_000
"""Of a wider table, the terms with the highest F statistic are kept."""
_MOST_BYTES = 2**31
"""One fit is kept well within a worker's memory, whatever the limit."""
_MOST_KEPT_VALUES = 10**6
"""A sparse value counts twice, since it is slower to reach."""
_ROWS_A_LEVEL = 50
_CATEGORY_KEYS = ("one_hot_max_size", "min_data_per_group", "cat_smooth", "cat_l2")


@dataclass(frozen=True)
class AutoContext:
    spec: Spec
    shape: JobShape
    target: Target
    limits: Limits
    independent_rows: int
    """The groups, or without groups the rows."""

    @classmethod
    def of(cls, job_data: JobData, resampling: Resampling) -> "AutoContext":
        groups, shape = resampling.structure.groups, resampling.shape
        independent = shape.rows if groups is None else len(np.unique(groups))
        return cls(job_data.spec, shape, job_data.target, job_data.plan.limits, independent)

    @property
    def is_regression(self) -> bool:
        return not self.shape.classes

    @cached_property
    def is_skewed(self) -> bool:
        """Whether the target is an amount with a long upper tail, which a logarithm would tame."""
        y = self.target.y
        return self.is_regression and y.min() >= 0 and bool(np.mean((y - y.mean()) ** 3) > 0.8 * y.std() ** 3)

    @cached_property
    def logarithm(self) -> str:
        """The `target_transform` for a skewed target. On values far below 1, ln(1 + y) is next to y itself."""
        return "log1p" if np.median(self.target.y[self.target.y > 0]) >= 1 else "log"

    @property
    def is_in_time_order(self) -> bool:
        return isinstance(self.spec.validation, TimeSeries)

    @property
    def has_many_levels(self) -> bool:
        return max(self.shape.kinds.level_counts.values(), default=0) > FEW_LEVELS

    @cached_property
    def texts(self) -> dict[str, float]:
        """The mean length of each text, or none if all are categories whose levels have rows enough of their own."""
        kinds, rows = self.shape.kinds, self.shape.rows
        has_rare_levels = any(kinds.level_counts.get(name, rows) * _ROWS_A_LEVEL > rows for name in kinds.texts)
        return kinds.texts if has_rare_levels else {}

    @property
    def is_mostly_text(self) -> bool:
        return sum(self.texts.values()) > 10 * (self.shape.numbers + len(self.shape.kinds.level_counts))

    @property
    def is_only_text(self) -> bool:
        kinds = self.shape.kinds
        return bool(self.texts) and not (self.shape.numbers or kinds.level_counts or kinds.dates)

    @property
    def is_wide(self) -> bool:
        return self.shape.numbers + len(self.shape.kinds.level_counts) > MOST_TERMS

    def steps(self, text: str) -> Params:
        """The keys that make features of every kind of column that the table has."""
        wanted = {
            "dates": self.shape.kinds.dates and "parts",
            "text": self.texts and text,
            "text_counts": text == "svd" and max(self.texts.values(), default=0) > 30,
            "ngrams": self.shape.rows * sum(self.texts.values()) > 1.5e6 and "words",
            "select": self.is_wide and MOST_TERMS,
        }
        return {key: value for key, value in wanted.items() if value}

    def candidates(self, block: Params) -> list[Params]:
        """The block's candidates, or none if the job, its limits or the installed learners rule them out.

        Steps that are at their defaults, or make no difference on this table, are left out. So no candidate is tried
        twice under two spellings, and the solvers that know few steps can take it.
        """
        defaults, block = with_step_defaults({}), self._without_runaway_predictions(keeping_monotone(block, self.spec))
        block = {key: value for key, value in block.items() if key not in defaults or value != defaults[key]}
        if not category_counts(defaults | block, self.shape.kinds):
            block = {key: value for key, value in block.items() if key not in _CATEGORY_KEYS}
        try:
            found = expand([block], self.shape.task, self.limits.max_candidates)
        except InvalidInput:
            return []
        found = [self._units.converted(without_inactive_steps(each, self.shape)) for each in found]
        return found if all(map(self._is_allowed, found)) else []

    def is_slow_to_predict(self, params: Params) -> bool:
        """Whether comparing a new row with every training row would take over about a millisecond."""
        size = self.shape.size(params)
        return self.shape.rows * size.entries * (1 if size.nonzeros is None else 2) > _MOST_KEPT_VALUES

    def _is_allowed(self, params: Params) -> bool:
        if obstacle(params, self.spec, self.shape, self._limits):
            return False
        if params["learner"] == "knn" and self.is_slow_to_predict(params):
            return False
        return not (self.is_regression and learner_of(params).unfit_target(params, self.target.y))

    @cached_property
    def _units(self) -> Units:
        return Units.of(self.target, self.shape.task)

    def _without_runaway_predictions(self, block: Params) -> Params:
        """Undoing a logarithm turns a far-out row's linear score into an absurd prediction, which folds seldom show."""
        extrapolates = learner_of(block).extrapolates and block.get("distribution", "original") == "original"
        extrapolates &= block.get("extrapolation", "allow") == "allow"
        if extrapolates and self.shape.numbers and block.get("target_transform", "none").startswith(("log", "sqrt")):
            return {**block, "distribution": "clipped"}
        return block

    @cached_property
    def _limits(self) -> Limits:
        most = max(_MOST_BYTES, 40 * self.shape.rows * (self.shape.numbers + len(self.shape.kinds.level_counts)))
        return self.limits.model_copy(update={"max_fit_bytes": min(self.limits.max_fit_bytes, most)})
