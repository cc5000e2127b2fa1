"""The `forecast` part of a spec, and what a result says of a forecast."""

from typing import Annotated, Literal

from pydantic import Field

from foldwise.schemas.base import Value
from foldwise.schemas.schemes import SpecPart

Names = Annotated[list[str], Field(max_length=200)]
Season = Annotated[int, Field(ge=1, le=100_000)]


class Forecast(SpecPart):
    """Predict the target's next values in each series, from its past."""

    time_column: str
    """A column of dates, or of whole numbers that count periods."""
    horizon: Annotated[int, Field(ge=1, le=2_000)]
    """How many periods ahead to forecast."""
    series: Names = Field(default_factory=list)
    """The columns that name a series, such as the shop and the product; none if the table is one series."""
    known: Names = Field(default_factory=list)
    """The columns whose future values will be given. Any other is used only as it stood when the forecast was made."""
    seasons: Annotated[list[Season], Field(min_length=1, max_length=2)] | None = None
    """The periods in a season, and in a longer one; `[1]` for none. Unless given, they follow from the frequency."""


class Frequency(Value):
    """The spacing of a table's times."""

    unit: Literal["number", "microsecond", "weekday", "month"]
    """What is counted. `weekday` leaves out Saturdays and Sundays."""
    every: int
    """How many units make a period."""
    offset: int
    """The units from zero, or from the start of 1970, to period 0."""
    within: int = 0
    """The microseconds from the start of a month or a weekday to its time; from the month's end if negative."""


class Band(Value):
    """A forecast's interval. Each end is the forecast plus a multiple of its series' scale × step ** `growth`."""

    below: float
    """The multiple for the low end."""
    above: float
    """The multiple for the high end."""
    growth: float
    """How fast the interval widens with the step."""


class SeriesError(Value):
    """The backtest error of one series."""

    series: dict[str, str]
    """The value of each column that names it."""
    error: float
    """The model's."""
    baseline: float
    """The seasonal naive forecast's."""


class StepError(Value):
    """The backtest error at one distance from the origin."""

    step: int
    """How many periods ahead, from 1."""
    error: float
    """The model's."""
    baseline: float
    """The seasonal naive forecast's."""


class ForecastErrors(Value):
    """A forecaster's backtests, by the job's metric. Its members were chosen on them, so they run a little low."""

    frequency: str
    """The length of a period, such as `1 day`."""
    series: int
    """How many series the table has."""
    by_step: list[StepError]
    """The nearest step first."""
    by_series: list[SeriesError]
    """The 100 series with the largest error, the worst first."""
