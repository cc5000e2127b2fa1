"""The baseline."""

import numpy as np
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor

from foldwise.learners.learner import Estimator, FitSize, StockLearner
from foldwise.learners.onnx import Answers, Matrix, of_means
from foldwise.onnx_graph import Graph, NoOnnxForm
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

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        if is_classifier(estimator) and estimator.strategy != "prior":
            raise NoOnnxForm(f"its strategy is {estimator.strategy!r}")
        values = np.ravel(estimator.class_prior_ if is_classifier(estimator) else estimator.constant_).astype(float)
        shape = graph.op("Concat", graph.op("Shape", z.dense(), end=1), [len(values)], axis=0)
        return of_means(graph, estimator, graph.op("Expand", values, shape))
