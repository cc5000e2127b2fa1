"""Roughly the time of a forecasting method. It cuts units, so it must not depend on the machine."""

from foldwise.forecasting.across_series import REPEATS
from foldwise.forecasting.each_series import periods_read
from foldwise.forecasting.methods import keys_of, own_params
from foldwise.forecasting.network import BATCH, update_count
from foldwise.forecasting.windows import usual_lags, window_count
from foldwise.learners import FitSize, learner_of
from foldwise.learners.forecasters import FORECASTERS
from foldwise.schemas.base import Params, Value

_LAG_TERMS, _CALENDAR_TERMS = 30, 7


class SeriesShape(Value):
    """The sizes of a job's series."""

    series: int
    cells: int
    length: int
    """That of the median series."""
    seasons: tuple[int, ...]
    horizon: int
    columns: int
    known: int
    never_negative: bool

    def size(self, params: Params) -> FitSize:
        """How large one fit of an ordinary learner is."""
        keys = keys_of(params)
        has_lags = keys["base"] != "mean"
        rows = min(keys["samples"], self.cells * (min(REPEATS, self.horizon) if has_lags else 1))
        return FitSize(rows, self.series * self.horizon, _CALENDAR_TERMS + self.columns + _LAG_TERMS * has_lags, 0)

    def seconds(self, params: Params) -> float:
        """For one fit, and its forecast of every series."""
        name, keys, asked = params["learner"], keys_of(params), self.series * self.horizon
        reading = 1e-3 + 1.5e-8 * self.cells * (1 + 2 * keys.get("log", False))
        if name in ("seasonal_naive", "seasonal_average"):
            return float(reading + 2e-7 * asked * keys.get("cycles", 1))
        if name in ("exponential_smoothing", "theta"):
            length = min(self.length, periods_read(self.seasons[-1 if keys.get("longer") else 0]))
            return float(reading + self.series * (1e-4 + 1e-7 * length if name == "theta" else 2e-4 + 1e-6 * length))
        if name not in FORECASTERS:
            size = self.size(params)
            terms = 6e-8 * (size.rows + asked) * size.terms
            return float(reading + terms + 5e-6 * asked + learner_of(params).seconds(size, own_params(params)))
        lags = keys["lags"] or usual_lags(self.seasons, self.horizon, self.length)
        windows = window_count(keys["samples"], self.cells, lags, self.horizon)
        seconds = reading + windows * (3e-8 * (lags + 3 * self.horizon) + 5e-10 * lags * (self.horizon + lags / 10))
        if width := keys.get("width"):
            weights = width * (1.5 * lags + width + self.horizon)
            seconds += update_count(keys["updates"], windows) * (3e-4 + 1e-10 * BATCH * weights)
        return float(seconds)
