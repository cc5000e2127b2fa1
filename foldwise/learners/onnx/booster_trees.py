"""The boosting libraries' fitted trees as `Trees`, read from the files that those libraries save."""

import json
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from foldwise.learners.onnx.trees import Trees, codes_in
from foldwise.numerics.arrays import Floats, Ints
from foldwise.onnx_graph import NoOnnxForm

# The bits of a LightGBM split's `decision_type`.
_ON_LEVELS, _MISSING_LEFT, _HAS_NAN = 1, 2, 8


def lightgbm_trees(booster: Any) -> Trees:
    """The booster's trees, read from its text form, since `dump_model` takes many times as long."""
    text = booster.model_to_string()

    def by_tree(name: str) -> list[str]:
        return re.findall(f"\n{name}=(.*)", text)

    def joined(name: str, dtype: type = np.intp) -> Any:
        return np.fromstring(" ".join(by_tree(name)).strip(), dtype, sep=" ")

    if joined("is_linear").any():
        raise NoOnnxForm("its leaves hold linear models")
    leaves, kinds, thresholds = joined("num_leaves"), joined("decision_type"), joined("threshold", float)
    first_leaf, trees = leaves.cumsum() - leaves, np.arange(len(leaves))
    first_split, tree = first_leaf - trees, np.repeat(trees, leaves - 1)
    left, right = (
        np.where(links < 0, links - first_leaf[tree], links + first_split[tree])
        for links in (joined("left_child"), joined("right_child"))
    )
    bitsets = [
        bitset
        for ends, words in zip(by_tree("cat_boundaries"), by_tree("cat_threshold"), strict=True)
        for bitset in np.split(np.fromstring(words, np.uint32, sep=" "), np.fromstring(ends, np.intp, sep=" ")[1:-1])
    ]
    on_levels = kinds & _ON_LEVELS > 0
    # A term that had no NaN in training reads it as 0.
    missing_left = ~on_levels & np.where(kinds & _HAS_NAN, kinds & _MISSING_LEFT > 0, thresholds >= 0)
    return Trees(
        np.where(leaves > 1, first_split, ~first_leaf),
        joined("split_feature"),
        thresholds,
        missing_left,
        left,
        right,
        joined("leaf_value", float)[:, None],
        np.repeat(trees % booster.num_model_per_iteration(), leaves),
        dict(zip(np.flatnonzero(on_levels).tolist(), map(codes_in, bitsets), strict=True)),
    )


def xgboost_trees(booster: Any, start: Floats) -> Trees:
    """The scores that it starts from [outputs] come first, as trees of one leaf, so that sums round as its own do."""
    saved = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    sizes = [1] * len(start) + [len(tree["left_children"]) for tree in saved]

    def joined(name: str, first: Any = 0) -> Any:
        return np.concatenate([np.broadcast_to(first, len(start)), *(tree[name] for tree in saved)])

    left, right, missing_left = joined("left_children", -1), joined("right_children"), joined("default_left") > 0
    numbers, levels_left = joined("split_conditions", start).astype(np.float32), {}
    for tree, first in zip(saved, np.cumsum(sizes)[len(start) - 1 :], strict=False):
        sets = np.split(np.array(tree["categories"], np.intp), tree["categories_segments"][1:])
        for node, codes in zip(first + np.array(tree["categories_nodes"], np.intp), sets, strict=False):
            if left[node] >= 0:  # The levels that it lists go right.
                left[node], right[node], missing_left[node] = right[node], left[node], not missing_left[node]
                levels_left[node] = codes
    return Trees.of_nodes(
        sizes,
        left < 0,
        numbers[:, None].astype(float),
        len(start),
        terms=joined("split_indices"),
        thresholds=np.nextafter(numbers, -np.inf).astype(float),  # Its rows go left if below the number.
        missing_left=missing_left,
        left=left,
        right=right,
        levels_left=levels_left,
    )


