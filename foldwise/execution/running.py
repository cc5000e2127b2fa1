"""Run one unit. Errors of a fit become its outcome; errors of storage escape, so that the unit is tried again."""

from time import monotonic

import numpy as np
from joblib import cpu_count

from foldwise.execution.final_fit import fit_member
from foldwise.execution.units import Artifacts, Batch, FitSummary, Outcome, Unit, batch_arrays
from foldwise.learners.boosters.threads import fit_threads
from foldwise.learners.sklearn_config import default_sklearn
from foldwise.numerics.arrays import Floats
from foldwise.planning.job_data import JobData
from foldwise.solvers import SOLVERS, OnFit, solve
from foldwise.solvers.refit import Refit

_LARGEST_ERROR = 1e150
"""Past it, the square of an error overflows."""


def run_unit(job_data: JobData, unit: Unit, artifacts: Artifacts, on_fit: OnFit = lambda fits: None) -> Outcome:
    candidates = [unit.refit] if unit.refit else [params for batch in unit.batches for params in batch.params]
    job_data.embed_texts(candidates, may_give_up=unit.refit is None, on_chunk=lambda: on_fit(1))
    with fit_threads(min(unit.threads, cpu_count()) if unit.threads > 1 else 1):
        if unit.refit is not None:
            return fit_member(job_data if unit.is_for_test else job_data.whole, unit.refit, artifacts, on_fit)
        return _run_batches(job_data, unit, artifacts, on_fit)


def _run_batches(job_data: JobData, unit: Unit, artifacts: Artifacts, on_fit: OnFit) -> Outcome:
    width, starts, pieces, summaries = job_data.plan.prediction_format.width, [0], [], []
    seconds = []
    for batch in unit.batches:
        span = job_data.resampling(batch.resampling).splits.span(batch.first, batch.stop)
        piece = np.zeros(len(batch.indexes) * (len(batch.block) + width * (span.stop - span.start)))
        began = monotonic()
        with default_sklearn():
            summaries.append(_run_batch(job_data, batch, *batch_arrays(piece, 0, len(piece), batch, width), on_fit))
        seconds.append(monotonic() - began)
        pieces.append(piece)
        starts.append(starts[-1] + len(piece))
    flat = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    return Outcome(array=artifacts.save_array(flat), starts=starts, summaries=summaries, seconds=seconds)


def _run_batch(job_data: JobData, batch: Batch, errors: Floats, held: Floats, on_fit: OnFit) -> list[FitSummary]:
    resampling = job_data.resampling(batch.resampling)
    solved = solve(
        SOLVERS.get(batch.solver, SOLVERS[Refit.name]), resampling.context, batch.params, batch.block, on_fit, held
    )
    decided = resampling.scoring.decided(held, resampling.splits.span(batch.first, batch.stop))
    errors[:] = resampling.scoring.fold_errors(decided, batch.block)
    fold_weights, summaries = resampling.scoring.fold_weights[batch.first : batch.stop], []
    for member, row in enumerate(errors):
        solver = batch.solver if solved.answered[member].any() else Refit.name
        if failure := solved.failures.get(member):
            summaries.append(FitSummary(solver=solver, error=f"On split {failure.split}, {failure.reason}"))
        elif (row > _LARGEST_ERROR).any():
            summaries.append(FitSummary(solver=solver, error="Its error is too large to compute with"))
        else:
            counted = ~np.isnan(row)
            total, weight = float(np.where(counted, row, 0) @ fold_weights), float(counted @ fold_weights)
            converged = bool(solved.converged[member])
            summaries.append(
                FitSummary(solver=solver, converged=converged, total=total, weight=weight, fell_back=solved.fell_back)
            )
    return summaries
