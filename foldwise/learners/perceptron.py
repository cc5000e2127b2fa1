"""The perceptron learning algorithm, and its pocket form."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import linear_model

from foldwise.learners.learner import Estimator, FitSize, StagedPredictions, Training
from foldwise.learners.logistic import ETA
from foldwise.learners.parameters import Parameter
from foldwise.learners.weights import LinearLearner, scores_at, signs, with_constant, with_weights
from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Params

UPDATES = Parameter("T", "The most updates to make.", 1_000, integer=(1, 10**7))


class Perceptron(LinearLearner):
    """At most T updates from zero, each on a seeded random mistake; one class against the rest past two."""

    name = "pla"
    title = "the perceptron"
    tasks = ("classification",)
    parameters = (
        UPDATES,
        replace(ETA, description="Ignored, since the step size only rescales the weights."),
    )
    takes_weights = False
    has_probabilities = False
    keeps_best = False

    def inactive(self, params: Params) -> set[str]:
        return {"eta"}

    def seconds(self, size: FitSize, params: Params) -> float:
        update = 5e-7 + size.rows * (2e-9 + 4e-10 * size.terms)
        return float(5e-4 + params.get("T", UPDATES.default) * size.outputs * update)

    def fit(self, training: Training, params: Params) -> Estimator:
        weights = self.weights_after(training, params, [params.get("T", UPDATES.default)])[0]
        return with_weights(linear_model.Perceptron(), weights, training)

    def rounds_key(self, params: Params) -> str:
        return "T"

    def staged(self, training: Training, params: Params, z: Any, stops: Sequence[int]) -> StagedPredictions:
        return scores_at(self.weights_after(training, params, stops), z)

    def weights_after(self, training: Training, params: Params, stops: Sequence[int]) -> Floats:
        """The weights after each rising count of updates, from one run. [stops, outputs, 1 + terms]"""
        from foldwise.learners.optimisers.loops import perceptron  # Importing the compiler takes half a second.

        x, draws = with_constant(training.z), np.random.default_rng(training.seed).random(stops[-1])
        targets = np.ascontiguousarray(signs(training.y).T)
        return np.stack([perceptron(x, y, draws, np.array(stops), self.keeps_best) for y in targets], axis=1)


class Pocket(Perceptron):
    """`pla`, keeping the weights of lowest E_in."""

    name = "pocket"
    title = "the pocket algorithm"
    keeps_best = True
