"""The trials so far, and what they have shown."""

from dataclasses import dataclass
from functools import cached_property
from math import inf, isfinite

from pydantic import BaseModel

from foldwise.analysis.ensembles import ensemble_weights
from foldwise.preprocessing.pairs import PAIRING_KEYS
from foldwise.schemas.base import Params
from foldwise.search.auto.context import AutoContext
from foldwise.search.auto.families import FAMILIES, Family
from foldwise.search.strategies.base import SearchView

CLOSE = 1.02
"""An error within this factor of the leader's is worth following, even with no weight in the ensemble."""
_GOOD_PART = 0.3


class AutoTrial(BaseModel):
    """Candidates that were proposed as one block."""

    family: str
    keys: Params
    indexes: list[int]
    round: int
    probes: str | None = None
    """See `PortfolioEntry.probes`."""
    is_extended: bool = False


class AutoState(BaseModel):
    """It is stored with each round."""

    trials: list[AutoTrial] = []
    entries_used: int = 0
    """How far the portfolio has got."""
    rounds: int = 0
    has_plateaued: bool = False


@dataclass(frozen=True)
class TrialResults:
    view: SearchView
    state: AutoState

    @cached_property
    def context(self) -> AutoContext:
        return AutoContext.of(self.view.job_data, self.view.results.resampling)

    @cached_property
    def families(self) -> dict[str, Family]:
        return {name: make(self.context) for name, make in FAMILIES.items()}

    @cached_property
    def errors(self) -> dict[int, float]:
        """E_cv of each candidate that has finished."""
        alive = self.view.alive
        pairs = zip(alive, self.view.mean_errors(alive).tolist(), strict=True)
        return {index: error for index, error in pairs if isfinite(error)}

    @cached_property
    def lead(self) -> float:
        return min(self.errors.values(), default=inf)

    def error_of(self, trial: AutoTrial) -> float:
        """Of its best candidate; infinite unless one has finished."""
        return min(self.errors.get(index, inf) for index in trial.indexes)

    def opening(self, family: str) -> list[AutoTrial]:
        """The family's plain trial in the first round, if it has one."""
        return [trial for trial in self.state.trials if trial.family == family and not (trial.round or trial.probes)]

    def opening_error(self, family: str) -> float:
        return min(map(self.error_of, self.opening(family)), default=inf)

    @cached_property
    def weights(self) -> dict[int, float]:
        """Of g as it would be now."""
        return self.weights_among(self.errors)

    def weights_among(self, errors: dict[int, float], splits: int | None = None) -> dict[int, float]:
        """Judged on the first splits, on which the candidates have these errors."""
        best_first = sorted(errors, key=errors.__getitem__)
        if len(errors) < 2 or not self.context.spec.wants_ensemble:
            return dict.fromkeys(best_first[:1], 1.0)
        return ensemble_weights(self.view.results, best_first, self.context.spec.seed, splits)

    @cached_property
    def helpful_steps(self) -> Params:
        """Those whose probe did better than the same trial without them."""
        plain = self.opening_error("lightgbm")
        better = (trial for trial in self.state.trials if self.error_of(trial) < plain)
        return {trial.probes: trial.keys[trial.probes] for trial in better if trial.probes}

    @cached_property
    def helpful_generated(self) -> tuple[str, ...]:
        """The keys of the generated features that a good part of the ensemble has."""
        members = [(self.view.candidates[index], weight) for index, weight in self.weights.items()]
        shares = {key: sum(weight for params, weight in members if params.get(key)) for key in PAIRING_KEYS}
        return tuple(key for key, share in shares.items() if share >= _GOOD_PART)
