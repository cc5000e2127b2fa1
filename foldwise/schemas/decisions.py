"""The parts of a spec, and of a result, that turn the model's scores into decisions."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from foldwise.schemas.base import Value, optional
from foldwise.schemas.schemes import SpecPart

Share = Annotated[float, Field(gt=0, lt=1)]
Cost = Annotated[float, Field(ge=0, le=1e15)]


def _with_text_keys(value: Any) -> Any:
    """JSON has only text for keys, but Python and YAML also have numbers and booleans."""
    return {str(key): item for key, item in value.items()} if isinstance(value, dict) else value


Costs = Annotated[
    dict[str, Annotated[dict[str, Cost], BeforeValidator(_with_text_keys)]], BeforeValidator(_with_text_keys)
]


class ThresholdGoal(SpecPart):
    """One of the two. The threshold then makes the other of precision and recall as high as it can."""

    min_precision: Annotated[float, Field(gt=0, le=1)] | None = optional()
    """The least share of the flagged rows that must be positive."""
    min_recall: Annotated[float, Field(gt=0, le=1)] | None = optional()
    """The least share of the positive rows that must be flagged."""

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if (self.min_precision is None) == (self.min_recall is None):
            raise ValueError("it takes exactly one of `min_precision` and `min_recall`.")
        return self


class EnsembleMember(Value):
    """A candidate that is part of the model."""

    index: int
    """Its number on the leaderboard."""
    weight: float
    """Its share of the model's prediction, or of the model's probabilities. The weights add up to 1."""


class Ensemble(Value):
    """The model as a weighted mean of candidates, each refit on all rows."""

    members: list[EnsembleMember]
    """Heaviest first."""
    e_cv: float
    """The weighted mean's error over the folds. The weights were chosen on those rows, so report `e_out` instead."""


class MetricEstimate(Value):
    """The model's error by one metric, and the figure that people quote."""

    error: float | None
    """Lower is better; for a score it is 1 − score."""
    value: float | None
    """As people quote it: the score, for a metric such as `roc_auc`, and otherwise the error."""
    low: float | None
    """The bottom of the 95% interval of `value`."""
    high: float | None
    """Its top."""


CalibrationMethod = Literal["none", "temperature", "sigmoid", "isotonic"]


class Calibration(Value):
    """How the model's probabilities were calibrated."""

    method: CalibrationMethod
    """The one with the lowest log loss; `none` leaves the probabilities as they were."""
    log_loss: dict[str, float]
    """Each method's log loss on held-out predictions that it was not fitted to."""


class Coverage(Value):
    """What to expect of the model's prediction intervals or prediction sets."""

    asked: float
    """The spec's `interval`."""
    covered: float
    """The share of the scored rows whose target lies in its interval or set."""
    mean_size: float
    """The mean width of their intervals, or the mean number of labels in their sets."""


class PredictionInterval(Value):
    """Where one row's target should lie."""

    low: float
    """The bottom."""
    high: float
    """The top."""


class ThresholdPoint(Value):
    """The held-out predictions, if rows at or above one threshold were flagged. Shares count the rows' weights."""

    threshold: float
    """A probability of the positive label, or a decision score if the model has no probabilities."""
    error: float | None
    """By the job's metric, or by its costs; null for a metric that no threshold changes."""
    precision: float
    """The share of the flagged rows that are positive."""
    recall: float
    """The share of the positive rows that are flagged."""
    false_positive_rate: float
    """The share of the other rows that are flagged."""
    flagged: float
    """The share of all rows that are flagged."""


class ScaleTerm(Value):
    """How one column, or the prediction itself, widens or narrows an interval."""

    column: str | None
    """Null for the prediction."""
    knots: list[float]
    """For a number, the rising values between which the factor's logarithm is interpolated."""
    levels: list[str]
    """For a category, the levels that have a factor, in lower case. Any other has the factor 1."""
    log_factors: list[float]
    """The logarithm of the factor at each knot or level."""
    if_missing: float
    """The same for a missing value."""


class IntervalRule(Value):
    """All that turns the model's answers into intervals, or into sets of labels."""

    terms: list[ScaleTerm] = Field(default_factory=list)
    """A row's scale is the product of their factors."""
    below: float = 0
    """The low end is the prediction plus this many scales."""
    above: float = 0
    """The same for the high end."""
    never_negative: bool = False
    """Whether the ends stop at 0, since no training row's target was below it."""
    holds_prediction: bool = False
    """Whether, with `never_negative`, a prediction below 0 is its own low end, and its high end is measured from 0."""
    least_probability: float = 1
    """For classes, a set has the predicted label and every label with at least this probability."""
