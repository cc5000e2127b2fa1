"""All that is known of a model without unpickling it."""

from foldwise.model.recipe import ModelRecipe
from foldwise.schemas.base import Direction, Label, Params, Value, optional
from foldwise.schemas.datasets import Column, Profile
from foldwise.schemas.forecasts import Forecast
from foldwise.schemas.limits import Limits
from foldwise.schemas.model_card import Retained
from foldwise.schemas.results import OutOfSample, Result
from foldwise.tables.cleanup.totals import label_of

FORMAT_VERSION = 1


class Validation(Value):
    """What the search found of a model, for its card."""

    metric: str
    e_out: OutOfSample
    baseline: float | None
    best_index: int
    best_params: Params

    @classmethod
    def of(cls, result: Result) -> "Validation":
        return cls(
            metric=result.metric,
            e_out=result.e_out,
            baseline=result.baseline,
            best_index=result.best.index,
            best_params=result.best.params,
        )


class Description(Value):
    """What a model reads, what it is made of and what it answers."""

    format_version: int = FORMAT_VERSION
    name: str | None
    target: str
    labels: list[Label] | None
    """The target's sorted labels; None for regression."""
    has_probabilities: bool
    positive_label: Label | None
    weight_column: str | None
    monotone: dict[str, Direction] | None = None
    """The constraints that the model was fitted under."""
    profile: Profile
    """The training table's profile, as `input_schema` leaves it. New rows are read by it."""
    inputs: list[str]
    """The columns that the model reads, in the training table's order."""
    required: list[str]
    """The columns that new rows must have. A constant reads none, but a file's header is found by its names."""
    limits: Limits
    """The job's limits, which hold for new rows too."""
    recipe: ModelRecipe
    rows: int
    """The number of rows that the model was fitted to."""
    entries: int
    """The number of values that the widest member's learner reads for one row."""
    versions: dict[str, str]
    """The libraries that made the model."""
    forecast: Forecast | None = optional()
    """Set if the model is a `Forecaster`."""
    validation: Validation | None = None
    """None until the job has ended. A job stores its model before that, and keeps these facts in its result."""

    retained: list[Retained] | None = None
    """What the model holds of its training rows, if it was saved with its graph. Otherwise its members are asked."""

    @property
    def input_columns(self) -> list[Column]:
        by_name = {column.name: column for column in self.profile.columns}
        return [by_name[name] for name in self.inputs]


def input_schema(profile: Profile, kept: set[str]) -> Profile:
    """The profile without its sample rows, and without the levels of columns, such as names, that are not `kept`.

    A level such as "Total" stays, since it tells the reader that a row which has it is a case and not a sum.
    """
    columns = [
        column
        if column.name in kept
        else column.model_copy(
            update={
                "levels": [level for level in column.levels if label_of([level.value])],
                "spelling": column.spelling.model_copy(update={"merged": {}}),
            }
        )
        for column in profile.columns
    ]
    return profile.model_copy(update={"columns": columns, "first_rows": [], "notices": []})
