"""A fitted calibration's arithmetic, which is that of scikit-learn's `CalibratedClassifierCV`.

An exported model carries this file's source, so it imports only numpy and SciPy.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

LEAST_PROBABILITY = 1e-12


def calibrated(scores: Any, method: str, likely: bool, numbers: list[list[float]]) -> NDArray[np.float64]:
    """The probabilities for scores [rows, classes]. The other arguments are the fields of a `Calibrator`."""
    if method == "none":
        return np.asarray(scores)
    if method == "temperature":
        logits = np.log(scores + LEAST_PROBABILITY) if likely else scores
        return np.asarray(softmax(numbers[0][0] * logits, axis=1))
    # Of two classes, only the second has a map.
    maps = zip(scores.T[-len(numbers) :], numbers, strict=True)
    if method == "sigmoid":
        mapped = np.column_stack([expit(-(a * values + b)) for values, (a, b) in maps])
    else:
        mapped = np.column_stack([np.interp(values, *np.reshape(knots, (2, -1))) for values, knots in maps])
    if len(numbers) == 1:
        return np.hstack([1 - mapped, mapped])
    totals = mapped.sum(axis=1, keepdims=True)
    return np.asarray(np.divide(mapped, totals, out=np.full_like(mapped, 1 / len(numbers)), where=totals != 0))
