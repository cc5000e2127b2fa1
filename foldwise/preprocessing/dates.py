"""Dates as numbers: the time itself, and the month, day, weekday and hour where they vary."""

from foldwise.learners import Parameter
from foldwise.preprocessing.numbers import clipping, filling, scaling
from foldwise.preprocessing.step import Branch, FeatureShape, Step, Width
from foldwise.preprocessing.transformers.dates import DateParts
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params
from foldwise.schemas.datasets import ColumnType


class Dates(Step):
    monotone_keys = ("dates",)
    parameters = (
        Parameter(
            "dates",
            "`parts` uses each date column: the time itself, and the month, day, weekday and hour where they vary. "
            "A job uses it unless the block says `drop`.",
            "drop",
            choices=("drop", "parts"),
        ),
    )

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        used = data.kinds.dates if keys["dates"] == "parts" else {}
        return [
            Branch.of(
                DateParts([name], parts),
                [*filling(keys, bool(data.profiles[name].missing)), *clipping(keys), *scaling(keys)],
                data,
            )
            for name, parts in used.items()
        ]

    def column_types(self, keys: Params) -> set[ColumnType]:
        return {"date"} if keys["dates"] == "parts" else set()

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        return set() if shape.kinds.dates else {"dates"}

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        used = shape.kinds.dates.values() if keys["dates"] == "parts" else ()
        terms = sum(1 + len(parts) for parts in used)
        return before + Width.dense(terms, 5e-8 * terms, 5e-4 * terms)
