"""Sparse linear candidates, for an automatic search that is to end with a simple model.

They run before `auto`'s own trials, which would leave them no time.
"""

import numpy as np

from foldwise.candidates.blocks import expand
from foldwise.execution.proposals import Proposal
from foldwise.planning.feasibility import obstacle
from foldwise.planning.job_data import JobData
from foldwise.preprocessing.registry import without_inactive_steps
from foldwise.schemas.base import Params
from foldwise.search.auto.context import AutoContext
from foldwise.search.strategies.base import SearchView, Strategy

_CORRELATIONS = np.geomspace(0.4, 0.002, 20)
"""For each penalty, the correlation with the model's misses that a standardised number needs to get a weight."""
_BUDGET_SHARE = 0.3


class SparseLinear(Strategy):
    name = "sparse_linear"

    def applies(self, job_data: JobData) -> bool:
        return job_data.spec.wants_simple_model and not job_data.spec.forecast

    def propose(self, view: SearchView) -> Proposal | None:
        """The finest path of penalties that the budget and the limits allow."""
        if view.state:
            return None
        context = AutoContext.of(view.job_data, view.results.resampling)
        for stride in (1, 2, 4, 8):
            if added := view.affordable(_path(context, _CORRELATIONS[::-stride].tolist()), _BUDGET_SHARE):
                return Proposal(add=added, state="proposed")
        return None


def _path(context: AutoContext, correlations: list[float]) -> list[Params]:
    """With these penalties, a term enters at the same correlation whatever the units of the target and the weights."""
    y, weights, shape = context.target.y, context.target.weights, context.shape
    if context.is_regression:
        spread = float(np.sqrt(np.cov(y, aweights=weights, ddof=0))) or 1.0
        block: Params = {"learner": "lasso", "alpha": [_rounded(spread * each) for each in correlations]}
    else:
        totals = np.bincount(y, weights)
        share, total = totals.max() / totals.sum(), totals.sum() * shape.train / len(y)
        spread = float(np.sqrt(share * (1 - share))) or 1.0
        strengths = [_rounded(1 / (total * spread * each)) for each in correlations]
        block = {"learner": "logistic_regression", "regularizer": "l1", "C": strengths}
    block |= context.steps("tfidf") | {"missing": ["median", "indicator"] if shape.kinds.incomplete else "median"}
    found = [without_inactive_steps(params, shape) for params in expand([block], shape.task, 2 * len(correlations))]
    plain = [{key: value for key, value in params.items() if (key, value) != ("missing", "median")} for params in found]
    return [params for params in plain if not obstacle(params, context.spec, shape, context.limits)]


def _rounded(number: float) -> float:
    return float(f"{number:.3g}")
