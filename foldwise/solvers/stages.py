"""Learners that grow in rounds: a smaller fit is the start of a larger one, so all sizes are read off the largest."""

from collections.abc import Hashable, Iterator

import numpy as np
from sklearn.utils import assert_all_finite

from foldwise.learners import Learner, StagedPredictions, identity, learner_of
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.base import Params, Task
from foldwise.solvers.base import Cost, Fallback, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.shape import JobShape


class Stages(Solver):
    name = "stages"
    keeps_monotone = True
    step_keys = None

    def group(self, params: Params, shape: JobShape) -> Hashable | None:
        learner = learner_of(params)
        key = learner.rounds_key(params)
        return None if key is None else (identity({**params, key: None}), learner.regime(params))

    def worthwhile(self, group: list[Params], shape: JobShape) -> bool:
        return len(group) > 1

    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        largest = max(group, key=lambda params: _rounds(params, shape.task))
        reading = 2e-5 + 2e-8 * shape.held * (1 + shape.classes)
        return Cost(0, shape.fold_seconds(largest) + shape.fit_seconds(largest) + len(group) * reading)

    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions | Fallback]:
        rounds = [_rounds(params, context.training_data.target.task) for params in group]
        stops, places = np.unique(rounds, return_inverse=True)
        largest = group[int(np.argmax(rounds))]
        learner = learner_of(largest)
        for split in block:
            on_fit(1)
            fold = context.fold(split)
            try:
                training, z = fold.transformed(largest)
                assert_all_finite(z, allow_nan=learner.takes_gaps)  # As a stock estimator's `predict` does.
                staged = learner.staged(training, largest, z, stops.tolist())
            except Exception as error:  # A smaller size may yet fit, and `refit` says why one does not.
                yield Fallback(error)
                continue
            values = _formatted(staged, learner, context.prediction_format, fold.present)
            yield FoldPredictions(np.arange(len(group)), split, fold.in_target_units(largest, values)[places])


def _rounds(params: Params, task: Task) -> int:
    learner = learner_of(params)
    return int(learner.filled(params, task)[str(learner.rounds_key(params))])


def _formatted(staged: StagedPredictions, learner: Learner, format: PredictionFormat, present: Ints) -> Floats:
    """[stops, width, rows]"""
    if staged.probabilities is None:
        assert staged.scores is not None
        return format.of_scores(staged.scores, present, learner.has_probabilities)
    probabilities = staged.probabilities[:, : len(present)]
    codes = present[probabilities.argmax(axis=1)] if staged.codes is None else staged.codes
    return format.of_parts(codes, probabilities, staged.scores, present)
