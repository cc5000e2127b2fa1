"""Methods that map a window of a series' past to all its steps ahead, with one set of weights for every series.

Each window has its level taken off and is divided by its series' scale, so that series of any size teach each other.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from foldwise.forecasting.network import Network
from foldwise.forecasting.panel import Panel, Rows
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Params

Singles = NDArray[np.float32]

_MOST_LAGS, _MOST_NUMBERS = 400, 2 * 10**7
_ROUNDS = 12
# Residuals past this many scales count by their size, and not by its square.
_HUBER = 0.5


def usual_lags(seasons: tuple[int, ...], horizon: int, length: int) -> int:
    """A few seasons or two horizons, as far as a series of this length has them."""
    wanted = max(4 * seasons[0] + 1, 2 * horizon, 12, 2 * seasons[-1] + 1 if seasons[-1] < _MOST_LAGS / 2 else 0)
    return int(max(1, min(wanted, _MOST_LAGS, max(length // 2, min(seasons[0] + 1, length)))))


def window_count(samples: int, cells: int, lags: int, horizon: int) -> int:
    return min(samples, cells, _MOST_NUMBERS // (lags + horizon))


def drawn_places(panel: Panel, count: int, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Series and places that have a past: all, or about `count`, with series counting alike and late places more."""
    earliest = np.clip(panel.lengths // 3, 1, max(panel.season + 1, 4))
    room = np.maximum(panel.lengths - earliest, 0)
    if not room.any():
        raise ValueError("no series has two values to learn from")
    if room.sum() <= count:
        series = np.repeat(np.arange(len(panel)), room)
        return series, np.arange(len(series)) - (room.cumsum() - room - earliest)[series]
    shares = np.minimum(room, np.median(room[room > 0]))
    series = np.sort(random.choice(len(panel), count, p=shares / shares.sum()))
    return series, earliest[series] + (room[series] * random.random(count) ** 0.6).astype(np.intp)


@dataclass(frozen=True)
class _Windows:
    past: Singles  # [windows, lags + 1]: the oldest first, and then a 1
    level: Floats
    scale: Floats

    @classmethod
    def of(cls, panel: Panel, series: Ints, seen: Ints, lags: int) -> Self:
        level, scale = panel.mean(series, seen, panel.season), panel.scale(series, seen)
        past = np.ones((len(series), lags + 1), np.float32)
        for first in range(0, len(series), 500):  # Pieces that stay in the cache.
            some = np.s_[first : first + 500, None]
            values = panel.at(series[some], seen[some] + np.arange(-lags, 0), seen[some])
            past[some[0], :-1] = (values - level[some]) / scale[some]
        return cls(past, level, scale)

    def network_inputs(self, season: int) -> Singles:
        """The window's shape, its latest changes over a season, and how large the shape is against those."""
        past = self.past[:, :-1]
        spread = np.abs(past).mean(axis=1, keepdims=True) + np.float32(0.1)
        changes = (past[:, season:] - past[:, :-season])[:, -max(2 * season, 12) :]
        return np.hstack([np.clip(past / spread, -6, 6), np.clip(changes, -6, 6), np.log(spread)])


@dataclass(frozen=True)
class WindowModel:
    weights: Singles  # [lags + 1, horizon]
    network: Network | None

    @classmethod
    def fit(cls, panel: Panel, keys: Params, seed: int) -> Self:
        """`keys` are those of `autoregression`, or of `window_network`."""
        grid, random = panel.grid, np.random.default_rng(seed)
        lags = keys["lags"] or usual_lags(grid.seasons, grid.horizon, panel.typical_length)
        series, seen = drawn_places(panel, window_count(keys["samples"], len(panel.y), lags, grid.horizon), random)
        windows = _Windows.of(panel, series, seen, lags)
        places, lengths = seen[:, None] + np.arange(grid.horizon), panel.lengths[series, None]
        future = panel.y[panel.starts[series, None] + np.minimum(places, lengths - 1)]
        future = np.where(places < lengths, (future - windows.level[:, None]) / windows.scale[:, None], np.nan)
        is_there, targets = ~np.isnan(future), np.nan_to_num(future).astype(np.float32)
        is_absolute = keys["loss"] == "absolute"
        weights = _regression(windows.past, targets, is_there, keys["alpha"], is_absolute, panel.season)
        if "width" not in keys:
            return cls(weights, None)
        inputs, residuals = windows.network_inputs(panel.season), targets - windows.past @ weights
        return cls(
            weights, Network.fit(inputs, residuals, is_there, keys["width"], keys["updates"], is_absolute, random)
        )

    def predict(self, panel: Panel, asked: Rows, steps: Ints) -> Floats:
        series, places = np.unique(asked.series, return_inverse=True)
        windows = _Windows.of(panel, series, panel.lengths[series], len(self.weights) - 1)
        # In doubles, so that a series' forecast does not depend on which others are asked for.
        ahead = windows.past.astype(float) @ self.weights
        if self.network:
            ahead += self.network.predict(windows.network_inputs(panel.season).astype(float))
        # A series that stopped early is asked for steps past the horizon. They repeat the last season.
        horizon = ahead.shape[1]
        cycle = panel.season if panel.season <= horizon else 1
        steps = np.where(steps > horizon, horizon - (horizon - steps) % cycle, steps)
        return np.asarray(windows.level[places] + windows.scale[places] * ahead[places, steps - 1])


def _regression(
    past: Singles, targets: Singles, is_there: NDArray[np.bool_], alpha: float, is_absolute: bool, season: int
) -> Singles:
    """Ridge regression, shrunk to the mean of the latest seasons, under Huber's loss or the squared one.

    Each round solves the same least squares for the clipped residuals, which never raises the loss, and lets a missing
    target count for nothing. So one factorisation serves every round and every step.
    """
    lags, horizon = past.shape[1] - 1, targets.shape[1]
    start, cycle = np.zeros((lags + 1, horizon), np.float32), min(season, lags)
    cycles = min(2, lags // cycle)
    for back in range(1, cycles + 1):
        start[lags - back * cycle + np.arange(horizon) % cycle, np.arange(horizon)] = 1 / cycles
    # A window that is followed by a jump of many scales would otherwise decide the first round alone.
    misses = (np.abs(targets - past @ start) * is_there).sum(axis=1) / np.maximum(is_there.sum(axis=1), 1)
    roots = (1 / np.sqrt(np.maximum(misses / 3, 1))).astype(np.float32)[:, None]
    past, targets = past * roots, targets * roots
    gram = sum(
        part.T @ part for part in (piece.astype(float) for piece in np.array_split(past, 1 + len(past) // 4_000))
    )
    penalty = alpha * len(past) + lags
    factor, weights = linalg.cho_factor(gram + penalty * np.eye(lags + 1)), start.copy()
    for round_ in range(_ROUNDS):
        residuals = (targets - past @ weights) * is_there
        if is_absolute and round_:
            residuals = np.clip(residuals, -_HUBER, _HUBER)
        change = linalg.cho_solve(factor, past.T @ residuals - penalty * (weights - start))
        weights += (change * (1.8 if round_ and is_absolute else 1)).astype(np.float32)
    return weights
