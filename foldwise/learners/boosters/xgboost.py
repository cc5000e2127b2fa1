"""XGBoost."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from importlib.metadata import distributions
from itertools import pairwise
from math import log2
from typing import Any

import numpy as np
from scipy import special

from foldwise.learners.boosters import booster
from foldwise.learners.learner import Estimator, FitSize, StagedPredictions, Training, refitted_leaves, trees_latency
from foldwise.learners.onnx import Answers, Matrix, of_scores
from foldwise.learners.onnx.booster_trees import xgboost_trees
from foldwise.learners.onnx.trees import summed
from foldwise.learners.parameters import NOT_NEGATIVE, POSITIVE, SHARE, Parameter
from foldwise.onnx_graph import Graph
from foldwise.schemas.base import Params

_LOG_LINK = ("count:poisson", "reg:gamma", "reg:tweedie")
_OWN_KEY = {
    "reg:quantileerror": "quantile_alpha",
    "reg:pseudohubererror": "huber_slope",
    "reg:tweedie": "tweedie_variance_power",
}


class XgBoost(booster.Booster):
    """XGBoost's `XGBRegressor` or `XGBClassifier`. It needs the extra `boosters`."""

    name = "xgboost"
    keeps_monotone = True
    title = "XGBoost"
    class_names = {"regression": "XGBRegressor", "classification": "XGBClassifier"}
    takes_sparse = True
    trusted_types = (
        "sklearn.utils._bunch.Bunch",
        "xgboost.core.Booster",
        "xgboost.sklearn.XGBClassifier",
        "xgboost.sklearn.XGBRegressor",
    )
    parameters = (
        booster.N_ESTIMATORS,
        Parameter("max_depth", "A tree's greatest depth; 0 for no limit.", 6, integer=(0, 10_000)),
        Parameter("max_leaves", "A tree's most leaves; 0 for no limit.", 0, integer=(0, 10**6)),
        Parameter("learning_rate", "What each round is shrunk by.", 0.3, real=booster.RATE),
        Parameter(
            "min_child_weight", "The least sum of the Hessian in a leaf.", 1.0, real=NOT_NEGATIVE, simpler="higher"
        ),
        Parameter("gamma", "The least gain from a split.", 0.0, real=NOT_NEGATIVE, simpler="higher"),
        booster.REG_ALPHA,
        replace(booster.REG_LAMBDA, default=1.0),
        Parameter(
            "max_delta_step",
            "The largest leaf value; 0 for no limit. Unless given it is 0, or 0.7 for `count:poisson`.",
            None,
            real=NOT_NEGATIVE,
        ),
        Parameter("subsample", "The share of the rows that each round sees.", 1.0, real=SHARE),
        booster.COLSAMPLE_BYTREE,
        Parameter("colsample_bylevel", "The share of a tree's terms that a level considers.", 1.0, real=SHARE),
        Parameter("colsample_bynode", "The share of a level's terms that a split considers.", 1.0, real=SHARE),
        Parameter("max_bin", "The most bins that a term is cut into.", 256, integer=(2, 65_536)),
        Parameter(
            "grow_policy",
            "Whether the shallowest leaf or the one with the most gain is split first.",
            "depthwise",
            choices=("depthwise", "lossguide"),
        ),
        Parameter("max_cat_threshold", "The most levels on the smaller side of a split.", 64, integer=(1, 10**9)),
        Parameter("max_cat_to_onehot", "With fewer levels than this, a split takes one from the rest.", 4, (1, 10**9)),
        Parameter(
            "objective",
            "What the rounds reduce.",
            "reg:squarederror",
            choices=("reg:squarederror", "reg:absoluteerror", "count:poisson", "reg:gamma", *_OWN_KEY),
            task="regression",
        ),
        Parameter("quantile_alpha", "The level of `reg:quantileerror`.", 0.5, real=booster.QUANTILE, task="regression"),
        Parameter("huber_slope", "The threshold of `reg:pseudohubererror`.", 1.0, real=POSITIVE, task="regression"),
        booster.TWEEDIE_POWER,
    )

    @cached_property
    def requires(self) -> tuple[str, ...]:  # type: ignore[override]
        """The module comes in two distributions."""
        return ("xgboost-cpu",) if any(distributions(name="xgboost-cpu")) else ("xgboost",)

    def inactive(self, params: Params) -> set[str]:
        return {name for objective, name in _OWN_KEY.items() if objective != params.get("objective")}

    def monotone_conflict(self, params: Params, is_sparse: bool) -> str | None:
        if is_sparse:
            return 'beside n-grams it takes a number that is 0 for a missing one. Use "text": "svd".'
        return refitted_leaves("objective", params, ("reg:absoluteerror", "reg:quantileerror"))

    def estimator(self, training: Training, params: Params) -> Estimator:
        arguments = self.stated(params, training.task)
        if training.directions is not None:
            arguments["monotone_constraints"] = tuple(training.directions.tolist())
        if params.get("objective") == "reg:quantileerror":
            arguments.setdefault("quantile_alpha", 0.5)
        if params.get("objective") == "reg:pseudohubererror":  # Its own start is a Newton step from 0, which diverges.
            arguments["base_score"] = booster.median(training)
        if training.categorical:
            kinds = ["c"] * training.categorical + ["q"] * (training.z.shape[1] - training.categorical)
            arguments |= {"enable_categorical": True, "feature_types": kinds}
        model = self.estimator_class(training.task)(**arguments, n_jobs=1, verbosity=0, random_state=training.seed)
        return model if training.task == "regression" else booster.with_any_labels(model)

    def rounds_key(self, params: Params) -> str:
        return "n_estimators"

    def staged(self, training: Training, params: Params, z: Any, stops: Sequence[int]) -> StagedPredictions:
        model, regression = booster.unwrapped(self.fit(training, params)), training.task == "regression"
        margin, found = None, []
        for rounds in pairwise([0, *stops]):  # Going on from the last margin keeps the order of its float32 sums.
            more = {"iteration_range": rounds, "base_margin": margin}
            found.append(model.predict(z, **more)[None] if regression else model.predict_proba(z, **more).T)
            margin = model.predict(z, output_margin=True, **more)
        values = np.array(found, float)
        return StagedPredictions(values) if regression else StagedPredictions(probabilities=values)

    def seconds(self, size: FitSize, params: Params) -> float:
        keys, cells = self.filled(params, "regression"), size.rows * size.entries
        leaves = min(2 ** min(keys["max_depth"] or 20, 20), keys["max_leaves"] or size.rows, 1 + size.rows / 10)
        bins = booster.dense_bins(size, min(keys["max_bin"], size.rows)) if size.nonzeros is None else 2 * size.terms
        considered = keys["colsample_bytree"] * keys["colsample_bylevel"] * keys["colsample_bynode"]
        tree = 6e-5 + 1.3e-9 * cells * log2(leaves + 1) + 1.1e-8 * leaves * bins * (0.3 + 0.7 * considered)
        return float(1e-2 + 3.4e-7 * cells + keys["n_estimators"] * size.outputs * tree)

    def latency(self, size: FitSize, params: Params) -> float:
        keys = self.filled(params, "regression")
        return trees_latency(keys["n_estimators"] * size.outputs, min(2 ** min(keys["max_depth"] or 20, 20), size.rows))

    def row_seconds(self, estimator: Estimator) -> float:
        model = booster.unwrapped(estimator)
        classes = len(getattr(model, "classes_", ()))
        return float(2e-8 * model.get_booster().num_boosted_rounds() * (classes if classes > 2 else 1))

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        """In single precision, as XGBoost computes. It takes what a sparse z does not store as missing."""
        model = booster.unwrapped(estimator)
        start = np.atleast_1d(model.intercept_).astype(float)
        if model.objective in _LOG_LINK:
            start = np.log(start)
        elif model.objective == "binary:logistic":
            start = special.logit(start)
        scores = summed(graph, z, xgboost_trees(model.get_booster(), start), z.is_sparse, np.float32)
        scores = graph.op("Exp", scores) if model.objective in _LOG_LINK else scores
        return replace(of_scores(graph, estimator, scores), tolerance=1e-5)
