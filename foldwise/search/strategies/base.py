"""What a strategy is: it looks at the search so far and proposes work, until it has no more to propose."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from foldwise.analysis.ranking import Ranking, rank_candidates
from foldwise.execution.proposals import Proposal
from foldwise.execution.results import ResampleResults
from foldwise.learners import identity
from foldwise.numerics.arrays import Floats
from foldwise.planning.effort import work_allowed
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Params
from foldwise.schemas.notices import Notice
from foldwise.search.budget import TimeBudget
from foldwise.solvers import groups_of


@dataclass(frozen=True)
class SearchView:
    """The search in one resampling, which under nested validation may be an inner one. Change nothing in it."""

    job_data: JobData
    results: ResampleResults
    """Fold errors and out-of-fold predictions, partial ones too. Take rows and sizes from its `resampling`."""
    candidates: list[Params]
    """By index: the plan's, then those that were added."""
    dropped: dict[int, str]
    state: Any
    """The `state` of this strategy's last proposal; None at first."""
    time: TimeBudget | None
    """None without a time budget, so that no other search can depend on the machine."""

    @property
    def splits(self) -> int:
        return len(self.results.resampling.splits)

    @property
    def alive(self) -> list[int]:
        """The candidates that have neither failed nor been dropped."""
        failed = self.results.status.failed
        return [index for index in range(len(self.candidates)) if index not in self.dropped and index not in failed]

    @property
    def interrupted(self) -> bool:
        """Whether some candidate's work was skipped for lack of time."""
        return not self.results.status.skipped.isdisjoint(range(len(self.candidates)))

    @cached_property
    def ranking(self) -> Ranking:
        """Of the candidates that have every split. `mean_errors` is cheaper, since it needs no standard errors."""
        return rank_candidates(self.job_data.spec, self.results, self.candidates, self.dropped)

    def splits_done(self, index: int) -> int:
        """How many of the first splits a candidate has."""
        unfitted = self.results.status.unfitted(index, range(self.splits))
        return unfitted[0].start if unfitted else self.splits

    def mean_errors(self, indexes: Sequence[int], splits: int | None = None) -> Floats:
        """Each candidate's error over the first splits, or its E_cv over all; NaN if it lacks one of them."""
        stop, resampling = splits or self.splits, self.results.resampling
        has = np.array([self.results.status.covered(index, stop) for index in indexes], bool)
        able, means = [index for index, ok in zip(indexes, has, strict=True) if ok], np.full(len(indexes), np.nan)
        if able and resampling.scoring.pooled:
            span, scoring = resampling.splits.span(0, stop), resampling.scoring
            runs = (held[..., span] for held in self.results.held_out_in_runs(able))
            means[has] = np.concatenate([scoring.metric.error(scoring.held_target.take(span), held) for held in runs])
        elif able:
            means[has] = resampling.scoring.mean(self.results.errors(able)[:, :stop])[0]
        return means

    def leader(self, indexes: Iterable[int]) -> int | None:
        """The best of those that have begun, on the splits that they all have."""
        begun = {index: done for index in indexes if (done := self.splits_done(index))}
        if not begun:
            return None
        means = self.mean_errors(list(begun), min(begun.values()))
        return list(begun)[int(np.argmin(np.nan_to_num(means, nan=np.inf)))]

    @cached_property
    def allowance(self) -> float:
        """The seconds left of a time budget, or without one all the estimated seconds that `effort` allows."""
        if self.time is not None:
            return self.time.left()
        return work_allowed(self.job_data.spec, self.results.resampling.shape.rows, len(self.job_data.plan.features))

    @cached_property
    def most_candidates(self) -> int:
        """How many the limits allow in all."""
        shape, plan = self.results.resampling.shape, self.job_data.plan
        bytes_each = 8 * shape.held * shape.splits * plan.prediction_format.width
        return min(plan.limits.max_candidates, plan.limits.max_held_out_bytes // bytes_each)

    def affordable(self, candidates: Sequence[Params], share: float) -> list[Params]:
        """The new ones among these, if they take at most that share of the allowance and leave room for others."""
        known = set(map(identity, self.candidates))
        new = [params for params in candidates if identity(params) not in known]
        has_room = len(known) + len(new) <= self.most_candidates // 2
        return new if has_room and self.wall_seconds(new) <= share * self.allowance else []

    @property
    def work_done(self) -> float:
        """The estimated seconds of all the fits so far. Like every estimate, it is the same on any machine."""
        return self.results.status.seconds

    def work(self, candidates: Sequence[Params], splits: int | None = None) -> float:
        """The estimated seconds to fit these on so many splits, or on all. Shared fits count once."""
        return sum(seconds for _, seconds in self._groups(candidates, splits))

    def wall_seconds(self, candidates: Sequence[Params], splits: int | None = None) -> float:
        """The same under a time budget, corrected by the times measured so far and spread over the workers."""
        if self.time is None:
            return self.work(candidates, splits)
        each = [seconds * self.time.slowdown.of(group) for group, seconds in self._groups(candidates, splits)]
        return max(sum(each) / self.time.workers, max(each, default=0) / (splits or self.splits))

    def _groups(self, candidates: Sequence[Params], splits: int | None) -> list[tuple[list[Params], float]]:
        shape, found = self.results.resampling.shape, []
        for solver, places in groups_of(dict(enumerate(candidates)), shape, self.job_data.spec.solver == "auto"):
            cost = solver.cost(group := [candidates[place] for place in places], shape)
            found.append((group, cost.setup + cost.per_split * (splits or self.splits)))
        return found


class Strategy(ABC):
    """It keeps nothing itself, since another process may be the next to ask it."""

    name: ClassVar[str]

    @abstractmethod
    def applies(self, job_data: JobData) -> bool:
        """Whether the job's spec asks for it."""

    @abstractmethod
    def propose(self, view: SearchView) -> Proposal | None:
        """Asked when all that it proposed before has ended. None finishes it."""

    def notices(self, job_data: JobData, state: Any = None) -> list[Notice]:
        """`state` is that of its last proposal."""
        return []
