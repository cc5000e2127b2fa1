"""Whether a model may hold long numbers and addresses that few rows have. The steps for text and categories obey it."""

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.learners import Parameter
from foldwise.preprocessing.step import FeatureShape, Step
from foldwise.preprocessing.transformers.spelling import MANY_ROWS, is_identifying
from foldwise.resampling.column_kinds import ColumnKinds
from foldwise.schemas.base import Params

_FEW_LEVELS = 40
"""A category with no more levels than this describes kinds of row, as income bands do, and names nobody."""


class RareIdentifiers(Step):
    monotone_keys = ("rare_identifiers",)
    parameters = (
        Parameter(
            "rare_identifiers",
            "`drop` keeps out of the model each long number, e-mail address and web address that fewer than "
            f"{MANY_ROWS} training rows have, in text and in categories.",
            "drop",
            choices=("drop", "keep"),
        ),
    )

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        return set() if shape.kinds.texts or shape.kinds.identifying else {"rare_identifiers"}


def with_identifying(kinds: ColumnKinds, data: pa.Table) -> ColumnKinds:
    """The same kinds, with the categories that have rare levels such as phone numbers."""
    found = {}
    for name in (name for name, count in kinds.level_counts.items() if count > _FEW_LEVELS):
        levels = pc.value_counts(data[name].drop_null())
        rare = levels.field("values").filter(pc.less(levels.field("counts"), MANY_ROWS))
        if count := sum(map(is_identifying, rare.to_pylist())):
            found[name] = count
    return kinds.model_copy(update={"identifying": found})
