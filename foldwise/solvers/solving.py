"""Run a solver on a block of splits, and hand what it declines to `refit`."""

import logging
import traceback
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Params
from foldwise.solvers.base import Failure, Fallback, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.refit import refit_cells

log = logging.getLogger(__name__)


@dataclass
class Solved:
    """A group's predictions for a block of splits."""

    held: Floats  # [candidates, width, rows]; meaningless for a candidate that failed
    answered: NDArray[np.bool_]  # [candidates, splits]: where the group's own solver answered
    converged: NDArray[np.bool_]  # [candidates]
    failures: dict[int, Failure] = field(default_factory=dict)
    fell_back: bool = False
    """Whether the solver met an error, on work that `refit` then did."""


def solve(
    solver: Solver, context: SolverContext, group: list[Params], block: range, on_fit: OnFit, into: Floats | None = None
) -> Solved:
    """`into` is an array to fill, which saves a copy."""
    starts = context.splits.starts[block.start : block.stop + 1] - context.splits.starts[block.start]
    held = np.zeros((len(group), context.prediction_format.width, starts[-1])) if into is None else into
    solved = Solved(held, np.zeros((len(group), len(block)), bool), np.ones(len(group), bool))

    def keep(answer: FoldPredictions | Failure, done: NDArray[np.bool_]) -> None:
        if isinstance(answer, Failure):
            solved.failures[answer.member] = answer
            return
        splits = answer.splits if isinstance(answer.splits, range) else range(answer.splits, answer.splits + 1)
        first, stop, members = splits.start - block.start, splits.stop - block.start, np.asarray(answer.members)
        everyone = np.array_equal(members, np.arange(len(held)))  # A slice is written twice as fast.
        held[slice(None) if everyone else members, :, starts[first] : starts[stop]] = values = answer.values
        if np.isfinite(np.vecdot(values, values).sum()):
            done[members, first:stop] = True
        else:
            finite = np.isfinite(values).all(axis=1)
            done[members, first:stop] = np.logical_and.reduceat(finite, starts[first:stop] - starts[first], axis=1)
        solved.converged[members] &= answer.converged

    errors: list[Exception] = []
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        for found in _answers(solver, context, group, block, on_fit):
            if isinstance(found, Fallback):
                traceback.clear_frames(found.error.__traceback__)  # They hold arrays that `refit` needs room for.
                errors.append(found.error)
            else:
                keep(found, solved.answered)
        declined = ~solved.answered
        declined[list(solved.failures)] = False
        refitted = np.zeros_like(declined)
        for answer in refit_cells(context, group, block, declined, on_fit):
            keep(answer, refitted)
    held[list(solved.failures)] = 0
    # If `refit` fails on every declined candidate too, the fault is theirs and not the solver's.
    if errors and refitted.any():
        solved.fell_back = True
        log.warning("The solver %s raised, so its work fell back to refit.", solver.name, exc_info=errors[0])
    return solved


def _answers(
    solver: Solver, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
) -> Iterator[FoldPredictions | Failure | Fallback]:
    try:
        yield from solver.solve(context, group, block, on_fit)
    except (ArithmeticError, ValueError, MemoryError) as error:
        yield Fallback(error)
