"""The candidates as callers see them, best first."""

from collections.abc import Mapping

import numpy as np

from foldwise.analysis.ranking import Ranking
from foldwise.candidates.simplicity import complexity
from foldwise.execution.proposals import SearchState
from foldwise.execution.results import status_by_resampling
from foldwise.execution.units import History
from foldwise.planning.plan import Plan
from foldwise.schemas.base import finite_or_none
from foldwise.schemas.results import Candidate
from foldwise.stats.fixed_models import Ends
from foldwise.stats.selection import rank_order

_UNFINISHED_ORDER = ("pending", "dropped", "failed")


def standings(plan: Plan, history: History) -> list[Candidate]:
    """The leaderboard of a job that has not ended. It loads no array."""
    status = status_by_resampling(history.records)["main"]
    search = SearchState.after(plan.candidates, history.rounds, "main")
    finished, others = [], []
    for index, params in (dict(enumerate(search.candidates)) | status.params).items():
        candidate = Candidate(index=index, params=params, solver=status.solver(index))
        if index in status.failed:
            others.append(candidate.model_copy(update={"status": "failed", "error": status.failed[index]}))
        elif index in search.dropped:
            others.append(candidate.model_copy(update={"status": "dropped", "error": search.dropped[index]}))
        elif status.covered(index, plan.shape.splits) and (e_cv := status.mean_error(index)) is not None:
            finished.append(candidate.model_copy(update={"status": "ok", "e_cv": e_cv}))
        else:
            others.append(candidate)
    finished.sort(key=lambda candidate: complexity(candidate.params, plan.shape.task))
    errors = np.array([candidate.e_cv for candidate in finished], float)
    order = rank_order(errors, errors * 0, range(len(finished)), "min")
    return [finished[place].model_copy(update={"rank": rank}) for rank, place in enumerate(order, 1)] + _sorted(others)


def final_standings(
    ranking: Ranking, ruled_out: Mapping[int, bool], intervals: Mapping[int, Ends], e_in: Mapping[int, float]
) -> list[Candidate]:
    status, ranks = ranking.results.status, {index: rank for rank, index in enumerate(ranking.order, 1)}
    candidates = [
        Candidate.model_validate(
            {
                "index": index,
                "params": params,
                "solver": status.solver(index),
                "ruled_out": ruled_out.get(index),
                **dict(zip(("low", "high"), intervals.get(index, (None, None)), strict=True)),
                "e_in": e_in.get(index),
                **(_finished(ranking, index, ranks[index]) if index in ranks else why_unfinished(ranking, index)),
            }
        )
        for index, params in enumerate(ranking.candidates)
    ]
    return [candidates[index] for index in ranking.order] + _sorted([c for c in candidates if c.status != "ok"])


def why_unfinished(ranking: Ranking, index: int) -> dict[str, str]:
    status = ranking.results.status
    if index in status.failed:
        return {"status": "failed", "error": status.failed[index]}
    if index in ranking.dropped:
        return {"status": "dropped", "error": ranking.dropped[index]}
    if not status.covered(index, len(ranking.results.resampling.splits)):
        cause = "The time budget was spent" if status.skipped else "The search ended"
        cause = "The job was stopped" if ranking.stopped else cause
        return {"status": "dropped", "error": f"{cause} before it finished"}
    return {"status": "failed", "error": "Its error is not a finite number on any fold"}


def _finished(ranking: Ranking, index: int, rank: int) -> dict[str, object]:
    std_error = finite_or_none(ranking.std_error[index])
    return {"status": "ok", "e_cv": float(ranking.e_cv[index]), "std_error": std_error, "rank": rank}


def _sorted(unfinished: list[Candidate]) -> list[Candidate]:
    return sorted(unfinished, key=lambda candidate: (_UNFINISHED_ORDER.index(candidate.status), candidate.index))
