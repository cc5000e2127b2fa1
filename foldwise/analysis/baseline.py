"""The baseline: the constant prediction that is best by the metric, on the job's own splits."""

from collections.abc import Iterator

import numpy as np

from foldwise.execution.results import ResampleResults
from foldwise.metrics.constants import best_label, best_value
from foldwise.numerics.arrays import Floats
from foldwise.planning.job_data import JobData
from foldwise.resampling.scoring import Scoring
from foldwise.schemas.base import finite_or_none

# Past this, as under leave-one-out, a split's training rows are nearly all the rows, and one constant serves all.
_MOST_SPLITS_APART = 100


def constant_predictions(job_data: JobData, baseline: ResampleResults) -> list[Floats]:
    """The constant learner's, which is `baseline`'s candidate 0, and then the metric's own. Each [1, width, rows]."""
    held = np.nan_to_num(baseline.held_out([0]))  # Should the constant have no result, predicting 0 stands in.
    if job_data.spec.forecast:  # Its candidate 0 is the seasonal naive forecast, which is the only baseline.
        return [held]
    return [held, *(np.broadcast_to(values, held.shape) for values in _for_the_metric(job_data))]


def baseline_error(scoring: Scoring, constants: list[Floats]) -> float | None:
    return finite_or_none(np.fmin.reduce([scoring.e_cv(held)[0] for held in constants]))


def _for_the_metric(job_data: JobData) -> Iterator[Floats]:
    metric, target, splits, quantile = job_data.metric, job_data.target, job_data.splits, job_data.spec.quantile
    if target.classes:
        # One label for every split: leaving a row out would tip an even vote against it every time.
        if metric.needs == "predictions":
            yield np.array(float(best_label(metric, target)))
    elif (value := best_value(metric, target, quantile)) is not None:
        if len(splits) > _MOST_SPLITS_APART:
            yield np.array(value)
        else:
            values = [best_value(metric, target.take(splits.train(split)), quantile) for split in range(len(splits))]
            yield np.repeat(np.array(values, float), splits.sizes)
