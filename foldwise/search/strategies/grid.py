"""The plain search: every candidate of the plan on every split."""

from foldwise.execution.proposals import Proposal
from foldwise.planning.job_data import JobData
from foldwise.search.strategies.base import SearchView, Strategy


class Grid(Strategy):
    name = "grid"

    def applies(self, job_data: JobData) -> bool:
        return not job_data.spec.auto

    def propose(self, view: SearchView) -> Proposal | None:
        return None if view.state else Proposal(run=dict.fromkeys(view.alive), state="proposed")
