"""Logistic regression on sparse terms for a path of L2 penalties, each started where the earlier fits point."""

import warnings
from collections.abc import Hashable, Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from foldwise.learners import identity, learner_of
from foldwise.learners.logistic import LogisticRegression
from foldwise.schemas.base import Params
from foldwise.solvers.base import Cost, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.shape import JobShape

_LEARNER = LogisticRegression()
_FITS_TO_EXTRAPOLATE = 3
_LONGEST_STEP = np.log(4)
"""Past this ratio of two penalties, the last fit is a better start than a curve through several."""


class SparseLogisticPath(Solver):
    name = "sparse_logistic_path"
    step_keys = None

    def group(self, params: Params, shape: JobShape) -> Hashable | None:
        if type(learner_of(params)) is not LogisticRegression or not shape.preprocessing(params).is_sparse:
            return None
        is_plain = not _LEARNER.needs_dense(params) and _LEARNER.penalty(params).l2
        return identity({**params, "C": None, "lambda": None}) if is_plain else None

    def worthwhile(self, group: list[Params], shape: JobShape) -> bool:
        return len(group) > 1

    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        fits = 0.5 + 0.5 * len(group)
        return Cost(0, shape.fold_seconds(group[0]) + fits * shape.fit_seconds(group[0]), len(group))

    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions]:
        places = -np.log([_LEARNER.penalty(params).l2 for params in group])
        for split in block:
            training, z = context.fold(split).transformed(group[0])
            path: dict[float, np.ndarray] = {}  # [outputs, 1 + terms] at each place
            for member in np.argsort(places).tolist():
                on_fit(1)
                with warnings.catch_warnings(record=True, action="always") as raised:
                    fit = _LEARNER.fit_sparse(training, group[member], _start(path, places[member]))
                # What did not converge depends on its start, so it is left to `refit`.
                if not any(issubclass(warning.category, ConvergenceWarning) for warning in raised):
                    path[places[member]] = np.column_stack([fit.intercept_, fit.coef_])
                    yield FoldPredictions([member], split, context.prediction_format.of_estimator(fit, z)[None])


def _start(path: dict[float, np.ndarray], place: float) -> np.ndarray | None:
    """Lagrange's polynomial in ln(1/λ) through the latest fits."""
    if not path:
        return None
    known = list(path)[-_FITS_TO_EXTRAPOLATE:]
    if place - known[-1] > _LONGEST_STEP or np.diff(known).min(initial=np.inf) < (place - known[-1]) / 2:
        return path[known[-1]]
    factors = [np.prod([(place - other) / (own - other) for other in known if other != own]) for own in known]
    return np.tensordot(factors, [path[own] for own in known], 1)
