"""CatBoost."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from importlib import import_module
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OrdinalEncoder

from foldwise.learners.boosters import booster
from foldwise.learners.boosters.threads import FIT_THREADS
from foldwise.learners.learner import Estimator, FitSize, StagedPredictions, Training, trees_latency
from foldwise.learners.onnx import Answers, Matrix, of_scores
from foldwise.learners.onnx.booster_trees import catboost_trees
from foldwise.learners.onnx.trees import summed
from foldwise.learners.parameters import NOT_NEGATIVE, POSITIVE, SHARE, Bounds, Parameter
from foldwise.onnx_graph import Graph
from foldwise.schemas.base import Params, Task

_ITERATIONS = Parameter("iterations", "How many rounds.", 1_000, integer=(1, 100_000))
_DEPTH = Parameter("depth", "A tree's depth.", 6, integer=(1, 16))
_ALIASES = {"n_estimators": _ITERATIONS, "max_depth": _DEPTH}
_LOG_LINK = ("Poisson", "Tweedie")
# CatBoost starts these from a score of 0, and its steps diverge from there if the target is large.
_STARTS_FROM_ZERO = ("Poisson", "Huber")
_LOSS_KEYS = {
    "Quantile": Parameter("alpha", "The level of `Quantile`.", 0.5, real=booster.QUANTILE, task="regression"),
    "Huber": Parameter("delta", "The threshold of `Huber`.", 1.0, real=POSITIVE, task="regression"),
    "Tweedie": replace(booster.TWEEDIE_POWER, name="variance_power"),
}
# Below this many rounds, CatBoost lowers the defaults of these keys to 1.
_SHORT_RUN, _SET_BY_LENGTH = 200, ("leaf_estimation_iterations", "max_ctr_complexity")


class CatBoost(booster.Booster):
    """CatBoost's `CatBoostRegressor` or `CatBoostClassifier`. It needs the extra `boosters`."""

    name = "catboost"
    keeps_monotone = True
    uses_threads = threads_keep_bits = True
    title = "CatBoost"
    class_names = {"regression": "CatBoostRegressor", "classification": "CatBoostClassifier"}
    requires = ("catboost",)
    trusted_types = (
        "catboost.core.CatBoostClassifier",
        "catboost.core.CatBoostRegressor",
        "sklearn.utils._bunch.Bunch",
    )
    parameters = (
        _ITERATIONS,
        _DEPTH,
        Parameter(
            "learning_rate",
            "What each round is shrunk by. Unless it is given, CatBoost sets it by `iterations`, and so each number "
            "of rounds needs a fit of its own.",
            None,
            real=Bounds(0, 1, open_low=True),
        ),
        Parameter("l2_leaf_reg", "The L2 penalty on leaf values.", 3.0, real=NOT_NEGATIVE, simpler="higher"),
        Parameter("random_strength", "The noise in the scores of splits.", 1.0, real=NOT_NEGATIVE, simpler="higher"),
        Parameter("rsm", "The share of the terms that a split considers.", 1.0, real=SHARE),
        Parameter("border_count", "The most thresholds of a term.", 254, integer=(1, 65_535)),
        Parameter(
            "bootstrap_type",
            "How rows are drawn or weighted. Unless given: `Bayesian` with `bagging_temperature`, `Bernoulli` with "
            "`subsample` past two classes, and otherwise CatBoost's choice.",
            None,
            choices=("No", "Bayesian", "Bernoulli", "MVS"),
        ),
        Parameter("subsample", "The share of the rows that `Bernoulli` or `MVS` draws.", None, real=SHARE),
        Parameter("bagging_temperature", "How uneven the `Bayesian` weights are.", 1.0, real=NOT_NEGATIVE),
        Parameter(
            "grow_policy",
            "The shape of a tree.",
            "SymmetricTree",
            choices=("SymmetricTree", "Depthwise", "Lossguide"),
        ),
        Parameter("max_leaves", "A `Lossguide` tree's most leaves.", 31, integer=(2, 65_536)),
        Parameter(
            "min_data_in_leaf",
            "The fewest rows to split, unless the tree is symmetric.",
            1,
            (1, 10**9),
            simpler="higher",
        ),
        Parameter("boosting_type", "`Ordered` is slower, and overfits less.", "Plain", choices=("Plain", "Ordered")),
        Parameter("leaf_estimation_iterations", "The steps that set a tree's leaf values.", None, integer=(1, 100)),
        Parameter("one_hot_max_size", "A native category of up to so many levels is one-hot.", 2, integer=(0, 255)),
        Parameter("max_ctr_complexity", "The most native categories that are combined.", None, integer=(1, 8)),
        Parameter(
            "model_size_reg", "The penalty on combinations with many levels.", 0.5, real=NOT_NEGATIVE, simpler="higher"
        ),
        Parameter(
            "loss_function",
            "What the rounds reduce.",
            "RMSE",
            choices=("RMSE", "MAE", "MAPE", "Poisson", *_LOSS_KEYS),
            task="regression",
        ),
        *_LOSS_KEYS.values(),
        *(replace(key, name=alias, description=f"Another name of `{key.name}`.") for alias, key in _ALIASES.items()),
    )

    def filled(self, params: Params, task: Task) -> Params:
        return super().filled(params | {key.name: params[a] for a, key in _ALIASES.items() if a in params}, task)

    def complexity(self, params: Params, task: Task) -> list[tuple[float, float]]:
        return super().complexity(self.filled(params, task), task)

    def inactive(self, params: Params) -> set[str]:
        bootstrap, policy = params.get("bootstrap_type"), params.get("grow_policy", "SymmetricTree")
        active = {
            "subsample": bootstrap in (None, "Bernoulli", "MVS"),
            "bagging_temperature": bootstrap in (None, "Bayesian"),
            "max_leaves": policy == "Lossguide",
            "min_data_in_leaf": policy != "SymmetricTree",
            **{key.name: params.get("loss_function") == loss for loss, key in _LOSS_KEYS.items()},
        }
        return {name for name, matters in active.items() if not matters}

    def conflict(self, params: Params) -> str | None:
        for alias, key in _ALIASES.items():
            if alias in params and key.name in params:
                return f"`{alias}` and `{key.name}` say the same thing. Give one of them in this block."
        if {"subsample", "bagging_temperature"} <= params.keys() and "bootstrap_type" not in params:
            return "`subsample` and `bagging_temperature` belong to different bootstraps. Give a `bootstrap_type`."
        if params.get("boosting_type") == "Ordered" and params.get("grow_policy", "SymmetricTree") != "SymmetricTree":
            return '"Ordered" boosting needs symmetric trees. Remove `grow_policy` or `boosting_type`.'
        return None

    def monotone_conflict(self, params: Params, is_sparse: bool) -> str | None:
        if params.get("grow_policy", "SymmetricTree") != "SymmetricTree":
            return "only its symmetric trees take the constraint. Remove `grow_policy`."
        if params.get("categories") == "native" and params.get("max_ctr_complexity") != 1:
            return "it would combine categories with ranges of the numbers. Set `max_ctr_complexity` to 1."
        return None

    def estimator(self, training: Training, params: Params) -> Estimator:
        arguments = self.stated(params, training.task)
        if training.directions is not None:
            # Left to itself it would then shrink earlier trees in each round, and no fit would be the start of another.
            directions = f"({','.join(map(str, training.directions))})"
            arguments |= {"monotone_constraints": directions, "model_shrink_rate": 0}
        if key := _LOSS_KEYS.get(loss := params.get("loss_function", "")):
            arguments["loss_function"] = f"{loss}:{key.name}={arguments.pop(key.name, key.default)}"
        if "bagging_temperature" in arguments:
            arguments.setdefault("bootstrap_type", "Bayesian")
        if "subsample" in arguments and training.task == "classification" and len(np.unique(training.y)) > 2:
            arguments.setdefault("bootstrap_type", "Bernoulli")
        if training.categorical:  # `clone` fails on a list here.
            arguments["cat_features"] = tuple(range(training.categorical))
        fixed = {"thread_count": FIT_THREADS.get(), "logging_level": "Silent", "allow_writing_files": False}
        model = self.estimator_class(training.task)(**arguments, **fixed, random_seed=training.seed)
        model = model if training.task == "regression" else booster.with_any_labels(model)
        if not training.categorical:
            return model
        return Pipeline([("codes", _integer_codes(training.categorical)), ("booster", model)])

    def fit(self, training: Training, params: Params) -> Estimator:
        loss = params.get("loss_function")
        if loss not in _STARTS_FROM_ZERO:
            return super().fit(training, params)
        training = self.prepared(training, params)
        model = self.estimator(training, params)
        mean = np.average(training.y, weights=training.weights)
        start = booster.median(training) if loss == "Huber" else float(np.log(mean))
        more = {"sample_weight": training.weights, "baseline": np.full(len(training.y), start)}
        prefix = "booster__" if training.categorical else ""
        model.fit(training.z, training.y, **{prefix + name: value for name, value in more.items()})
        booster.unwrapped(model).set_scale_and_bias(1.0, [start])
        return model

    def refittable(self, params: Params, task: Task) -> bool:
        return params.get("loss_function") not in _STARTS_FROM_ZERO and super().refittable(params, task)

    def rounds_key(self, params: Params) -> str | None:
        if "learning_rate" not in params:
            return None
        return "n_estimators" if "n_estimators" in params else "iterations"

    def regime(self, params: Params) -> Hashable:
        short = params.get("iterations", params.get("n_estimators", _ITERATIONS.default)) < _SHORT_RUN
        return short and not all(name in params for name in _SET_BY_LENGTH)

    def staged(self, training: Training, params: Params, z: Any, stops: Sequence[int]) -> StagedPredictions:
        model = self.fit(training, params)
        model, z = booster.unwrapped(model), model[0].transform(z) if training.categorical else z
        pool = import_module("catboost").Pool(z, cat_features=list(range(training.categorical)), thread_count=1)
        increments = (
            model.predict(pool, "RawFormulaVal", first, last, thread_count=1) for first, last in pairwise([0, *stops])
        )
        found = booster.accumulated(increments, training.task, params.get("loss_function") in _LOG_LINK)
        return found if training.task == "regression" else replace(found, scores=None)  # It has no decision function.

    def seconds(self, size: FitSize, params: Params) -> float:
        keys = self.filled(params, "regression")
        combined = keys["max_ctr_complexity"] or (1 if keys["iterations"] < _SHORT_RUN else 4)
        terms = keys["rsm"] * (size.terms + size.categorical * (1 + min(combined, size.categorical)))
        bins = terms * booster.dense_bins(size, min(keys["border_count"], size.rows)) / max(size.terms, 1)
        rows = size.outputs * size.rows * (1.3e-7 + 1.2e-10 * terms * keys["depth"])
        if keys["bootstrap_type"] == "Bernoulli":
            rows *= 0.25 + 0.55 * (keys["subsample"] or 0.66)
        splits = 1.2e-8 * 2 ** keys["depth"] * bins * size.outputs**0.6 + 1.9e-6 * terms * keys["depth"]
        splits *= 3.5 if size.is_monotone else 1  # It then puts the leaves in order for every split that it scores.
        tree = (rows + splits) * (4 if keys["boosting_type"] == "Ordered" else 1)
        return float(6e-3 + 2.1e-7 * size.rows * size.terms + keys["iterations"] * tree)

    def latency(self, size: FitSize, params: Params) -> float:
        keys = self.filled(params, "regression")
        return trees_latency(keys["iterations"] * size.outputs, 2 ** keys["depth"])

    def row_seconds(self, estimator: Estimator) -> float:
        model = booster.unwrapped(estimator)
        return float(1e-6 + 5e-9 * model.tree_count_ * max(1, len(model.classes_)))

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        model = booster.unwrapped(estimator)
        known = estimator["codes"]["codes"].categories_ if isinstance(estimator, Pipeline) else []
        trees = catboost_trees(model, [codes[~np.isnan(codes)].astype(np.intp) for codes in known])
        scale, bias = model.get_scale_and_bias()
        scores = graph.op("Add", graph.op("Mul", summed(graph, z, trees), float(scale)), np.asarray(bias, float))
        is_log = model.get_all_params()["loss_function"].startswith(_LOG_LINK)
        return of_scores(graph, estimator, graph.op("Exp", scores) if is_log else scores)


def _integer_codes(count: int) -> Estimator:
    """CatBoost refuses a category that is a float, so its input becomes a DataFrame with those columns as integers."""
    codes = OrdinalEncoder(
        dtype=np.int64, handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1
    )
    return ColumnTransformer([("codes", codes, list(range(count)))], remainder="passthrough").set_output(
        transform="pandas"
    )
