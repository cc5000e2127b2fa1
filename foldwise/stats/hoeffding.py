"""With probability 1 − δ, E_out(g⁻) ≤ E_val + √(ln(M/δ) / 2K), for M candidates fixed before K rows were seen."""

import math

from foldwise.schemas.results import HoeffdingBound
from foldwise.stats.sampling import Sampling

_DELTA = 0.05


def hoeffding_bound(sampling: Sampling, e_val: float, candidates: int) -> HoeffdingBound | None:
    """The bound, if one split holds out independent rows of equal weight, each with a loss in [0, 1]."""
    scoring = sampling.scoring
    bounded = scoring.metric.ceiling == 1 or (scoring.metric.name == "brier" and scoring.target.classes == 2)
    alike = sampling.kind == "rows" and scoring.target.weights is None
    if not (len(scoring.splits) == 1 and scoring.metric.is_mean and bounded and alike):
        return None
    rows = len(scoring.splits.held)
    bound = e_val + math.sqrt(math.log(candidates / _DELTA) / (2 * rows))
    return HoeffdingBound(bound=bound, confidence=1 - _DELTA, candidates=candidates, rows=rows)
