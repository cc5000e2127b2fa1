"""`next_round`: from a job's history to its next round of units, or to its conclusion. It is a pure function.

A job goes through three phases:

1. Search. Strategies propose work, round by round, until all have finished or time has run out.
2. Fit. g's recipe is chosen, and each member is fitted to all rows; with a `test`, also without that part. The
   diagnostics that the spec asks for run too.
3. Conclude. g is assembled, and its error is estimated.
"""

from dataclasses import replace
from typing import Any

from foldwise.analysis.conclusion import Conclusion
from foldwise.analysis.ranking import Ranking
from foldwise.analysis.recipe_choice import choose_recipe
from foldwise.errors import SearchFailed
from foldwise.execution.batching import FitRequest, pack_units
from foldwise.execution.proposals import RoundLog
from foldwise.execution.results import results_by_name
from foldwise.execution.threads import Work, can_share_cores, in_rounds, most_threads_of
from foldwise.execution.units import History, Round, Unit
from foldwise.model.recipe import ModelRecipe
from foldwise.planning.job_data import JobData
from foldwise.search import curves
from foldwise.search.budget import TimeBudget
from foldwise.search.concluding import conclude
from foldwise.search.failure import why_no_answer
from foldwise.search.member_fits import MemberFits
from foldwise.search.nested import nested
from foldwise.search.searching import Search


def next_round(job_data: JobData, history: History) -> Round | Conclusion:
    """Call it when every unit has ended, and store a round's log with its units. Raises SearchFailed without a g."""
    scheduler = _Scheduler(job_data, history)
    return scheduler.search() or scheduler.fit() or scheduler.conclude()


