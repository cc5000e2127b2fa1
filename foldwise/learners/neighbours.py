"""Nearest neighbours."""

from dataclasses import replace
from math import inf

import numpy as np
from sklearn.base import is_classifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.extmath import row_norms

from foldwise.learners.learner import Estimator, FitSize, StockLearner, Training, points_latency
from foldwise.learners.onnx import Answers, Matrix, of_means
from foldwise.learners.onnx.distances import over_powered_distances
from foldwise.learners.own_estimators import TieBreaker
from foldwise.learners.parameters import Bounds, Parameter
from foldwise.onnx_graph import Graph, NoOnnxForm
from foldwise.schemas.base import Params, Task

_POWERS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": np.inf, "cosine": None}


def minkowski_power(params: Params) -> float | None:
    """p of the Minkowski distance that the metric is; None for the cosine."""
    metric = params.get("metric", "minkowski")
    return float(params.get("p", 2)) if metric == "minkowski" else _POWERS[metric]


def tie_breaker(params: Params) -> TieBreaker | None:
    return TieBreaker(minkowski_power(params) or 2.0) if params.get("ties") == "first" else None


class NearestNeighbours(StockLearner):
    """scikit-learn's k nearest neighbours, by brute force, so that tied distances always fall the same way."""

    name = "knn"
    title = "nearest neighbours"
    takes_sparse = True
    trusted_types = ("scipy.sparse._csr.csr_matrix",)
    estimators = {"regression": KNeighborsRegressor, "classification": KNeighborsClassifier}
    takes_weights = False
    parameters = (
        Parameter("n_neighbors", "k, how many neighbours vote.", 5, integer=(1, 10**6), simpler="higher"),
        Parameter("weights", "Whether nearer neighbours count more.", "uniform", choices=("uniform", "distance")),
        Parameter(
            "metric",
            "The distance.",
            "minkowski",
            choices=("minkowski", "euclidean", "manhattan", "chebyshev", "cosine"),
        ),
        Parameter("p", "The power of the Minkowski distance.", 2.0, real=Bounds(1, 100)),
        Parameter(
            "ties",
            "Which of equally near rows vote: `any` leaves it to scikit-learn, and `first` takes the earliest, "
            "so that an export always agrees.",
            "any",
            choices=("any", "first"),
        ),
    )

    def inactive(self, params: Params) -> set[str]:
        return set() if params.get("metric", "minkowski") == "minkowski" else {"p"}

    def conflict(self, params: Params) -> str | None:
        if params.get("ties") == "first" and params.get("metric") in ("chebyshev", "cosine"):
            return f'`ties: "first"` does not work with the {params["metric"]} distance. Remove `ties` or `metric`.'
        return None

    def arguments(self, params: Params, task: Task) -> Params:
        return {key: value for key, value in self.filled(params, task).items() if key != "ties"} | {
            "algorithm": "brute"
        }

    def estimator(self, training: Training, params: Params) -> Estimator:
        estimator, ties = super().estimator(training, params), tie_breaker(params)
        return Pipeline([("ties", ties), ("neighbours", estimator)]) if ties else estimator

    def notes(self, params: Params) -> list[str]:
        notes = ["The model holds every training row, so whoever has the file has the data."]
        if not tie_breaker(params):
            notes.append("Neighbours at equal distances fall as they did in validation only with OMP_NUM_THREADS=1.")
        return notes

    def seconds(self, size: FitSize, params: Params) -> float:
        euclidean = params.get("p", 2) == 2 and params.get("metric") not in ("manhattan", "chebyshev")
        term = 1e-10 if euclidean else 1.2e-9 if params.get("p", 1) == 1 else 2e-8  # Other powers call pow().
        return 3e-3 + size.rows * size.held * (4e-9 + size.entries * (term if size.nonzeros is None else 2e-10))

    def latency(self, size: FitSize, params: Params) -> float:
        if params.get("ties") != "first":  # No graph can follow scikit-learn's own rule.
            return inf
        is_euclidean = params.get("p", 2) == 2 and params.get("metric") not in ("manhattan", "chebyshev")
        return points_latency(size.rows, size, is_euclidean) * (1 if params.get("p", 2) in (1, 2) else 20)

    def row_seconds(self, estimator: Estimator) -> float:
        model = estimator[-1] if isinstance(estimator, Pipeline) else estimator
        term = 1e-10 if model.effective_metric_ in ("euclidean", "cosine") else 1e-9
        return float(4e-9 * model.n_samples_fit_ + term * model._fit_X.size)

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        breaks_ties = isinstance(estimator, Pipeline)
        model = estimator[-1] if breaks_ties else estimator
        if model.metric not in ("minkowski", *_POWERS) or model.metric_params or callable(model.weights):
            raise NoOnnxForm("its distance or its weights are of the caller's own making")
        points, power = model._fit_X, minkowski_power(model.get_params())
        if power is None:
            raise NoOnnxForm("its distance is the cosine")
        offsets = row_norms(points[:, -1:]) ** power if breaks_ties else 0.0
        targets = np.eye(len(model.classes_))[model._y] if is_classifier(model) else model._y.astype(float)[:, None]

        def voted(powered: str) -> str:
            found, nearest = graph.ops("TopK", 2, graph.op("Add", powered, offsets), [model.n_neighbors], largest=0)
            votes = graph.op("Gather", targets, nearest)  # [rows, neighbours, outputs]
            if model.weights != "distance":
                return graph.op("Div", graph.op("ReduceSum", votes, [1], keepdims=0), float(model.n_neighbors))
            # Rows at no distance get so much weight that they alone count.
            distances = graph.op("Pow", found, 1 / power) if 1 < power < np.inf else found
            weights = graph.op("Div", 1.0, graph.op("Max", distances, 2.0**-500))
            total = graph.op("ReduceSum", graph.op("Mul", votes, graph.op("Unsqueeze", weights, [2])), [1], keepdims=0)
            return graph.op("Div", total, graph.op("ReduceSum", weights, [1]))

        means = over_powered_distances(graph, z, points[:, : z.width], power, voted)
        # A row's distance from itself is the root of a rounding error.
        return replace(of_means(graph, model, means), tolerance=1e-7, may_differ=not breaks_ties)
