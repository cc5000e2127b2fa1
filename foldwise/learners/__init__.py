"""The learners: what each declares, and how it is fitted.

A plug-in may rely on `Learner`, `StockLearner`, `Parameter`, `Bounds`, `Training`, `FitSize` and `StagedPredictions`.
"""

from foldwise.learners.learner import Estimator, FitSize, Learner, StagedPredictions, StockLearner, Training
from foldwise.learners.parameters import Bounds, Parameter
from foldwise.learners.registry import LEARNERS, identity, learner_of

__all__ = [
    "LEARNERS",
    "Bounds",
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
