"""Fit a regression to a function of its target. Predictions and errors stay in the target's own units."""

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from foldwise.learners import Parameter
from foldwise.preprocessing.stock.step import Step, Transformer
from foldwise.schemas.base import Params

_FUNCTIONS = {"log1p": (np.log1p, np.expm1), "sqrt": (np.sqrt, np.square)}


class TargetTransform(Step):
    parameters = (
        Parameter(
            "target_transform",
            "What is fitted in place of the target: ln(1 + y), √y, y standardised, or ln(1 + y) standardised.",
            "none",
            choices=("none", "log1p", "sqrt", "standard", "log1p_standard"),
            task="regression",
        ),
    )

    def target_transformer(self, keys: Params) -> Transformer | None:
        steps = [
            StandardScaler() if name == "standard" else FunctionTransformer(*_FUNCTIONS[name], check_inverse=False)
            for name in keys["target_transform"].split("_")
            if name != "none"
        ]
        return make_pipeline(*steps) if len(steps) > 1 else next(iter(steps), None)


def unfit_target(name: str, lowest: float) -> str | None:
    """Why the transform has no value for a target that goes as low as this."""
    if (name.startswith("log1p") and lowest <= -1) or (name == "sqrt" and lowest < 0):
        return f'"{name}" has no value for the target {lowest:g}. Use "standard" or "none" as `target_transform`.'
    return None
