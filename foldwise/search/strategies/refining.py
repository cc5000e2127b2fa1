"""A continuous λ: bisect, on a log scale, the intervals on both sides of the winner's `lambda`, `alpha` or `C`."""

from math import sqrt

from foldwise.candidates.blocks import differ_only_in
from foldwise.execution.proposals import Proposal
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Params
from foldwise.search.strategies.base import SearchView, Strategy

_ROUNDS = 5
_KEYS = ("lambda", "alpha", "C")


class Refining(Strategy):
    """Its state is the number of rounds so far."""

    name = "refining"

    def applies(self, job_data: JobData) -> bool:
        return job_data.spec.refine

    def propose(self, view: SearchView) -> Proposal | None:
        rounds = view.state or 0
        if rounds == _ROUNDS or view.interrupted or not view.ranking.order:
            return None
        added = between_neighbours(view.candidates[view.ranking.order[0]], view.candidates)
        return Proposal(add=added, state=rounds + 1) if added else None


def between_neighbours(winner: Params, candidates: list[Params]) -> list[Params]:
    """Up to two new candidates; none if the winner has no such key or no neighbour."""
    key = next((key for key in _KEYS if key in winner), None)
    if key is None:
        return []
    siblings = [params for params in candidates if key in params and differ_only_in(key, winner, params)]
    below = max((params for params in siblings if params[key] < winner[key]), key=lambda p: p[key], default=None)
    above = min((params for params in siblings if params[key] > winner[key]), key=lambda p: p[key], default=None)
    added = []
    for low, high in ((below, winner), (winner, above)):
        if low is not None and high is not None:
            middle = float(f"{sqrt(low[key]) * sqrt(high[key]) or high[key] / 4:.6g}")
            if low[key] < middle < high[key] and (params := {**high, key: middle}) not in candidates:
                added.append(params)
    return added
