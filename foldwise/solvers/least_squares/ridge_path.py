"""Least squares with an L2 penalty or none: all folds share one pass over the table, and all of a fold's λ, degrees and
`terms` share its decompositions."""

from collections.abc import Hashable, Iterable, Iterator

import numpy as np

from foldwise.learners import learner_of
from foldwise.learners.optimisers.penalty import Penalty
from foldwise.learners.squared import SquaredError
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Params
from foldwise.solvers.base import TRANSFORM_KEYS, Cost, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.least_squares.gram import SplitEquations, shares_gram
from foldwise.solvers.least_squares.predictions import SplitPredictor
from foldwise.solvers.least_squares.ridge_weights import eigen_seconds, factor_seconds, ridge_weights
from foldwise.solvers.linear.design import Design, design_identity
from foldwise.solvers.linear.margins import TIE_TOLERANCE
from foldwise.solvers.shape import JobShape

_LONGEST_SETUP = 0.15


def penalty_of(params: Params, total_weight: float = 1.0) -> Penalty | None:
    """The candidate's penalty, if it minimises squared error."""
    learner = learner_of(params)
    return learner.penalty(params, total_weight) if isinstance(learner, SquaredError) else None


class PenaltyGroup:
    """Candidates of squared error, as arrays. Each penalty is a fixed part and a part for each unit of weight."""

    def __init__(self, context: SolverContext, group: list[Params]) -> None:
        fixed, unit = ([penalty for params in group if (penalty := penalty_of(params, at))] for at in (0.0, 1.0))
        self.design, self.sizes = Design.of(context.training_data, group, not fixed[0].free_intercept)
        self.penalty_mask = self.design.odd if fixed[0].odd_only else np.ones(self.design.width)
        self.fixed = np.array([(penalty.l1, penalty.l2) for penalty in fixed]).T
        self.per_weight = np.array([(penalty.l1, penalty.l2) for penalty in unit]).T - self.fixed

    def penalties(self, total_weight: float) -> Floats:
        """l1 and l2. [2, candidates]"""
        return np.asarray(self.fixed + total_weight * self.per_weight)


def equations_cost(group: list[Params], shape: JobShape) -> Cost:
    """The cost of making each split's normal equations and scoring its rows."""
    width = 1 + max(shape.size(params).terms for params in group)
    row = width * (1.5e-8 + 5e-11 * min(width, shape.train))
    scoring = shape.held * len(group) * (1 + shape.classes) * (1e-8 + 1e-10 * width)
    refilled = shape.incomplete and any(shape.transform(params).degree > 1 for params in group)
    if shares_gram(shape.rows, width, shape.complement) and not refilled:
        # A process keeps the table's Gram matrix between units, so a long pass is spread over the splits.
        setup = min(one_pass := 1e-3 + shape.rows * row, _LONGEST_SETUP)
        own = 5e-4 + 2e-10 * width**3 + shape.held * row / 2 + scoring
        return Cost(setup, own + (one_pass - setup) / shape.splits)
    return Cost(5e-4, 3e-4 + 2 * shape.train * row + scoring)


class SharedLeastSquares(Solver):
    name = "least_squares"
    step_keys = TRANSFORM_KEYS

    def group(self, params: Params, shape: JobShape) -> Hashable | None:
        if (penalty := penalty_of(params)) is None or penalty.l1:
            return None
        return design_identity(params, shape.numbers), penalty.free_intercept, penalty.odd_only

    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        sizes = {min(shape.size(params).terms, shape.train) for params in group}
        solving = min(sum(map(eigen_seconds, sizes)), len(set(map(penalty_of, group))) * factor_seconds(max(sizes)))
        equations = equations_cost(group, shape)
        return Cost(equations.setup + 2e-5 * len(group), equations.per_split + solving)

    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions]:
        everyone = np.arange(len(group))
        yield from solve_splits(
            context, PenaltyGroup(context, group), block, ((split, everyone) for split in block), on_fit
        )


def solve_splits(
    context: SolverContext, group: PenaltyGroup, block: range, wanted: Iterable[tuple[int, Ints]], on_fit: OnFit
) -> Iterator[FoldPredictions]:
    """The given members on each given split."""
    on_fit(1)
    source, predictor = SplitEquations(context, group.design, block), SplitPredictor(context, TIE_TOLERANCE)
    for split, members in wanted:
        on_fit(len(members))
        equations = source.of(split)
        l2 = group.penalties(equations.total_weight)[1, members]
        weights = ridge_weights(group.design, equations, group.sizes[members], l2, group.penalty_mask)
        yield FoldPredictions(members, split, predictor.of(split, equations, weights))
