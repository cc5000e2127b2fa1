"""When a search must end. A time budget covers the whole job, so time is kept back for the final fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf

from foldwise.execution.results import FitStatus
from foldwise.execution.threads import Work, makespan, most_threads, speedup
from foldwise.execution.timing import Slowdown, Timing, timings
from foldwise.execution.units import History
from foldwise.model.recipe import ModelRecipe
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Params
from foldwise.solvers import groups_of

_LIKELY_MEMBERS, _LEADERS_SEEN = 5, 60
# On many rows, a candidate whose error is over this factor of the best one's is not worth the time of a member.
_OUTCLASSED = 1.1
# A member is fitted to more rows than a fold, predicts them all, and is saved.
_MEMBER_FACTOR, _MEMBER_SECONDS = 1.2, 0.05
# A share of the budget by which fitting the members may be expected to overrun before any is given up.
# Once they are running, twice as much.
_GRACE = 0.03
# Choosing the recipe, `e_out` and the notices read every out-of-fold prediction.
_CONCLUSION_SECONDS, _CALIBRATION_SECONDS, _SECONDS_A_PREDICTION = 0.8, 1.3, 1.5e-7
_LONE_CONCLUSION_SECONDS = 0.1


@dataclass(frozen=True)
class TimeBudget:
    """The time of one search: the job's own, or under nested validation an inner one."""

    job_data: JobData
    history: History
    main: FitStatus
    is_inner: bool = False

    @property
    def elapsed(self) -> float:
        """Seconds since the job started."""
        return self.history.clock.elapsed

    @property
    def workers(self) -> int:
        return self.history.clock.workers

    @cached_property
    def timings(self) -> list[Timing]:
        """Each batch that has ended, with its measured seconds."""
        return timings(self.history.records)

    @cached_property
    def slowdown(self) -> Slowdown:
        return Slowdown(self.timings)

    def left(self, proposed: Sequence[Params] = ()) -> float:
        """Seconds in which this search's fits can still run, given that the proposed ones may become members of g."""
        seconds = max(0.0, self.deadline(proposed) - self.elapsed)
        return seconds / self.job_data.plan.shape.splits if self.is_inner else seconds

    def deadline(self, proposed: Sequence[Params] = ()) -> float:
        """Seconds from the job's start at which this search's work is skipped."""
        spec, splits, end = self.job_data.spec, self.job_data.plan.shape.splits, self.last_deadline
        if not spec.budget_covers_fit:
            return end
        if self.is_inner:
            # Each inner search's winner is then fitted once more, on its outer split.
            return end - splits * sum(map(self.seconds_to_refit, self._leaders[:1]))
        end -= self._seconds_for_members(proposed)
        return end / (1 + splits) if spec.nested and spec.auto else end

    @cached_property
    def last_deadline(self) -> float:
        """When all that can be skipped is: the diagnostics and nested validation too."""
        spec, plan = self.job_data.spec, self.job_data.plan
        if not spec.budget_covers_fit:
            return spec.time_budget or inf
        predictions = len(self._leaders) * plan.shape.held * plan.shape.splits * plan.prediction_format.width
        fixed = _CONCLUSION_SECONDS if spec.auto or spec.wants_ensemble else _LONE_CONCLUSION_SECONDS
        concluding = fixed + _CALIBRATION_SECONDS * spec.calibrate + _SECONDS_A_PREDICTION * predictions
        return (spec.time_budget or inf) - concluding

    @property
    def members_deadline(self) -> float:
        """When g goes without the members that have not yet been fitted."""
        return self.last_deadline + 2 * _GRACE * (self.job_data.spec.time_budget or inf)

    def seconds_to_refit(self, params: Params) -> float:
        """What one member of g is likely to take."""
        shape = self.job_data.plan.shape
        fold = (shape.fit_seconds(params) + shape.fold_seconds(params)) * self.slowdown.of([params])
        once = _MEMBER_SECONDS + _MEMBER_FACTOR * fold * shape.refit_ratio(params)
        if (test := self.job_data.spec.test) is None:
            return once
        # With a test part it is fitted twice, the second time to more rows, whose texts no fold has parsed.
        return once + (once + shape.rows * shape.width(params).parsing_seconds) / (1 - test.fraction)

    def members_in_time(self, recipe: ModelRecipe, best: int) -> set[int]:
        """m*, and the members that there is time to fit, taken by their weight for each second."""
        refits = {member.index: self._refit(member.params) for member in recipe.members}
        kept = {best: refits[best]} if best in refits else {}
        # m* is fitted even if it ends late, and until then other workers can fit members at no cost in time.
        left = self.last_deadline - self.elapsed + _GRACE * (self.job_data.spec.time_budget or inf)
        left = max(left, self._makespan(list(kept.values())))
        for member in sorted(recipe.members, key=lambda member: -member.weight / refits[member.index].seconds):
            if self._makespan(list((more := kept | {member.index: refits[member.index]}).values())) <= left:
                kept = more
        return {best, *kept}

    def _seconds_for_members(self, proposed: Sequence[Params]) -> float:
        """g is likely to be made of the leaders, or of those proposed that can finish in time."""
        shape, left = self.job_data.plan.shape, max(0.0, self.last_deadline - self.elapsed)
        leaders = self._refits_of_leaders
        dearest = [max(group, key=self.seconds_to_refit) for group in self._sharing(proposed)]
        fresh = list(map(self._refit, dearest))
        # A candidate's splits take longer than its refit, which bounds what a round can add to the reserve.
        turns, bounds = shape.splits / min(self.workers, shape.splits), []
        for params, refit in zip(dearest, fresh, strict=True):
            ratio = _MEMBER_FACTOR * shape.refit_ratio(params) / speedup(min(self.workers, refit.most_threads))
            bounds.append(left / (1 + turns / ratio))
        for_all = self._makespan(sorted(leaders + fresh, reverse=True)[: self._likely_members])
        if not shape.has_many_rows:
            return min(for_all, self._makespan(leaders) + max(bounds, default=0))
        # A long fit is worth more than several members, so it is not shortened to leave time for the others.
        for_each = [min(self._makespan([refit]), bound) for refit, bound in zip(fresh, bounds, strict=True)]
        return max(self._makespan(leaders), *for_each, min([for_all, *bounds]))

    @cached_property
    def _refits_of_leaders(self) -> list[Work]:
        errors = self._errors
        best = min(errors.values(), default=inf)
        bar = max(best, _OUTCLASSED * best) if self.job_data.plan.shape.has_many_rows else inf
        leaders = [self.main.params[index] for index, error in errors.items() if error <= bar]
        return [self._refit(group[0]) for group in self._sharing(leaders[:_LEADERS_SEEN])[: self._likely_members]]

    @property
    def _likely_members(self) -> int:
        return _LIKELY_MEMBERS if self.job_data.spec.wants_ensemble else 1

    def _refit(self, params: Params) -> Work:
        return Work(self.seconds_to_refit(params), most_threads(params, self.job_data.plan, is_final=True))

    def _makespan(self, refits: list[Work]) -> float:
        return makespan(sorted(refits, reverse=True), self.workers)

    def _sharing(self, candidates: Sequence[Params]) -> list[list[Params]]:
        """In their order. Candidates that share a fit are so alike that g is unlikely to hold two of them."""
        groups = [
            some
            for solver, places in groups_of(dict(enumerate(candidates)), self.job_data.plan.shape)
            for some in ([[place] for place in places] if solver.name == "refit" else [places])
        ]
        return [[candidates[place] for place in places] for places in sorted(groups)]

    @cached_property
    def _leaders(self) -> list[Params]:
        return [self.main.params[index] for index in self._errors]

    @cached_property
    def _errors(self) -> dict[int, float]:
        """Of the candidates that have every split, best first."""
        status, splits = self.main, self.job_data.plan.shape.splits
        finished = [index for index in status.params if status.covered(index, splits)]
        errors = {index: inf if (error := status.mean_error(index)) is None else error for index in finished}
        return dict(sorted(errors.items(), key=lambda pair: pair[1]))
