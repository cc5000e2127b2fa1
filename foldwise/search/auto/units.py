"""The keys that depend on the units of the weights and of the target.

A family states them for weights whose mean is 1, and for a target of ordinary size. They are converted for each job,
and the rows are left alone, so a candidate of `auto` gives the same error when it is pasted into a spec.
"""

from dataclasses import dataclass

from foldwise.learners import learner_of
from foldwise.metrics.target import Target
from foldwise.schemas.base import Params, Task

_BOOSTERS = ("lightgbm", "catboost")
# They hold the target in single precision, or stop splitting at a fixed small gain.
_TREES = (*_BOOSTERS, "extra_trees")
_RELATIVE_OBJECTIVES = ("poisson", "gamma", "mape")


@dataclass(frozen=True)
class Units:
    task: Task
    weight: float | None
    """The mean weight, if the rows have weights."""
    mean: float
    """The target's mean."""
    is_extreme: bool
    """Whether a regression's target has a spread that is tiny, huge, or tiny beside its mean."""

    @classmethod
    def of(cls, target: Target, task: Task) -> "Units":
        weight, mean = None if target.weights is None else float(target.weights.mean()), float(target.y.mean())
        return cls(task, weight, mean, task == "regression" and not max(1e-3, 1e-4 * abs(mean)) < target.y.std() < 1e12)

    def converted(self, params: Params) -> Params:
        """The candidate in these units."""
        name, objective = params["learner"], params.get("objective")
        if self.weight is not None and name in _BOOSTERS:
            params = params | {"normalize_weights": True}
        elif self.weight is not None:
            params = self._scaled(params, alpha=self.weight, C=1 / self.weight)
        if params.get("target_transform", "none") != "none":
            return params
        if objective == "poisson":  # A row's curvature, which these keys are weighed against, is its mean.
            return self._scaled(params, reg_lambda=self.mean, min_child_weight=self.mean)
        if self.is_extreme and name in _TREES and objective not in _RELATIVE_OBJECTIVES:
            return params | {"target_transform": "standard"}
        return params

    def _scaled(self, params: Params, **factors: float) -> Params:
        keys = learner_of(params).filled(params, self.task)
        return params | {key: float(f"{keys[key] * factor:.4g}") for key, factor in factors.items() if key in keys}
