"""The number at the start of a level such as `190Nm@ 2000rpm`. A column with a single unit is a number already."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from foldwise.learners import Parameter
from foldwise.preprocessing.parsing import as_numbers, as_text, part_of_split
from foldwise.preprocessing.stock.numbers import filling, scaling
from foldwise.preprocessing.stock.step import Branch, FeatureShape, NamedTransformers, Step, Term, Width, calling
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params

_ALL_BUT_DIGITS_TO_SPACES = "".join(sign if sign in "0123456789." else " " for sign in map(chr, range(128)))


class Quantities(Step):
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
        return [_branch(f"quantity_{number}", name, keys, data) for number, name in enumerate(used)]

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        return set() if shape.kinds.quantities else {"quantities"}

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        terms = len(shape.kinds.quantities) * (keys["quantities"] == "both")
        return before + Width.dense(terms, 2e-7 * terms, 2e-3 * terms)


def _branch(branch: str, name: str, keys: Params, data: TrainingData) -> Branch:
    def values() -> Any:
        return Pipeline(_first_number()).fit_transform(data.frame({name}))

    return Branch(
        branch,
        [name],
        _first_number,
        lambda rows: data.remembered(("quantity", name), values)[rows],
        [*filling(keys), *scaling(keys)],
        lambda fitted: [Term(f"{name}: its number", (name,))],
    )


def _first_number() -> NamedTransformers:
    return [
        *as_text(""),
        ("strings", calling(np.asarray, dtype=str)),
        ("digits", calling(np.strings.translate, table=_ALL_BUT_DIGITS_TO_SPACES)),
        ("trim", calling(np.strings.strip)),
        *part_of_split(np.strings.partition, " ", 0),
        *as_numbers(),
    ]
