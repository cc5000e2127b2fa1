"""A least-squares g from the Gram matrix that its folds have shared, which saves a scaled copy of the table."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import daxpy

from foldwise.learners import Estimator, Training, learner_of
from foldwise.learners.squared import SquaredError
from foldwise.learners.weights import with_weights
from foldwise.metrics.registry import Metric
from foldwise.numerics.arrays import Floats
from foldwise.preprocessing.arrays import OneHot
from foldwise.preprocessing.registry import other_steps
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params
from foldwise.solvers.base import SolverContext
from foldwise.solvers.least_squares.gram import SharedGram
from foldwise.solvers.least_squares.lasso_path import l1_weights
from foldwise.solvers.least_squares.ridge_path import PenaltyGroup, penalty_of
from foldwise.solvers.least_squares.ridge_weights import ridge_weights
from foldwise.solvers.linear.design import Scaling

MIN_CELLS = 200_000
"""Below it the plain fit takes a few milliseconds."""


@dataclass(frozen=True)
class GramFit:
    """A candidate fitted to all rows."""

    estimator: Estimator
    e_in: float


@np.errstate(all="ignore")
def from_gram_matrix(context: SolverContext, params: Params, metric: Metric) -> GramFit | None:
    """The final fit, if it is a regression on the standardised numbers themselves that sums can decide."""
    training_data, learner, penalty = context.training_data, learner_of(params), penalty_of(params)
    if not isinstance(learner, SquaredError) or penalty is None or not penalty.free_intercept or other_steps(params):
        return None
    if training_data.kinds.identifying:  # The sums have a term for each level, the rare identifiers too.
        return None
    if training_data.kinds.monotone:
        return None
    group, rows, numbers = PenaltyGroup(context, [params]), len(training_data), len(training_data.columns)
    design, transform = group.design, group.design.transform
    plain = (transform.scale, transform.degree, transform.terms) == ("standard", 1, numbers)
    if training_data.target.classes or not plain or rows * numbers < MIN_CELLS or rows <= 2 * design.width:
        return None
    gram = SharedGram(context, design, range(0))
    if not (full_data := gram.full_data()):
        return None
    equations, scaling = full_data
    if penalty.l1:
        found, free = l1_weights(group, equations)
        if free.any():
            return None
    else:
        found = ridge_weights(
            design, equations, group.sizes, group.penalties(equations.total_weight)[1], group.penalty_mask
        )
    # A design has the levels first, and z has them last.
    weights, means = (np.roll(values[: design.width], -design.first_term) for values in (found[0, 0], gram.means))
    means[:numbers] = (means[:numbers] - scaling.centre) / scaling.spread
    if not np.isfinite(intercept := equations.target_means[0] - weights @ means):
        return None
    if metric.name != "mse" or (e_in := equations.mean_square(found[0, 0])) is None:
        e_in = metric.error(
            training_data.target, (_scores(training_data, gram.fill, scaling, weights) + intercept)[None, None]
        )[0]
    training = Training(np.empty(0), training_data.target.y, None, "regression", training_data.seed, transform.degrees)
    estimator = with_weights(learner.regressor(params), np.append(intercept, weights)[None], training)
    return GramFit(estimator, e_in)


def _scores(training_data: TrainingData, fill: Floats, scaling: Scaling, weights: Floats) -> Floats:
    """w·z of every row. A column at a time, so that z is never made."""
    numbers = len(fill)
    slopes = weights[:numbers] / scaling.spread
    # Centring the sum, and not each column, loses only the digits that `MAX_OFFSET` allows.
    found = np.full(len(training_data), -slopes @ scaling.centre)
    for number, values in enumerate(training_data.columns):
        filled = np.where(np.isnan(values), fill[number], values) if number in training_data.incomplete else values
        found = daxpy(filled, found, a=slopes[number])
    for codes, places in zip(
        training_data.codes.T, OneHot.fit(training_data.codes, training_data.levels).places, strict=True
    ):
        found += weights[numbers + places][codes]
    return found
