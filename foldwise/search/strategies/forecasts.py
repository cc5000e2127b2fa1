"""`auto` for a forecast: quick methods first, and then dearer ones in the form that the backtests so far favour.

Forecasters gain far more from being averaged with unlike ones than from tuning, so the list is short and varied. Each
round takes its next entry that the time or the `effort` still allows, and the search ends with the list. A short
time budget gets a lighter form of an entry, which is worth more than none.
"""

from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from foldwise.execution.proposals import Proposal
from foldwise.forecasting.costs import SeriesShape
from foldwise.learners import identity
from foldwise.planning.effort import EFFORT_SECONDS
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Params
from foldwise.search.strategies.base import SearchView, Strategy

_OPENING_SHARE = 0.25
_USUAL_SERIES, _SAMPLES = 1_000, 30_000


class AutoForecast(Strategy):
    name = "auto_forecast"

    def applies(self, job_data: JobData) -> bool:
        return bool(job_data.spec.auto and job_data.spec.forecast)

    def propose(self, view: SearchView) -> Proposal | None:
        portfolio = _Portfolio(view)
        if view.state is None:
            added: list[Params] = []
            for idea in portfolio.opening():
                if params := portfolio.affordable(idea, added, _OPENING_SHARE if added else inf):
                    added.append(params)
            return Proposal(run=dict.fromkeys(view.alive), add=added, state="opened")
        params = next(filter(None, map(portfolio.affordable, (*portfolio.opening(), *portfolio.later()))), None)
        return Proposal(add=[params], state="opened") if params else None


def _ever_lighter(params: Params) -> Iterator[Params]:
    """The candidate, and then forms of it that take a third or less of the time before."""
    yield params
    if params["learner"] == "autoregression":
        yield from (params | {"samples": samples} for samples in (10_000, 3_000))
    elif params["learner"] == "lightgbm" and params["samples"] == _SAMPLES:
        yield params | {"n_estimators": 70, "learning_rate": 0.18, "samples": 15_000}
        yield params | {"n_estimators": 40, "learning_rate": 0.25, "num_leaves": 15, "samples": 8_000}


class _Portfolio:
    def __init__(self, view: SearchView) -> None:
        self._view, self._spec = view, view.job_data.spec
        shape = view.job_data.plan.shape.forecast
        assert shape is not None
        self._shape: SeriesShape = shape
        self._tried = set(map(identity, view.candidates))
        self._is_absolute = self._spec.metric in ("mase", "mae", "mape")
        self._loss = {} if self._is_absolute else {"loss": "squared"}

    def affordable(self, idea: Params, beside: Sequence[Params] = (), share: float = 1) -> Params | None:
        """The fullest form of an idea that is allowed, unless that or a fuller one has been tried."""
        for params in _ever_lighter(idea) if self._view.time else [idea]:
            if identity(params) in self._tried:
                break
            if share == inf or self._allows([*beside, params], share):
                return params
        return None

    def _allows(self, candidates: list[Params], share: float) -> bool:
        view = self._view
        if view.time:
            return bool(view.wall_seconds(candidates) <= share * view.time.left(candidates))
        allowed = EFFORT_SECONDS[self._spec.effort] * max(1, self._shape.series / _USUAL_SERIES) ** 0.6
        return bool(view.work(candidates) <= share * (allowed - view.work_done))

    def opening(self) -> Iterator[Params]:
        yield {"learner": "seasonal_average", **self._loss}
        yield {"learner": "seasonal_average", "cycles": 16, **self._loss}
        yield {"learner": "autoregression", **self._loss}
        if self._shape.never_negative:
            yield {"learner": "autoregression", "log": True, **self._loss}
        yield {"learner": "theta"}
        if self._has_longer_season:
            yield {"learner": "seasonal_average", "longer": True, **self._loss}

    def later(self) -> Iterator[Params]:
        """`usual` takes logarithms if that helped the autoregression, and `other` is the opposite."""
        shape, logs = self._shape, {"log": True} if self._shape.never_negative else {}
        usual, other = (logs, {}) if self._favours_logs() else ({}, logs)
        network = {"learner": "window_network", **self._loss}
        if shape.known:
            yield self._trees("mean") | logs
            yield self._trees("level") | logs
        yield network | usual
        yield {"learner": "exponential_smoothing", **usual}
        yield self._trees("level") | usual
        if shape.known or len(shape.seasons) > 1:
            yield self._trees("mean") | other
        yield {"learner": "exponential_smoothing", **other}
        yield network | other
        yield self._trees("season") | other
        if self._has_longer_season:
            yield {"learner": "exponential_smoothing", "longer": True, **usual}
        for size in (3, 10):
            wider = network | usual | {"width": 256, "updates": 1_000 * size, "samples": _SAMPLES * size}
            deeper = self._trees(self._best_base(), size) | usual
            yield from sorted((wider, deeper), key=lambda params: self._lowest(str(params["learner"])))

    def _trees(self, base: str, size: int = 1) -> Params:
        loss = {"objective": "huber", "alpha": 1.0} if self._is_absolute else {}
        keys = {"n_estimators": round(200 * size**0.5), "learning_rate": 0.08, "num_leaves": round(31 * size**0.5)}
        keys |= {
            "min_child_samples": 30,
            "colsample_bytree": 0.6,
            "max_bin": 255 if base == "mean" or len(self._shape.seasons) > 1 else 63,
        }
        return {"learner": "lightgbm", **keys, **loss, "base": base, "samples": _SAMPLES * size}

    @property
    def _has_longer_season(self) -> bool:
        return len(self._shape.seasons) > 1 and self._shape.length >= 3 * self._shape.seasons[-1]

    def _best_base(self) -> str:
        return min(("level", "season", "mean"), key=lambda base: self._lowest("lightgbm", base=base))

    def _favours_logs(self) -> bool:
        return self._lowest("autoregression", log=True) < self._lowest("autoregression", log=None)

    def _lowest(self, learner: str, **keys: object) -> float:
        """The best error of the learner's candidates that have these keys. None stands for a key that is absent."""
        indexes = [
            index
            for index, params in enumerate(self._view.candidates)
            if params["learner"] == learner and all(params.get(key) == value for key, value in keys.items())
        ]
        return float(np.fmin.reduce(self._view.mean_errors(indexes), initial=np.inf))
