"""What a spec may ask for beside the selection. Each function gives its answer, or the work that it still needs."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from foldwise.learners import identity
from foldwise.results import CurvePoint, Nested, NestedWinner
from foldwise.search.arenas import HOLDOUT_SHARES, LEARNING_SHARES
from foldwise.search.choosing import select, summarise
from foldwise.search.cutting import Work
from foldwise.search.ledger import Ledger
from foldwise.search.study import Study
from foldwise.stats.spread import std_errors
from foldwise.values import Params, finite_or_none

Ledgers = Callable[[str], Ledger]


def errors_in(study: Study, ledgers: Ledgers, candidates: dict[int, Params]) -> tuple[dict[int, float], list[Work]]:
    """E_in of each candidate that could be fitted to all rows."""
    ledger = ledgers("all")
    if work := ledger.missing(candidates):
        return {}, work
    errors = ledger.errors(list(candidates))[:, 0]
    return {index: float(error) for index, error in zip(candidates, errors, strict=True) if np.isfinite(error)}, []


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


def learning_curve(study: Study, ledgers: Ledgers, best: Params) -> tuple[list[CurvePoint], list[Work]]:
    """m* on growing shares of the training rows. A size at which it cannot be fitted has no point."""
    points, work = {}, []
    for number in range(len(LEARNING_SHARES)):
        held, seen = ledgers(f"learning:{number}"), ledgers(f"seen:{number}")
        work += held.missing({0: best}) + seen.missing({0: best})
        (e_val, std_error), (e_in, _) = (error_of_only(ledger, study.spec.seed) for ledger in (held, seen))
        if e_val is not None:
            rows = round(float(seen.arena.splits.sizes.mean()))
            points[rows] = CurvePoint(rows=rows, e_val=e_val, std_error=std_error, e_in=e_in)
    return list(points.values()), work


def holdout_curve(study: Study, ledgers: Ledgers, best: Params) -> tuple[list[CurvePoint], list[Work]]:
    """E_val of m* with ever more rows held out."""
    points, work = {}, []
    for number in range(len(HOLDOUT_SHARES)):
        ledger = ledgers(f"holdout:{number}")
        work += ledger.missing({0: best})
        e_val, std_error = error_of_only(ledger, study.spec.seed)
        if e_val is not None:
            rows = len(ledger.arena.splits.held)
            points[rows] = CurvePoint(rows=rows, e_val=e_val, std_error=std_error)
    return list(points.values()), work


def error_of_only(ledger: Ledger, seed: int) -> tuple[float | None, float | None]:
    """E_cv and standard error of an arena's one candidate, if it has finished."""
    if not ledger.tallies.covered(0, len(ledger.arena.splits)):
        return None, None
    _, e_cv, std_error = summarise(ledger, [0], seed)
    return finite_or_none(e_cv[0]), finite_or_none(std_error[0])
