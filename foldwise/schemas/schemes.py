"""The `validation` part of a spec: how rows are split."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from foldwise.schemas.base import Value, optional

Folds = Annotated[int, Field(ge=2, le=100_000)]
Repeats = Annotated[int, Field(ge=1, le=1_000)]
Rows = Annotated[int, Field(ge=1, le=2**31)]


def _apart_from_zero(given: Any) -> Any:
    """The number 0 equals False, and would pass for it."""
    return "0" if given == 0 and given is not False else given


Off = Annotated[Literal[False], BeforeValidator(_apart_from_zero)]


class SpecPart(Value):
    """A misspelt key is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")


class VFold(SpecPart):
    """scikit-learn's `KFold` or `StratifiedKFold`, or their repeated or grouped forms."""

    scheme: Literal["vfold"] = "vfold"
    """V-fold cross validation."""
    folds: Folds = 10
    """V, the number of folds."""
    repeats: Repeats = 1
    """How often to deal the folds anew."""
    shuffle: bool = True
    """Whether to shuffle the rows first."""
    stratify: bool | None = None
    """Whether each fold keeps the classes' shares; true for classification unless given."""


class RandomSubset(SpecPart):
    """What the schemes that hold out a subset of K rows share."""

    size: Rows | None = None
    """K, how many rows validate (groups, with a `group_column`)."""
    fraction: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The share that validates, in place of `size`; 0.2 unless either is given."""
    stratify: bool | None = None
    """Whether both sides keep the classes' shares; true for shuffled classification unless given."""


class Holdout(RandomSubset):
    """One split: scikit-learn's `train_test_split`."""

    scheme: Literal["holdout"]
    """A single validation set."""
    shuffle: bool = True
    """Whether to shuffle the rows first; if not, the last K validate."""
    train_size: Rows | None = optional()
    """How many of the other rows, drawn at random, candidates are fitted to. The final model has all rows."""


class MonteCarlo(RandomSubset):
    """scikit-learn's `ShuffleSplit` or `StratifiedShuffleSplit`."""

    scheme: Literal["monte_carlo"]
    """Repeated random validation sets."""
    repeats: Repeats = 10
    """How many to draw."""


class LeaveOneOut(SpecPart):
    """One row at a time, or one group at a time."""

    scheme: Literal["loo"]
    """Leave-one-out."""
    sample: Rows | None = None
    """Leave out only this many, drawn at random."""


class TimeSeries(SpecPart):
    """scikit-learn's `TimeSeriesSplit` over the distinct times: the past trains, the future validates."""

    scheme: Literal["time_series"]
    """Forward validation."""
    folds: Folds = 5
    """How many stretches of time validate."""
    time_column: str | Off | None = None
    """A date or number column, or false for the rows' order. Unless given, the table's date column if it has one."""
    gap: Annotated[int, Field(ge=0, le=2**31)] = 0
    """How many distinct times to skip between training and validation."""


class Backtest(SpecPart):
    """For a `forecast`: from each origin, the horizon after it is forecast from all that came before."""

    scheme: Literal["backtest"]
    """Rolling origins, a horizon apart."""
    folds: Annotated[int, Field(ge=1, le=1_000)] | None = None
    """How many origins; unless given, up to 10, and fewer for many or short series."""


class Predefined(SpecPart):
    """Folds that the table itself gives."""

    scheme: Literal["predefined"]
    """A fold for each distinct value of a column."""
    column: str
    """That column."""


def _with_default_scheme(validation: Any) -> Any:
    return {"scheme": "vfold", **validation} if isinstance(validation, dict) else validation


Scheme = VFold | Holdout | LeaveOneOut | MonteCarlo | TimeSeries | Backtest | Predefined
Validation = Annotated[Scheme, Field(discriminator="scheme"), BeforeValidator(_with_default_scheme)]
