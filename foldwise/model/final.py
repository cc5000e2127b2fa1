"""g as a value: the stock Pipeline that callers download, with what it is made of."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from foldwise.arrays import Floats
from foldwise.learners import Estimator
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.model.labels import with_codes
from foldwise.model.recipe import ModelRecipe
from foldwise.schemas.base import Label


@dataclass(frozen=True)
class FinalModel:
    """Ask it, and not the Pipeline's steps, whose nesting depends on the recipe."""

    pipeline: Pipeline
    recipe: ModelRecipe
    labels: list[Label] | None

    @cached_property
    def members(self) -> list[Pipeline]:
        """For each of the recipe's members, its preprocessing steps and then its learner."""
        return list(_members(self.pipeline))

    @cached_property
    def inputs(self) -> list[str]:
        """The columns that some member reads."""
        firsts = (member[0] for member in self.members if len(member) > 1)
        return list(dict.fromkeys(name for columns in firsts for name in columns.feature_names_in_))

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.pipeline, "predict_proba")

    @property
    def is_plain(self) -> bool:
        """Whether it is one member's steps and learner, with nothing around them."""
        return self.members[0] is self.pipeline

    def on_terms(self, frame: pd.DataFrame) -> tuple[Estimator, Any]:
        """The last step, answering with the classes' codes, and its input. Several questions can share that input."""
        last = with_codes(self.pipeline[-1], self.labels)
        return last, self.pipeline[:-1].transform(frame) if len(self.pipeline) > 1 else frame

    def scores(self, data: Any, prediction_format: PredictionFormat) -> Floats:
        return self.predict(data.to_pandas(), prediction_format)

    def predict(self, frame: pd.DataFrame, prediction_format: PredictionFormat) -> Floats:
        """Laid out as out-of-fold predictions are. [width, rows]"""
        return prediction_format.of_estimator(*self.on_terms(frame))


def _members(estimator: Estimator) -> Iterator[Pipeline]:
    """Unwrap down to the Pipelines whose last step is named `learner`."""
    if isinstance(estimator, Pipeline):
        if estimator.steps[-1][0] == "learner":
            yield estimator
        else:
            yield from _members(estimator[-1])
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
