"""A Python caller's own scikit-learn estimators as learners. Nothing here is reachable over HTTP."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import packages_distributions
from itertools import count
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from foldwise.errors import InvalidInput, shown
from foldwise.learners import LEARNERS, Bounds, Estimator, FitSize, Learner, Parameter, StockLearner, Training
from foldwise.learners.registry import BoundName, learner_names
from foldwise.model.labels import can_be_fitted_to, label_array, with_codes
from foldwise.planning.plan import Plan
from foldwise.preprocessing.registry import step_parameters
from foldwise.schemas.base import Label, Params, Task

# As in a Pipeline, it reaches a parameter whose own name is that of a step's key, such as `degree`.
_PREFIX = "learner__"


@dataclass(frozen=True)
class EstimatorParameter(Parameter):
    """The estimator checks its own values when it is fitted. `integer` and `real` only say how a range is spaced."""

    def checked(self, value: Any, field: str) -> Any:
        return value

    def complexity(self, value: Any) -> tuple[float, float]:
        return super().complexity(value) if value is None or type(value) in (int, float) else (0, 0)


class EstimatorLearner(StockLearner):
    """An estimator that the caller gave, with its parameters as keys."""

    trusted_types = None

    def __init__(self, template: Estimator, name: str) -> None:
        self.template, self.name, self.title = clone(template), name, name
        self.labels: list[Label] | None = None
        last, accepts = self.template, get_tags(self.template).input_tags
        while isinstance(last, Pipeline):
            last = last[-1]
        self.tasks = ("classification",) if is_classifier(self.template) else ("regression",)
        self.takes_weights = has_fit_parameter(last, "sample_weight")
        self.takes_sparse, self.takes_gaps = accepts.sparse, accepts.allow_nan
        self.has_probabilities = hasattr(self.template, "predict_proba")
        steps = {"learner", *(key.name for key in step_parameters())}
        self.parameters = tuple(
            _parameter(_PREFIX * (key in steps) + key, value) for key, value in self.template.get_params().items()
        )

    @cached_property
    def requires(self) -> tuple[str, ...]:  # type: ignore[override]
        packages = {kind.__module__.partition(".")[0] for kind in self._classes()} - {"sklearn"}
        owners = packages_distributions() if packages else {}
        return tuple(sorted({name for package in packages for name in owners.get(package, ())}))

    def _classes(self) -> set[type]:
        return {type(part) for part in (self.template, *self.template.get_params().values()) if hasattr(part, "fit")}

    def declared(self, task: Task | None = None) -> list[Parameter]:
        return list(self.parameters) if "class_weight" in self.template.get_params() else super().declared(task)

    def notes(self, params: Params) -> list[str]:
        names = sorted(f"{kind.__module__}.{kind.__qualname__}" for kind in self._classes())
        own = [name for name in names if not name.startswith("sklearn.")]
        return [f"Whoever loads the model must be able to import {', '.join(own)}."] if own else []

    def conflict(self, params: Params) -> str | None:
        try:
            changed = hasattr(self._configured(params), "predict_proba") != self.has_probabilities
        except (ValueError, TypeError, AttributeError) as error:
            return f"{self.name} does not take these keys: {error}"
        if changed:
            return f"these keys change whether {self.name} gives probabilities. Set them in a `learner` of its own."
        return None

    def _configured(self, params: Params) -> Estimator:
        stated = {key.name.removeprefix(_PREFIX): params[key.name] for key in self.parameters if key.name in params}
        return clone(self.template).set_params(**stated)

    def estimator(self, training: Training, params: Params) -> Estimator:
        estimator = self._configured(params)
        values = estimator.get_params().items()
        unseeded = [key for key, value in values if key.rpartition("__")[2] == "random_state" and value is None]
        return estimator.set_params(**dict.fromkeys(unseeded, training.seed))

    def refittable(self, params: Params, task: Task) -> bool:
        return not params.get("class_weight") or "class_weight" in self.template.get_params()

    def fit(self, training: Training, params: Params) -> Estimator:
        """Folds too are fitted to the real labels, since a parameter such as `class_weight` may name them."""
        if training.labels is not None or not (self.labels and can_be_fitted_to(self.labels)):
            return super().fit(training, params)
        labelled = super().fit(replace(training, labels=label_array(self.labels)), params)
        coded = with_codes(labelled, self.labels)
        coded.classes_ = np.unique(training.y)
        return coded

    def seconds(self, size: FitSize, params: Params) -> float:
        """Nothing is known of it, so this is about a small forest's time."""
        return 2e-2 + 2e-6 * size.rows * size.entries


def _parameter(name: str, default: Any) -> Parameter:
    """Which end is simpler is as for a built-in learner's key of the same name, and otherwise the lower."""
    namesakes = (key for learner in LEARNERS.built_in.values() for key in learner.parameters)
    namesake = next((key for key in namesakes if key.name == name.rpartition("__")[2]), None)
    integer = None if isinstance(default, float) else (-(2**63), 2**63)
    real = None if type(default) is int else Bounds(-1e100, 1e100)
    parameter = EstimatorParameter(name, "A parameter of the estimator.", default, integer, real)
    return replace(parameter, simpler=namesake.simpler) if namesake else parameter


def with_named_learners(spec: Params) -> Params:
    """The spec with each estimator or `Learner` in its blocks replaced by a name that is bound to it."""
    named: dict[int, BoundName] = {}

    def name_of(given: Any, field: str) -> Any:
        if isinstance(given, list):
            return [name_of(each, field) for each in given]
        if not isinstance(given, BoundName) and isinstance(given, str | int | float | dict | None):
            return given
        source = given.learner if isinstance(given, BoundName) else given
        if id(source) not in named:
            named[id(source)] = BoundName.give(_learner(source, field, {*LEARNERS, *named.values()}))
        return named[id(source)]

    def blocks() -> Iterator[Any]:
        for number, block in enumerate(spec["candidates"]):
            has_learner = isinstance(block, dict) and "learner" in block
            yield (
                block | {"learner": name_of(block["learner"], f"candidates.{number}.learner")} if has_learner else block
            )

    return spec | {"candidates": list(blocks())} if isinstance(spec.get("candidates"), list) else spec


def _learner(given: Any, field: str, taken: set[str]) -> Learner:
    if isinstance(given, type):
        raise InvalidInput(field, f"{given.__name__} is a class. Give an instance, as in {given.__name__}().")
    stem = str(given.name) if isinstance(given, Learner) else type(given).__name__
    name = next(name for n in count(1) if (name := stem if n == 1 else f"{stem}_{n}") not in taken)
    if isinstance(given, Learner):
        learner = copy(given)
        learner.name = name
        return learner
    if not (hasattr(given, "__sklearn_tags__") and (is_classifier(given) or is_regressor(given))):
        remedy = "Give a learner's name, or an estimator that has `ClassifierMixin` or `RegressorMixin`."
        raise InvalidInput(field, f"{shown(given)} is no scikit-learn classifier or regressor. {remedy}")
    try:
        return EstimatorLearner(given, name)
    except (RuntimeError, TypeError) as error:
        raise InvalidInput(field, f"each fold needs a copy of {stem}, and `sklearn.clone` fails: {error}") from None


def with_labels(plan: Plan) -> Plan:
    """Tell the plan's estimators the target's labels."""
    for name in learner_names(plan.spec.candidates or []):
        if isinstance(name, BoundName) and isinstance(name.learner, EstimatorLearner):
            name.learner.labels = plan.labels
    return plan
