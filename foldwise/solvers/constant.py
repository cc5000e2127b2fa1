"""The constant learner on every split at once: each fold's sums are subtracted from the total."""

from collections.abc import Hashable, Iterator

import numpy as np

from foldwise.learners import learner_of
from foldwise.learners.constant import Constant
from foldwise.schemas.base import Params
from foldwise.solvers.base import Cost, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.shape import JobShape


class SharedConstant(Solver):
    name = "constant"
    keeps_monotone = True

    def group(self, params: Params, shape: JobShape) -> Hashable | None:
        # Subtracting weights would round, and could break a tie between classes or lose a light row.
        exact = not shape.weighted or shape.splits > 1_000
        return () if type(learner_of(params)) is Constant and shape.complement and exact else None

    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        return Cost(3e-4 + 3e-8 * shape.rows, 5e-8 * shape.held * (1 + shape.classes), fits=0)

    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions]:
        on_fit(1)
        target, sizes = context.training_data.target, context.splits.sizes[block.start : block.stop]
        weights = np.ones(len(target.y)) if target.weights is None else target.weights
        rows = context.splits.held[context.splits.span(block.start, block.stop)]
        folds = np.repeat(np.arange(len(block)), sizes)
        if classes := target.classes:
            held = np.bincount(folds * classes + target.y[rows], weights[rows], len(block) * classes)
            left = np.maximum(np.bincount(target.y, weights, classes) - held.reshape(-1, classes), 0)
            values = context.prediction_format.of_probabilities(
                (left.T / left.sum(axis=1))[:, folds], np.arange(classes)
            )
        else:
            centre = np.median(target.y[:: 1 + len(target.y) // 1_000])
            shares = weights * (target.y - centre)
            left = (shares.sum() - np.bincount(folds, shares[rows])) / (
                weights.sum() - np.bincount(folds, weights[rows])
            )
            values = (centre + left)[None, folds]
        yield FoldPredictions([0], block, values[None])
