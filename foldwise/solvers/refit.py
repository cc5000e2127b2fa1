"""The reference: every candidate is fitted from nothing on every split. Only the preprocessing is shared."""

import warnings
from collections.abc import Hashable, Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from foldwise.learners import Estimator, Training, learner_of
from foldwise.numerics.arrays import Floats
from foldwise.preprocessing.fold import Fold
from foldwise.schemas.base import Params
from foldwise.solvers.base import Cost, Failure, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.shape import JobShape


class Refit(Solver):
    name = "refit"
    keeps_monotone = True
    step_keys = None

    def group(self, params: Params, shape: JobShape) -> Hashable:
        return shape.preprocessing(params)

    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        return Cost(0, shape.fold_seconds(group[0]) + sum(map(shape.fit_seconds, group)), len(group))

    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions | Failure]:
        yield from refit_cells(context, group, block, np.ones((len(group), len(block)), bool), on_fit)


def refit_cells(
    context: SolverContext, group: list[Params], block: range, wanted: np.typing.NDArray[np.bool_], on_fit: OnFit
) -> Iterator[FoldPredictions | Failure]:
    """Fit where `wanted` [candidates, splits] says, leaving off a candidate once it has failed."""
    alive = np.ones(len(group), bool)
    for place in np.flatnonzero(wanted.any(axis=0)):
        if not (members := np.flatnonzero(wanted[:, place] & alive).tolist()):
            continue
        fold = context.fold(block[place])
        for member in members:
            on_fit(1)
            try:
                estimator, z, converged = fit_candidate(fold, group[member])
                values = finite(
                    fold.in_target_units(group[member], context.prediction_format.of_estimator(estimator, z))
                )
            except Exception as error:  # Whatever a learner raises fails that candidate alone.
                alive[member] = False
                yield Failure(member, block[place], reason_of(error).rstrip(".") + _lacking_class(fold))
            else:
                yield FoldPredictions([member], block[place], values[None], converged)


def _lacking_class(fold: Fold) -> str:
    """scikit-learn's words for a fit that lacks a class seldom say so."""
    classes = fold.target.classes
    lacks = classes and not np.bincount(fold.target.y, fold.target.weights, classes).all()
    return ". A class is absent from that split's training rows, or has no weight there" if lacks else ""


def fit_candidate(fold: Fold, params: Params) -> tuple[Estimator, Floats, bool]:
    """The fitted learner, z of the validation rows, and whether the fit converged."""
    training, z = fold.transformed(params) if learner_of(params).reads_features else fold.featureless()
    estimator, converged = fit_learner(training, params)
    return estimator, z, converged


def fit_learner(training: Training, params: Params) -> tuple[Estimator, bool]:
    """The fitted learner, and whether the fit converged."""
    with warnings.catch_warnings(record=True, action="always") as raised:
        estimator = learner_of(params).fit(training, params)
    return estimator, not any(issubclass(warning.category, ConvergenceWarning) for warning in raised)


def finite(values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise FloatingPointError("it predicted a value that is not finite")
    return values


def reason_of(error: Exception) -> str:
    """One line, for a caller to read."""
    if isinstance(error, MemoryError):
        return "it passed the memory limit of a fit"
    return " ".join(str(error).split())[:300] or type(error).__name__