class _Scheduler:
    """Each phase gives its next round, or None once it is over."""

    def __init__(self, job_data: JobData, history: History) -> None:
        self._job_data, self._history, self._results_of = job_data, history, results_by_name(job_data, history)
        main = self._results_of("main")
        self._time = TimeBudget(job_data, history, main.status) if job_data.spec.time_budget else None
        self._inner_time = replace(self._time, is_inner=True) if self._time else None
        self._main = Search(job_data, history, main, self._time)
        self._decisions = [self._main.decisions]
        self._fits = MemberFits(history, has_test=job_data.spec.test is not None)
        self._diagnostics: dict[str, Any] = {}

    def search(self) -> Round | None:
        baseline = self._results_of("baseline").missing({0: self._job_data.plan.baseline}, required=True)
        requests = baseline + self._main.advance()
        if not requests:
            return None
        proposed = [params for request in requests for params in request.candidates.values()]
        return self._round(self._units(requests), self._time.deadline(proposed) if self._time else None)

    def fit(self) -> Round | None:
        self._choose_recipe()
        requests = self._diagnose()
        # A round has one deadline, and that of the diagnostics would be too early for a member.
        members = self._member_units(may_skip=not requests)
        units = members + self._units(requests)
        return self._round(units, self._fit_deadline(requests), self._recipe) if units else None

    def conclude(self) -> Conclusion:
        fits, cut_short = self._fits, self._main.state.cut_short
        return conclude(self._job_data, self._history, self._ranking, self._recipe, fits, self._diagnostics, cut_short)

    def _member_units(self, may_skip: bool) -> list[Unit]:
        """The model can do without its lesser members if they outlast the time that was kept for them."""
        spec, shape, members = self._job_data.spec, self._job_data.plan.shape, self._recipe.members
        may_skip &= spec.budget_covers_fit and not self._history.clock.stopped
        needed = {self._ranking.order[0], max(members, key=lambda member: member.weight).index}
        units = [
            Unit(
                refit=each.params,
                is_for_test=is_for_test,
                seconds=shape.fit_seconds(each.params),
                skippable=may_skip and each.index not in needed,
            )
            for each in sorted(members, key=lambda member: -member.weight)
            for is_for_test in self._fits.missing(each.params)
        ]
        return sorted(units, key=lambda unit: (unit.skippable, 0 if unit.skippable else -unit.seconds))

    def _fit_deadline(self, requests: list[FitRequest]) -> float | None:
        if (time := self._inner_time) is None:
            return None
        if any(request.resampling.startswith("inner:") for request in requests):
            return time.deadline()
        return time.last_deadline if requests else time.members_deadline

    def _choose_recipe(self) -> None:
        """The stored one stands, unless a member could not be fitted to all rows, or not in time."""
        ranking = self._main.ranking
        if reason := why_no_answer(ranking, bool(self._job_data.spec.auto)):
            raise SearchFailed(reason)
        unfit = {index: why for index in ranking.order if (why := self._fits.failure(ranking.candidates[index]))}
        if (best := ranking.order[0]) in unfit and (not self._job_data.spec.auto or len(unfit) == len(ranking.order)):
            raise SearchFailed(f"The chosen candidate could not be fitted to all rows: {unfit[best]}")
        for index, reason in unfit.items():
            ranking.results.status.failed[index] = f"It could not be fitted to all rows: {reason}"
        self._ranking = replace(ranking, order=[index for index in ranking.order if index not in unfit])
        stored = self._history.recipe
        if stored and not any(m.index in unfit or self._fits.was_skipped(m.params) for m in stored.members):
            self._recipe = stored
        elif self._fits.any_skipped:
            best, *others = self._ranking.order
            fitted = [index for index in others if not self._fits.missing(ranking.candidates[index])]
            self._recipe = choose_recipe(self._job_data, replace(ranking, order=[best, *fitted]))
        else:
            self._recipe = self._affordable_recipe(self._ranking)

    def _affordable_recipe(self, ranking: Ranking) -> ModelRecipe:
        """A time budget keeps out the members that there is no time left to fit."""
        recipe = choose_recipe(self._job_data, ranking)
        if not (self._time and self._job_data.spec.budget_covers_fit):
            return recipe
        if (kept := self._time.members_in_time(recipe, ranking.order[0])) >= recipe.weights.keys():
            return recipe
        return choose_recipe(self._job_data, replace(ranking, order=[i for i in ranking.order if i in kept]))

    def _diagnose(self) -> list[FitRequest]:
        """Keep the answers that are ready, by their names in the result, and give the work that the others need."""
        job_data, results_of, ranking, spec = self._job_data, self._results_of, self._ranking, self._job_data.spec
        best, found = ranking.candidates[ranking.order[0]], dict[str, tuple[Any, list[FitRequest]]]()
        if spec.e_in:
            finished = {index: ranking.candidates[index] for index in sorted(ranking.order)}
            found["e_in"] = curves.errors_in(job_data, results_of, finished)
        if spec.nested:
            found["nested"] = nested(job_data, results_of("outer"), self._inner_search)
        if "learning_curve" in spec.diagnostics:
            found["learning_curve"] = curves.learning_curve(job_data, results_of, best)
        if "holdout_curve" in spec.diagnostics:
            found["holdout_curve"] = curves.holdout_curve(job_data, results_of, best)
        self._diagnostics = {name: answer for name, (answer, _) in found.items()}
        return [request for _, requests in found.values() for request in requests]

    def _inner_search(self, split: int) -> Search:
        search = Search(self._job_data, self._history, self._results_of(f"inner:{split}"), self._inner_time)
        self._decisions.append(search.decisions)
        return search

    def _units(self, requests: list[FitRequest]) -> list[Unit]:
        spec = self._job_data.spec
        needs_answer = bool(requests) and not spec.auto and not self._main.has_result
        return pack_units(requests, share=spec.solver == "auto", keep_cheapest=needs_answer)

    def _round(self, units: list[Unit], deadline: float | None, recipe: ModelRecipe | None = None) -> Round:
        decisions = [decision for some in self._decisions for decision in some]
        log = RoundLog(decisions=decisions, recipe=None if recipe is self._history.recipe else recipe)
        return Round(self._with_threads(units), log, deadline)

    def _with_threads(self, units: list[Unit]) -> list[Unit]:
        """The units to run now. Those that are put off are still missing when the next round is made."""
        plan, workers = self._job_data.plan, self._history.clock.workers
        most = [most_threads_of(unit, plan) for unit in units]
        if min(workers, max(most)) == 1:
            return units
        *alone, rest = in_rounds([Work(self._seconds(unit), n) for unit, n in zip(units, most, strict=True)], workers)
        # The rest go first, since they would be cut otherwise if packed again; but not before a member that is needed.
        needed = {place for place, unit in enumerate(units) if unit.refit is not None and not unit.skippable}
        now = next((threads for threads in alone if threads.keys() <= needed), rest)
        if alone and now in (alone[0], rest) and can_share_cores(units[min(alone[0])]):
            now = alone[0] | dict.fromkeys(rest, 1)
        return [units[place].model_copy(update={"threads": count}) for place, count in now.items()]

    def _seconds(self, unit: Unit) -> float:
        """On one thread; under a time budget, corrected by the times measured so far."""
        if self._time:
            return self._time.seconds_to_refit(unit.refit) if unit.refit else self._time.slowdown.seconds(unit)
        return unit.seconds * (self._job_data.plan.shape.refit_ratio(unit.refit) if unit.refit else 1)
