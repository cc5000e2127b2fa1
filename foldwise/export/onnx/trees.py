"""The sum of many trees' leaves.

ONNX's tree operator adds in single precision, so it is used only to find each row's leaf. The leaves' values are then
looked up and added in double precision.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import numpy_helper

from foldwise.arrays import Floats, Ints
from foldwise.export.onnx.builder import DOUBLE, FLOAT, INT64, ML, Graph

_BYTES_A_NODE = 50


@dataclass(frozen=True)
class Tree:
    """Each array has an entry for each node, the root first. A row goes left if its term is at most the threshold."""

    is_leaf: NDArray[np.bool_]
    term: Ints
    threshold: Floats
    left: Ints
    right: Ints
    values: Floats  # [nodes, outputs]

    @classmethod
    def exact(cls, estimator: Any, factor: float = 1.0) -> "Tree":
        """Of a decision tree, whose values for a classifier are the classes' shares."""
        tree = estimator.tree_
        values = factor * tree.value[:, 0]
        return cls(
            tree.children_left < 0, tree.feature, tree.threshold, tree.children_left, tree.children_right, values
        )

    @classmethod
    def binned(cls, predictor: Any) -> "Tree":
        """Of one tree of histogram boosting."""
        nodes = predictor.nodes
        parts = (nodes[name] for name in ("feature_idx", "num_threshold", "left", "right"))
        term, threshold, left, right = parts
        return cls(nodes["is_leaf"] > 0, term, threshold, left, right, nodes["value"][:, None])


def rounded(graph: Graph, z: str) -> str:
    """scikit-learn's exact trees see z in single precision, and keep their thresholds in double."""
    return graph.op("Cast", graph.op("Cast", z, to=FLOAT), to=DOUBLE)


def summed(graph: Graph, z: str, trees: list[Tree], outputs: int) -> str:
    """[rows, outputs]. Either each tree has every output, or the trees take the outputs in turn."""
    graph.reserve(_BYTES_A_NODE * sum(len(tree.is_leaf) for tree in trees))
    leaves = np.array([tree.is_leaf.sum() for tree in trees])
    found = graph.op("Add", graph.op("Cast", _leaf_numbers(graph, z, trees), to=INT64), leaves.cumsum() - leaves)
    values = graph.op("Gather", np.concatenate([tree.values[tree.is_leaf] for tree in trees]), found)
    stages = len(trees) * trees[0].values.shape[1] // outputs
    return graph.op("ReduceSum", graph.op("Reshape", values, [-1, stages, outputs]), [1], keepdims=0)


def _leaf_numbers(graph: Graph, z: str, trees: list[Tree]) -> str:
    """Which of its leaves each tree sends each row to. [rows, trees]"""
    is_leaf = np.concatenate([tree.is_leaf for tree in trees])
    tree_ids = np.repeat(np.arange(len(trees)), [len(tree.is_leaf) for tree in trees])
    node_ids = np.concatenate([np.arange(len(tree.is_leaf)) for tree in trees])

    def of_branches(field: str) -> Any:
        return np.where(is_leaf, 0, np.concatenate([getattr(tree, field) for tree in trees]))

    return graph.op(
        "TreeEnsembleRegressor",
        z,
        domain=ML,
        n_targets=len(trees),
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_modes=np.where(is_leaf, b"LEAF", b"BRANCH_LEQ").tolist(),
        nodes_featureids=of_branches("term").tolist(),
        nodes_values_as_tensor=numpy_helper.from_array(of_branches("threshold")),
        nodes_truenodeids=of_branches("left").tolist(),
        nodes_falsenodeids=of_branches("right").tolist(),
        target_treeids=tree_ids[is_leaf].tolist(),
        target_nodeids=node_ids[is_leaf].tolist(),
        target_ids=tree_ids[is_leaf].tolist(),
        target_weights=np.concatenate([np.arange(tree.is_leaf.sum(), dtype=float) for tree in trees]).tolist(),
    )
