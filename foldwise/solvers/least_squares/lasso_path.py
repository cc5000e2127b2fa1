"""The lasso and the elastic net on each fold's normal equations, every penalty starting from the one before.

Where columns are collinear the minimiser need not be unique. That matters only if a validation row breaks the
collinearity, and then the candidate is declined on that fold.
"""

from collections.abc import Hashable, Iterator

import numpy as np

from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Params
from foldwise.solvers.base import TRANSFORM_KEYS, Cost, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.least_squares.gram import SplitEquations
from foldwise.solvers.least_squares.normal_equations import NormalEquations, usable_columns
from foldwise.solvers.least_squares.predictions import SplitPredictor
from foldwise.solvers.least_squares.ridge_path import PenaltyGroup, equations_cost, penalty_of
from foldwise.solvers.linear.design import design_identity
from foldwise.solvers.linear.margins import AMBIGUITY
from foldwise.solvers.shape import JobShape

_MAX_TERMS = 4_000
_TIE_TOLERANCE = 1e-6


class LassoPath(Solver):
    name = "lasso_path"
    step_keys = TRANSFORM_KEYS

    def group(self, params: Params, shape: JobShape) -> Hashable | None:
        if (penalty := penalty_of(params)) is None or not penalty.l1 or shape.size(params).terms > _MAX_TERMS:
            return None
        return design_identity(params, shape.numbers), penalty.free_intercept

    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        sizes = [shape.size(params) for params in group]
        solves = sum(1e-5 + 4e-9 * size.terms * min(size.terms, size.rows) for size in sizes)
        ridged = [size for size, params in zip(sizes, group, strict=True) if (own := penalty_of(params)) and own.l2]
        factors = sum(1e-4 + 2e-10 * min(size.terms, size.rows) ** 3 for size in [*set(sizes), *ridged])
        equations = equations_cost(group, shape)
        return Cost(equations.setup, equations.per_split + sizes[0].outputs * (solves + factors))

    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions]:
        on_fit(1)
        models = PenaltyGroup(context, group)
        source, predictor = SplitEquations(context, models.design, block), SplitPredictor(context, _TIE_TOLERANCE)
        for split in block:
            on_fit(len(group))
            equations = source.of(split)
            weights, free = l1_weights(models, equations)
            if len(loose := (places := np.nonzero(free.any(axis=2)))[0]):
                moved = np.abs(equations.scores(free[places], np.zeros(len(loose)))).max(axis=1)
                weights[loose[moved * np.sqrt(equations.total_weight) > AMBIGUITY]] = np.nan
            yield FoldPredictions(range(len(group)), split, predictor.of(split, equations, weights))


def l1_weights(models: PenaltyGroup, equations: NormalEquations) -> tuple[Floats, Floats]:
    """The weights, NaN if not found, and a direction in which they are not unique. [candidates, outputs, columns]"""
    from foldwise.solvers.linear.active_set import l1_path  # Importing the compiler takes half a second.

    columns, sizes, usable = usable_columns(equations, models.sizes)
    l1, l2 = models.penalties(equations.total_weight)
    weights, free = np.zeros((2, len(sizes), equations.cross.shape[1], len(equations.squares)))
    order = np.lexsort((-l1, np.round(l2 / (l1 + l2), 9)))  # Each mix of the two, from the strongest down.
    for size in np.unique(sizes[usable & (sizes > 0)])[::-1]:
        members, own = order[sizes[order] == size], columns[:size]
        gram, ones = equations.gram(own), np.ones(size)
        for output, cross in enumerate(equations.cross[own].T):
            path = l1_path(gram, cross, np.outer(l1[members] / 2, ones), np.outer(l2[members], ones), 0 * ones)
            weights[members[:, None], output, own], free[members[:, None], output, own] = path
    weights[~usable] = np.nan
    return weights, free
