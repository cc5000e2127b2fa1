"""The point at which a search has nothing left to gain. Further trials would only fit the noise of its folds."""

from math import inf, sqrt

from foldwise.search.auto.trials import TrialResults

_NOISE = 0.2
"""Over the root of the rows, the share of the error that a gain must pass to count."""
_FEWEST_TRIALS = 20


def has_plateaued(results: TrialResults) -> bool:
    """Whether many trials in a row have gained no more than noise.

    The fewer the rows, the larger that noise, and the sooner a search ends. Groups count in the place of rows.
    """
    root, to_beat, in_vain = sqrt(results.context.independent_rows), inf, 0
    for error in map(results.error_of, results.state.trials):
        to_beat, in_vain = (error, 0) if error < to_beat * (1 - _NOISE / root) else (to_beat, in_vain + 1)
    return in_vain >= max(_FEWEST_TRIALS, 2 * root)
