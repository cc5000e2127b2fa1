"""The sum of many trees' leaves, by ONNX's `TreeEnsemble`. Each library's trees are first written as `Trees`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from foldwise.learners.onnx.answers import Matrix
from foldwise.numerics.arrays import Floats, Ints
from foldwise.onnx_graph import ML, Graph

_BYTES_A_SPLIT = 40
_NUMBERS_A_BATCH = 2**20


@dataclass(frozen=True)
class Trees:
    """The splits and leaves of all trees, numbered through. A link is a split's number, or ~ a leaf's.

    A row goes left if its term is at most the threshold.
    """

    roots: Ints  # [trees]: links
    terms: Ints  # [splits]
    thresholds: Floats  # [splits]
    missing_left: NDArray[np.bool_]  # [splits]: whether NaN goes left
    left: Ints  # [splits]: links
    right: Ints  # [splits]: links
    values: Floats  # [leaves, outputs], or [leaves, 1] with `targets`
    targets: Ints | int = 0  # [leaves]: the output that each leaf adds to
    levels_left: dict[int, Ints] = field(default_factory=dict)
    """For each split on a term of level codes, which has no threshold, the codes that go left."""

    @classmethod
    def of_nodes(cls, sizes: Sequence[int], is_leaf: Any, values: Floats, outputs: int = 1, **by_node: Any) -> "Trees":
        """Trees from arrays over all their nodes, each root first. `left` and `right` count from a tree's own root.

        With several `outputs`, the trees take them in turn. `levels_left` is keyed by the node.
        """
        starts, tree = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
        links = np.where(is_leaf, -np.cumsum(is_leaf), np.cumsum(~is_leaf) - 1)
        levels_left = {int(links[node]): codes for node, codes in by_node.pop("levels_left", {}).items()}
        by_split = {name: np.asarray(array)[~is_leaf] for name, array in by_node.items()}
        by_split |= {side: links[by_split[side] + starts[tree[~is_leaf]]] for side in ("left", "right")}
        targets = tree[is_leaf] % outputs
        return cls(links[starts], values=values[is_leaf], targets=targets, levels_left=levels_left, **by_split)

    def in_single_precision(self) -> "Trees":
        """The same trees for a library that rounds z to single precision before it compares."""
        with np.errstate(over="ignore"):
            below = self.thresholds.astype(np.float32)
            below = np.where(below > self.thresholds, np.nextafter(below, -np.inf), below)
            middle = (below.astype(float) + np.nextafter(below, np.inf)) / 2
            last = np.where(middle.astype(np.float32) == below, middle, np.nextafter(middle, -np.inf))
        return replace(self, thresholds=last)


def summed(graph: Graph, z: Matrix, trees: Trees, zeros_are_missing: bool = False, dtype: DTypeLike = float) -> str:
    """The sum of the leaves that each row reaches, added in `dtype`. [rows, outputs]"""
    graph.reserve(_BYTES_A_SPLIT * len(trees.terms))
    trees = _with_a_split_each(trees)
    used, places = np.unique(trees.terms, return_inverse=True)
    x = z.dense() if len(used) == z.width else z.columns(used)
    if zeros_are_missing:
        x = graph.op("Where", graph.op("Equal", x, 0.0), np.nan, x)
    trees, width = replace(trees, terms=places), trees.values.shape[1]

    def compute(x: str) -> str:
        x, plain = _with_level_tests(graph, x, len(used), trees) if trees.levels_left else (x, trees)
        if width > 1:
            return _looked_up(graph, x, plain)
        return graph.cast(_tree_ensemble(graph, graph.cast(x, dtype), plain, dtype), float)

    numbers_a_row = len(trees.levels_left) + (width > 1) * width * len(trees.roots)
    return graph.in_batches(x, max(1, _NUMBERS_A_BATCH // numbers_a_row), compute) if numbers_a_row else compute(x)


def _with_a_split_each(trees: Trees) -> Trees:
    """ONNX writes a tree that is one leaf as a split with that leaf on both sides."""
    stumps = trees.roots < 0
    leaves, roots = trees.roots[stumps], trees.roots.copy()
    roots[stumps] = len(trees.terms) + np.arange(len(leaves))
    added: Any = {
        name: np.pad(getattr(trees, name), (0, len(leaves))) for name in ("terms", "thresholds", "missing_left")
    }
    return replace(trees, roots=roots, left=np.r_[trees.left, leaves], right=np.r_[trees.right, leaves], **added)


def _with_level_tests(graph: Graph, x: str, width: int, trees: Trees) -> tuple[str, Trees]:
    """x with a further column for each distinct split on levels, 1 if the row goes right; and trees that read those.

    ONNX has splits on membership, but ONNX Runtime copies the subtree for each member, which grows exponentially.
    """
    tests: dict[int, dict[tuple[bytes, bool], list[int]]] = defaultdict(lambda: defaultdict(list))
    for split, codes in trees.levels_left.items():
        tests[trees.terms[split]][codes.tobytes(), trees.missing_left[split]].append(split)
    parts, terms, thresholds = [x], trees.terms.copy(), trees.thresholds.copy()
    for term, alike in tests.items():
        other = 1 + max(int(trees.levels_left[splits[0]].max(initial=0)) for splits in alike.values())
        goes_right = np.ones((other + 2, len(alike)), bool)  # A row for each code, for all higher codes, and for NaN.
        for column, splits in enumerate(alike.values()):
            goes_right[trees.levels_left[splits[0]], column] = False
            goes_right[-1, column] = not trees.missing_left[splits[0]]
            terms[splits], thresholds[splits] = width + column, 0.5
        code = graph.op("Gather", x, term, axis=1)
        row = graph.op("Where", graph.op("IsNaN", code), other + 1.0, graph.op("Min", code, float(other)))
        parts.append(graph.cast(graph.op("Gather", goes_right, graph.cast(row, np.int64)), float))
        width += len(alike)
    return graph.op("Concat", *parts, axis=1), replace(trees, terms=terms, thresholds=thresholds)


def _looked_up(graph: Graph, x: str, trees: Trees) -> str:
    """An ONNX leaf holds one number. So each tree gives the row of a table that holds its leaf's several."""
    values = np.ascontiguousarray(trees.values)
    _, firsts, rows = np.unique(values.view(f"V{values.strides[0]}")[:, 0], return_index=True, return_inverse=True)
    numbered = replace(trees, values=rows[:, None].astype(float), targets=_tree_of_each_leaf(trees))
    found = graph.op("Gather", values[firsts], graph.cast(_tree_ensemble(graph, x, numbered, float), np.int64))
    return graph.op("ReduceSum", found, [1], keepdims=0)


