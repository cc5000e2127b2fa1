"""A split's predictions from its least-squares weights."""

import numpy as np

from foldwise.numerics.arrays import Floats, Ints
from foldwise.solvers.base import SolverContext
from foldwise.solvers.least_squares.normal_equations import NormalEquations
from foldwise.solvers.linear.margins import decided


class SplitPredictor:
    """For the solvers that fit ±1 targets to every class of the dataset."""

    def __init__(self, context: SolverContext, tolerance: float) -> None:
        self.context, self.tolerance, target = context, tolerance, context.training_data.target
        self.counts = np.bincount(target.y, minlength=target.classes) if target.classes else np.empty(0, np.intp)

    def of(self, split: int, equations: NormalEquations, weights: Floats) -> Floats:
        """The predictions of weights [models, outputs, columns]. [models, layout.width, rows]."""
        lines, levels = weights.reshape(-1, weights.shape[2]), np.tile(equations.target_means, len(weights))
        scores = equations.scores(lines, levels).reshape(*weights.shape[:2], -1)
        return self.of_scores(scores, self._present(split)) if len(self.counts) else scores

    def of_scores(self, scores: Floats, present: Ints) -> Floats:
        """The predictions of scores [models, outputs, rows], given the classes that the training rows had."""
        prediction_format = self.context.prediction_format
        if prediction_format.classes and len(present) < 2:
            return np.full((len(scores), prediction_format.width, scores.shape[2]), np.nan)
        if prediction_format.classes > 2:
            scores = scores[:, present if len(present) > 2 else present[-1:]]
        return decided(prediction_format, scores, present, self.tolerance)

    def _present(self, split: int) -> Ints:
        splits, y = self.context.splits, self.context.training_data.target.y
        if splits.training is not None:
            return np.unique(y[splits.train(split)])
        return np.flatnonzero(self.counts - np.bincount(y[splits.validation(split)], minlength=len(self.counts)))