def catboost_trees(model: Any, levels: list[Ints]) -> Trees:
    """Symmetric trees, in which all nodes of a depth share one split. `levels` are each category's codes in z."""
    with TemporaryDirectory() as folder:
        model.save_model(path := str(Path(folder, "model.json")), "json")
        saved = json.loads(Path(path).read_bytes())
    if "oblivious_trees" not in saved:
        raise NoOnnxForm("its trees are not symmetric")
    depths = np.array([len(tree["splits"] or ()) for tree in saved["oblivious_trees"]])
    splits = [split for tree in saved["oblivious_trees"] for split in tree["splits"] or ()]
    terms = np.array(_catboost_terms(saved["features_info"]), np.intp)[[split["split_index"] for split in splits]]
    # A leaf's number has a bit for each split, the first split's lowest. So the last split is put at the root.
    leaves, first_leaf = 2**depths, (2**depths).cumsum() - 2**depths
    first_node, tree = first_leaf - np.arange(len(depths)), np.repeat(np.arange(len(depths)), leaves - 1)
    node = np.arange(len(tree)) - first_node[tree] + 1  # Its children are twice its number, and one more.
    split = depths.cumsum()[tree] - np.frexp(node)[1]
    left, right = (
        np.where(child < leaves[tree], first_node[tree] + child - 1, ~(first_leaf[tree] + child - leaves[tree]))
        for child in (2 * node, 2 * node + 1)
    )
    on_levels, levels_left = terms[split] < len(levels), {}
    if on_levels.any():
        goes_right = _catboost_sides(model, levels, depths)
        odd = [
            levels[term][sides[: len(levels[term])] != sides[-1]] if term < len(levels) else None
            for term, sides in zip(terms, goes_right, strict=True)
        ]
        levels_left = {each: odd[split[each]] for each in np.flatnonzero(on_levels).tolist()}
        swapped = on_levels & ~goes_right[split, -1]  # An unseen level must be on the right.
        left, right = np.where(swapped, right, left), np.where(swapped, left, right)
    trees = Trees(
        np.where(depths > 0, first_node, ~first_leaf),
        terms[split],
        np.array([each.get("border", 0.0) for each in splits], np.float32)[split].astype(float),
        ~on_levels,
        left,
        right,
        model.get_leaf_values().reshape(leaves.sum(), -1),
    )
    return replace(trees.in_single_precision(), levels_left=levels_left)


def _catboost_terms(features: dict[str, Any]) -> list[int]:
    """The term that each split reads, in the order in which CatBoost numbers its splits."""
    categories = features.get("categorical_features", [])
    terms = [each["flat_feature_index"] for each in features.get("float_features", []) for _ in each["borders"] or ()]
    terms += [each["flat_feature_index"] for each in categories for _ in each.get("values", ())]
    for statistic in features.get("ctrs", []):
        if len(statistic["elements"]) > 1:
            raise NoOnnxForm("it combines a category with other columns, which `max_ctr_complexity: 1` prevents")
        terms += [statistic["elements"][0]["cat_feature_index"]] * len(statistic["borders"])
    return terms


def _catboost_sides(model: Any, levels: list[Ints], depths: Ints) -> NDArray[np.bool_]:
    """Whether each split sends each level right, and last an unseen one. [splits, most levels + 1]

    The model is asked, with a row for each level, so that its hashes and target statistics need no second version.
    """
    codes = np.r_[np.arange(max(map(len, levels))), -1]
    rows = pd.DataFrame(dict.fromkeys(model.feature_names_, codes))
    pool = import_module("catboost").Pool(rows, cat_features=list(range(len(levels))), thread_count=1)
    reached = model.calc_leaf_indexes(pool, thread_count=1).T  # [trees, rows]
    return np.array(
        [leaf >> bit & 1 > 0 for leaf, depth in zip(reached, depths.tolist(), strict=True) for bit in range(depth)]
    )
