"""Bias, coverage and width over many trials."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from benchmarks.honesty.trials import Trial


@dataclass(frozen=True)
class Summary:
    bias: float
    """The mean of the estimate minus the truth."""
    coverage: float
    """The share of the runs whose interval holds the truth. A run without one counts as a miss."""
    width: float
    """The mean width, over that of the winner's E_cv ± 1.96 standard errors."""
    covered_or_warned: float

    def cells(self) -> tuple[str, str, str]:
        bias = f"{self.bias:+.3f}" if abs(self.bias) < 100 else f"{self.bias:+.1e}"
        return bias, f"{self.coverage:.1%}", f"{self.width:.2f}"


def summarise(trials: Sequence[Trial], claim: str) -> Summary:
    """`claim` is `e_cv`, `e_out` or `nested`."""
    estimate, low, high = np.array([astuple(getattr(trial, claim)) for trial in trials]).T
    truth, warned = np.array([trial.truth for trial in trials]), np.array([trial.warned for trial in trials])
    covered, naive = (low <= truth) & (truth <= high), [trial.e_cv.high - trial.e_cv.low for trial in trials]
    bias, width = np.nanmean(estimate - truth), np.nanmean(high - low) / np.nanmean(naive)
    return Summary(float(bias), float(covered.mean()), float(width), float((covered | warned).mean()))


def share(trials: Sequence[Trial], field: str) -> float | None:
    """The mean of one of the trials' fields, if they have it."""
    values = [getattr(trial, field) for trial in trials]
    return None if None in values else float(np.mean(values))
