"""What the model relies on, and how."""

from typing import Literal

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
    """Why the model says what it does of some rows."""

    base: float
    """The model's mean output on typical training rows."""
    contributions: list[dict[str, float]]
    """For each row, what each column adds to `base`. Past 64 columns, the least are summed as `(other columns)`."""
    explained_label: Label | None = None
    """The class whose probability they add up to, or whose score if there are no probabilities; null for regression."""
    notices: list[Notice] = []
    """What was doubtful in the rows."""


CoefficientScale = Literal["target", "log", "log1p", "sqrt", "log_odds", "score"]


class Coefficient(Value):
    """One term of a linear model."""

    term: str
    """Such as `age`, `smoker = yes` or `(intercept)`."""
    column: str | None
    """The column that it is made of; null for the intercept."""
    level: str | None
    """For a category, the level."""
    reference: str | None
    """The level that it is compared with."""
    label: Label | None
    """For classes, the label that it speaks for."""
    coefficient: float
    """The change on the model's `scale` for one more unit of the column, or for `level` in place of `reference`."""
    odds_ratio: float | None
    """On the scale `log_odds`, the factor by which that multiplies the label's odds."""
    ratio: float | None
    """On the scale `log`, the factor by which it multiplies the prediction; on `log1p`, the sum in the `note`."""


class Coefficients(Value):
    """A linear model in its columns' own units."""

    scale: CoefficientScale
    """What its terms add up to: the target or a function of it, or a label's log-odds or score."""
    note: str
    """How to read them."""
    count: int
    """How many terms have a coefficient that is not 0, the intercept not counted."""
    terms: list[Coefficient]
    """For each label, the intercept and those terms, in the order of the columns. Past 1,000, the rest are left out."""
