"""The learners: what each declares, and how it is fitted."""

from foldwise.learners.learner import Estimator, FitSize, Learner, StagedPredictions, StockLearner, Training
from foldwise.learners.parameters import Parameter
from foldwise.learners.registry import LEARNERS, identity, learner_of

__all__ = [
    "LEARNERS",
    "Estimator",
    "FitSize",
    "Learner",
    "Parameter",
    "StagedPredictions",
    "StockLearner",
    "Training",
    "identity",
    "learner_of",
]
