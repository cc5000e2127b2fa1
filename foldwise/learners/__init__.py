"""The learners: what each declares, and how it is fitted.

A plug-in may rely on `Learner`, `StockLearner`, `Parameter`, `Bounds`, `Training`, `FitSize`, `StagedPredictions`,
`Answers` and `Matrix`.
"""

from foldwise.learners.learner import Estimator, FitSize, Learner, StagedPredictions, StockLearner, Training
from foldwise.learners.onnx import Answers, Matrix
from foldwise.learners.parameters import Bounds, Parameter
from foldwise.learners.registry import LEARNERS, identity, learner_of

__all__ = [
    "LEARNERS",
    "Answers",
    "Bounds",
    "Estimator",
    "FitSize",
    "Learner",
    "Matrix",
    "Parameter",
    "StagedPredictions",
    "StockLearner",
    "Training",
    "identity",
    "learner_of",
]
