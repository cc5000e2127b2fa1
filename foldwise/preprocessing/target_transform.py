"""Fit a regression to a function of its target. Predictions and errors stay in the target's own units."""

from foldwise.learners import Parameter
from foldwise.preprocessing.step import Step
from foldwise.preprocessing.transformers import TargetScale
from foldwise.schemas.base import Params


class TargetTransform(Step):
    monotone_keys = ("target_transform",)
    parameters = (
        Parameter(
            "target_transform",
            "What is fitted in place of the target: ln(1 + y), √y, y standardised, or ln(1 + y) standardised. "
            "`log` is ln(1 + y / m), with m the median of the positive targets, and so does not depend on their unit.",
            "none",
            choices=("none", "log1p", "sqrt", "standard", "log1p_standard", "log", "log_standard"),
            task="regression",
        ),
    )

    def target_transformer(self, keys: Params) -> TargetScale | None:
        return None if keys["target_transform"] == "none" else TargetScale(keys["target_transform"])


def unfit_target(name: str, lowest: float) -> str | None:
    """Why the transform has no value for a target that goes as low as this."""
    if (name.startswith("log1p") and lowest <= -1) or (name in ("sqrt", "log", "log_standard") and lowest < 0):
        return f'"{name}" has no value for the target {lowest:g}. Use "standard" or "none" as `target_transform`.'
    return None
