"""The sizes of a job, from which its costs are estimated."""

from functools import cached_property
from math import ceil

from foldwise.forecasting.costs import SeriesShape
from foldwise.learners import FitSize, learner_of
from foldwise.preprocessing.builder import Preprocessing
from foldwise.preprocessing.polynomial import Transform
from foldwise.preprocessing.step import FeatureShape, Width
from foldwise.schemas.base import Params, Task, optional


class JobShape(FeatureShape):
    """What is known of a job without reading its features. Groups and units depend on nothing else."""

    train: int
    """Rows that a typical split trains on."""
    held: int
    """Rows that a typical split validates."""
    splits: int
    complement: bool
    """Whether each split trains on all the rows that it does not validate."""
    single_rows: bool
    """Whether each split validates one row."""
    incomplete: bool
    """Whether a number has missing values."""
    weighted: bool
    forecast: SeriesShape | None = optional()
    max_row_seconds: float | None = optional()
    """The spec's."""

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def has_many_rows(self) -> bool:
        """Whether a budget buys only a few boosting fits."""
        return self.train > 50_000

    def transform(self, params: Params) -> Transform:
        return Transform.of(params, self.numbers)

    def preprocessing(self, params: Params) -> Preprocessing:
        """Equal for candidates that see the same z."""
        return Preprocessing.of(params, self)

    def width(self, params: Params) -> Width:
        if (steps := self.preprocessing(params)) not in self._widths:
            self._widths[steps] = steps.width(self)
        return self._widths[steps]

    def size(self, params: Params) -> FitSize:
        """How large one fit of the candidate is."""
        width = self.width(params)
        nonzeros = ceil(width.nonzeros) if self.preprocessing(params).is_sparse else None
        terms = (width.terms, self.classes, width.levels, nonzeros, width.categorical)
        return FitSize(self.train, self.held, *terms, is_monotone=bool(self.kinds.monotone))

    def fit_seconds(self, params: Params) -> float:
        """Roughly the time of one plain fit of the candidate."""
        if self.forecast:
            return self.forecast.seconds(params)
        return learner_of(params).seconds(self.size(params), params)

    def fold_seconds(self, params: Params) -> float:
        """Roughly the time to make one fold's z."""
        if self.forecast:
            return 0
        width = self.width(params)
        return 1.5e-3 + width.fixed_seconds + (self.train + self.held) * width.seconds

    def refit_ratio(self, params: Params) -> float:
        """How many times as long as a split's fit one to all rows takes."""
        if self.train + self.held >= self.rows or not self.has_many_rows or self.forecast:
            return self.rows / self.train
        # Beside a small sample's rows, what a fit costs whatever their number is a large part.
        shapes = self, self.model_copy(update={"train": self.rows})
        split, whole = (shape.fit_seconds(params) + shape.fold_seconds(params) for shape in shapes)
        # A margin for the largest tables: on ten million rows, a fit takes longer for each row than on a sample.
        return float(whole / split * max(1, self.rows / max(self.train, 10**6)) ** 0.17)

    @cached_property
    def _widths(self) -> dict[Preprocessing, Width]:
        return {}
