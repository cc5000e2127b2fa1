"""What g relies on, and how."""

from foldwise.schemas.base import Label, Value
from foldwise.schemas.notices import Notice


class Importance(Value):
    """How much worse the model predicts held-out rows when a column is shuffled."""

    column: str
    """A column of the dataset, with all the terms that are made of it."""
    importance: float
    """The rise in the job's error. Near 0 or below it, the column does not help."""
    std_error: float | None
    """Its standard error over the rows, or over groups or stretches of time where the job has them."""


class EffectCurve(Value):
    """The model's mean output at each value of a column."""

    label: Label | None
    """The class whose probability this is, or whose score if the model has no probabilities; null for regression."""
    means: list[float]
    """In the order of the effect's `values`."""


class Effect(Value):
    """Partial dependence: what the model predicts on average when every row is given the same value of one column."""

    column: str
    """The column."""
    is_ordered: bool
    """True for numbers and dates, whose values rise; false for levels, the commonest first."""
    values: list[float | str]
    """Values that the column has. Dates are in ISO 8601."""
    curves: list[EffectCurve]
    """One for a number or a positive class, or else one for each of the four largest classes."""


class Reasons(Value):
    """The columns' importances, and the effects of the leading ones."""

    summary: str
    """How they were measured, in plain words."""
    measure: str
    """What an effect's curves show, in plain words."""
    importances: list[Importance]
    """Largest first. Past 128 columns, only those that move the predictions most."""
    effects: list[Effect]
    """For up to six leading columns that help. Free text has no curve."""


class Explanation(Value):
    """Why g says what it does of some rows."""

    base: float
    """The model's mean output on typical training rows."""
    contributions: list[dict[str, float]]
    """For each row, what each column adds to `base`. Past 64 columns, the least are summed as `(other columns)`."""
    explained_label: Label | None = None
    """The class whose probability they add up to, or whose score if there are no probabilities; null for regression."""
    notices: list[Notice] = []
    """What was doubtful in the rows."""
