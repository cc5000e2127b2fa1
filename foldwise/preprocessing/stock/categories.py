"""Categories, and whole numbers that may be codes: one-hot, target-encoded, or as the learner takes them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

from foldwise.arrays import Ints
from foldwise.learners import Learner, Parameter
from foldwise.preprocessing.arrays import MAX_LEVELS
from foldwise.preprocessing.parsing import level_parser, missing_level
from foldwise.preprocessing.stock.numbers import filling, scaling, some_numbers
from foldwise.preprocessing.stock.step import Branch, FeatureShape, Stage, Step, Term, Width
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params

FEW_LEVELS = 8
"""`hybrid` encodes a column one-hot up to this many levels."""
_INNER_FOLDS, _INNER_STRETCHES = 5, 10
_SMOOTHING = 5.0
"""Each level's mean is drawn to the overall mean as by this many rows. scikit-learn's `auto` trusts a lone row."""
_SPARSE_FROM_TERMS = 200


class Categories(Step):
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
            _encoded(_categories(data, names), method, keys, data) for method, names in _by_method(keys, counts).items()
        ]
        for method, names in _by_method(keys, data.kinds.codes if keys["codes"] == "both" else {}).items():
            found.append(_encoded(some_numbers("codes", data, names, [], []), method, keys, data))
        return found

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        counts = shape.kinds.level_counts | (shape.kinds.codes if keys["codes"] == "both" else {})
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
        """By default z stays dense, which the solvers that share work need."""
        is_default = keys["max_levels"] == MAX_LEVELS and keys["codes"] == "number"
        may_be = learner.takes_sparse and learner.is_linear and keys["missing"] != "native" and not is_default
        return may_be and self.width(keys, shape, Width()).levels > _SPARSE_FROM_TERMS

    def inactive(self, keys: Params) -> set[str]:
        return {"max_levels"} if keys["categories"] in ("target", "hybrid") else set()

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        found = set() if shape.kinds.codes else {"codes"}
        if shape.levels and not shape.kinds.level_counts:  # A plan of release 1.0.0 has only their sum.
            return found
        counts = shape.kinds.level_counts | (shape.kinds.codes if keys["codes"] == "both" else {})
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


def _by_method(keys: Params, counts: dict[str, int]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, count in counts.items():
        method = keys["categories"]
        if method == "hybrid":
            method = "one_hot" if count <= FEW_LEVELS else "target"
        found.setdefault(method, []).append(name)
    return found


def _categories(data: TrainingData, names: list[str]) -> Branch:
    places = {name: place for place, name in enumerate(data.category_names)}
    chosen = np.array([places[name] for name in names])

    def parser() -> list[tuple[str, Any]]:
        profiles = [data.profiles[name] for name in names]
        return level_parser(profiles, [data.levels_of(name) for name in names], data.has_plain_parsers)

    return Branch("categories", names, parser, lambda rows: data.codes[np.ix_(rows, chosen)], [], lambda fitted: [])


def _encoded(branch: Branch, method: str, keys: Params, data: TrainingData) -> Branch:
    names, most = branch.column_names, keys["max_levels"]
    if method == "one_hot":
        one_hot = Stage.of(
            "one_hot", OneHotEncoder, handle_unknown="ignore", max_categories=most, sparse_output=keys["sparse"]
        )
        return replace(branch, stages=[one_hot], terms=lambda fitted: _indicator_terms(fitted["one_hot"], names))
    if method == "native":
        ordinal = Stage.of(
            "ordinal", OrdinalEncoder, handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=most
        )
        terms = [Term(name, (name,)) for name in names]
        return replace(branch, stages=[ordinal], terms=lambda fitted: terms, is_categorical=True)
    encoder = Stage(
        "target", _target_encoder(data), keys["target_transform"], depends_on_rows=True, is_cross_fitted=True
    )
    # The first stretch of a time series has no past to take its means from.
    gaps = filling({**keys, "missing": "median"}) if data.times is not None else []
    stages = [encoder, *gaps, *scaling(keys)]
    return replace(branch, name=f"{branch.name}_by_target", stages=stages, terms=lambda fit: _mean_terms(fit, names))


def _target_encoder(data: TrainingData) -> Callable[[Ints | None], TargetEncoder]:
    """No training row's encoding sees its own target, its group's, or a later time's."""

    def make(rows: Ints | None) -> TargetEncoder:
        inner: Any = KFold(min(_INNER_FOLDS, len(data if rows is None else rows)), shuffle=True, random_state=data.seed)
        groups = None if rows is None or data.groups is None else data.groups[rows]
        if rows is not None and data.times is not None:
            inner = list(_forward_splits(data.times[rows], groups))
        elif groups is not None and (count := len(np.unique(groups))) > 1:  # A lone group can only be split by row.
            inner = list(GroupKFold(min(_INNER_FOLDS, count)).split(groups, groups=groups))
        return TargetEncoder(target_type="auto" if data.target.classes else "continuous", smooth=_SMOOTHING, cv=inner)

    return make


def _forward_splits(times: Ints, groups: Ints | None) -> Iterable[tuple[Ints, Ints]]:
    ranks = np.unique(times, return_inverse=True)[1]
    stretches = ranks * _INNER_STRETCHES // (ranks.max() + 1)
    for stretch in np.unique(stretches):
        past, present = stretches < stretch, stretches == stretch
        if groups is not None:
            past &= ~np.isin(groups, groups[present])
        yield np.flatnonzero(past), np.flatnonzero(present)


def _indicator_terms(encoder: OneHotEncoder, names: list[str]) -> list[Term]:
    merged = getattr(encoder, "infrequent_categories_", [None] * len(names))
    terms = []
    for name, levels, rare in zip(names, encoder.categories_, merged, strict=True):
        dropped = set() if rare is None else set(map(_level_name, rare))
        kept = [label for label in map(_level_name, levels) if label not in dropped]
        terms += [Term(f"{name} = {label}", (name,)) for label in kept + ["(rarer levels)"] * bool(dropped)]
    return terms


def _level_name(level: str | float | None) -> str:
    if isinstance(level, str):
        return "(missing)" if level[1:] == missing_level([])[1:] else level
    return "(missing)" if level is None or np.isnan(level) else f"{level:.0f}"


def _mean_terms(fitted: Pipeline, names: list[str]) -> list[Term]:
    each = len(fitted["target"].encodings_) // len(names)
    suffixes = [f", class {number}" for number in range(1, each + 1)] if each > 1 else [""]
    return [Term(f"{name}: the target's mean{suffix}", (name,)) for name in names for suffix in suffixes]
