"""The changes to a family's keys without which `monotone` would rule its trials out."""

from foldwise.preprocessing.monotone import breaking_keys
from foldwise.schemas.base import Params
from foldwise.schemas.spec import Spec


def keeping_monotone(block: Params, spec: Spec) -> Params:
    """The nearest block that keeps the job's constraints, if its learner can."""
    if not spec.monotone:
        return block
    dropped = set(breaking_keys(block))
    if block.get("objective") in ("regression_l1", "mape"):  # A mean is a fair guess at a median.
        dropped.add("objective")
    if block["learner"] == "catboost" and spec.metric == "pinball":  # No other learner has both.
        block = block | {"loss_function": "Quantile", "alpha": spec.quantile or 0.5}
    return {key: value for key, value in block.items() if key not in dropped}
