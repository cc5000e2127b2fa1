"""LightGBM."""

from collections.abc import Sequence
from itertools import pairwise
from math import log2
from typing import Any

import numpy as np

from foldwise.learners.boosters import booster
from foldwise.learners.boosters.threads import FIT_THREADS
from foldwise.learners.learner import Estimator, FitSize, StagedPredictions, Training, refitted_leaves, trees_latency
from foldwise.learners.onnx import Answers, Matrix, of_scores
from foldwise.learners.onnx.booster_trees import lightgbm_trees
from foldwise.learners.onnx.trees import summed
from foldwise.learners.parameters import FLAG, NOT_NEGATIVE, POSITIVE, SHARE, Parameter
from foldwise.onnx_graph import Graph
from foldwise.schemas.base import Params, Task

_LOG_LINK = ("poisson", "gamma", "tweedie")
_COUNT = (1, 10**9)


class LightGbm(booster.Booster):
    """LightGBM's `LGBMRegressor` or `LGBMClassifier`."""

    name = "lightgbm"
    keeps_monotone = True
    uses_threads = True  # Each sums its own rows, so their number changes how a histogram rounds.
    graph_is_quicker = True
    title = "LightGBM"
    class_names = {"regression": "LGBMRegressor", "classification": "LGBMClassifier"}
    takes_sparse = True
    requires = ("lightgbm",)
    trusted_types = (
        "collections.OrderedDict",
        "lightgbm.basic.Booster",
        "lightgbm.sklearn.LGBMClassifier",
        "lightgbm.sklearn.LGBMRegressor",
    )
    parameters = (
        booster.N_ESTIMATORS,
        Parameter("num_leaves", "A tree's most leaves.", 31, integer=(2, 131_072)),
        Parameter("max_depth", "A tree's greatest depth; -1 for no limit.", -1, integer=(-1, 10_000)),
        Parameter("learning_rate", "What each round is shrunk by.", 0.1, real=booster.RATE),
        Parameter("min_child_samples", "The fewest rows in a leaf.", 20, integer=(0, 10**9), simpler="higher"),
        Parameter(
            "min_child_weight", "The least sum of the Hessian in a leaf.", 1e-3, real=NOT_NEGATIVE, simpler="higher"
        ),
        Parameter("min_split_gain", "The least gain from a split.", 0.0, real=NOT_NEGATIVE, simpler="higher"),
        booster.REG_ALPHA,
        booster.REG_LAMBDA,
        Parameter(
            "path_smooth", "How far a small leaf is shrunk to its parent.", 0.0, real=NOT_NEGATIVE, simpler="higher"
        ),
        Parameter("max_delta_step", "The largest leaf value; 0 for no limit.", 0.0, real=NOT_NEGATIVE),
        Parameter("subsample", "The share of the rows that a tree sees. It needs `subsample_freq`.", 1.0, real=SHARE),
        Parameter("subsample_freq", "Draw those rows anew every so many rounds; 0 never draws.", 0, (0, 100_000)),
        booster.COLSAMPLE_BYTREE,
        Parameter("feature_fraction_bynode", "The share of a tree's terms that a split considers.", 1.0, real=SHARE),
        Parameter("extra_trees", "Whether a split tries one random threshold for each term.", False, choices=FLAG),
        Parameter("max_bin", "The most bins that a term is cut into.", 255, integer=(2, 65_535)),
        Parameter("min_data_in_bin", "The fewest rows in a bin.", 3, integer=_COUNT, simpler="higher"),
        Parameter(
            "cat_smooth", "The smoothing of a native category's levels.", 10.0, None, NOT_NEGATIVE, simpler="higher"
        ),
        Parameter(
            "cat_l2", "The L2 penalty in a split on a native category.", 10.0, None, NOT_NEGATIVE, simpler="higher"
        ),
        Parameter("min_data_per_group", "The fewest rows in a group of levels.", 100, _COUNT, simpler="higher"),
        Parameter("max_cat_threshold", "The most levels on the smaller side of a split.", 32, integer=_COUNT),
        Parameter("max_cat_to_onehot", "With up to so many levels, a split takes one from the rest.", 4, _COUNT),
        Parameter("linear_tree", "Whether each leaf holds a linear model.", False, choices=FLAG),
        Parameter("linear_lambda", "The L2 penalty on those models.", 0.0, real=NOT_NEGATIVE, simpler="higher"),
        Parameter("boosting_type", "`dart` drops some earlier trees in each round.", "gbdt", choices=("gbdt", "dart")),
        Parameter(
            "objective",
            "What the rounds reduce.",
            "regression",
            choices=("regression", "regression_l1", "huber", "fair", "quantile", "mape", *_LOG_LINK),
            task="regression",
        ),
        Parameter(
            "alpha", "The level of `quantile`, or the threshold of `huber`.", 0.9, real=POSITIVE, task="regression"
        ),
        booster.TWEEDIE_POWER,
    )

    def inactive(self, params: Params) -> set[str]:
        active = {
            "subsample": params.get("subsample_freq"),
            "linear_lambda": params.get("linear_tree"),
            "alpha": params.get("objective") in ("quantile", "huber"),
            "tweedie_variance_power": params.get("objective") == "tweedie",
        }
        return {name for name, matters in active.items() if not matters}

    def conflict(self, params: Params) -> str | None:
        if params.get("objective") == "quantile" and params.get("alpha", 0.9) >= 1:
            return f"`alpha` is {params['alpha']:g}, and a quantile lies below 1. Use 0.5 for the median."
        if params.get("linear_tree") and params.get("objective") == "regression_l1":
            return 'LightGBM has no `linear_tree` for "regression_l1". Use "huber", or remove `linear_tree`.'
        return None

    def monotone_conflict(self, params: Params, is_sparse: bool) -> str | None:
        if params.get("linear_tree"):
            return "the linear model in a leaf may slope either way. Remove `linear_tree`."
        if params.get("path_smooth"):
            return "with smoothed leaves, LightGBM may accept a split that goes the wrong way. Remove `path_smooth`."
        return refitted_leaves("objective", params, ("regression_l1", "quantile", "mape"))

    def estimator(self, training: Training, params: Params) -> Estimator:
        arguments = self.stated(params, training.task)
        if training.directions is not None:
            arguments["monotone_constraints"] = training.directions.tolist()
        if params.get("class_weight"):
            arguments["class_weight"] = params["class_weight"]
        if training.categorical:  # Under this alias the constructor takes what is otherwise an argument of `fit`.
            arguments["categorical_column"] = list(range(training.categorical))
        # Left to itself, it chooses between row-wise and column-wise sums by timing both.
        fixed = {"n_jobs": FIT_THREADS.get(), "verbose": -1, "deterministic": True, "force_row_wise": True}
        return self.estimator_class(training.task)(**arguments, **fixed, random_state=training.seed)

    def fit(self, training: Training, params: Params) -> Estimator:
        return super().fit(training, params).set_params(n_jobs=1)  # It would predict on as many threads.

    def refittable(self, params: Params, task: Task) -> bool:
        return super().refittable(params | {"class_weight": None}, task)  # Its estimator takes that key itself.

    def rounds_key(self, params: Params) -> str | None:
        return None if params.get("boosting_type") == "dart" else "n_estimators"  # DART rescales earlier trees.

    def staged(self, training: Training, params: Params, z: Any, stops: Sequence[int]) -> StagedPredictions:
        training = self.prepared(training, params)
        grown = [0]  # A round that finds no split adds no tree, and a later one may yet.
        model = self.estimator(training, params).fit(
            training.z,
            training.y,
            sample_weight=training.weights,
            callbacks=[lambda progress: grown.append(progress.model.current_iteration())],
        )

        def added(first: int, last: int) -> Any:
            if first == last:
                return np.zeros((z.shape[0], model.booster_.num_model_per_iteration()))
            return model.booster_.predict(z, first, last - first, raw_score=True, num_threads=1)

        increments = (added(grown[first], grown[last]) for first, last in pairwise([0, *stops]))
        return booster.accumulated(increments, training.task, params.get("objective") in _LOG_LINK)

    def seconds(self, size: FitSize, params: Params) -> float:
        keys, cells = self.filled(params, "regression"), float(size.rows * size.entries)
        leaves = min(keys["num_leaves"], 1 + size.rows / (1.5 * max(keys["min_child_samples"], 1)))
        leaves = min(leaves, 2 ** min(keys["max_depth"], 20)) if keys["max_depth"] > 0 else leaves
        binning = 1.1e-7 * min(size.rows, 200_000) * size.entries + 1.5e-7 * cells
        share = keys["colsample_bytree"]
        if size.nonzeros is not None:
            # It drops terms too rare for a leaf, and bundles the others, so that leaving some out saves less.
            binning += 1.2e-9 * min(cells, 200_000 * size.entries) ** 1.5
            bins, share = min(10 * size.terms, cells / min(20, max(2, keys["min_child_samples"]))), (1 + share) / 2
        else:
            bins = booster.dense_bins(size, min(keys["max_bin"], size.rows / 3))
            # Under 0.6 it copies out a tree's terms, and sums only those. Many whole rows are summed more cheaply.
            cells *= share if share < 0.6 else min(1, max(0.35, (50_000 / size.rows) ** 0.5))
        tree = 1.1e-4 + 1.7e-9 * cells * log2(leaves + 1) + 1.1e-8 * leaves * bins * share
        return float(3e-3 + binning + keys["n_estimators"] * size.outputs * tree * (1.4 if keys["linear_tree"] else 1))

    def latency(self, size: FitSize, params: Params) -> float:
        keys = self.filled(params, "regression")
        return trees_latency(keys["n_estimators"] * size.outputs, 2 * min(keys["num_leaves"], size.rows))

    def row_seconds(self, estimator: Estimator) -> float:
        return float(6e-8 * estimator.booster_.num_trees())

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        scores = summed(graph, z, lightgbm_trees(estimator.booster_))
        return of_scores(graph, estimator, graph.op("Exp", scores) if estimator.objective_ in _LOG_LINK else scores)
