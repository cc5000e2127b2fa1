"""A decision tree, and forests of them."""

from collections.abc import Sequence
from dataclasses import replace
from math import log2, sqrt
from typing import Any

import numpy as np
from sklearn import ensemble, tree
from sklearn.utils import check_array

from foldwise.learners.learner import Estimator, FitSize, StagedPredictions, StockLearner, Training, trees_latency
from foldwise.learners.onnx import Answers, Matrix, of_means
from foldwise.learners.onnx.sklearn_trees import exact_trees
from foldwise.learners.onnx.trees import summed
from foldwise.learners.parameters import FLAG, NOT_NEGATIVE, SHARE, Bounds, Parameter
from foldwise.onnx_graph import Graph
from foldwise.schemas.base import Params

_ROWS = 10**9

MAX_DEPTH = Parameter("max_depth", "A tree's greatest depth.", None, integer=(1, 10_000), choices=(None,))
MAX_LEAF_NODES = Parameter("max_leaf_nodes", "A tree's most leaves.", None, integer=(2, 10**6), choices=(None,))
MAX_FEATURES = Parameter(
    "max_features",
    "How many terms, or what share of them, a split considers.",
    None,
    integer=(1, 10**6),
    real=SHARE,
    choices=("log2", "sqrt", None),
)
GROWTH = (
    MAX_LEAF_NODES,
    Parameter(
        "min_samples_leaf",
        "The fewest rows in a leaf, or their share.",
        1,
        integer=(1, _ROWS),
        real=Bounds(0, 1, open_low=True, open_high=True),
        simpler="higher",
    ),
    Parameter("min_samples_split", "The fewest rows to split, or their share.", 2, (2, _ROWS), SHARE, simpler="higher"),
    Parameter(
        "min_weight_fraction_leaf",
        "The least share of the weight in a leaf.",
        0.0,
        real=Bounds(0, 0.5),
        simpler="higher",
    ),
    Parameter("min_impurity_decrease", "The least gain from a split.", 0.0, real=NOT_NEGATIVE, simpler="higher"),
    Parameter("ccp_alpha", "The strength of cost-complexity pruning.", 0.0, real=NOT_NEGATIVE, simpler="higher"),
)
_CRITERIA = (
    Parameter(
        "criterion",
        "What a split reduces.",
        "squared_error",
        choices=("squared_error", "absolute_error", "poisson"),
        task="regression",
    ),
    Parameter(
        "criterion", "What a split reduces.", "gini", choices=("gini", "entropy", "log_loss"), task="classification"
    ),
)
_FOREST = (
    MAX_DEPTH,
    *GROWTH,
    Parameter("n_estimators", "How many trees.", 100, integer=(1, 100_000), effort_only=True),
    replace(MAX_FEATURES, default=1.0, task="regression"),
    replace(MAX_FEATURES, default="sqrt", task="classification"),
    Parameter(
        "max_samples", "How many rows, or what share, a bootstrap draws.", None, (1, _ROWS), SHARE, choices=(None,)
    ),
    *_CRITERIA,
)
_BOOTSTRAP = Parameter("bootstrap", "Whether each tree gets a bootstrap sample of the rows.", True, choices=FLAG)


def tree_seconds(size: FitSize, depth: int | None, considered: object) -> float:
    """Roughly the time to grow one tree whose splits consider `max_features` terms."""
    terms = float(size.terms)
    if isinstance(considered, str):
        terms = sqrt(terms) + 1
    elif isinstance(considered, int | float):
        terms = min(terms, considered if isinstance(considered, int) else considered * terms + 1)
    sorting = 1 - 0.85 * size.levels / max(size.terms, 1)  # A term of two values takes little sorting.
    if size.nonzeros is not None:
        sorting = min(1, 0.15 + size.nonzeros / size.terms)
    return 6e-4 + 7e-8 * size.rows * (terms * sorting + 1) * min(depth or _ROWS, 1.3 * log2(size.rows + 1))


def _spells_integer(label: object) -> bool:
    try:
        return isinstance(label, str) and isinstance(int(label), int)
    except ValueError:
        return False


_MOST_BYTES_IN_GRAPH = 2**26
"""A model of twice this size is served without its graph."""


