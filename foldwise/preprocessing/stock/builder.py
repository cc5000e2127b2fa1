"""A candidate's steps as one value, from which both the folds and g get their transformers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sklearn.base import TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from foldwise.arrays import Ints
from foldwise.learners import learner_of
from foldwise.preprocessing.stock.polynomial import Transform
from foldwise.preprocessing.stock.registry import STEPS, other_steps, with_step_defaults
from foldwise.preprocessing.stock.step import Branch, FeatureShape, Stage, Term, Transformer, Width
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params


@dataclass(frozen=True)
class Preprocessing:
    """Equal for candidates that see the same z."""

    transform: Transform
    others: tuple[tuple[str, Any], ...]
    """The other step keys that are not at their defaults."""
    is_sparse: bool = False

    @classmethod
    def of(cls, params: Params, shape: FeatureShape) -> "Preprocessing":
        others = tuple(other_steps(params).items())
        keys = with_step_defaults(params) if others else None
        is_sparse = keys is not None and any(step.is_sparse(keys, shape, learner_of(params)) for step in STEPS)
        return cls(Transform.of(params, shape.numbers), others, is_sparse)

    @cached_property
    def keys(self) -> Params:
        return with_step_defaults({**self.transform.keys, **dict(self.others), "sparse": self.is_sparse})

    def width(self, shape: FeatureShape) -> Width:
        width = Width()
        for step in STEPS:
            width = step.width(self.keys, shape, width)
        return width

    def branches(self, data: TrainingData) -> list[Branch]:
        found = [branch for step in STEPS for branch in step.branches(self.keys, data)]
        return sorted(found, key=lambda branch: not branch.is_categorical)

    def stages(self, data: TrainingData) -> list[Stage]:
        """What follows the branches."""
        return [stage for step in STEPS for stage in step.stages(self.keys, data)]

    def target_transformer(self) -> Transformer | None:
        made = (step.target_transformer(self.keys) for step in STEPS)
        return next((transformer for transformer in made if transformer is not None), None)

    def pipeline(self, data: TrainingData, rows: Ints | None = None) -> Pipeline:
        """From raw cells to z, unfitted. See `Stage.make` for `rows`."""
        entries = [
            (
                branch.name,
                Pipeline([*branch.parser(), *((stage.name, stage.make(rows)) for stage in branch.stages)]),
                branch.columns,
            )
            for branch in self.branches(data)
        ]
        columns = ColumnTransformer(entries, sparse_threshold=float(self.is_sparse))
        found = Pipeline([("columns", columns), *((stage.name, stage.make(rows)) for stage in self.stages(data))])
        _keep_to_arrays(found)
        return found

    def terms(self, data: TrainingData, fitted: Pipeline) -> list[Term]:
        """What each entry of z is, in a Pipeline that begins with these steps."""
        parts = fitted["columns"].named_transformers_
        terms = [term for branch in self.branches(data) for term in branch.terms(parts[branch.name])]
        for stage in self.stages(data):
            if hasattr(fitted[stage.name], "get_support"):
                terms = [terms[place] for place in fitted[stage.name].get_support(indices=True)]
        return terms


def _keep_to_arrays(transformer: Transformer) -> None:
    """Notebooks often ask all of scikit-learn for frames, which sparse terms and numpy's functions cannot give."""
    if isinstance(transformer, FunctionTransformer):
        transformer.set_output(transform="default")
    elif hasattr(transformer, "set_output") and isinstance(transformer, TransformerMixin):
        # A composite's own method would insist on configuring parts that cannot be.
        TransformerMixin.set_output(transformer, transform="default")
    for field in ("steps", "transformers", "transformer_list"):
        for _, part, *_ in getattr(transformer, field, ()):
            _keep_to_arrays(part)
