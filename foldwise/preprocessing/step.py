"""The contract of a preprocessing step: it declares keys of a candidate, and says which transformers they stand for.

    typed columns  →  branches, side by side  →  stages on all terms  →  z

A branch reads some columns. Its stages are fitted on training rows: a split's in a fold, and all of them in g.
"""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import Field

from foldwise.learners import Learner, Parameter
from foldwise.numerics.arrays import Ints
from foldwise.preprocessing.transformers import TargetScale, Transformer
from foldwise.preprocessing.transformers.base import Reader
from foldwise.preprocessing.transformers.pairs import MixedColumns
from foldwise.resampling.column_kinds import ColumnKinds
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params, Value
from foldwise.schemas.datasets import ColumnType

Sides = tuple[Any, Any]
"""A matrix for the training rows, and one for the validation rows."""


@dataclass(frozen=True)
class Stage:
    """One transformer of a candidate, before it is fitted."""

    settings: Hashable
    """With the stages before it, all that decides its output. Candidates share the output where those agree."""
    make: Callable[[Ints], Transformer]
    """The unfitted transformer, for these training rows."""
    shortcut: Callable[[Ints, Ints], tuple[Transformer, Sides]] | None = None
    """For a branch's first stage, a quicker way to fit it to training rows and transform those and validation rows."""
    is_shared: bool = True
    """Whether its output is worth keeping for other candidates."""
    is_cross_fitted: bool = False
    """Whether it gives its training rows other values than it would give them as new rows."""
    is_only_for_new_rows: bool = False
    """Whether it changes none of the job's own rows, so that folds pass over it."""

    @classmethod
    def of(cls, transformer: Transformer, target: str = "", **traits: Any) -> "Stage":
        """`target` is the candidate's `target_transform`, for a transformer that learns from the target."""
        return cls(identity(transformer) + target, lambda rows: copy(transformer), **traits)


@dataclass(frozen=True)
class Branch:
    """A reader of some columns, and the stages that follow it."""

    reader: Reader | MixedColumns
    stages: Sequence[Stage]
    values: Callable[[Ints, Ints], Sides]
    """What the reader gives for a split's training and validation rows. Levels may have other codes, in their order."""
    is_categorical: bool = False
    """Whether its terms are level codes. Such branches come first in z."""
    degrees: Ints | None = field(default=None, repr=False)
    """The degree of each term, where not all are 1."""
    rises_with: Sequence[str | None] | None = field(default=None, repr=False)
    """For each term, the one number that moves it, and with which it never falls if `monotone` names it; None if no
    number's size moves it. A branch that does not say may read no constrained number."""

    @classmethod
    def of(cls, reader: Reader, stages: Sequence[Stage], data: TrainingData) -> "Branch":
        """A branch whose reader runs once for all folds. So it may learn nothing from rows but codes for levels."""

        def all_values() -> Any:
            return copy(reader).fit_transform(data.typed(reader.columns))

        return cls(reader, stages, each_side(lambda rows: data.remembered(identity(reader), all_values)[rows]))


def each_side(values: Callable[[Ints], Any]) -> Callable[[Ints, Ints], Sides]:
    """`Branch.values`, where a row's values do not depend on which rows train."""
    return lambda train, validation: (values(train), values(validation))


def identity(transformer: Transformer) -> str:
    """A text that is equal for unfitted transformers of one class with equal settings."""
    return "".join(f"{type(leaf)}{vars(leaf)}" for leaf in transformer.leaves())


class FeatureShape(Value):
    """What is known of a job's features without reading them."""

    rows: int
    numbers: int
    levels: int
    """About how many one-hot terms the categories make by default."""
    classes: int
    """0 for regression."""
    kinds: ColumnKinds = Field(default_factory=ColumnKinds)


@dataclass(frozen=True)
class Width:
    """Roughly how large z is, and what making it costs."""

    terms: int = 0
    levels: int = 0
    """How many of the terms are one-hot."""
    categorical: int = 0
    """How many are level codes."""
    nonzeros: float = 0
    """In one row."""
    seconds: float = 0
    """For one row."""
    fixed_seconds: float = 0
    parsing_seconds: float = 0
    """For one row. All folds and members share this work."""
    working_bytes: float = 0
    """For one row, on the way to z."""

    @classmethod
    def dense(cls, terms: int, seconds: float = 0, fixed_seconds: float = 0) -> "Width":
        return cls(terms, nonzeros=terms, seconds=seconds, fixed_seconds=fixed_seconds)

    def __add__(self, other: "Width") -> "Width":
        return Width(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


class Step:
    """A subclass overrides what it needs. `keys` has every step's keys, with the defaults filled in."""

    parameters: ClassVar[tuple[Parameter, ...]]
    monotone_keys: ClassVar[tuple[str, ...]] = ()
    """Its keys that a job with `monotone` may set. See `preprocessing/monotone.py`."""

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        return []

    def stages(self, keys: Params, data: TrainingData) -> list[Stage]:
        """What it does to the terms of all branches."""
        return []

    def target_transformer(self, keys: Params) -> TargetScale | None:
        """What it does to a regression's target before anything is fitted."""
        return None

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        """z once this step has been added to the earlier ones."""
        return before

    def column_types(self, keys: Params) -> set[ColumnType]:
        """The types of column, beyond numbers and categories, that it makes features of."""
        return set()

    def is_sparse(self, keys: Params, shape: FeatureShape, learner: Learner) -> bool:
        """Whether its terms make z a sparse matrix."""
        return False

    def inactive(self, keys: Params) -> set[str]:
        """Its keys that make no difference, given the others."""
        return set()

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        """Its keys whose values give, on this table, the same z as their defaults."""
        return set()

    def conflict(self, keys: Params, learner: Learner) -> str | None:
        """Why these values cannot go together or with the learner, and the remedy."""
        return None
