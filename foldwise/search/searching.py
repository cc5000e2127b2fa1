"""The search in one resampling: ask each strategy in turn, and keep what it decides."""

from collections.abc import Iterable
from functools import cached_property

from foldwise.analysis.ranking import Ranking, rank_candidates
from foldwise.execution.batching import FitRequest
from foldwise.execution.proposals import Proposal, SearchState, StrategyDecision
from foldwise.execution.results import ResampleResults
from foldwise.execution.units import History
from foldwise.learners import learner_of
from foldwise.planning.job_data import JobData
from foldwise.search.budget import TimeBudget
from foldwise.search.strategies.base import SearchView, Strategy
from foldwise.search.strategies.registry import strategies_of

# The name under which the search itself decides.
_LAST_RESORT = "last_resort"


class Search:
    """A search that lives for one call of the scheduler, and starts from the decisions that earlier calls stored.

    A job that 1.0 began has none. Its strategies then propose what has already run, until they have caught up.
    """

    def __init__(self, job_data: JobData, history: History, results: ResampleResults, time: TimeBudget | None) -> None:
        self._job_data, self._stopped, self._time = job_data, history.clock.stopped, time
        self.results = results
        self.state = SearchState.after(job_data.plan.candidates, history.rounds, results.name)
        self.decisions: list[StrategyDecision] = []
        """The decisions of this call."""

    def advance(self) -> list[FitRequest]:
        """The work that the search needs next; none once it has ended."""
        waiting = [strategy for strategy in strategies_of(self._job_data) if strategy.name not in self.state.finished]
        while not (requests := self._outstanding()):
            if (self._must_end or not waiting) and (last_resort := self._last_resort(bool(waiting))):
                self._decide(_LAST_RESORT, last_resort)
            elif not waiting:
                break
            elif self._must_end and (self.has_result or self.results.name != "main"):
                self._decide(waiting.pop(0).name, None, cut_short=True)
            else:
                proposal = waiting[0].propose(self._view(waiting[0]))
                self._decide((waiting[0] if proposal else waiting.pop(0)).name, proposal)
        return requests

    @cached_property
    def ranking(self) -> Ranking:
        """Ask once the search has ended."""
        spec, state = self._job_data.spec, self.state
        return rank_candidates(spec, self.results, state.candidates, state.dropped, self._stopped)

    @property
    def is_complete(self) -> bool:
        """Whether it ended as its spec means it to. Under `auto`, that may be when time is up."""
        interrupted = self.state.cut_short or bool(self.results.status.skipped)
        return not interrupted or (bool(self._job_data.spec.auto) and not self._stopped)

    @cached_property
    def _must_end(self) -> bool:
        """Under `auto` time is up at the deadline, or when none of the latest proposal's candidates fitted in."""
        if self._stopped or self._time is None or not self._job_data.spec.auto:
            return self._stopped
        asked = self.state.latest.run.keys()
        return not self._time.left() or (bool(asked) and asked <= self.results.status.skipped)

    @property
    def has_result(self) -> bool:
        """Whether a candidate that is worth ending with has every split."""
        view = self._view(None)
        return any(view.splits_done(index) == view.splits for index in self._worthy(view.alive))

    def _worthy(self, indexes: Iterable[int]) -> list[int]:
        """Under `auto` the constant is only a baseline."""
        auto, candidates = self._job_data.spec.auto, self.state.candidates
        return [index for index in indexes if not auto or learner_of(candidates[index]).reads_features]

    def _last_resort(self, more_to_come: bool) -> Proposal | None:
        """A job under `auto`, or one that was stopped, ends with a g: if no candidate has finished, one must."""
        if self.results.name != "main" or not (self._stopped or self._job_data.spec.auto) or self.has_result:
            return None
        view, failed = self._view(None), self.results.status.failed
        left = self._worthy(view.alive) or self._worthy(index for index in view.dropped if index not in failed)
        if not left and not more_to_come:
            left = [index for index in view.alive if view.splits_done(index) < view.splits]
        if not left:
            return None
        leader = view.leader(left)
        index = min(left, key=lambda index: view.work([view.candidates[index]])) if leader is None else leader
        return Proposal(run={index: None}, required=True)

    def _outstanding(self) -> list[FitRequest]:
        """What the latest proposal still lacks, which after a lost unit is asked for again."""
        latest, splits = self.state.latest, len(self.results.resampling.splits)
        blocks = {index: range(min(stop or splits, splits)) for index, stop in latest.run.items()}
        return self.results.requests(self.state.candidates, blocks, in_order=latest.in_order, required=latest.required)

    def _view(self, strategy: Strategy | None) -> SearchView:
        state = self.state.states.get(strategy.name) if strategy else None
        return SearchView(self._job_data, self.results, self.state.candidates, self.state.dropped, state, self._time)

    def _decide(self, strategy: str, proposal: Proposal | None, cut_short: bool = False) -> None:
        decision = StrategyDecision(
            resampling=self.results.name, strategy=strategy, proposal=proposal, cut_short=cut_short
        )
        self.decisions.append(decision)
        self.state.apply(decision)
