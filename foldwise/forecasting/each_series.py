"""Methods that read one series at a time. They keep nothing, so they are fitted anew to whatever history they get."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foldwise.forecasting.loops import holt_winters
from foldwise.forecasting.panel import Panel, Rows, same_phase
from foldwise.numerics.arrays import Floats, Ints

_FEWEST_VALUES = 4
_NO_SEASON = np.zeros(1)


def periods_read(season: int) -> int:
    """How much of a long series is smoothed. Its older values would have next to no weight."""
    return max(400, 10 * season)


@dataclass(frozen=True)
class SeasonalAverage:
    season: int
    cycles: int = 1
    is_median: bool = False

    def predict(self, panel: Panel, asked: Rows, steps: Ints) -> Floats:
        seen = panel.lengths[asked.series]
        places = same_phase(seen, steps, self.season) - self.season * np.arange(self.cycles)[:, None]
        values = panel.at(asked.series, places, seen)  # [cycles, rows]
        # A series that is shorter than a season has only its last value to go by.
        values[0] = np.where(seen < panel.season, panel.at(asked.series, seen - 1, seen), values[0])
        values[1:][places[1:] < 0] = np.nan
        return np.asarray((np.nanmedian if self.is_median and self.cycles > 1 else np.nanmean)(values, axis=0))


@dataclass(frozen=True)
class EachSeries:
    forecast: Callable[[Floats, Floats, int, Ints], Floats]
    """From a series, the same with its gaps filled, its season and the steps."""
    season: int

    def predict(self, panel: Panel, asked: Rows, steps: Ints) -> Floats:
        values, order = np.empty(len(asked)), np.argsort(asked.series, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(asked.series[order])) + 1):
            start, stop = panel.starts[asked.series[rows[0]] :][:2]
            cells = slice(max(start, stop - periods_read(self.season)), stop)
            filled = panel.filled[cells]
            if len(filled) < _FEWEST_VALUES or not np.ptp(filled):
                values[rows] = filled.mean()
            else:
                values[rows] = self.forecast(panel.y[cells], filled, self.season, steps[rows])
        return values


def exponential_smoothing(y: Floats, filled: Floats, season: int, steps: Ints) -> Floats:
    """The best by AICc of Holt-Winters with and without a damped trend, and with and without a season."""
    count, fits = len(y), []
    starts = [_NO_SEASON] + ([_seasonal_indices(filled[: 5 * season], season)] if 1 < season <= count / 2 else [])
    for indices in starts:
        head = filled[: max(10, 2 * len(indices))]
        head = head - np.resize(indices, len(head))
        slope = _slope(head)
        for has_trend in (False, True):
            level = head.mean() - slope * (len(head) + 1) / 2 if has_trend else head[: max(3, len(indices))].mean()
            is_free = np.array([True, has_trend, len(indices) > 1, has_trend])
            fit = holt_winters(y, level, slope * has_trend, indices, is_free)
            size = 2 + 3 * has_trend + len(indices) * (len(indices) > 1)
            penalty = 2 * size * count / max(count - size - 1, 0.1)
            fits.append((count * np.log(fit[0] + 1e-300) + penalty, fit))
    _, level, trend, damping, *last = min(fits, key=lambda pair: pair[0])[1]
    damped = damping * (1 - damping**steps) / (1 - damping)
    return np.asarray(level + trend * damped + np.array(last)[(count + steps - 1) % len(last)])


def theta(y: Floats, filled: Floats, season: int, steps: Ints) -> Floats:
    """Assimakopoulos and Nikolopoulos's method, as smoothing with a drift. A positive series' season multiplies."""
    count, multiplies = len(y), filled.min() > 0
    indices = _NO_SEASON
    if _is_seasonal(filled, season):
        indices = _seasonal_indices(np.log(filled) if multiplies else filled, season)
    past, ahead = np.resize(indices, count), indices[(count + steps - 1) % len(indices)]
    adjusted = filled / np.exp(past) if multiplies else filled - past
    drift = _slope(adjusted) / 2
    level = adjusted - drift * np.arange(1 - count, 1)
    only_level = np.array([True, False, False, False])
    smoothed = holt_winters(np.where(np.isnan(y), np.nan, level), level[:3].mean(), 0.0, _NO_SEASON, only_level)[1]
    forecast = smoothed + drift * steps
    return np.asarray(forecast * np.exp(ahead) if multiplies else forecast + ahead)


def _slope(values: Floats) -> float:
    centred = np.arange(len(values)) - (len(values) - 1) / 2
    return float(centred @ values / (centred @ centred))


def _seasonal_indices(values: Floats, season: int) -> Floats:
    """Each phase's mean distance from a centred moving average. It needs two seasons."""
    window = np.ones(season) if season % 2 else np.concatenate([[0.5], np.ones(season - 1), [0.5]])
    trend = np.convolve(values, window / season, "valid")
    places = np.arange(len(trend)) + len(window) // 2
    indices = np.bincount(places % season, values[places] - trend, season) / np.bincount(places % season)
    return np.asarray(indices - indices.mean())


def _is_seasonal(values: Floats, season: int) -> bool:
    """Whether the autocorrelation at one season is significant at 10%, by Bartlett's formula."""
    if not 1 < season <= len(values) / 2:
        return False
    found = autocorrelations(values, season)
    return bool(abs(found[season]) > 1.645 * np.sqrt((2 * found[:season] @ found[:season] - 1) / len(values)))


def autocorrelations(values: Floats, most: int) -> Floats:
    """At the lags from 0 to `most`."""
    centred = values - values.mean()
    products = np.correlate(np.concatenate([centred, np.zeros(most)]), centred, "valid")
    return np.asarray(products / (products[0] or 1))
