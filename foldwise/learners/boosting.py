"""Gradient boosting, on exact splits and on histograms."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import ensemble

from foldwise.learners.learner import (
    Estimator,
    FitSize,
    StagedPredictions,
    StockLearner,
    Training,
    refitted_leaves,
    trees_latency,
)
from foldwise.learners.onnx import Answers, Matrix, of_scores
from foldwise.learners.onnx.sklearn_trees import binned_trees, exact_trees
from foldwise.learners.onnx.trees import summed
from foldwise.learners.parameters import NOT_NEGATIVE, SHARE, Bounds, Parameter
from foldwise.learners.trees import GROWTH, MAX_DEPTH, MAX_FEATURES, MAX_LEAF_NODES, tree_seconds
from foldwise.onnx_graph import Graph, NoOnnxForm
from foldwise.schemas.base import Params, Task

_LEARNING_RATE = Parameter("learning_rate", "What each stage is shrunk by.", 0.1, real=Bounds(0, 10, open_low=True))
_QUANTILE = Parameter(
    "quantile",
    "The level of the `quantile` loss.",
    0.5,
    real=Bounds(0, 1, open_low=True, open_high=True),
    task="regression",
)


def _at(stages: Iterable[Any], stops: Sequence[int], rows: int) -> Any:
    """Those of a staged method's answers. [stops, outputs, rows]"""
    found, wanted = [], set(stops)
    for count, stage in enumerate(stages, 1):
        if count in wanted:
            found.append(stage)
    # Where the fit stopped early by its own rule, so would every fit allowed more stages.
    found += [stage] * (len(stops) - len(found))
    return np.reshape(found, (len(stops), rows, -1)).transpose(0, 2, 1)


class GradientBoosting(StockLearner):
    """scikit-learn's gradient boosting."""

    name = "gradient_boosting"
    takes_sparse = True
    trusted_types = ("sklearn.tree._tree.Tree",)
    estimators = {
        "regression": ensemble.GradientBoostingRegressor,
        "classification": ensemble.GradientBoostingClassifier,
    }
    parameters = (
        Parameter("n_estimators", "How many stages.", 100, integer=(1, 100_000)),
        replace(MAX_DEPTH, default=3),
        _LEARNING_RATE,
        *GROWTH,
        Parameter("subsample", "The share of the rows that each stage sees.", 1.0, real=SHARE),
        MAX_FEATURES,
        Parameter(
            "loss",
            "What the stages reduce.",
            "squared_error",
            choices=("squared_error", "absolute_error", "huber", "quantile"),
            task="regression",
        ),
        _QUANTILE,
        Parameter(
            "loss", "What the stages reduce.", "log_loss", choices=("log_loss", "exponential"), task="classification"
        ),
    )

    def inactive(self, params: Params) -> set[str]:
        return set() if params.get("loss") == "quantile" else {"quantile"}

    def arguments(self, params: Params, task: Task) -> Params:
        arguments = self.filled(params, task)
        level = arguments.pop("quantile", None)
        return arguments | ({"alpha": level} if arguments["loss"] == "quantile" else {})

    def rounds_key(self, params: Params) -> str:
        return "n_estimators"

    def staged(self, training: Training, params: Params, z: Any, stops: Sequence[int]) -> StagedPredictions:
        model = self.fit(training, params)
        predicted = _at(model.staged_predict(z), stops, z.shape[0])
        if training.task == "regression":
            return StagedPredictions(predicted)
        scores, probabilities = (
            _at(model.staged_decision_function(z), stops, z.shape[0]),
            _at(model.staged_predict_proba(z), stops, z.shape[0]),
        )
        return StagedPredictions(scores, probabilities, predicted[:, 0])

    def seconds(self, size: FitSize, params: Params) -> float:
        stage = 5e-4 + tree_seconds(size, params.get("max_depth", 3), params.get("max_features"))
        return float(3e-3 + params.get("n_estimators", 100) * size.outputs * stage)

    def latency(self, size: FitSize, params: Params) -> float:
        leaves = min(2 ** min(params.get("max_depth", 3) or 30, 30), size.rows)
        return trees_latency(params.get("n_estimators", 100) * size.outputs, leaves)

    def row_seconds(self, estimator: Estimator) -> float:
        return float(2e-8 * estimator.estimators_.size)

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        if estimator.init not in (None, "zero"):
            raise NoOnnxForm("it starts from another model's predictions")
        start = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), np.float32))[0]
        trees = exact_trees(estimator.estimators_.ravel(), estimator.learning_rate, len(start))
        scores = graph.op("Add", summed(graph, z, trees), start)
        if estimator.loss == "exponential":  # Its scores are half the log-odds.
            return replace(of_scores(graph, estimator, graph.op("Add", scores, scores), True), scores=scores)
        return of_scores(graph, estimator, scores, zero_is_second=True)


