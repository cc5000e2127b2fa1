"""The neural network with periodic embeddings of numbers. Its estimators are in `periodic/`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldwise.learners.learner import Estimator, FitSize, StagedPredictions, StockLearner, Training
from foldwise.learners.networks.periodic.estimators import MOST_EMBEDDED, PeriodicClassifier, PeriodicRegressor
from foldwise.learners.networks.periodic.layers import CLIP, FARTHEST, Layout
from foldwise.learners.onnx import Answers, Matrix, of_scores
from foldwise.learners.onnx.answers import affine
from foldwise.learners.parameters import Bounds, Parameter
from foldwise.onnx_graph import Graph
from foldwise.schemas.base import Params

_DEFAULT = PeriodicRegressor()
_GRAPH_ROWS = 256


class PeriodicMlp(StockLearner):
    """A neural network that embeds each number by sines of learnt frequencies. It scales terms and target itself.

    It embeds at most 48 numbers, those most correlated with the target, and reads the others as they are.
    A regression's predictions stay within the range of the training target.
    """

    name = "periodic_mlp"
    title = "a neural network with embeddings"
    estimators = {"regression": PeriodicRegressor, "classification": PeriodicClassifier}
    parameters = (
        Parameter("width", "The units of each hidden layer.", _DEFAULT.width, integer=(1, 4_096)),
        Parameter("depth", "How many hidden layers.", _DEFAULT.depth, integer=(1, 10)),
        Parameter("epochs", "How many passes over the rows.", _DEFAULT.epochs, integer=(1, 100_000)),
        Parameter(
            "weight_decay",
            "How fast the weights shrink, as a multiple of the learning rate. It fades with the training error.",
            _DEFAULT.weight_decay,
            real=Bounds(0, 100),
            simpler="higher",
        ),
        Parameter(
            "frequency_scale",
            "The typical first frequency of a sine, in cycles over a number's interquartile range.",
            _DEFAULT.frequency_scale,
            real=Bounds(0, 100),
        ),
        Parameter("learning_rate", "AdamW's learning rate.", _DEFAULT.learning_rate, real=Bounds(0, 1, open_low=True)),
        Parameter("batch_size", "The most rows in an update.", _DEFAULT.batch_size, integer=(1, 100_000)),
    )

    def rounds_key(self, params: Params) -> str:
        return "epochs"

    def staged(self, training: Training, params: Params, z: Any, stops: Sequence[int]) -> StagedPredictions:
        model, training = self.estimator(training, params), self.weighted(training, params)
        epochs = model.fit_by_epoch(training.z, training.y, training.weights)
        if training.task == "regression":
            return StagedPredictions(np.array([[model.predict(z)] for count in epochs if count in stops]))
        return StagedPredictions(
            probabilities=np.array([model.predict_proba(z).T for count in epochs if count in stops])
        )

    def may_stop_early(self, params: Params) -> bool:
        return False

    def memory(self, size: FitSize, params: Params) -> int:
        keys = self.filled(params, "regression")
        layout = _layout(size, keys)
        activations = min(keys["batch_size"], size.rows) * sum(layout.inputs)
        return 2 * super().memory(size, params) + 16 * size.rows * size.outputs + 48 * layout.size + 24 * activations

    def seconds(self, size: FitSize, params: Params) -> float:
        keys = self.filled(params, "regression")
        layout = _layout(size, keys)
        row = 8e-11 * layout.size + 1.6e-8 * len(layout.embedded) + 2.5e-9 * size.outputs
        updates = -(-size.rows // keys["batch_size"])
        epoch = size.rows * row + updates * (4e-5 + 1.2e-9 * layout.size)
        return float(1e-2 + 9e-8 * size.rows * size.terms + keys["epochs"] * epoch + size.held * _row_seconds(layout))

    def latency(self, size: FitSize, params: Params) -> float:
        layout = _layout(size, self.filled(params, "regression"))
        return 5e-5 + 7e-10 * layout.size + 1e-6 * len(layout.embedded)

    def row_seconds(self, estimator: Estimator) -> float:
        return _row_seconds(estimator.layout_)

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        scores = graph.in_batches(z.dense(), _GRAPH_ROWS, lambda some: _scores(graph, estimator, some))
        if isinstance(estimator, PeriodicRegressor):
            scores = graph.op("Add", graph.op("Mul", scores, estimator.deviation_), estimator.mean_)
            scores = graph.op("Clip", scores, estimator.lowest_, estimator.highest_)
        return of_scores(graph, estimator, scores)


def _layout(size: FitSize, keys: Params) -> Layout:
    embedded = np.arange(min(size.terms - size.levels, MOST_EMBEDDED))
    return Layout(size.terms, embedded, [*[keys["width"]] * keys["depth"], size.outputs])


def _row_seconds(layout: Layout) -> float:
    return 7e-11 * layout.size + 1.6e-7 * len(layout.embedded)


def _scores(graph: Graph, estimator: Estimator, z: str) -> str:
    """What `Batch.forward` computes. [rows, outputs]"""
    op, scaling, layout = graph.op, estimator.scaling_, estimator.layout_
    weights = layout.views(estimator.weights_.astype(float))
    x = op("Clip", op("Mul", op("Sub", z, scaling.centres), scaling.factors), -FARTHEST, FARTHEST)
    x = op("Div", x, op("Sqrt", op("Add", op("Div", op("Mul", x, x), CLIP**2), 1.0)))
    inputs = op("Mul", x, weights.scales[:, 0])
    if len(layout.embedded):
        numbers = op("Unsqueeze", op("Gather", op("Transpose", x), layout.embedded), [1])  # [embedded, 1, rows]
        sines = op("Sin", op("Add", op("Mul", numbers, weights.waves[..., :1]), weights.waves[..., 1:]))
        embeddings = op("Flatten", op("MatMul", weights.mixes, sines), axis=2)
        inputs = op("Concat", inputs, op("Transpose", embeddings), axis=1)
    for layer in weights.dense:
        outputs = affine(graph, inputs, layer[:, :-1].T, layer[:, -1])
        inputs = op("Mul", outputs, op("Add", op("Tanh", outputs), 1.0))
    return outputs
