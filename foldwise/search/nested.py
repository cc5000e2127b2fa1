"""Nested validation: the whole selection, repeated on each split's training rows."""

from collections import Counter

import numpy as np

from foldwise.execution.batching import Work
from foldwise.execution.results import Ledgers
from foldwise.learners import identity
from foldwise.planning.job_data import Study
from foldwise.schemas.base import Params, finite_or_none
from foldwise.schemas.results import Nested, NestedWinner
from foldwise.search.choosing import select
from foldwise.stats.spread import std_errors


def nested(study: Study, ledgers: Ledgers) -> tuple[Nested | None, list[Work]]:
    """Select anew on each split's training rows, and score that winner on the split. None if some split has none."""
    outer, scoring = ledgers("outer"), study.scoring
    winners: dict[int, Params] = {}
    work: list[Work] = []
    for split in range(len(study.splits)):
        inner = ledgers(f"inner:{split}")
        selection = select(study.spec, study.plan.candidates, inner)
        if isinstance(selection, list):
            work += selection
        elif selection.order and not inner.tallies.skipped:
            winners[split] = selection.candidates[selection.order[0]]
            work += outer.missing({split: winners[split]}, range(split, split + 1))
    if work or not all(outer.tallies.entries[split] for split in range(len(study.splits))):
        return None, work
    estimate, std_error = scoring.mean(outer.errors(list(winners)).diagonal()[None])
    if scoring.pooled or len(study.splits) == 1:
        held = np.concatenate([outer.held_out([split])[..., study.splits.span(split)] for split in winners], axis=-1)
        estimate, std_error = (
            scoring.metric.error(scoring.held_target, held),
            std_errors(scoring, held, study.spec.seed),
        )
    if not np.isfinite(estimate[0]):
        return None, []
    by_identity = {identity(params): params for params in winners.values()}
    wins = Counter(map(identity, winners.values())).most_common()
    tally = [NestedWinner(params=by_identity[key], wins=count) for key, count in wins]
    return Nested(estimate=estimate[0], std_error=finite_or_none(std_error[0]), winners=tally), []
