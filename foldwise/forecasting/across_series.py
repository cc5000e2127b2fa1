"""An ordinary learner, fitted across all series. An example is a series, an origin and a step ahead.

It forecasts each step directly: its terms are lags and windows as of the origin, the step, the calendar and the known
columns at the period that is forecast, and the other columns as they stood at the origin.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from foldwise.forecasting.frequency import calendar
from foldwise.forecasting.panel import Panel, Rows, same_phase
from foldwise.forecasting.windows import Singles, drawn_places
from foldwise.learners import Estimator, Training, learner_of
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Params

REPEATS = 4
"""How many origins one period is forecast from, at most."""
_MOST_NAMED_SERIES, _MOST_LEVELS, _MOST_COMPARED = 100, 60, 12
_CYCLES = 6
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class _Examples:
    z: Singles  # [examples, terms], the categories first
    categories: int
    base: Floats
    scale: Floats

    @classmethod
    def of(cls, panel: Panel, series: Ints, seen: Ints, steps: Ints, known: Any, base: str, names_series: bool) -> Self:
        grid, season, latest = panel.grid, panel.season, panel.starts[series] + seen - 1
        dates = calendar(grid.frequency, grid.seasons, panel.first[series] + seen - 1 + steps)
        columns = [*known.T, *panel.latest_columns[latest, grid.known :].T]
        categories = [each for each, is_one in zip(columns, grid.is_category, strict=True) if is_one]
        categories += [series] * names_series
        numbers = [each for each, is_one in zip(columns, grid.is_category, strict=True) if not is_one]
        numbers += dates.values()
        if base == "mean":
            whole = panel.lengths[series]
            centre, scale = panel.mean(series, whole, whole), panel.scale(series, whole)
            numbers += [panel.first[series] + seen - 1 + steps, centre / scale]
        else:
            place, scale = same_phase(seen, steps, season), panel.scale(series, seen)
            level = panel.mean(series, seen, max(season, min(grid.horizon // 2, 4 * season)))
            centre = (
                panel.at(series, place, seen) if base == "season" else level + _usual_rise(panel, series, seen, place)
            )
            numbers += [steps, np.clip(level / scale, -1e3, 1e3), (centre - level) / scale]
            numbers += [term / scale for term in _lag_terms(panel, series, seen, steps, centre)]
            then = panel.latest_columns[panel.starts[series] + np.clip(place, 0, seen - 1), : grid.known]
            numbers += list((known - then).T[~np.array(grid.is_category[: grid.known], bool)][:_MOST_COMPARED])
        return cls(np.array([*categories, *numbers], np.float32).T, len(categories), centre, scale)


def _usual_rise(panel: Panel, series: Ints, seen: Ints, place: Ints) -> Floats:
    """How far the latest seasons lay above their mean at the point of the season where `place` is."""
    cycles = np.minimum(seen // panel.season, _CYCLES)
    values = sum(panel.at(series, place - back * panel.season, seen) * (back < cycles) for back in range(_CYCLES))
    return np.where(cycles > 0, values / cycles - panel.mean(series, seen, cycles * panel.season), 0)


def _lag_terms(panel: Panel, series: Ints, seen: Ints, steps: Ints, centre: Floats) -> list[Floats]:
    """Differences in the target's units; NaN where a series is too short for one."""
    season, longer = panel.season, panel.grid.seasons[-1]

    def at(places: Ints) -> Floats:
        return np.where(places >= 0, panel.at(series, places, seen), np.nan)

    def mean(stop: Ints, count: int) -> Floats:
        return np.where(stop > 0, panel.mean(series, np.clip(stop, 1, seen), count), np.nan)

    def averaged(values: list[Floats]) -> Floats:
        return np.asarray(np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0))

    span, place = max(season, 2), same_phase(seen, steps, season)
    cycles, level = [at(place - back * season) for back in range(8)], mean(seen, span)
    values = [at(seen - 1), at(seen - 2), level, mean(seen, 3 * span), mean(seen, 10 * span), *cycles[:3]]
    values += [averaged(cycles[:4]), averaged(cycles), at(place - 1)]
    changes = [level - mean(seen - span, span), level - mean(seen - 3 * span, span)]
    changes += [at(seen - 1) - at(seen - 1 - season), mean(seen, 3) - mean(seen - season, 3)]
    changes += [panel.naive_error(series, seen, span), (level - panel.at(series, 0 * seen, seen)) / seen]
    values += [level + averaged(cycles[:count]) - mean(seen, count * season) for count in (3, 8)]
    if longer > season:
        place = same_phase(seen, steps, longer)
        cycles = [at(place - back * longer) for back in range(3)]
        around = [mean(place - back * longer + span // 2 + 1, span) for back in range(3)]
        then = [mean(place - back * longer - steps + 1, span) for back in range(3)]
        values += [cycles[0], cycles[1], averaged(cycles), level + cycles[0] - then[0]]
        values += [level + averaged([a - b for a, b in zip(cycles, then, strict=True)])]
        changes += [averaged([a - b for a, b in zip(around, then, strict=True)]), level - mean(seen - longer, span)]
    return [value - centre for value in values] + changes


@dataclass(frozen=True)
class AcrossSeries:
    estimator: Estimator
    encoder: Any
    """For a learner that takes neither missing values nor level codes; otherwise None."""
    base: str
    names_series: bool

    @classmethod
    def fit(cls, panel: Panel, params: Params, base: str, samples: int, seed: int) -> Self:
        """`params` are the learner's own."""
        random, learner = np.random.default_rng(seed), learner_of(params)
        series, places = drawn_places(panel, samples, random)
        repeats = 1 if base == "mean" else int(np.clip(samples // len(series), 1, min(REPEATS, panel.grid.horizon)))
        is_there = ~np.isnan(panel.y[panel.starts[series] + places])
        series, places = (np.repeat(each[is_there], repeats) for each in (series, places))
        steps = 1 + random.integers(np.clip(places - panel.season, 1, panel.grid.horizon))
        cells, names_series = (
            panel.starts[series] + places,
            1 < int(np.count_nonzero(panel.lengths)) <= _MOST_NAMED_SERIES,
        )
        known = panel.columns[cells, : panel.grid.known]
        examples = _Examples.of(panel, series, places + 1 - steps, steps, known, base, names_series)
        z, encoder, categories = examples.z, None, examples.categories
        if not (learner.takes_gaps and learner.takes_categories and learner.max_categories(params) is None):
            encoder, categories = _encoder(categories, z.shape[1]), 0
            z = encoder.fit_transform(z.astype(float))
        y = np.clip((panel.y[cells] - examples.base) / examples.scale, -1e3, 1e3)
        training = Training(z, y, None, "regression", seed, np.ones(z.shape[1], np.intp), categories)
        return cls(learner.fit(training, params), encoder, base, names_series)

    def predict(self, panel: Panel, asked: Rows, steps: Ints) -> Floats:
        values = np.empty(len(asked))
        for first in range(0, len(asked), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            series, known = asked.series[some], asked.columns[some, : panel.grid.known]
            examples = _Examples.of(
                panel, series, panel.lengths[series], steps[some], known, self.base, self.names_series
            )
            z = examples.z if self.encoder is None else self.encoder.transform(examples.z.astype(float))
            values[some] = examples.base + examples.scale * np.ravel(self.estimator.predict(z))
        return values


def _encoder(categories: int, terms: int) -> ColumnTransformer:
    levels = OneHotEncoder(handle_unknown="ignore", max_categories=_MOST_LEVELS, sparse_output=False)
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    return ColumnTransformer([("levels", levels, slice(categories)), ("numbers", numbers, slice(categories, terms))])
