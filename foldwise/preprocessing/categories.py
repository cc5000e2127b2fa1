"""Categories, and whole numbers that may be codes: one-hot, target-encoded, or as the learner takes them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from sklearn.model_selection import GroupKFold

from foldwise.learners import Learner, Parameter
from foldwise.numerics.arrays import Ints
from foldwise.preprocessing.arrays import MAX_LEVELS
from foldwise.preprocessing.numbers import filling, scaling
from foldwise.preprocessing.step import Branch, FeatureShape, Sides, Stage, Step, Width, each_side
from foldwise.preprocessing.transformers.encoders import INNER_FOLDS, OneHot, Ordinal, TargetMeans
from foldwise.preprocessing.transformers.levels import LevelCodes, NumberCodes
from foldwise.resampling.column_kinds import ColumnKinds
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params

FEW_LEVELS = 8
"""`hybrid` encodes a column one-hot up to this many levels."""
_INNER_STRETCHES = 10
_SPARSE_FROM_TERMS = 200


class Categories(Step):
    monotone_keys = ("categories", "max_levels", "codes")
    parameters = (
        Parameter(
            "categories",
            "A term for each level; the target's mean for the level, cross-fitted; the levels as the learner takes "
            f"them; or `hybrid`: one-hot up to {FEW_LEVELS} levels, and target encoding past that.",
            "one_hot",
            choices=("one_hot", "target", "native", "hybrid"),
        ),
        Parameter(
            "max_levels",
            "The most levels of a category, the rarest being merged into one. Target encoding merges none.",
            MAX_LEVELS,
            integer=(2, 10**7),
            choices=(None,),
        ),
        Parameter(
            "codes",
            "`both` treats whole numbers that repeat, such as postcodes, as categories as well as numbers.",
            "number",
            choices=("number", "both"),
        ),
    )

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        counts = dict(zip(data.category_names, data.levels, strict=True)) | data.kinds.level_counts
        found = [
            _encoded(_categories(names, keys, data), method, keys, data)
            for method, names in _by_method(keys, counts).items()
        ]
        for method, names in _by_method(keys, data.kinds.codes if keys["codes"] == "both" else {}).items():
            reader = NumberCodes(names, missing_is_level=method != "native")
            found.append(_encoded(Branch.of(reader, [], data), method, keys, data))
        return found

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        counts = category_counts(keys, shape.kinds)
        if not counts:  # A plan of release 1.0.0 has only their sum.
            return before + Width(shape.levels, shape.levels, nonzeros=shape.levels, seconds=1e-8 * shape.levels)
        before += Width(parsing_seconds=1e-6 * len(shape.kinds.level_counts))
        for method, names in _by_method(keys, counts).items():
            count = len(names)
            if method == "one_hot":
                levels = sum(min(counts[name], keys["max_levels"] or counts[name]) for name in names)
                before += Width(levels, levels, nonzeros=count, seconds=1e-7 * count, fixed_seconds=4e-4 * count)
            elif method == "target":
                terms = count * (shape.classes if shape.classes > 2 else 1)
                before += Width.dense(terms, 1.5e-7 * terms, 3e-3 + 5e-4 * terms)
            else:
                before += Width(count, categorical=count, nonzeros=count, seconds=1e-7 * count)
        return before

    def is_sparse(self, keys: Params, shape: FeatureShape, learner: Learner) -> bool:
        """Whether one-hot terms are sparse. By default they are dense, which the solvers that share work need."""
        is_default = keys["max_levels"] == MAX_LEVELS and keys["codes"] == "number"
        may_be = learner.takes_sparse and learner.is_linear and keys["missing"] != "native" and not is_default
        return may_be and self.width(keys, shape, Width()).levels > _SPARSE_FROM_TERMS

    def inactive(self, keys: Params) -> set[str]:
        return {"max_levels"} if keys["categories"] in ("target", "hybrid") else set()

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        found = set() if shape.kinds.codes else {"codes"}
        if shape.levels and not shape.kinds.level_counts:  # A plan of release 1.0.0 has only their sum.
            return found
        counts = category_counts(keys, shape.kinds)
        if set(_by_method(keys, counts)) <= {"one_hot"}:
            found.add("categories")
        merges_none = max(counts.values(), default=0) < min(keys["max_levels"] or MAX_LEVELS, MAX_LEVELS)
        if merges_none and sum(counts.values()) <= _SPARSE_FROM_TERMS:
            found.add("max_levels")
        return found

    def conflict(self, keys: Params, learner: Learner) -> str | None:
        if keys["categories"] != "native":
            return None
        if not learner.takes_categories:
            return f'{learner.name} takes no categories, so `categories` cannot be "native". Use "one_hot" or "target".'
        most = learner.max_categories(keys)
        if most is not None and (keys["max_levels"] or most + 1) > most:
            return f"{learner.name} takes at most {most:,} levels of a category. Set `max_levels` to that or fewer."
        return None


def category_counts(keys: Params, kinds: ColumnKinds) -> dict[str, int]:
    """The levels of each column that the candidate treats as a category."""
    return kinds.level_counts | (kinds.codes if keys["codes"] == "both" else {})


def level_codes(keys: Params, data: TrainingData) -> list[Branch]:
    """Branches without stages that read those columns."""
    found = [_categories(list(data.kinds.level_counts), keys, data)] if data.kinds.level_counts else []
    if keys["codes"] == "both" and data.kinds.codes:
        found.append(Branch.of(NumberCodes(list(data.kinds.codes)), [], data))
    return found


def _by_method(keys: Params, counts: dict[str, int]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, count in counts.items():
        method = keys["categories"]
        if method == "hybrid":
            method = "one_hot" if count <= FEW_LEVELS else "target"
        found.setdefault(method, []).append(name)
    return found


def _categories(names: list[str], keys: Params, data: TrainingData) -> Branch:
    private = tuple(name for name in names if name in data.kinds.identifying and keys["rare_identifiers"] == "drop")
    places = {name: place for place, name in enumerate(data.category_names)}
    chosen = np.array([places[name] for name in names])

    def read_anew(train: Ints, validation: Ints) -> Sides:
        """Which identifiers are rare depends on the training rows."""
        reader = LevelCodes(names, private)
        return reader.fit_transform(data.typed(names, train)), reader.transform(data.typed(names, validation))

    values = read_anew if private else each_side(lambda rows: data.codes[np.ix_(rows, chosen)])
    return Branch(LevelCodes(names, private), [], values)


def _encoded(branch: Branch, method: str, keys: Params, data: TrainingData) -> Branch:
    if method == "one_hot":
        return replace(branch, stages=[Stage.of(OneHot(keys["max_levels"], keys["sparse"]))])
    if method == "native":
        return replace(branch, stages=[Stage.of(Ordinal(keys["max_levels"]))], is_categorical=True)
    return replace(branch, stages=target_means(keys, data))


def target_means(keys: Params, data: TrainingData) -> list[Stage]:
    """The stages that turn level codes into the target's means."""

    def encoder(rows: Ints) -> TargetMeans:
        return TargetMeans(bool(data.target.classes), data.seed, _inner_splits(data, rows))

    means = Stage((TargetMeans, keys["target_transform"]), encoder, is_cross_fitted=True)
    # The first stretch of a time series has no past to take its means from.
    filled = filling({**keys, "missing": "median"}) if data.times is not None else []
    return [means, *filled, *scaling(keys)]


def _inner_splits(data: TrainingData, rows: Ints) -> list[tuple[Ints, Ints]] | None:
    """Splits in which no row's encoding sees its group's target or a later time's. None stands for shuffled folds."""
    groups = None if data.groups is None else data.groups[rows]
    if data.times is not None:
        return list(_forward_splits(data.times[rows], groups))
    if groups is not None and (count := len(np.unique(groups))) > 1:  # A lone group can only be split by row.
        return list(GroupKFold(min(INNER_FOLDS, count)).split(groups, groups=groups))
    return None


def _forward_splits(times: Ints, groups: Ints | None) -> Iterable[tuple[Ints, Ints]]:
    ranks = np.unique(times, return_inverse=True)[1]
    stretches = ranks * _INNER_STRETCHES // (ranks.max() + 1)
    for stretch in np.unique(stretches):
        past, present = stretches < stretch, stretches == stretch
        if groups is not None:
            past &= ~np.isin(groups, groups[present])
        yield np.flatnonzero(past), np.flatnonzero(present)
