"""The selection in one resampling, replayed from the evidence: race, finish the folds, refine, rank."""

from foldwise.analysis.ranking import Ranking, rank_candidates
from foldwise.execution.batching import FitRequest
from foldwise.execution.results import ResampleResults
from foldwise.schemas.base import Params
from foldwise.schemas.spec import Spec
from foldwise.search.strategies.racing import checkpoints, losers
from foldwise.search.strategies.refining import ROUNDS, between_neighbours


def select(spec: Spec, planned: list[Params], results: ResampleResults) -> Ranking | list[FitRequest]:
    """The selection, or the work that it still needs."""
    status, candidates = results.status, list(planned)
    alive, dropped = dict(enumerate(planned)), dict[int, str]()
    for stop in checkpoints(spec, results.resampling):
        if work := results.missing(alive, range(stop)):
            return work
        runners = [index for index in alive if status.covered(index, stop)]
        dropped |= losers(spec, results, runners, stop)
        alive = {index: planned[index] for index in runners if index not in dropped}
    if work := results.missing(alive):
        return work
    ranking = rank_candidates(spec, results, candidates, dropped)
    for _ in range(ROUNDS if spec.refine and ranking.order else 0):
        added = between_neighbours(candidates[ranking.order[0]], candidates)
        if not added or not status.skipped.isdisjoint(range(len(candidates))):
            break
        if work := results.missing(dict(enumerate(added, len(candidates)))):
            return work
        candidates = candidates + added
        ranking = rank_candidates(spec, results, candidates, dropped)
    return ranking