class HistGradientBoosting(StockLearner):
    """scikit-learn's histogram gradient boosting, the fast one for large tables."""

    name = "hist_gradient_boosting"
    keeps_monotone = True
    graph_is_quicker = True
    title = "histogram gradient boosting"
    takes_gaps = True
    takes_categories = True
    trusted_types = (
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "functools.partial",
        "sklearn.utils.validation.check_array",
    )
    estimators = {
        "regression": ensemble.HistGradientBoostingRegressor,
        "classification": ensemble.HistGradientBoostingClassifier,
    }
    parameters = (
        Parameter("max_iter", "How many stages.", 100, integer=(1, 100_000)),
        replace(MAX_LEAF_NODES, default=31),
        MAX_DEPTH,
        _LEARNING_RATE,
        Parameter("min_samples_leaf", "The fewest rows in a leaf.", 20, integer=(1, 10**9), simpler="higher"),
        Parameter("l2_regularization", "The penalty on leaf values.", 0.0, real=NOT_NEGATIVE, simpler="higher"),
        Parameter("max_features", "The share of the terms that a split considers.", 1.0, real=SHARE),
        Parameter("max_bins", "How many bins a term is cut into.", 255, integer=(2, 255)),
        Parameter(
            "early_stopping",
            "Whether the fit sets a tenth of its rows aside to stop by; `auto` does past 10,000 rows.",
            "auto",
            choices=(True, "auto", False),
        ),
        Parameter(
            "loss",
            "What the stages reduce.",
            "squared_error",
            choices=("squared_error", "absolute_error", "gamma", "poisson", "quantile"),
            task="regression",
        ),
        _QUANTILE,
    )

    def inactive(self, params: Params) -> set[str]:
        return set() if params.get("loss") == "quantile" else {"quantile"}

    def monotone_conflict(self, params: Params, is_sparse: bool) -> str | None:
        return refitted_leaves("loss", params, ("absolute_error", "quantile"))

    def rounds_key(self, params: Params) -> str:
        return "max_iter"

    def staged(self, training: Training, params: Params, z: Any, stops: Sequence[int]) -> StagedPredictions:
        model = self.fit(training, params)
        stages = model.staged_predict if training.task == "regression" else model.staged_decision_function
        return StagedPredictions(_at(stages(z), stops, z.shape[0]))

    def max_categories(self, params: Params) -> int:
        return int(params.get("max_bins", 255))

    def estimator(self, training: Training, params: Params) -> Estimator:
        estimator = super().estimator(training, params)
        if training.categorical:
            estimator.set_params(categorical_features=list(range(training.categorical)))
        return estimator

    def seconds(self, size: FitSize, params: Params) -> float:
        leaves = min(params.get("max_leaf_nodes", 31) or size.rows, 2 ** min(params.get("max_depth") or 30, 30))
        leaves = min(leaves, 1 + size.rows // params.get("min_samples_leaf", 20))
        stage = 6e-4 + leaves * (8e-5 + 2e-6 * size.terms) + size.rows * (1e-7 + 4e-9 * size.terms)
        return float(1e-7 * size.rows * size.terms + params.get("max_iter", 100) * size.outputs * stage)

    def latency(self, size: FitSize, params: Params) -> float:
        leaves = min(params.get("max_leaf_nodes", 31) or size.rows, size.rows)
        return trees_latency(params.get("max_iter", 100) * size.outputs, 2 * leaves)

    def row_seconds(self, estimator: Estimator) -> float:
        return float(7e-8 * estimator.n_iter_ * estimator.n_trees_per_iteration_)

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        scores = graph.op("Add", summed(graph, z, binned_trees(estimator)), np.ravel(estimator._baseline_prediction))
        return of_scores(
            graph, estimator, graph.op("Exp", scores) if estimator.loss in ("gamma", "poisson") else scores
        )
