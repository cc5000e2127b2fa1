"""One round of `auto`, filled with trials for as long as the budget allows."""

from dataclasses import dataclass, field
from functools import cached_property
from math import ceil, inf, isfinite, sqrt

from foldwise.execution.proposals import Proposal
from foldwise.execution.threads import most_threads
from foldwise.learners import identity
from foldwise.planning.row_time import quick_rounds
from foldwise.schemas.base import Params
from foldwise.search.auto.entries import block_of
from foldwise.search.auto.families import shortened
from foldwise.search.auto.trials import CLOSE, AutoTrial, TrialResults

# Shares of the whole budget. Shorter rounds adapt sooner, and longer ones keep more workers busy.
_ROUND_SHARE, _OPENING_TRIAL_SHARE, _TRIAL_SHARE, _SCREENED_FROM_SHARE = 0.15, 0.08, 0.25, 0.015
_BUSY_SHARE = 0.7
"""A round ends with its last fit, so every worker should have work for this share of it."""
_MOST_CANDIDATES = 1_500
_MOST_CORES = 4
_FEWEST_ROWS_TO_SCREEN = 1_000
_LEAST_WEIGHT, _NOISE = 0.08, 2.0


@dataclass
class RoundBuilder:
    """Seconds are those of the clock under a time budget, and otherwise estimates that no machine changes."""

    results: TrialResults
    added: list[Params] = field(default_factory=list)
    run: dict[int, int | None] = field(default_factory=dict)
    drop: dict[int, str] = field(default_factory=dict)
    busy: list[float] = field(init=False)
    """Each worker's seconds of fits, least first, counting the later splits of trials that may yet be dropped."""

    def __post_init__(self) -> None:
        self.view, self.state, self.context = self.results.view, self.results.state, self.results.context
        self.busy = [0.0] * (1 if self.view.time is None else self.view.time.workers)

    def proposal(self) -> Proposal | None:
        if not self.run and not self.drop:
            return None
        self.state.rounds += 1
        return Proposal(add=self.added, run=self.run, drop=self.drop, in_order=True, state=self.state.model_dump())

    @property
    def is_full(self) -> bool:
        is_long = self.busy[0] >= max(_ROUND_SHARE * self._budget, _BUSY_SHARE * self.busy[-1])
        return is_long or self._left([]) <= 0.005 * self._budget

    def start(self, family: str, keys: Params, probes: str | None = None) -> None:
        """Add a trial, unless it was tried, is ruled out, or costs too much even with fewer rounds."""
        wanted, keys = keys, self._affordable(family, keys)
        key = self.results.families[family].rounds_key
        if key and (rounds := quick_rounds(keys, key, self.context.shape)):
            keys = shortened(keys, key, rounds)
        if keys != wanted and self._was_nearly_tried(family, keys):
            return
        known = {identity(params) for params in (*self.view.candidates, *self.added)}
        block = block_of(keys, self.results.families[family])
        candidates = [params for params in self.context.candidates(block) if identity(params) not in known]
        if not candidates or len(known) + len(candidates) > min(_MOST_CANDIDATES, self.view.most_candidates):
            return
        seconds = self.view.wall_seconds(candidates)
        # Some trial must run, however small the budget, or there would be only the constant to deliver.
        if self.state.trials and seconds > min(self._left(candidates), 1.3 * self._trial_seconds):
            return
        first = len(self.view.candidates) + len(self.added)
        indexes = list(range(first, first + len(candidates)))
        is_screened = self.state.rounds and _SCREENED_FROM_SHARE * self._budget < seconds < self._left([]) / 2
        splits = self._screening_splits if is_screened else self.view.splits
        trial = AutoTrial(family=family, keys=keys, indexes=indexes, round=self.state.rounds, probes=probes)
        self.state.trials.append(trial)
        self.added += candidates
        self._run(indexes, splits, seconds, max(splits, self._cores_for(candidates[-1], seconds)))

    def follow_up_screening(self) -> None:
        """A trial goes on if, on its first splits, it is close to the leader or would join the ensemble."""
        view, splits = self.view, self._screening_splits
        # What was skipped for lack of time is never run again.
        going = set(view.alive) - view.results.status.skipped
        begun = {index for index in going if splits <= view.splits_done(index) < view.splits}
        if not begun:
            return
        rivals = sorted({*self.results.weights, *begun})
        pairs = zip(rivals, view.mean_errors(rivals, splits).tolist(), strict=True)
        errors = {index: error for index, error in pairs if isfinite(error)}
        joining, lead = self.results.weights_among(errors, splits), min(errors.values(), default=inf)
        # The leader was chosen on these very rows, which flatters it the more, the fewer they are.
        close = CLOSE + _NOISE / sqrt(splits * self.context.shape.held)
        for trial in self.state.trials:
            own = [index for index in trial.indexes if index in begun]
            weight = sum(joining.get(index, 0) for index in own)
            if weight >= _LEAST_WEIGHT or any(errors.get(index, 0) <= close * lead for index in own):
                rest = view.splits - splits
                self._run(own, view.splits, view.wall_seconds([view.candidates[index] for index in own], rest), rest)
            else:
                self.drop |= {
                    index: f"After {splits:,} of {view.splits:,} splits its error was {errors[index]:.4g} against "
                    f"{lead:.4g} for the leader, and it would have added little to the ensemble"
                    for index in own
                }

    def _cores_for(self, params: Params, seconds: float) -> int:
        """A long fit on one split takes several if it can, so that no worker is left to wait for its end."""
        if self.view.splits > 1 or not self.state.rounds or seconds < _ROUND_SHARE * self._budget:
            return 1
        return min(_MOST_CORES, most_threads(params, self.view.job_data.plan, is_final=False))

    def _run(self, indexes: list[int], splits: int, seconds: float, fits: int) -> None:
        self.run |= dict.fromkeys(indexes, splits)
        taken = self.busy[:fits]
        self.busy = sorted([taken[-1] + seconds] * len(taken) + self.busy[fits:])

    @cached_property
    def _budget(self) -> float:
        time = self.view.time
        return self.view.allowance + (0 if time is None or time.is_inner else time.elapsed)

    def _left(self, proposed: list[Params]) -> float:
        """From when enough workers are free for another trial's splits."""
        time, free_at = self.view.time, self.busy[: self.view.splits][-1]
        return (self._budget - self.view.work_done if time is None else time.left(self.added + proposed)) - free_at

    @property
    def _trial_seconds(self) -> float:
        """With a single split a trial is one fit, and on so large a table one long fit beats several short ones."""
        if not self.state.rounds:
            return _OPENING_TRIAL_SHARE * self._budget
        return _TRIAL_SHARE * self._budget * (1.5 if self.view.splits == 1 else 1)

    def _affordable(self, family: str, keys: Params) -> Params:
        """Boosting that costs too much gets fewer rounds, each of them larger."""
        key = self.results.families[family].rounds_key
        if key is None or not (found := self.context.candidates(keys)):
            return keys
        margin = 0.85 if self.context.shape.has_many_rows else 0.95  # A long fit that is cut off is a large loss.
        room, seconds = min(self._trial_seconds, margin * self._left(found)), self.view.wall_seconds(found)
        fixed = self.view.wall_seconds([{**found[0], key: 1}])
        fewest = self._fewest_rounds(family, key, keys[key])
        rounds = max(fewest, int(keys[key] * (room - fixed) / max(seconds - fixed, 1e-9)))
        if rounds >= keys[key]:
            return {**keys, key: max(fewest, keys[key])}
        return shortened(keys, key, rounds)

    def _was_nearly_tried(self, family: str, keys: Params) -> bool:
        """Whether the same boosting has had over half as many rounds. Its fit would then be paid for twice."""
        key = str(self.results.families[family].rounds_key)
        length = {key: None, "learning_rate": None}
        alike = (trial.keys for trial in self.state.trials if trial.keys | length == keys | length)
        return any(2 * tried[key] > keys[key] for tried in alike)

    def _fewest_rounds(self, family: str, key: str, wanted: int) -> int:
        """On one split of many rows any length is worth a try, unless the family has had a far longer one."""
        fewest = self.results.families[family].fewest_rounds
        if self.state.rounds and self.view.splits > 1:
            return max(fewest, wanted // 4)
        earlier = [trial for trial in self.state.trials if trial.family == family and trial.round < self.state.rounds]
        own = wanted if self.state.rounds and not self.context.shape.has_many_rows else 0
        return max([fewest, own // 4, *(int(trial.keys[key]) // 4 for trial in earlier)])

    @property
    def _screening_splits(self) -> int:
        """Enough of the first splits to judge by. That is all of a small table, and of a series, which drifts."""
        shape = self.context.shape
        if self.view.results.resampling.structure.times is not None or shape.rows < _FEWEST_ROWS_TO_SCREEN:
            return self.view.splits
        return min(self.view.splits, ceil(min(1_000, 0.35 * shape.rows) / shape.held))
