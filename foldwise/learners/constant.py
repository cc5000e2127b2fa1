"""The baseline."""

from sklearn.dummy import DummyClassifier, DummyRegressor

from foldwise.learners.learner import FitSize, StockLearner
from foldwise.schemas.base import Params


class Constant(StockLearner):
    """The mean, or the class frequencies, whatever the features."""

    name = "constant"
    title = "the constant model"
    estimators = {"regression": DummyRegressor, "classification": DummyClassifier}
    reads_features = False

    def memory(self, size: FitSize, params: Params) -> int:
        return 16 * size.rows

    def seconds(self, size: FitSize, params: Params) -> float:
        return 5e-4 + 3e-8 * size.rows
