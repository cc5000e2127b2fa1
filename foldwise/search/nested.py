"""Nested validation: the whole selection, repeated on each split's training rows."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from foldwise.execution.batching import FitRequest
from foldwise.execution.results import ResampleResults
from foldwise.learners import identity
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Params, finite_or_none
from foldwise.schemas.results import Nested, NestedWinner
from foldwise.search.searching import Search
from foldwise.stats.spread import std_errors


def nested(
    job_data: JobData, outer: ResampleResults, inner_search: Callable[[int], Search]
) -> tuple[Nested | None, list[FitRequest]]:
    """Select anew on each split's training rows, and score that winner on the split. None if some split has none."""
    scoring = job_data.scoring
    winners: dict[int, Params] = {}
    work: list[FitRequest] = []
    for split in range(len(job_data.splits)):
        inner = inner_search(split)
        if requests := inner.advance():
            work += requests
        elif inner.is_complete and inner.ranking.order:
            winners[split] = inner.ranking.candidates[inner.ranking.order[0]]
    work = work or outer.requests(winners, {split: range(split, split + 1) for split in winners})
    if work or not all(outer.status.fits[split] for split in range(len(job_data.splits))):
        return None, work
    estimate, std_error = scoring.mean(outer.errors(list(winners)).diagonal()[None])
    if scoring.pooled or len(job_data.splits) == 1:
        held = np.concatenate([outer.held_out([split])[..., job_data.splits.span(split)] for split in winners], axis=-1)
        held = scoring.decided(held)
        estimate, std_error = (
            scoring.metric.error(scoring.held_target, held),
            std_errors(scoring, held, job_data.spec.seed),
        )
    if not np.isfinite(estimate[0]):
        return None, []
    by_identity = {identity(params): params for params in winners.values()}
    wins = Counter(map(identity, winners.values())).most_common()
    counted = [NestedWinner(params=by_identity[key], wins=count) for key, count in wins]
    return Nested(estimate=estimate[0], std_error=finite_or_none(std_error[0]), winners=counted), []
