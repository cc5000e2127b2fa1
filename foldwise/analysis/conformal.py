"""Prediction intervals and sets from out-of-fold predictions, with no more fits (cross-conformal prediction).

regression   quantiles of the errors over their expected size (Papadopoulos, Gammerman and Vovk, 2008), one a side
classes      every label whose probability reaches a quantile of the true label's (Sadinle, Lei and Wasserman, 2019)
"""

import numpy as np
import pandas as pd

from foldwise.decisions.bounds import ends_around, label_sets
from foldwise.decisions.error_scale import fit_scale
from foldwise.learners import learner_of
from foldwise.model.recipe import ModelRecipe
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.job_data import JobData
from foldwise.schemas.decisions import Coverage, IntervalRule
from foldwise.stats.sampling import Sampling
from foldwise.tables.arrays import floats

_MOST_ROWS, _MOST_COLUMNS = 30_000, 200


def fit_intervals(
    job_data: JobData, sampling: Sampling, recipe: ModelRecipe, held: Floats, coverage: float
) -> tuple[IntervalRule, Coverage]:
    """The rule and its coverage, from out-of-fold predictions [width, rows]. Later folds in time count more."""
    rows, scale = sampling.subsample(_MOST_ROWS)
    weights, y = (sampling.weights * sampling.row_recency)[rows] * scale, sampling.scoring.held_target.y[rows]
    independent = sampling.rows if sampling.times is not None else sampling.effective_count
    if job_data.target.classes:
        codes, probabilities = held[0, rows], job_data.plan.prediction_format.by_class(held[:, rows], True).T
        # The predicted label is in its set whatever its probability.
        needed = np.where(codes == y, 1, probabilities[np.arange(len(y)), y])
        rule = IntervalRule(least_probability=_lower_quantile(needed, 1 - coverage, weights, independent))
        sets = label_sets(rule.model_dump(), np.arange(job_data.target.classes), codes, probabilities)
        covered, sizes = sets[np.arange(len(y)), y], sets.sum(axis=1)
    else:
        predicted, tail, never_negative = held[0, rows], (1 - coverage) / 2, bool(job_data.target.y.min() >= 0)
        errors = y - (predicted.clip(0) if never_negative else predicted)
        columns = {None: pd.Series(predicted), **_columns(job_data, recipe, job_data.splits.held[rows])}
        terms, scales = fit_scale(columns, errors, weights, sampling.folds[rows])
        below, above = (s * _lower_quantile(s * errors / scales, tail, weights, independent) for s in (1, -1))
        # A biased model's errors may all lie on one side, and an exact model's may all be 0.
        below, above = min(below, 0), max(above, _least_width(y, errors / scales))
        rule = IntervalRule(terms=terms, below=below, above=above, never_negative=never_negative, holds_prediction=True)
        low, high = ends_around(rule.model_dump(), predicted, scales).T
        covered, sizes = (low <= y) & (y <= high), high - low
    share, size = (float(np.average(values, weights=weights)) for values in (covered, sizes))
    return rule, Coverage(asked=coverage, covered=share, mean_size=size)


def _lower_quantile(scores: Floats, tail: float, weights: Floats, independent: float) -> float:
    """A new score falls below the k-th lowest of n with the chance k/(n + 1), so k is at most tail × (n + 1)."""
    level = max((tail * (independent + 1) - 1) / independent, tail / 4)
    return float(np.quantile(scores, level + 1e-12, weights=weights, method="inverted_cdf"))


def _least_width(y: Floats, errors: Floats) -> float:
    """A hundredth of the mean error; for an exact model, a little more than the target's rounding."""
    return float(max(np.abs(errors).mean() / 100, 1e-12 * (np.abs(y).max() or 1)))


def _columns(job_data: JobData, recipe: ModelRecipe, positions: Ints) -> dict[str | None, "pd.Series[float]"]:
    """The numbers and categories, if the model needs them all anyway; of a wide table, some from all over it."""
    if not any(learner_of(m.params).reads_features and not m.params.get("select") for m in recipe.members):
        return {}
    types = {column.name: column.type for column in job_data.table.profile.columns}
    names = [name for name in job_data.plan.features if types[name] in ("number", "category")]
    found: dict[str | None, pd.Series[float]] = {}
    for name in names[:: 1 + len(names) // _MOST_COLUMNS]:
        column = job_data.table.data[name].take(job_data.rows[positions])
        found[name] = pd.Series(floats(column)) if types[name] == "number" else column.to_pandas().astype(object)
    return found
