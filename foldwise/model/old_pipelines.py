"""The Pipelines of stock parts that releases 1.0 and 1.1 stored. Each is served as it is, as a model's only member."""

from collections.abc import Iterator
from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from foldwise.learners import Estimator
from foldwise.model.assembly import Ensemble, joined
from foldwise.model.parts.ensemble import Member
from foldwise.model.parts.inputs import AsFrame
from foldwise.model.recipe import ModelRecipe
from foldwise.schemas.base import Label


def as_ensemble(old: Pipeline, labels: list[Label] | None) -> Ensemble:
    """The Pipeline holds its own weights, calibration and threshold, so the ensemble adds none."""
    firsts = (member[0] for member in _members(old) if len(member) > 1)
    names = list(dict.fromkeys(name for columns in firsts for name in columns.feature_names_in_))
    return joined([Member(AsFrame(names), old)], ModelRecipe(members=[]), labels)


def old_pipeline(ensemble: Ensemble) -> Pipeline | None:
    """The Pipeline that `as_ensemble` was given; None for a model of a later release."""
    first = ensemble.members[0]
    return first.learner if isinstance(getattr(first, "features", None), AsFrame) else None


def old_learners(old: Pipeline) -> list[Estimator]:
    """Each member's fitted learner, without the wrapper that gave it labels such as 0.5."""
    lasts = [member[-1] for member in _members(old)]
    return [
        last.estimators_[0].estimator if list(getattr(last, "named_estimators_", ())) == ["codes"] else last
        for last in lasts
    ]


def _members(estimator: Any) -> Iterator[Pipeline]:
    """The Pipelines inside it whose last step is named `learner`."""
    if isinstance(estimator, Pipeline):
        yield from [estimator] if estimator.steps[-1][0] == "learner" else _members(estimator[-1])
    elif isinstance(estimator, VotingClassifier | VotingRegressor):
        for member in estimator.estimators_:
            yield from _members(member)
    elif isinstance(estimator, CalibratedClassifierCV):
        yield from _members(estimator.calibrated_classifiers_[0].estimator)
    elif isinstance(estimator, FrozenEstimator):
        yield from _members(estimator.estimator)
    elif isinstance(estimator, TransformedTargetRegressor):
        yield from _members(estimator.regressor_)
    else:
        yield from _members(getattr(estimator, "estimator_", estimator.estimator))
