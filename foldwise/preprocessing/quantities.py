"""The number at the start of a level such as `190Nm@ 2000rpm`. A column with a single unit is a number already."""

from foldwise.learners import Parameter
from foldwise.preprocessing.numbers import filling, scaling
from foldwise.preprocessing.step import Branch, FeatureShape, Step, Width
from foldwise.preprocessing.transformers.levels import FirstNumber
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params


class Quantities(Step):
    monotone_keys = ("quantities",)
    parameters = (
        Parameter(
            "quantities",
            "`both` treats levels that begin with a number and a unit as numbers as well as categories.",
            "category",
            choices=("category", "both"),
        ),
    )

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        used = data.kinds.quantities if keys["quantities"] == "both" else []
        readers = [FirstNumber([name], data.kinds.has_legacy_rules) for name in used]
        return [Branch.of(reader, [*filling(keys), *scaling(keys)], data) for reader in readers]

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        return set() if shape.kinds.quantities else {"quantities"}

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        terms = len(shape.kinds.quantities) * (keys["quantities"] == "both")
        return before + Width.dense(terms, 2e-7 * terms, 2e-3 * terms)
