"""Diagnostics of candidates: E_in, and m*'s curves. Each function gives its answer, or the work that it still needs."""

import numpy as np

from foldwise.analysis.ranking import summarise
from foldwise.execution.batching import FitRequest
from foldwise.execution.results import ResampleResults, ResultsByName
from foldwise.planning.job_data import JobData
from foldwise.planning.resamplings import HOLDOUT_SHARES, LEARNING_SHARES
from foldwise.schemas.base import Params, finite_or_none
from foldwise.schemas.results import CurvePoint


def errors_in(
    job_data: JobData, results_of: ResultsByName, candidates: dict[int, Params]
) -> tuple[dict[int, float], list[FitRequest]]:
    """E_in of each candidate that could be fitted to all rows."""
    results = results_of("all")
    if work := results.missing(candidates):
        return {}, work
    errors = results.errors(list(candidates))[:, 0]
    return {index: float(error) for index, error in zip(candidates, errors, strict=True) if np.isfinite(error)}, []


def learning_curve(
    job_data: JobData, results_of: ResultsByName, best: Params
) -> tuple[list[CurvePoint], list[FitRequest]]:
    """m* on growing shares of the training rows. A size at which it cannot be fitted has no point."""
    points, work = {}, []
    for number in range(len(LEARNING_SHARES)):
        held, seen = results_of(f"learning:{number}"), results_of(f"seen:{number}")
        work += held.missing({0: best}) + seen.missing({0: best})
        (e_val, std_error), (e_in, _) = (error_of_only(results, job_data.spec.seed) for results in (held, seen))
        if e_val is not None:
            rows = round(float(seen.resampling.splits.sizes.mean()))
            points[rows] = CurvePoint(rows=rows, e_val=e_val, std_error=std_error, e_in=e_in)
    return list(points.values()), work


def holdout_curve(
    job_data: JobData, results_of: ResultsByName, best: Params
) -> tuple[list[CurvePoint], list[FitRequest]]:
    """E_val of m* with ever more rows held out."""
    points, work = {}, []
    for number in range(len(HOLDOUT_SHARES)):
        results = results_of(f"holdout:{number}")
        work += results.missing({0: best})
        e_val, std_error = error_of_only(results, job_data.spec.seed)
        if e_val is not None:
            rows = len(results.resampling.splits.held)
            points[rows] = CurvePoint(rows=rows, e_val=e_val, std_error=std_error)
    return list(points.values()), work


def error_of_only(results: ResampleResults, seed: int) -> tuple[float | None, float | None]:
    """E_cv and standard error of a resampling's one candidate, if it has finished."""
    if not results.status.covered(0, len(results.resampling.splits)):
        return None, None
    _, e_cv, std_error = summarise(results, [0], seed)
    return finite_or_none(e_cv[0]), finite_or_none(std_error[0])