class MeanOfTrees(StockLearner):
    """A learner that predicts the mean of its trees' leaves."""

    takes_sparse = True
    takes_gaps = True
    trusted_types = ("sklearn.tree._tree.Tree",)

    def latency(self, size: FitSize, params: Params) -> float:
        keys = {"n_estimators": 1} | self.filled(params, "regression")
        least = keys["min_samples_leaf"]
        leaves = min((size.rows if least >= 1 else 1) / least, 2 ** min(keys["max_depth"] or 30, 30))
        if keys["n_estimators"] * leaves * (128 + 16 * size.classes) > _MOST_BYTES_IN_GRAPH:
            return 2e-2 + 2e-4 * keys["n_estimators"]
        return trees_latency(keys["n_estimators"] * max(size.classes, 1), leaves**1.3)

    def row_seconds(self, estimator: Estimator) -> float:
        return 4e-7 * len(getattr(estimator, "estimators_", [estimator]))

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        members = getattr(estimator, "estimators_", [estimator])
        return of_means(graph, estimator, graph.op("Div", summed(graph, z, exact_trees(members)), float(len(members))))


class DecisionTree(MeanOfTrees):
    """scikit-learn's decision tree."""

    name = "decision_tree"
    keeps_monotone = True
    title = "a decision tree"
    estimators = {"regression": tree.DecisionTreeRegressor, "classification": tree.DecisionTreeClassifier}
    parameters = (
        MAX_DEPTH,
        *GROWTH,
        MAX_FEATURES,
        *_CRITERIA,
        Parameter("splitter", "Whether thresholds are the best or random.", "best", choices=("best", "random")),
    )

    def seconds(self, size: FitSize, params: Params) -> float:
        return 1e-3 + tree_seconds(size, params.get("max_depth"), params.get("max_features"))


class RandomForest(MeanOfTrees):
    """scikit-learn's random forest."""

    name = "random_forest"
    keeps_monotone = True
    title = "a random forest"
    estimators = {"regression": ensemble.RandomForestRegressor, "classification": ensemble.RandomForestClassifier}
    parameters = (*_FOREST, _BOOTSTRAP)

    def inactive(self, params: Params) -> set[str]:
        return set() if self.filled(params, "regression")["bootstrap"] else {"max_samples"}

    def fit(self, training: Training, params: Params) -> Estimator:
        if params.get("class_weight") and training.labels is not None and any(map(_spells_integer, training.labels)):
            # scikit-learn's forests look up the weight of the class "1" under 1, and fail.
            training, params = training.balanced(), {**params, "class_weight": None}
        return super().fit(training, params)

    def rounds_key(self, params: Params) -> str:
        return "n_estimators"

    def staged(self, training: Training, params: Params, z: Any, stops: Sequence[int]) -> StagedPredictions:
        """A forest draws its trees' seeds in order, so its first n trees are the forest of n."""
        forest, regression = self.fit(training, params), training.task == "regression"
        z = check_array(z, "csr", dtype=np.float32, order="C", ensure_all_finite="allow-nan", accept_large_sparse=False)
        total, means, wanted = 0.0, [], set(stops)
        for count, member in enumerate(forest.estimators_, 1):
            total = total + (member.predict if regression else member.predict_proba)(z, check_input=False)
            if count in wanted:
                means.append(np.reshape(total / count, (z.shape[0], -1)).T)
        return StagedPredictions(np.array(means)) if regression else StagedPredictions(probabilities=np.array(means))

    def seconds(self, size: FitSize, params: Params) -> float:
        keys = self.filled(params, "classification" if size.classes else "regression")
        growing = tree_seconds(size, keys["max_depth"], keys["max_features"])
        return float(keys["n_estimators"] * (1.5e-3 + self.growing_share(size) * growing))

    def may_stop_early(self, params: Params) -> bool:
        return any(key in params for key in ("max_samples", *(parameter.name for parameter in GROWTH)))

    def growing_share(self, size: FitSize) -> float:
        """The time that one of its trees takes, over that of a decision tree."""
        return 0.6


class ExtraTrees(RandomForest):
    """scikit-learn's extremely randomised trees."""

    name = "extra_trees"
    keeps_monotone = True
    estimators = {"regression": ensemble.ExtraTreesRegressor, "classification": ensemble.ExtraTreesClassifier}
    parameters = (*_FOREST, replace(_BOOTSTRAP, default=False))

    def growing_share(self, size: FitSize) -> float:
        return 0.16 if size.nonzeros is None else 0.5
