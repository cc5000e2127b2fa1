"""What a preprocessing step is. It declares keys of a candidate, and says which stock transformers they stand for.

    ColumnTransformer of branches  →  stages on all terms  →  z

A branch reads some columns. Its parser turns raw cells into values and learns nothing from rows, so only g needs it.
Its stages are fitted on training rows: a split's in a fold, and all of them in g.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import Field
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from foldwise.arrays import Ints
from foldwise.learners import Learner, Parameter
from foldwise.resampling.column_kinds import ColumnKinds
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params, Value
from foldwise.schemas.datasets import ColumnType

Transformer = Any
NamedTransformers = list[tuple[str, Transformer]]
Sides = tuple[Any, Any]
"""A matrix for the training rows, and one for the validation rows."""


@dataclass(frozen=True)
class Stage:
    """One stock transformer."""

    name: str
    make: Callable[[Ints | None], Transformer]
    """Unfitted, for these training rows. With None, in the form that g keeps, which holds nothing of the rows."""
    settings: Hashable = None
    """With the stages before it and its name, all that decides its output. Candidates share it where those agree."""
    in_folds: Callable[[Ints, Ints], Sides] | None = None
    """A quicker way to the same output for a split's training and validation rows, for a branch's first stage."""
    is_shared: bool = True
    """Whether its output is worth keeping for other candidates."""
    depends_on_rows: bool = False
    """Whether `make` reads its argument."""
    is_cross_fitted: bool = False
    """Whether it gives its training rows other values than it would give them as new rows."""
    is_only_for_new_rows: bool = False
    """Whether it changes none of the job's own rows, so that folds pass over it."""

    @classmethod
    def of(cls, name: str, kind: Callable[..., Transformer], **arguments: Any) -> "Stage":
        return cls(name, lambda rows: kind(**arguments), repr(arguments))


@dataclass(frozen=True)
class Term:
    """One entry of z."""

    name: str
    columns: tuple[str, ...]


@dataclass(frozen=True)
class Branch:
    """One entry of the ColumnTransformer."""

    name: str
    columns: list[str] | str
    """A single name gives the parser a Series."""
    parser: Callable[[], NamedTransformers]
    values: Callable[[Ints], Any]
    """What the parser gives for some of the job's rows. Codes may stand for levels, in the same order."""
    stages: Sequence[Stage]
    terms: Callable[[Pipeline], list[Term]]
    """Its entries of z, given its fitted Pipeline."""
    is_categorical: bool = False
    """Whether its terms are level codes. Such branches come first in z."""
    degrees: Ints | None = field(default=None, repr=False)
    """The degree of each term, where not all are 1."""

    @property
    def column_names(self) -> list[str]:
        return [self.columns] if isinstance(self.columns, str) else self.columns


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
    """For one row. All folds share this work, and each member of g does it anew."""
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

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        return []

    def stages(self, keys: Params, data: TrainingData) -> list[Stage]:
        """What it does to the terms of all branches."""
        return []

    def target_transformer(self, keys: Params) -> Transformer | None:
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


def calling(function: Callable[..., Any], **arguments: Any) -> Transformer:
    """A function of numpy or pandas as a transformer that keeps its columns' names."""
    return FunctionTransformer(function, kw_args=arguments or None, feature_names_out="one-to-one")
