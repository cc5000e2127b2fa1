"""Diagnostics of candidates: E_in, and m*'s curves. Each function gives its answer, or the work that it still needs."""

import numpy as np

from foldwise.execution.batching import Work
from foldwise.execution.results import Ledger, Ledgers
from foldwise.planning.job_data import Study
from foldwise.planning.resamplings import HOLDOUT_SHARES, LEARNING_SHARES
from foldwise.schemas.base import Params, finite_or_none
from foldwise.schemas.results import CurvePoint
from foldwise.search.choosing import summarise


def errors_in(study: Study, ledgers: Ledgers, candidates: dict[int, Params]) -> tuple[dict[int, float], list[Work]]:
    """E_in of each candidate that could be fitted to all rows."""
    ledger = ledgers("all")
    if work := ledger.missing(candidates):
        return {}, work
    errors = ledger.errors(list(candidates))[:, 0]
    return {index: float(error) for index, error in zip(candidates, errors, strict=True) if np.isfinite(error)}, []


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
