"""The final model, as every interface loads and calls it."""

import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn import config_context
from sklearn.pipeline import Pipeline
from threadpoolctl import ThreadpoolController

from foldwise.arrays import Floats
from foldwise.decisions.bounds import intervals, label_sets
from foldwise.errors import InvalidInput
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.model import stored
from foldwise.model.description import Description
from foldwise.model.final import FinalModel
from foldwise.model.labels import with_codes
from foldwise.model.predicted import Predicted
from foldwise.model.recipe import ModelRecipe
from foldwise.schemas.notices import Notice
from foldwise.solvers.refit import finite, reason_of
from foldwise.tables import Expected, RowWarnings, conform_records

_MOST_ROWS_A_BATCH = 20_000
_MOST_VALUES_A_BATCH = 10**7


class Model:
    """A fitted Pipeline with its description. Threads may share one, so nothing may change it."""

    job: Any = None

    def __init__(self, description: Description, pipeline: Pipeline) -> None:
        self.description, self.pipeline = description, pipeline
        self.target, self.labels, self.inputs = description.target, description.labels, description.inputs
        self.limits, self.recipe = description.limits, description.recipe
        self.expected = Expected(description.profile, description.required)

    @classmethod
    def load(cls, path: Path) -> Self:
        """The model that `save` wrote. It is unpickled, so never load a caller's file. Raises `ChangedLibraries`."""
        description = stored.read_description(path)
        return cls(description, stored.read_pipeline(path, description))

    def save(self, path: Path) -> None:
        stored.write_model(self.description, self.pipeline, path)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.description, self.pipeline)

    @cached_property
    def size_bytes(self) -> int:
        """The size of its file, which is about what it takes in memory."""
        sizes = [len(self.description.model_dump_json())]
        pickle.dump(self.pipeline, SimpleNamespace(write=lambda part: sizes.append(memoryview(part).nbytes)), 5)
        return sum(sizes)

    @property
    def numbers_a_row(self) -> int:
        """How many numbers it reads, works on and answers for one row."""
        return 2 + len(self.labels or ()) + self.description.entries

    @cached_property
    def has_probabilities(self) -> bool:
        return self.labels is not None and hasattr(self.pipeline, "predict_proba")

    @property
    def old(self) -> FinalModel:
        return FinalModel(self.pipeline, self.recipe, self.labels)

    @property
    def members(self) -> list[Pipeline]:
        return self.old.members

    def warm(self) -> None:
        """Do now what the first prediction would have to do."""

    def best_alone(self) -> "Model":
        """The best candidate by itself, taken out of an ensemble."""
        if len(self.recipe.members) == 1 or (validation := self.description.validation) is None:
            return self
        fits = self.old.members if self.labels else [frozen.estimator for frozen in self.pipeline[-1].estimators_]
        for member, fit in zip(self.recipe.members, fits, strict=True):
            if member.index == validation.best_index:
                recipe = ModelRecipe.alone(member.index, member.params)
                alone = Model(self.description.model_copy(update={"recipe": recipe}), fit)
                alone.job = self.job
                return alone
        remedy = "To fit it, submit a job with its `params` as the only candidate."
        raise InvalidInput("best_only", f"the best candidate is no member of this ensemble. {remedy}")

    def read_records(
        self, rows: list[dict[str, Any]], warnings: RowWarnings | None = None
    ) -> tuple[pa.Table, list[Notice]]:
        """The typed columns of JSON-like rows, which are read as the training table was."""
        return conform_records(rows, self.expected.profile, self.expected.names, warnings)

    def predict_records(
        self, rows: list[dict[str, Any]], warnings: RowWarnings | None = None
    ) -> tuple[Predicted, list[Notice]]:
        """The quick way to the predictions for a few JSON-like rows."""
        data, notices = self.read_records(rows, warnings)
        return self.predict(data), notices

    def predict(self, data: pa.Table, field: str = "rows") -> Predicted:
        """The predictions for typed columns. `field` names them in an error."""

        def answers(estimator: Any, z: Any) -> Floats:
            probabilities = estimator.predict_proba(z).T if self.has_probabilities else []
            return np.vstack([np.ravel(estimator.predict(z)), *probabilities])

        found = self._applied(data, field, answers)
        probabilities = found[1:].T if self.has_probabilities else None
        return self.bounded(Predicted(self.labels, found[0].astype(float), probabilities), data)

    def scores(self, data: pa.Table, prediction_format: PredictionFormat, field: str = "rows") -> Floats:
        """The predictions for typed columns, laid out as out-of-fold predictions are. [width, rows]"""
        return self._applied(data, field, prediction_format.of_estimator)

    def bounded(self, predicted: Predicted, data: pa.Table) -> Predicted:
        """The predictions with their intervals or sets of labels, if the model gives those."""
        if self.recipe.interval is None:
            return predicted
        rule = self.recipe.interval.model_dump()
        if labels := self.labels:
            return replace(predicted, in_set=label_sets(rule, range(len(labels)), predicted.values, predicted.by_label))
        frame = data.select(list({term["column"] for term in rule["terms"]} - {None})).to_pandas()
        return replace(predicted, ends=intervals(rule, frame, predicted.values))

    def _applied(self, data: pa.Table, field: str, answer: Callable[[Any, Any], Floats]) -> Floats:
        """The last step's answers, with codes for labels. [answers, rows]"""
        last, steps = with_codes(self.pipeline[-1], self.labels), self.pipeline[:-1]
        try:
            with _as_in_validation():
                terms = (steps.transform(frame) if len(steps) else frame for frame in self._batches(data))
                return np.concatenate([finite(answer(last, z)) for z in terms], axis=1)
        except (ArithmeticError, ValueError) as error:
            reason = reason_of(error).rstrip(".")
            message = f"the model cannot predict these rows: {reason}. Look for a value far out of range."
            raise InvalidInput(field, message) from None

    def _batches(self, data: pa.Table) -> Iterator[pd.DataFrame]:
        step = int(np.clip(_MOST_VALUES_A_BATCH // self.numbers_a_row, 100, _MOST_ROWS_A_BATCH))
        # An old Pipeline's first step may take columns that a later one leaves out.
        taken = list(dict.fromkeys([*self.inputs, *self.old.inputs]))
        for first in range(0, len(data), step):
            batch = data.slice(first, step)
            yield batch.select(self.inputs).to_pandas().reindex(index=range(len(batch)), columns=taken)


@contextmanager
def _as_in_validation() -> Iterator[None]:
    """One thread, since tied neighbours fall by the count of threads, and none of the caller's settings."""
    settings = config_context(transform_output="default", enable_metadata_routing=False, array_api_dispatch=False)
    with ThreadpoolController().limit(limits=1, user_api="openmp"), settings, warnings.catch_warnings(action="ignore"):
        yield
