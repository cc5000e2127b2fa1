"""The spec: what to predict, which candidates to compare, and how."""

from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, WithJsonSchema

from foldwise.schemas.base import Task, optional
from foldwise.schemas.decisions import Costs, Share, ThresholdGoal
from foldwise.schemas.read_options import ReadOptions
from foldwise.schemas.schemes import SpecPart, Validation, VFold

# Planning checks these two against the registries. The OpenAPI document finds them by title, and lists their choices.
Block = Annotated[dict[str, Any], WithJsonSchema({"title": "Block", "type": "object"})]
MetricName = Annotated[str, WithJsonSchema({"title": "MetricName", "type": "string"})]
Diagnostic = Literal["learning_curve", "holdout_curve"]


class Spec(SpecPart):
    """Only `target` is required."""

    target: str
    """The column to predict."""
    name: Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")] | None = None
    """A label for the job."""
    features: Annotated[list[str], Field(max_length=100_000)] | None = None
    """The columns to predict from; unless given, all that can be used."""
    exclude: Annotated[list[str], Field(max_length=100_000)] = Field(default_factory=list)
    """Columns to leave out."""
    task: Task | None = None
    """Unless given, `classification` for a category or a target with two values, else `regression`."""
    metric: MetricName | None = None
    """Unless given, `mse` or `error_rate`. For a score, the error is 1 − score."""
    positive_label: bool | int | float | str | None = None
    """The class that a metric such as `f1` scores, and that a threshold flags. Of two: the yes, else the rarer."""
    weight_column: str | None = None
    """A column of weights, for the fit and for each fold's score."""
    group_column: str | None = None
    """A column whose groups each stay on one side of every split."""
    validation: Validation = Field(default_factory=VFold)
    """How rows are split; 10-fold unless given."""
    candidates: Annotated[list[Block], Field(min_length=1, max_length=10_000)] | None = None
    """Blocks, each a product of candidates; unless given, a grid that suits the task and the table's size."""
    rule: Literal["min", "one_se"] = "min"
    """m* has the lowest E_cv, or is the simplest candidate within one standard error of it."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Seeds the splits and the learners."""
    refine: bool = False
    """Whether to try values of the winner's `lambda`, `alpha` or `C` between its neighbours on the grid."""
    racing: bool = False
    """Whether to drop candidates that are clearly worse after a few folds."""
    nested: bool = False
    """Whether to repeat the whole selection on each split's training rows, and validate its winner."""
    e_in: bool = False
    """Whether to report each candidate's error on its own training rows."""
    diagnostics: Annotated[list[Diagnostic], Field(max_length=2)] = Field(default_factory=list)
    """Curves to compute for m*: its error over the training rows, and over the holdout size K."""
    solver: Literal["auto", "refit"] = "auto"
    """`refit` shares no work, and fits every candidate on every fold from nothing."""
    time_budget: Annotated[float, Field(gt=0, le=10**8)] | None = None
    """Seconds after which the job ends with the best of the candidates that have finished."""
    options: ReadOptions | None = optional()
    """How to read the table that comes with the spec. A saved spec.json keeps its options here."""
    auto: bool = optional(False)
    """Whether Foldwise chooses candidates, in rounds. A `time_budget` then covers the whole job, g included."""
    effort: Literal["quick", "standard", "thorough"] = optional("standard")
    """How much work `auto` does without a `time_budget`. It counts work, not time, so the job repeats exactly."""
    ensemble: bool | None = optional()
    """Whether g may be a weighted mean of several candidates; unless given, as `auto`."""
    also: Annotated[list[MetricName], Field(max_length=30)] | None = optional()
    """More metrics to report for g. They play no part in choosing it."""
    quantile: Share | None = optional()
    """The quantile that the metric `pinball` scores; 0.5 unless given."""
    costs: Costs | None = optional()
    """`{actual: {predicted: cost}}`, where pairs that are left out cost 0. The metric is then `cost` unless given."""
    threshold: Share | Literal["tune"] | ThresholdGoal | None = optional()
    """The probability from which g predicts the positive label, or what to tune it for."""
    calibrate: bool = optional(False)
    """Whether to calibrate g's probabilities on the held-out predictions."""
    interval: Share | None = optional()
    """A coverage, such as 0.9. Each prediction then comes with an interval, or for classes with a set of labels."""

    @property
    def wants_ensemble(self) -> bool:
        return self.auto if self.ensemble is None else self.ensemble
