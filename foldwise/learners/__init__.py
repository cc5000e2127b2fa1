"""What a candidate computes: preprocessing, the transform, and the learner."""

from foldwise.learners.description import LearnerInfo, describe_learners, keys_of
from foldwise.learners.learner import Estimator, Learner, Size, StockLearner, Training
from foldwise.learners.parameters import Parameter, Task
from foldwise.learners.registry import LEARNERS, complexity, identity, learner_of
from foldwise.learners.transform import Transform

__all__ = [
    "LEARNERS",
    "Estimator",
    "Learner",
    "LearnerInfo",
    "Parameter",
    "Size",
    "StockLearner",
    "Task",
    "Training",
    "Transform",
    "complexity",
    "describe_learners",
    "identity",
    "keys_of",
    "learner_of",
]
