"""Candidates that plainly cannot be fitted within a time limit. In any doubt a candidate gets its chance."""

from foldwise.errors import InvalidInput
from foldwise.learners import learner_of
from foldwise.planning.plan import Plan
from foldwise.schemas.base import Params
from foldwise.solvers import JobShape

# An estimate knows neither the machine nor how shallow the data lets a tree stay.
_MARGIN = 100


def why_hopeless(params: Params, shape: JobShape, limit: float) -> str | None:
    """The reason, for a learner that never stops early and whose estimated time is far past the limit."""
    if learner_of(params).may_stop_early(params) or (seconds := shape.fit_seconds(params)) <= _MARGIN * limit:
        return None
    return f"one fit would take about {float(f'{seconds:.2g}'):,.0f} seconds, and the time limit is {limit:g} seconds"


def refuse_if_hopeless(plan: Plan, limit: float) -> None:
    """A job with any other candidate is accepted, and its hopeless ones fail without a fit."""
    if not plan.spec.auto and all(why_hopeless(params, plan.shape, limit) for params in plan.candidates):
        reason = why_hopeless(plan.candidates[0], plan.shape, limit)
        raise InvalidInput("candidates", f"none can finish: {reason}. Use fewer trees or rows, or another learner.")
