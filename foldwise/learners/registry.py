"""Every learner, simplest first."""

import json

from foldwise.learners.boosters.catboost import CatBoost
from foldwise.learners.boosters.lightgbm import LightGbm
from foldwise.learners.boosters.xgboost import XgBoost
from foldwise.learners.boosting import GradientBoosting, HistGradientBoosting
from foldwise.learners.constant import Constant
from foldwise.learners.generative import LinearDiscriminant, NaiveBayes
from foldwise.learners.glm import GeneralisedLinearModel
from foldwise.learners.kernel import KernelRidge, Nystroem, SupportVectorMachine
from foldwise.learners.learner import Learner
from foldwise.learners.logistic import LogisticRegression
from foldwise.learners.neighbours import NearestNeighbours
from foldwise.learners.network import MultilayerPerceptron
from foldwise.learners.perceptron import Perceptron, Pocket
from foldwise.learners.squared import ElasticNet, Lasso, LinearRegression, Ridge
from foldwise.learners.trees import DecisionTree, ExtraTrees, RandomForest
from foldwise.schemas.base import Params

LEARNERS: dict[str, Learner] = {
    learner.name: learner
    for learner in [
        Constant(),
        LinearRegression(),
        LogisticRegression(),
        Perceptron(),
        Pocket(),
        Ridge(),
        Lasso(),
        ElasticNet(),
        GeneralisedLinearModel(),
        NearestNeighbours(),
        SupportVectorMachine(),
        Nystroem(),
        KernelRidge(),
        DecisionTree(),
        RandomForest(),
        ExtraTrees(),
        GradientBoosting(),
        HistGradientBoosting(),
        LightGbm(),
        XgBoost(),
        CatBoost(),
        MultilayerPerceptron(),
        NaiveBayes(),
        LinearDiscriminant(),
    ]
}


def learner_of(params: Params) -> Learner:
    """The candidate's learner."""
    return LEARNERS[params["learner"]]


def identity(params: Params) -> str:
    """Equal for candidates whose keys are equal."""
    return json.dumps(params, sort_keys=True)
