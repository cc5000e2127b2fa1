"""Run a grid through the solvers that the registry picks, and through `refit`."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.metrics.target import Target
from foldwise.resampling.splits import Splits
from foldwise.resampling.training_data import TrainingData
from foldwise.solvers import SOLVERS, JobShape, Solved, SolverContext, groups_of, solve


def grid(learner, **keys):
    axes = {name: value if isinstance(value, list) else [value] for name, value in keys.items()}
    return [{"learner": learner, **dict(zip(axes, values, strict=True))} for values in product(*axes.values())]


def messy(rows=90, classes=0, weighted=False, coarse=False, categories=True):
    """Skewed numbers with gaps, and a category. Coarse numbers have few values, so that distances tie."""
    random = np.random.default_rng(rows + classes)
    numbers = random.integers(0, 3, (rows, 3)).astype(float) if coarse else random.lognormal(size=(rows, 3))
    codes = random.integers(0, 4, (rows, int(categories)))
    y = numbers[:, 0] - numbers[:, 1] + codes.sum(axis=1) / 2 + random.normal(size=rows)
    if classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes))
    numbers[random.random(rows) < 0.1, 2] = np.nan
    weights = random.uniform(0.2, 3, rows) if weighted else None
    return TrainingData(numbers.T.copy(), codes, (4,) * categories, Target(y, weights, classes), seed=7)


@dataclass
class Both:
    solver: str
    shared: Solved
    refit: Solved

    def agree(self, tolerance=0.0):
        assert self.shared.failures == self.refit.failures
        np.testing.assert_allclose(self.shared.held, self.refit.held, rtol=tolerance, atol=tolerance)
        np.testing.assert_array_equal(self.shared.converged, self.refit.converged)


def both(training_data, candidates, folds=2, held=None):
    """The candidates must form one group."""
    rows, classes = len(training_data), training_data.target.classes
    splits = Splits.of(rows, held or [np.arange(fold, rows, folds) for fold in range(folds)])
    shape = JobShape(
        rows=rows,
        train=len(splits.train(0)),
        held=splits.sizes[0],
        splits=len(splits),
        complement=True,
        single_rows=splits.single_rows,
        numbers=len(training_data.columns),
        levels=sum(training_data.levels),
        incomplete=bool(len(training_data.incomplete)),
        classes=classes,
        weighted=training_data.target.weights is not None,
    )
    [(solver, _)] = groups_of(dict(enumerate(candidates)), shape)
    assert solver.cost(candidates, shape).per_split > 0
    context = SolverContext(training_data, splits, PredictionFormat(classes, ranked=classes == 2))
    with threadpool_limits(1):
        solved = [
            solve(way, context, candidates, range(len(splits)), lambda _: None) for way in (solver, SOLVERS["refit"])
        ]
    return Both(solver.name, *solved)
