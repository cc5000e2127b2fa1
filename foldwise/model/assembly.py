"""g from its fitted members, by stock scikit-learn wrappers.

A wrapper is fitted around frozen members, which fits nothing again. It is then given their unfitted clones as its
parameters, so that `clone(g).fit` fits the whole anew.
"""

from collections.abc import Sequence

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from foldwise.decisions.calibration import Calibrator
from foldwise.model.final import FinalModel
from foldwise.model.labels import can_be_fitted_to, label_array
from foldwise.model.recipe import ModelRecipe
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Label


def assemble(job_data: JobData, recipe: ModelRecipe, members: Sequence[Pipeline]) -> FinalModel:
    """`members` are the fits of the recipe's members to all rows, in its order."""
    labels = job_data.plan.labels
    pipeline = members[0] if len(members) == 1 else _weighted_mean(recipe, members, labels)
    if labels and recipe.calibrator:
        pipeline = _calibrated(pipeline, recipe.calibrator, labels)
    if labels and recipe.threshold is not None:
        pipeline = _thresholded(pipeline, recipe.threshold, labels, labels[job_data.target.positive or 0])
    if recipe.interval:
        pipeline = Pipeline(list(pipeline.steps))  # A lone member's own Pipeline stays as it was.
        pipeline.interval_rule_ = recipe.interval.model_dump()
    return FinalModel(pipeline, recipe, labels)


def _weighted_mean(recipe: ModelRecipe, members: Sequence[Pipeline], labels: list[Label] | None) -> Pipeline:
    named = [(f"candidate_{member.index}", fit) for member, fit in zip(recipe.members, members, strict=True)]
    frozen = [(name, FrozenEstimator(fit)) for name, fit in named]
    weights = [member.weight for member in recipe.members]
    if labels is None:
        mean = VotingRegressor(frozen, weights=weights).fit(np.zeros((1, 1)), np.zeros(1))
    else:
        classes = label_array(labels) if can_be_fitted_to(labels) else np.arange(len(labels))
        mean = VotingClassifier(frozen, voting="soft", weights=weights).fit(np.zeros((len(labels), 1)), classes)
        mean.le_.classes_ = mean.classes_ = label_array(labels)
    return Pipeline([("ensemble", mean.set_params(estimators=[(name, clone(fit)) for name, fit in named]))])


def _calibrated(model: Pipeline, calibrator: Calibrator, labels: list[Label]) -> Pipeline:
    classes, inner = label_array(labels), model
    if calibrator.likely and hasattr(model, "decision_function"):
        # The calibrator was fitted to probabilities, and scikit-learn would pass it decision scores if it saw any.
        inner = VotingClassifier([("model", FrozenEstimator(model))], voting="soft").fit(classes[:, None], classes)
        inner.set_params(estimators=[("model", clone(model))])
    wrapper = calibrator.estimator(classes).set_params(estimator=clone(inner), cv=None, ensemble=False)
    wrapper.calibrated_classifiers_[0].estimator = inner
    return Pipeline([("calibration", wrapper)])


def _thresholded(model: Pipeline, threshold: float, labels: list[Label], positive: Label) -> Pipeline:
    wrapper = FixedThresholdClassifier(FrozenEstimator(model), threshold=threshold, pos_label=positive)
    wrapper.fit(np.zeros((2, 1)), label_array(labels))
    return Pipeline([("threshold", wrapper.set_params(estimator=clone(model)))])
