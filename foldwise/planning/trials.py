"""Blocks with `trials` in a plan. Their candidates are not known yet, so the limits count how many there will be."""

from foldwise.candidates.trial_blocks import trial_blocks
from foldwise.errors import InvalidInput
from foldwise.schemas.base import Params
from foldwise.schemas.limits import Limits
from foldwise.schemas.spec import Spec


def count_trials(spec: Spec) -> int:
    return sum(block.trials for block in trial_blocks(spec.candidates, spec.task or "regression"))


def trial_extremes(spec: Spec, listed: int, limits: Limits) -> list[Params]:
    """Candidates that stand for the trials in a plan's checks. `listed` is how many the other blocks make."""
    if (count := listed + count_trials(spec)) > limits.max_candidates:
        message = (
            f"with their `trials` the blocks make {count:,} candidates, and the limit is {limits.max_candidates:,}."
        )
        raise InvalidInput("candidates", f"{message} Use fewer trials.")
    extremes: list[Params] = []
    for block in trial_blocks(spec.candidates, spec.task or "regression"):
        if len(extremes) > limits.max_candidates:
            raise InvalidInput("candidates", "the blocks with `trials` have too many choices in all. Give fewer.")
        extremes += block.extremes()
    return extremes
