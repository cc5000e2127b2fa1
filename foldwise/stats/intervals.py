"""A 95% interval around a mean loss θ with deviation s, where t is Student's quantile.

    a bounded metric     Wilson's, scaled to [0, 1], for n = θ(1 − θ)/s² trials, and no more than the rows are worth
    any other            θ·exp(±t·s/θ), since a mean of losses is skewed as they are
    heavy tails          the top is θ·exp((t + 8γ)·s/θ), with γ the skewness of the mean, counted up to ½

The last is ours, and simulation is its only warrant: see `benchmarks/honesty`.
"""

import math

from scipy import special

from foldwise.stats.interval_checks import Widening
from foldwise.stats.sampling import Sampling

_PER_SKEW = 8.0
_MOST_SKEW = 0.5


def quantile(sampling: Sampling) -> float:
    """Student's 97.5% point."""
    return float(special.stdtrit(max(sampling.effective_count - 1, 1), 0.975))


def interval(
    sampling: Sampling, mean: float, deviation: float, widening: Widening, inflation: float = 1.0
) -> tuple[float, float] | None:
    """The 95% interval; None if an unbounded loss has no spread. `deviation` is `inflation` standard errors."""
    t, deviation = quantile(sampling), deviation * widening.factor
    if ceiling := sampling.scoring.metric.ceiling:
        mean, deviation = min(max(mean / ceiling, 0.0), 1.0), deviation / ceiling
        seen = mean * (1 - mean) / deviation**2 if deviation > 1e-12 and 0 < mean < 1 else sampling.effective_count
        low, high = _wilson(mean, min(seen, sampling.trials / inflation**2), t)
        return ceiling * low, ceiling * high
    if not (mean > 0 and 0 < deviation < math.inf):
        return None
    reach = t * deviation / mean
    rise = reach + _PER_SKEW * min(widening.skew, _MOST_SKEW) * deviation / mean
    # Past a rise of 2 the exponential would put the top beyond any use.
    high = mean * min(math.exp(min(rise, 100)), 1 + 3.2 * rise)
    if sampling.scoring.metric.name == "brier":
        high = min(high, 1.0 if sampling.scoring.target.classes == 2 else 2.0)
    return mean * math.exp(-reach), high


def _wilson(share: float, trials: float, t: float) -> tuple[float, float]:
    pull = t**2 / trials
    centre, half = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return min(max((centre - half) / (1 + pull), 0.0), share), max(min((centre + half) / (1 + pull), 1.0), share)
