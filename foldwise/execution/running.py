"""Run one unit. Errors of a fit become its outcome; errors of storage escape, so that the unit is tried again."""

import numpy as np

from foldwise.arrays import Floats
from foldwise.execution.units import Artifacts, Outcome, Part, Tally, Unit, part_arrays
from foldwise.model.fit import fit_model
from foldwise.planning.job_data import Study
from foldwise.schemas.base import Params
from foldwise.solvers import SOLVERS, OnFit, solve
from foldwise.solvers.refit import Refit, reason_of

_LARGEST_ERROR = 1e150
"""Past it, the square of an error overflows."""


def run_unit(study: Study, unit: Unit, artifacts: Artifacts, on_fit: OnFit = lambda fits: None) -> Outcome:
    if unit.refit is not None:
        return _refit(study, unit.refit, artifacts, on_fit)
    width, starts, pieces, tallies = study.plan.layout.width, [0], [], []
    for part in unit.parts:
        span = study.arena(part.arena).splits.span(part.first, part.stop)
        piece = np.zeros(len(part.indexes) * (len(part.block) + width * (span.stop - span.start)))
        tallies.append(_run_part(study, part, *part_arrays(piece, 0, len(piece), part, width), on_fit))
        pieces.append(piece)
        starts.append(starts[-1] + len(piece))
    flat = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    return Outcome(array=artifacts.save_array(flat), starts=starts, tallies=tallies)


def _run_part(study: Study, part: Part, errors: Floats, held: Floats, on_fit: OnFit) -> list[Tally]:
    arena = study.arena(part.arena)
    solved = solve(SOLVERS.get(part.solver, SOLVERS[Refit.name]), arena.scope, part.params, part.block, on_fit, held)
    errors[:] = arena.scoring.fold_errors(held, part.block)
    fold_weights, tallies = arena.scoring.fold_weights[part.first : part.stop], []
    for member, row in enumerate(errors):
        solver = part.solver if solved.answered[member].any() else Refit.name
        if failure := solved.failures.get(member):
            tallies.append(Tally(solver=solver, error=f"On split {failure.split}, {failure.reason}"))
        elif (row > _LARGEST_ERROR).any():
            tallies.append(Tally(solver=solver, error="Its error is too large to compute with"))
        else:
            counted = ~np.isnan(row)
            total, weight = float(np.where(counted, row, 0) @ fold_weights), float(counted @ fold_weights)
            tallies.append(Tally(solver=solver, converged=bool(solved.converged[member]), total=total, weight=weight))
    return tallies


def _refit(study: Study, params: Params, artifacts: Artifacts, on_fit: OnFit) -> Outcome:
    on_fit(2)  # g has more rows than any fold, and predicts them all.
    try:
        model, e_in, converged = fit_model(study, params)
    except Exception as error:  # Whatever a learner raises is the job's answer, not a fault to retry.
        return Outcome(error=reason_of(error))
    return Outcome(model=artifacts.save_model(model), e_in=e_in, converged=converged)