def _tree_of_each_leaf(trees: Trees) -> Ints:
    found, links, tree = np.zeros(len(trees.values), np.intp), trees.roots, np.arange(len(trees.roots))
    while len(links):
        found[~links[links < 0]] = tree[links < 0]
        splits, tree = links[links >= 0], np.tile(tree[links >= 0], 2)
        links = np.r_[trees.left[splits], trees.right[splits]]
    return found


def _tree_ensemble(graph: Graph, x: str, trees: Trees, dtype: DTypeLike) -> str:
    # ONNX Runtime takes a root for a leaf if its two children have one number, though one be a split and one a leaf.
    # Such a leaf gets a copy, numbered past all splits.
    left, right = trees.left.copy(), trees.right.copy()
    clashing = trees.roots[left[trees.roots] == ~right[trees.roots]]
    leaves = np.r_[np.arange(len(trees.values)), ~np.minimum(left[clashing], right[clashing])]
    for side in (left, right):
        side[clashing] = np.where(side[clashing] < 0, ~np.arange(len(trees.values), len(leaves)), side[clashing])
    targets = np.broadcast_to(trees.targets, len(trees.values))[leaves]
    return graph.op(
        "TreeEnsemble",
        x,
        domain=ML,
        n_targets=1 + int(targets.max()),
        tree_roots=trees.roots.tolist(),
        nodes_featureids=trees.terms.tolist(),
        nodes_modes=np.zeros(len(left), np.uint8),
        nodes_splits=trees.thresholds.astype(dtype),
        nodes_missing_value_tracks_true=trees.missing_left.astype(int).tolist(),
        nodes_truenodeids=np.maximum(left, ~left).tolist(),
        nodes_trueleafs=(left < 0).astype(int).tolist(),
        nodes_falsenodeids=np.maximum(right, ~right).tolist(),
        nodes_falseleafs=(right < 0).astype(int).tolist(),
        leaf_targetids=targets.tolist(),
        leaf_weights=trees.values[leaves, 0].astype(dtype),
    )


def codes_in(bitset: Any) -> Ints:
    """The places of the set bits among 32-bit words, which is how libraries store a set of levels."""
    return np.flatnonzero(np.unpackbits(np.asarray(bitset, "<u4").view(np.uint8), bitorder="little"))
