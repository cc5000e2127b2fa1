"""One candidate, fitted to series. Backtests and the final model both go through `fit_method`."""

import warnings
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from foldwise.forecasting.across_series import AcrossSeries
from foldwise.forecasting.each_series import EachSeries, SeasonalAverage, exponential_smoothing, theta
from foldwise.forecasting.panel import Panel, Rows
from foldwise.forecasting.windows import WindowModel
from foldwise.learners import learner_of
from foldwise.learners.forecasters import ACROSS_SERIES, FORECASTERS, LOG
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Params

_MOST_PEERS = 200


class _Predictor(Protocol):
    def predict(self, panel: Panel, asked: Rows, steps: Ints) -> Floats: ...


@dataclass(frozen=True)
class Method:
    """It holds no history, so it forecasts from whichever it is given."""

    predictor: _Predictor
    takes_logs: bool

    def forecast(self, panel: Panel, asked: Rows) -> Floats:
        """A value for each row, whose period lies after its series' last. It reads only their known columns."""
        values, is_new = np.empty(len(asked)), panel.lengths[asked.series] == 0
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            if is_new.any():
                values[is_new] = _typical(panel, asked.periods[is_new])
            if not is_new.all():
                values[~is_new] = self._of_begun(panel, asked.take(~is_new))
        return values

    def _of_begun(self, panel: Panel, asked: Rows) -> Floats:
        steps = asked.periods - panel.last[asked.series]
        if self.takes_logs:
            values, shift = self.predictor.predict(panel.logged, asked, steps), panel.shifts[asked.series]
            # An error in a logarithm grows without bound once it is undone.
            highest = np.log(10 * (panel.highest[asked.series] + shift))
            values = np.where(np.isnan(shift), values, np.exp(np.minimum(values, highest)) - shift)
        else:
            values = self.predictor.predict(panel, asked, steps)
        return np.maximum(values, 0) if panel.is_never_negative else values


def fit_method(panel: Panel, params: Params, seed: int) -> Method:
    name, keys = params["learner"], keys_of(params)
    season = panel.grid.seasons[-1 if keys.get("longer") else 0]
    predictor: _Predictor
    if name in ("seasonal_naive", "seasonal_average"):
        predictor = SeasonalAverage(season, keys.get("cycles", 1), keys.get("loss") == "absolute")
    elif name in ("exponential_smoothing", "theta"):
        predictor = EachSeries(theta if name == "theta" else exponential_smoothing, season)
    else:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            panel = panel.logged if keys[LOG.name] else panel
            if name in FORECASTERS:
                predictor = WindowModel.fit(panel, keys, seed)
            else:
                predictor = AcrossSeries.fit(panel, own_params(params), keys["base"], keys["samples"], seed)
    return Method(predictor, bool(keys.get(LOG.name)))


def keys_of(params: Params) -> Params:
    """The candidate's forecasting keys, each with its value or its default."""
    if params["learner"] in FORECASTERS:
        return learner_of(params).filled(params, "regression")
    return {key.name: params.get(key.name, key.default) for key in ACROSS_SERIES}


def own_params(params: Params) -> Params:
    """An ordinary learner's candidate, without the keys that a forecast adds."""
    return {name: value for name, value in params.items() if all(name != key.name for key in ACROSS_SERIES)}


def peers(panel: Panel) -> Ints:
    """The series that a new one is taken to be like: some of those that are the most up to date."""
    begun = np.flatnonzero(panel.lengths)
    current = begun[panel.last[begun] >= panel.end - 1]
    return current[:: 1 + len(current) // _MOST_PEERS]


def _typical(panel: Panel, periods: Ints) -> Floats:
    """For a series with no past, the median of the others' seasonal averages."""
    (distinct, places), others = np.unique(periods, return_inverse=True), peers(panel)
    series, when = np.repeat(others, len(distinct)), np.tile(distinct, len(others))
    asked = Rows(series, when, np.zeros(len(series)), np.zeros((len(series), 0), np.float32))
    values = SeasonalAverage(panel.season, 4).predict(panel, asked, when - panel.last[series])
    return np.asarray(np.median(values.reshape(len(others), -1), axis=0)[places])
