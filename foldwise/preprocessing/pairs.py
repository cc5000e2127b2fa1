"""Generated features: terms of two columns each, which trees would need many splits to follow.

Each step first keeps the k columns that are most useful on the training rows, and then pairs them all.
"""

from dataclasses import replace
from math import comb

from foldwise.learners import Parameter
from foldwise.numerics.arrays import Ints
from foldwise.preprocessing.categories import category_counts, level_codes, target_means
from foldwise.preprocessing.numbers import filling, scaling
from foldwise.preprocessing.step import Branch, FeatureShape, Sides, Stage, Step, Width, each_side
from foldwise.preprocessing.transformers import usefulness
from foldwise.preprocessing.transformers.compose import side_by_side
from foldwise.preprocessing.transformers.numbers import NumberColumns, WithinRange
from foldwise.preprocessing.transformers.pairs import Arithmetic, CategoryMeans, MixedColumns, PairCodes
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params

PAIRING_KEYS = ("arithmetic", "interactions", "category_means")


class NumberPairs(Step):
    parameters = (
        Parameter(
            "arithmetic",
            "Add the sum, difference, product and ratio of each pair among the k most useful numbers.",
            None,
            integer=(2, 100),
            choices=(None,),
        ),
    )

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        if not (k := keys["arithmetic"]) or (numbers := len(data.columns)) < 2:
            return []
        stages = [*filling(keys, bool(len(data.incomplete))), _choosing(k, numbers, keys, data)]
        stages.append(Stage.of(Arithmetic(), is_shared=False))
        if scaled := scaling(keys):
            # A new row's ratio can be far beyond any that was seen. Trees, which need no scaling, do not mind.
            stages += [Stage.of(WithinRange(), is_shared=False), *scaled]
        return [replace(_numbers(data), stages=stages)]

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        if not (k := keys["arithmetic"]) or shape.numbers < 2:
            return before
        terms = 4 * comb(min(k, shape.numbers), 2)
        making = Width.dense(terms, 1.2e-8 * terms) + Width(working_bytes=12 * terms)
        return before + making + _cost_of_choosing(k, shape.numbers, 0, shape)

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        return {"arithmetic"} if shape.numbers < 2 else set()


class CategoryPairs(Step):
    parameters = (
        Parameter(
            "interactions",
            "Add the target's mean, cross-fitted, for each pair of levels of the k most useful categories.",
            None,
            integer=(2, 30),
            choices=(None,),
        ),
    )

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        if not (k := keys["interactions"]) or len(category_counts(keys, data.kinds)) < 2:
            return []
        stages = [_choosing(k, 0, keys, data), Stage.of(PairCodes(), is_shared=False), *target_means(keys, data)]
        return [_mixed(level_codes(keys, data), stages)]

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        if not (k := keys["interactions"]) or (categories := len(category_counts(keys, shape.kinds))) < 2:
            return before
        pairs = comb(min(k, categories), 2)
        terms = pairs * _means_a_level(shape)
        making = Width.dense(terms, 1.2e-7 * (pairs + terms), 3e-3) + Width(working_bytes=40 * pairs)
        return before + making + _cost_of_choosing(k, 0, categories, shape)

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        return {"interactions"} if len(category_counts(keys, shape.kinds)) < 2 else set()


class NumbersByCategory(Step):
    parameters = (
        Parameter(
            "category_means",
            "For the k most useful numbers and categories, add each number's mean by each category, and the row's "
            "difference from that mean.",
            None,
            integer=(1, 30),
            choices=(None,),
        ),
    )

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        numbers = len(data.columns)
        if not (k := keys["category_means"]) or not numbers or not category_counts(keys, data.kinds):
            return []
        stages = [_choosing(k, numbers, keys, data), Stage.of(CategoryMeans(min(k, numbers)), is_shared=False)]
        stages += [*filling(keys, bool(len(data.incomplete))), *scaling(keys)]
        return [_mixed([_numbers(data), *level_codes(keys, data)], stages)]

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        if not (k := keys["category_means"]) or self.inactive_on(keys, shape):
            return before
        categories = len(category_counts(keys, shape.kinds))
        terms = 2 * min(k, shape.numbers) * min(k, categories)
        making = Width.dense(terms, 2e-8 * terms, 1e-3) + Width(working_bytes=12 * terms)
        return before + making + _cost_of_choosing(k, shape.numbers, categories, shape)

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        return set() if shape.numbers and category_counts(keys, shape.kinds) else {"category_means"}


def _numbers(data: TrainingData) -> Branch:
    return Branch(NumberColumns(data.number_names), [], each_side(data.numbers_of))


def _mixed(parts: list[Branch], stages: list[Stage]) -> Branch:
    def values(train: Ints, validation: Ints) -> Sides:
        trained, held = zip(*(part.values(train, validation) for part in parts), strict=True)
        return side_by_side(trained, False), side_by_side(held, False)

    return Branch(MixedColumns([part.reader for part in parts]), stages, values)


def _choosing(k: int, numbers: int, keys: Params, data: TrainingData) -> Stage:
    chooser = usefulness.MostUseful(k, numbers, bool(data.target.classes), data.seed)
    return Stage.of(chooser, target=keys["target_transform"])


def _cost_of_choosing(k: int, numbers: int, categories: int, shape: FeatureShape) -> Width:
    if max(numbers, categories) <= k:
        return Width()
    means = categories * _means_a_level(shape)
    tried = usefulness.TREES * min(usefulness.TERMS_A_SPLIT, 4 + (numbers + means) / 3)
    forest = 0.012 + min(shape.rows, usefulness.ROWS) * (1.2e-7 * (numbers + means) + 6e-8 * tried)
    return Width(seconds=1e-8 * numbers + 1e-7 * means, fixed_seconds=forest, working_bytes=16 * (numbers + means))


def _means_a_level(shape: FeatureShape) -> int:
    return shape.classes if shape.classes > 2 else 1
