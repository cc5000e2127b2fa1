"""The multilayer perceptron."""

from itertools import pairwise

from sklearn.neural_network import MLPClassifier, MLPRegressor

from foldwise.learners.learner import Estimator, FitSize, StockLearner
from foldwise.learners.onnx import Answers, Matrix, of_scores
from foldwise.learners.onnx.answers import affine
from foldwise.learners.parameters import FLAG, NOT_NEGATIVE, UNIT, Bounds, Parameter
from foldwise.onnx_graph import Graph
from foldwise.schemas.base import Params, Task

_OPERATIONS = {"identity": "Identity", "relu": "Relu", "tanh": "Tanh", "logistic": "Sigmoid"}
_INACTIVE_BY_SOLVER = {
    "adam": {"learning_rate", "momentum"},
    "sgd": set(),
    "lbfgs": {"learning_rate", "momentum", "learning_rate_init", "batch_size", "early_stopping", "n_iter_no_change"},
}


class MultilayerPerceptron(StockLearner):
    """scikit-learn's neural network."""

    name = "mlp"
    title = "a neural network"
    takes_sparse = True
    extrapolates = True
    trusted_types = tuple(f"sklearn.neural_network._stochastic_optimizers.{kind}Optimizer" for kind in ("Adam", "SGD"))
    estimators = {"regression": MLPRegressor, "classification": MLPClassifier}
    parameters = (
        Parameter(
            "hidden_layer_sizes",
            "The units of each hidden layer: `[20, 50]` is two candidates, `[[20, 50]]` one of two layers.",
            100,
            integer=(1, 10_000),
            layers=True,
        ),
        Parameter("alpha", "The strength of the L2 penalty.", 1e-4, real=NOT_NEGATIVE, simpler="higher"),
        Parameter("max_iter", "The most epochs.", 200, integer=(1, 10**6)),
        Parameter("activation", "The hidden units.", "relu", choices=("identity", "relu", "tanh", "logistic")),
        Parameter("solver", "The optimiser.", "adam", choices=tuple(_INACTIVE_BY_SOLVER)),
        Parameter("learning_rate_init", "The first step size.", 1e-3, real=Bounds(0, 1e6, open_low=True)),
        Parameter("learning_rate", "How `sgd` changes it.", "constant", choices=("constant", "invscaling", "adaptive")),
        Parameter("momentum", "The momentum of `sgd`.", 0.9, real=UNIT),
        Parameter("batch_size", "Rows in a step; `auto` is 200.", "auto", integer=(1, 10**9), choices=("auto",)),
        Parameter("tol", "The least gain that counts as progress.", 1e-4, real=NOT_NEGATIVE, simpler="higher"),
        Parameter("n_iter_no_change", "Stop after so many epochs without progress.", 10, integer=(1, 10**6)),
        Parameter("early_stopping", "Whether progress is judged on a tenth of the rows.", False, choices=FLAG),
    )

    def inactive(self, params: Params) -> set[str]:
        return _INACTIVE_BY_SOLVER[params.get("solver", "adam")]

    def arguments(self, params: Params, task: Task) -> Params:
        return {**self.filled(params, task), "hidden_layer_sizes": _layers(params)}

    def memory(self, size: FitSize, params: Params) -> int:
        return super().memory(size, params) + 48 * _weights(size, params) + 8 * size.rows * max(_layers(params))

    def seconds(self, size: FitSize, params: Params) -> float:
        weights, batch = _weights(size, params), params.get("batch_size", "auto")
        read = weights - (size.terms - size.entries) * _layers(params)[0]
        steps = -(-size.rows // (200 if batch == "auto" else batch))
        epoch = 4e-4 + size.rows * (1.5e-6 + 2e-10 * read) + steps * (3.5e-4 + 2e-8 * weights)
        return float(8e-3 + params.get("max_iter", 200) * epoch)

    def latency(self, size: FitSize, params: Params) -> float:
        read = _weights(size, params) - (size.terms - size.entries) * _layers(params)[0]
        return 1e-5 + read * (7e-10 if size.nonzeros is None else 3e-9)

    def row_seconds(self, estimator: Estimator) -> float:
        first, *later = estimator.coefs_
        return float(1e-10 * (first[:10_000].size + sum(layer.size for layer in later)) + 3e-9 * first.shape[1])

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        (weights, bias), *later = zip(estimator.coefs_, estimator.intercepts_, strict=True)
        x = graph.op("Add", z.times(weights), bias)
        for layer in later:
            x = affine(graph, graph.op(_OPERATIONS[estimator.activation], x), *layer)
        return of_scores(graph, estimator, graph.op("Exp", x) if estimator.out_activation_ == "exp" else x)


def _layers(params: Params) -> tuple[int, ...]:
    sizes = params.get("hidden_layer_sizes", 100)
    return tuple(sizes) if isinstance(sizes, list) else (sizes,)


def _weights(size: FitSize, params: Params) -> int:
    return sum(inputs * outputs for inputs, outputs in pairwise([size.terms, *_layers(params), size.outputs]))
