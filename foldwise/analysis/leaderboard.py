"""The candidates as callers see them, best first."""

from collections.abc import Mapping, Sequence

import numpy as np

from foldwise.candidates.simplicity import complexity
from foldwise.execution.results import tallies_by_arena
from foldwise.execution.units import Record
from foldwise.planning.plan import Plan
from foldwise.schemas.base import finite_or_none
from foldwise.schemas.results import Candidate
from foldwise.search.choosing import Selection
from foldwise.stats.selection import ranking

_UNFINISHED_ORDER = ("pending", "dropped", "failed")


def standings(plan: Plan, records: Sequence[Record]) -> list[Candidate]:
    """The leaderboard of a job that has not ended. It loads no array."""
    tallies = tallies_by_arena(records)["main"]
    candidates = dict(enumerate(plan.candidates)) | tallies.params
    finished, others = [], []
    for index, params in candidates.items():
        own = [entry.tally for entry in tallies.entries[index]]
        candidate = Candidate(index=index, params=params, solver=tallies.solver(index))
        if index in tallies.failed:
            others.append(candidate.model_copy(update={"status": "failed", "error": tallies.failed[index]}))
        elif tallies.covered(index, plan.shape.splits) and (weight := sum(tally.weight for tally in own)):
            e_cv = sum(tally.total for tally in own) / weight
            finished.append(candidate.model_copy(update={"status": "ok", "e_cv": e_cv}))
        else:
            others.append(candidate)
    finished.sort(key=lambda candidate: complexity(candidate.params, plan.shape.task))
    errors = np.array([candidate.e_cv for candidate in finished], float)
    order = ranking(errors, errors * 0, range(len(finished)), "min")
    return [finished[place].model_copy(update={"rank": rank}) for rank, place in enumerate(order, 1)] + _sorted(others)


def final_standings(selection: Selection, ruled_out: Mapping[int, bool], e_in: Mapping[int, float]) -> list[Candidate]:
    tallies, ranks = selection.ledger.tallies, {index: rank for rank, index in enumerate(selection.order, 1)}
    candidates = [
        Candidate.model_validate(
            {
                "index": index,
                "params": params,
                "solver": tallies.solver(index),
                "ruled_out": ruled_out.get(index),
                "e_in": e_in.get(index),
                **(_finished(selection, index, ranks[index]) if index in ranks else why_unfinished(selection, index)),
            }
        )
        for index, params in enumerate(selection.candidates)
    ]
    return [candidates[index] for index in selection.order] + _sorted([c for c in candidates if c.status != "ok"])


def why_unfinished(selection: Selection, index: int) -> dict[str, str]:
    tallies = selection.ledger.tallies
    if index in tallies.failed:
        return {"status": "failed", "error": tallies.failed[index]}
    if index in selection.dropped:
        return {"status": "dropped", "error": selection.dropped[index]}
    if index in tallies.skipped:
        return {"status": "dropped", "error": "The time budget was spent before it finished"}
    return {"status": "failed", "error": "Its error is not a finite number on any fold"}


def _finished(selection: Selection, index: int, rank: int) -> dict[str, object]:
    std_error = finite_or_none(selection.std_error[index])
    return {"status": "ok", "e_cv": float(selection.e_cv[index]), "std_error": std_error, "rank": rank}


def _sorted(unfinished: list[Candidate]) -> list[Candidate]:
    return sorted(unfinished, key=lambda candidate: (_UNFINISHED_ORDER.index(candidate.status), candidate.index))
