"""scikit-learn's fitted trees as `Trees`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldwise.learners.onnx.trees import Trees, codes_in


def exact_trees(estimators: Sequence[Any], factor: float = 1.0, outputs: int = 1) -> Trees:
    """Decision trees, with their leaves times the factor. A classifier's leaves are the classes' shares."""
    fitted = [each.tree_ for each in estimators]

    def joined(name: str) -> Any:
        return np.concatenate([getattr(tree, name) for tree in fitted])

    left = joined("children_left")
    return Trees.of_nodes(
        [tree.node_count for tree in fitted],
        left < 0,
        factor * joined("value")[:, 0],
        outputs,
        terms=joined("feature"),
        thresholds=joined("threshold"),
        missing_left=joined("missing_go_to_left") > 0,
        left=left,
        right=joined("children_right"),
    ).in_single_precision()


def binned_trees(estimator: Any) -> Trees:
    """The trees of histogram boosting. It moves the categories to the front, and numbers their levels anew."""
    predictors = [each for stage in estimator._predictors for each in stage]
    nodes, sizes = np.concatenate([each.nodes for each in predictors]), [len(each.nodes) for each in predictors]
    is_leaf, missing_left = nodes["is_leaf"] > 0, nodes["missing_go_to_left"] > 0
    terms, left, right = (nodes[name].astype(np.intp) for name in ("feature_idx", "left", "right"))
    levels_left, tree = {}, np.repeat(np.arange(len(sizes)), sizes)
    if estimator.is_categorical_ is not None:
        known = [each[~np.isnan(each)].astype(np.intp) for each in estimator._preprocessor["encoder"].categories_]
        for node in np.flatnonzero((nodes["is_categorical"] > 0) & ~is_leaf):
            levels, bitset = known[terms[node]], predictors[tree[node]].raw_left_cat_bitsets[nodes["bitset_idx"][node]]
            goes_left = np.isin(np.arange(len(levels)), codes_in(bitset))
            levels_left[node] = levels[goes_left != missing_left[node]]
            if missing_left[node]:  # A level that the fit did not see goes with NaN, so both must be on the right.
                left[node], right[node], missing_left[node] = right[node], left[node], False
        terms = np.argsort(~estimator.is_categorical_, kind="stable")[terms]
    return Trees.of_nodes(
        sizes,
        is_leaf,
        nodes["value"][:, None],
        estimator.n_trees_per_iteration_,
        terms=terms,
        thresholds=nodes["num_threshold"],
        missing_left=missing_left,
        left=left,
        right=right,
        levels_left=levels_left,
    )
