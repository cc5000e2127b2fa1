"""From linear scores to held-out predictions, declining wherever rounding could decide a class."""

import numpy as np

from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.numerics.arrays import Floats, Ints

TIE_TOLERANCE = 1e-8
"""A class that is decided by less than this is left to the plain fit."""
AMBIGUITY = 1e-5
"""How far a score may move, beside a typical column's share of it, along a direction in which w is not unique."""


def margins(scores: Floats) -> Floats:
    """How far each row is from another predicted class: [models, outputs, rows] to [models, rows]."""
    if scores.shape[1] == 1:
        return np.abs(scores[:, 0])
    top = np.partition(scores, -2, axis=1)
    return np.asarray(top[:, -1] - top[:, -2])


def decided(
    prediction_format: PredictionFormat, scores: Floats, present: Ints, tolerance: float, logistic: bool = False
) -> Floats:
    """NaN for a row whose margin is within `tolerance`."""
    if not prediction_format.classes:
        return scores
    held = prediction_format.of_scores(scores, present, logistic)
    held[:, 0][~(margins(scores) > tolerance)] = np.nan
    return held
