"""`auto`: a portfolio, then more rounds and new settings for whatever the ensemble relies on, while that gains.

After the opening, and until the budget ends, each round is filled, in this order, with:

1. the remaining splits of trials that looked useful on their first ones;
2. trials that were still improving at their last round, with three times as many;
3. the portfolio's next trials;
4. settings near each family's best, shared among the families as the ensemble's weights are.
"""

from typing import Any

from foldwise.execution.proposals import Proposal
from foldwise.planning.job_data import JobData
from foldwise.schemas.notices import Notice
from foldwise.search.auto import large
from foldwise.search.auto.next_trials import next_trials
from foldwise.search.auto.plateau import has_plateaued
from foldwise.search.auto.portfolio import opening
from foldwise.search.auto.round_builder import RoundBuilder
from foldwise.search.auto.trials import AutoState, TrialResults
from foldwise.search.strategies.base import SearchView, Strategy


class Auto(Strategy):
    name = "auto"

    def applies(self, job_data: JobData) -> bool:
        return bool(job_data.spec.auto) and not job_data.spec.forecast

    def propose(self, view: SearchView) -> Proposal | None:
        results = TrialResults(view, AutoState.model_validate(view.state or {}))
        if results.state.has_plateaued:
            return None
        round_ = RoundBuilder(results)
        if not results.state.rounds:
            for entry in (large.opening if large.applies(results.context) else opening)(results.context):
                round_.start(entry.family, results.families[entry.family].start | entry.changes, entry.probes)
            round_.run |= dict.fromkeys(view.alive)  # The spec's own candidates, and the constant.
        else:
            round_.follow_up_screening()
            if not round_.run and has_plateaued(results):
                results.state.has_plateaued = True
                return Proposal(drop=round_.drop, state=results.state.model_dump())
            ideas = next_trials(results)
            while not round_.is_full and (idea := next(ideas, None)):
                round_.start(*idea)
        return round_.proposal()

    def notices(self, job_data: JobData, state: Any = None) -> list[Notice]:
        if not AutoState.model_validate(state or {}).has_plateaued:
            return []
        message = (
            "The search ended early, because further settings had stopped lowering the validation error by more than "
            "noise. More rows or better columns are likelier to help than more time."
        )
        return [Notice(code="ended_early", message=message)]
