"""The spec: what to predict, which candidates to compare, and how."""

from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, WithJsonSchema, model_validator

from foldwise.schemas.base import Direction, Task
from foldwise.schemas.decisions import Costs, Share, ThresholdGoal
from foldwise.schemas.forecasts import Forecast
from foldwise.schemas.read_options import ReadOptions
from foldwise.schemas.schemes import Off, SpecPart, Validation, VFold

# Planning checks these two against the registries. The OpenAPI document finds them by title, and lists their choices.
Block = Annotated[dict[str, Any], WithJsonSchema({"title": "Block", "type": "object"})]
MetricName = Annotated[str, WithJsonSchema({"title": "MetricName", "type": "string"})]
Diagnostic = Literal["learning_curve", "holdout_curve"]
# Every spec that release 1.0 or 1.1 filled in has these.
_KEYS_OF_RELEASE_1 = {
    *("target", "name", "features", "exclude", "task", "metric", "positive_label", "weight_column", "group_column"),
    *("validation", "candidates", "rule", "seed", "refine", "racing", "nested", "e_in", "diagnostics", "solver"),
}


class HeldBack(SpecPart):
    """The share of the rows to test on. They inform no choice, and the final model then learns from them too."""

    fraction: Share = 0.2
    """Whole groups, the latest times, or else rows at random with the classes in their shares."""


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
    """Unless given, `mse`, `error_rate`, or `balanced_accuracy` where one class dominates. For a score,
    the error is 1 − score."""
    positive_label: bool | int | float | str | None = None
    """The class that a metric such as `f1` scores, and that a threshold flags. Of two: the yes, else the rarer."""
    weight_column: str | None = None
    """A column of weights, for the fit and for each fold's score."""
    group_column: str | Off | None = None
    """A column whose groups each stay on one side of every split, or false if the rows are independent. Unless given,
    groups and copies are looked for."""
    validation: Validation = Field(default_factory=VFold)
    """How rows are split. Unless given, forward in time where the rows call for it, and else at random."""
    test: HeldBack | None = None
    """Rows to keep out of every choice, on which the chosen recipe is then tested."""
    candidates: Annotated[list[Block], Field(min_length=1, max_length=10_000)] | None = None
    """Blocks, each a product of candidates; unless given, the search is automatic."""
    rule: Literal["min", "one_se"] = "min"
    """The best candidate has the lowest validation error, or is the simplest within one standard error of it."""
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
    """Curves of the best candidate's error: over the training rows, and over the holdout's size."""
    solver: Literal["auto", "refit"] = "auto"
    """`refit` shares no work, and fits every candidate on every fold from nothing."""
    time_budget: Annotated[float, Field(gt=0, le=10**8)] | None = None
    """Seconds for the whole job, the final fit included. It ends with the best of the candidates that finished."""
    options: ReadOptions | None = None
    """How to read the table that comes with the spec. A saved spec.json keeps its options here."""
    auto: bool | None = None
    """Whether Foldwise chooses candidates, in rounds; unless given, true for a spec without `candidates`."""
    effort: Literal["quick", "standard", "thorough"] = "standard"
    """How much work `auto` does without a `time_budget`. It counts work, not time, so the job repeats exactly."""
    ensemble: bool | None = None
    """Whether the model may be a weighted mean of several candidates; unless given, as `auto` without `one_se`."""
    also: Annotated[list[MetricName], Field(max_length=30)] | None = None
    """More metrics to report for the model. They play no part in choosing it."""
    quantile: Share | None = None
    """The quantile that the metric `pinball` scores; 0.5 unless given."""
    costs: Costs | None = None
    """`{actual: {predicted: cost}}`, where pairs that are left out cost 0. The metric is then `cost` unless given."""
    threshold: Share | Literal["tune", "bayes"] | ThresholdGoal | Off | None = None
    """The probability from which the model predicts the positive label, or what to tune it for. `bayes` predicts the
    label of least expected cost, and `false` the likeliest. Unless given, it follows the costs."""
    calibrate: bool = False
    """Whether to calibrate the model's probabilities on the held-out predictions."""
    interval: Share | None = None
    """A coverage, such as 0.9. Each prediction then comes with an interval, or for classes with a set of labels."""
    monotone: Annotated[dict[str, Direction], Field(max_length=100_000)] | None = None
    """Numbers with which the prediction, or the probability of the positive label, may only rise or only fall."""
    max_row_seconds: Annotated[float, Field(gt=0, le=10**8)] | None = None
    """The most seconds that the model may take to predict one row, by an estimate that no machine changes."""
    forecast: Forecast | None = None
    """Forecast the target's series, in place of predicting it row by row. The metric is then `mase` unless given."""
    defaults: Literal[1, 2] = 2
    """The major release whose defaults hold. A spec that release 1 filled in is read with 1, and so keeps its sense."""

    @model_validator(mode="before")
    @classmethod
    def _with_its_release(cls, given: Any) -> Any:
        is_filled = isinstance(given, dict) and given.keys() >= _KEYS_OF_RELEASE_1 and given["features"] is not None
        return {"auto": False, **given, "defaults": 1} if is_filled and "defaults" not in given else given

    @property
    def budget_covers_fit(self) -> bool:
        """Whether time is kept back for the final fit. Release 1 did that only under `auto`."""
        return bool(self.time_budget) and (bool(self.auto) or self.defaults > 1)

    @property
    def wants_ensemble(self) -> bool:
        return bool(self.auto) and not self.wants_simple_model if self.ensemble is None else self.ensemble

    @property
    def wants_simple_model(self) -> bool:
        """Whether an automatic search is to end with its simplest good candidate."""
        return bool(self.auto) and self.rule == "one_se" and self.defaults > 1
