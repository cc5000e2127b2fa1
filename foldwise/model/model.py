"""The final model, as every interface loads and calls it.

Two engines give its answers, and agree to rounding. ONNX Runtime runs its whole graph for a few rows, and its boosters
for a long table. Its fitted steps and learners do the rest, and all of a model that has no graph.
"""

import pickle
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.pipeline import Pipeline

from foldwise.decisions.bounds import intervals, label_sets
from foldwise.errors import InvalidInput
from foldwise.learners import learner_of
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.model import stored
from foldwise.model.answering import answers_of, require_finite
from foldwise.model.assembly import Ensemble, columns_read, joined, pipeline_of
from foldwise.model.description import Description, Validation
from foldwise.model.old_pipelines import old_pipeline
from foldwise.model.onnx.engine import Engine
from foldwise.model.onnx.graph import OnnxFile, onnx_file
from foldwise.model.onnx.quick_learners import with_quick_learners
from foldwise.model.parts.ensemble import Answers
from foldwise.model.parts.inputs import Columns
from foldwise.model.predicted import Predicted
from foldwise.model.recipe import ModelRecipe
from foldwise.model.requirements import require_same_libraries
from foldwise.model.retained import retained_by
from foldwise.model.trial_rows import trial_rows
from foldwise.model.typed_rows import OneRow, columns_of, row_count
from foldwise.numerics.arrays import Floats
from foldwise.onnx_graph import NoOnnxForm
from foldwise.preprocessing.text import uses_embeddings
from foldwise.schemas.model_card import Retained
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Result
from foldwise.tables import Expected, RowReader, RowWarnings, conform_records

_ROWS_A_BATCH, _NUMBERS_A_BATCH = (100, 20_000), 10**7
_FEW_ROWS, _TRIAL_ROWS, _EMBEDDED_TRIAL_ROWS = 100, 200, 20
_NUMBERS_TO_EMBED = 5_000
# From here on, a booster's graph saves more time than it takes to write.
_MANY_ROWS = 5_000
# A larger model is a forest, whose graph would take minutes to write and several times its memory.
_MOST_COMPILED_BYTES = 2**27


class Model:
    """A fitted ensemble, of one member or more, with its description. Threads may share one."""

    def __init__(self, description: Description, ensemble: Ensemble | None, graph: bytes | None = None) -> None:
        self.description, self._ensemble, self._stored_graph = description, ensemble, graph
        self.target, self.labels, self.inputs = description.target, description.labels, description.inputs
        self.limits, self.recipe = description.limits, description.recipe
        self.has_probabilities = description.has_probabilities
        self.expected = Expected(description.profile, description.required)
        self._rule = self.recipe.interval.model_dump() if self.recipe.interval else None
        self._columns = description.input_columns
        self._has_text = any(column.type == "text" for column in self._columns)
        self.embeds_text = any(uses_embeddings(member.params) for member in self.recipe.members)
        """Whether it runs a sentence encoder, which takes milliseconds for each text."""
        self._engine: Engine | None = None
        self._is_warm, self._warming = False, threading.Lock()

    @classmethod
    def load(cls, path: Path) -> "Model":
        """The model that `save` wrote. It is unpickled, so never load a caller's file. Raises `ChangedLibraries`."""
        from foldwise.model.forecaster import Forecaster  # It is a subclass.

        parts = stored.read_model(path)
        return (Forecaster if parts[0].forecast else cls)(*parts)

    def save(self, path: Path, with_graph: bool = True) -> None:
        """Write the model's file. With its graph, it still predicts after an upgrade of its libraries."""
        if not with_graph:
            return stored.write_model(self.description, self.ensemble, None, path)
        self.warm()
        description = self.description.model_copy(update={"retained": self.retained})
        return stored.write_model(description, self.ensemble, self.onnx.content if self._engine else None, path)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.description, self._ensemble, self._stored_graph)

    def validated(self, result: Result) -> Self:
        """The same model, knowing what its job found of it."""
        return type(self)(self.description.model_copy(update={"validation": Validation.of(result)}), self.ensemble)

    def best_alone(self) -> Self:
        """The best candidate by itself, taken out of an ensemble."""
        if len(self.recipe.members) == 1 or (validation := self.description.validation) is None:
            return self
        for member, fit in zip(self.recipe.members, self.ensemble.members, strict=False):
            if member.index == validation.best_index and old_pipeline(self.ensemble) is None:
                recipe = ModelRecipe.alone(member.index, member.params)
                read = columns_read([fit], recipe)
                changes = {"recipe": recipe, "inputs": [name for name in self.inputs if name in read], "retained": None}
                return type(self)(self.description.model_copy(update=changes), joined([fit], recipe, self.labels))
        remedy = "To fit it, submit a job with its `params` as the only candidate."
        raise InvalidInput("best_only", f"the best candidate is no member of this ensemble. {remedy}")

    @property
    def has_only_graph(self) -> bool:
        """Whether its libraries have changed since it was saved, so that only its graph may be used."""
        return self._ensemble is None

    @property
    def ensemble(self) -> Ensemble:
        """The fitted members, and what follows them. Raises `ChangedLibraries` if it `has_only_graph`."""
        if self._ensemble is None:
            require_same_libraries(self.description.versions)
        assert self._ensemble is not None
        return self._ensemble

    @cached_property
    def pipeline(self) -> Pipeline:
        """The scikit-learn Pipeline that takes a frame."""
        return pipeline_of(self.description, self.ensemble)

    @cached_property
    def onnx(self) -> OnnxFile:
        """The graph, not yet checked unless it was stored. Raises `NoOnnxForm`."""
        if self._ensemble is None:
            return OnnxFile(self._stored_graph or b"")
        if find_spec("onnxruntime") is None:
            raise NoOnnxForm("it needs onnxruntime, which is not installed where Foldwise runs")
        return onnx_file(self.description, self._ensemble)

    @cached_property
    def retained(self) -> list[Retained]:
        known = self.description.retained
        return retained_by(self.description, self.ensemble) if known is None else known

    @cached_property
    def size_bytes(self) -> int:
        """The size of its file."""
        sizes = [len(self.description.model_dump_json()), len(self._stored_graph or b"")]
        pickle.dump(self._ensemble, SimpleNamespace(write=lambda part: sizes.append(memoryview(part).nbytes)), 5)
        return sum(sizes)

    @property
    def numbers_a_row(self) -> int:
        """How many numbers it reads, works on and answers for one row."""
        return 2 + len(self.labels or ()) + self.description.entries + _NUMBERS_TO_EMBED * self.embeds_text

    @property
    def rows_a_batch(self) -> int:
        return int(np.clip(_NUMBERS_A_BATCH // self.numbers_a_row, *_ROWS_A_BATCH))

    @cached_property
    def row_seconds(self) -> list[float]:
        """Roughly what each member's learner takes for one row of a batch, by its own `predict`."""
        pairs = zip(self.recipe.members, self.ensemble.members, strict=False)
        return [learner_of(member.params).row_seconds(fit.learner) for member, fit in pairs]

    @property
    def is_quick(self) -> bool:
        """Whether its graph is ready, so that a few rows take about a millisecond."""
        return self._engine is not None and not self.embeds_text

    def warm(self) -> None:
        """Write and check the graph, which the first prediction of a few rows would otherwise do."""
        with self._warming:
            if not self._is_warm:
                self._engine = self._checked_engine()
                self._is_warm = True

    def _checked_engine(self) -> Engine | None:
        if self._stored_graph and (self._ensemble is None or find_spec("onnxruntime")):
            return Engine(self.description, self._stored_graph)
        # Finding the size pickles the learners, which a Python caller's own may not allow.
        with suppress(pickle.PicklingError, AttributeError, TypeError):
            if self.size_bytes > _MOST_COMPILED_BYTES:
                return None
        try:
            if self.onnx.may_differ:
                return None
            engine = Engine(self.description, self.onnx.content)
            count = _EMBEDDED_TRIAL_ROWS if self.embeds_text else _TRIAL_ROWS
            rows = columns_of(trial_rows(self._columns, count), self._columns)
            return None if self.by_learners(rows).difference(engine.predict(rows), self.onnx.tolerance) else engine
        except (NoOnnxForm, InvalidInput):
            return None

    @cached_property
    def _row_reader(self) -> tuple[RowReader, dict[str, tuple[int, Any]]]:
        by_name, names = {each.name: each for each in self.expected.profile.columns}, self.expected.names
        return RowReader(self.expected.profile, names), OneRow.layout([by_name[name] for name in names])

    def read_records(
        self, rows: list[dict[str, Any]], warnings: RowWarnings | None = None
    ) -> tuple[pa.Table, list[Notice]]:
        """The typed table of JSON-like rows, which are read as the training table was."""
        return conform_records(rows, self.expected.profile, self.expected.names, warnings)

    def read_row(self, row: dict[str, Any], warnings: RowWarnings | None = None) -> tuple[OneRow, list[Notice]]:
        """One such row's typed cells, which `predict_typed` takes."""
        reader, layout = self._row_reader
        cells, notices = reader.read(row, warnings)
        return OneRow(cells, layout), notices

    def predict_records(
        self, rows: list[dict[str, Any]], warnings: RowWarnings | None = None
    ) -> tuple[Predicted, list[Notice]]:
        """The predictions for JSON-like rows. It is the quickest way for a few."""
        if len(rows) > 1:
            data, notices = self.read_records(rows, warnings)
            return self.predict_as_served(data), notices
        columns, notices = self.read_row(rows[0], warnings)
        return self.predict_typed(columns), notices

    def predict_as_served(self, data: pa.Table) -> Predicted:
        """The predictions for a caller who will ask again: a few rows go by the graph, which is made the first time."""
        return self.predict(data) if len(data) > _FEW_ROWS else self.predict_typed(columns_of(data, self._columns))

    def predict_typed(self, columns: Columns, field: str = "rows") -> Predicted:
        """The predictions for a few rows, by the graph if there is one."""
        if not self._is_warm:
            self.warm()
        # A graph pads each text to the longest beside it.
        if self._engine is None or (self._has_text and row_count(columns) > 1 and not self.has_only_graph):
            return self.by_learners(columns, field)
        predicted = self._engine.predict(columns)
        require_finite((predicted.values if predicted.by_label is None else predicted.by_label,), field)
        return self._with_sets(predicted)

    def predict(self, data: pa.Table, field: str = "rows") -> Predicted:
        """The predictions for a typed table of any length. `field` names it in an error."""
        if self.has_only_graph:
            return Predicted.joined([self.predict_typed(columns, field) for columns in self.batches(data)])
        ensemble = self._ensemble_for(len(data))
        return Predicted.joined([self.by_learners(columns, field, ensemble) for columns in self.batches(data)])

    def by_learners(self, columns: Columns, field: str = "rows", ensemble: Ensemble | None = None) -> Predicted:
        """The predictions by the fitted steps and learners themselves, to which the graph is held."""
        values, probabilities, _ = answers_of(ensemble or self.ensemble, columns, field)
        return self._bounded(Predicted(self.labels, values.astype(float), probabilities), columns)

    def scores(self, data: pa.Table, prediction_format: PredictionFormat, field: str = "rows") -> Floats:
        """The predictions for a typed table, laid out as out-of-fold predictions are. [width, rows]"""
        is_ranked = prediction_format.ranked and hasattr(self._ensemble, "decision_function")
        if not self.labels:
            return self.predict(data, field).values[None]
        if self.has_probabilities and not is_ranked:
            predicted = self.predict(data, field)
            answers = [Answers(predicted.values, predicted.by_label)]
        else:
            answers = [answers_of(self.ensemble, columns, field, with_scores=True) for columns in self.batches(data)]
        codes, probabilities, scores = (
            None if parts[0] is None else np.atleast_2d(np.concatenate(parts).T) for parts in zip(*answers, strict=True)
        )
        assert codes is not None
        return prediction_format.of_parts(codes[0], probabilities, scores, np.arange(prediction_format.classes))

    def _ensemble_for(self, rows: int) -> Ensemble:
        is_worth_it = rows >= _MANY_ROWS and old_pipeline(self.ensemble) is None and find_spec("onnxruntime")
        return self._quick_ensemble if is_worth_it else self.ensemble

    @cached_property
    def _quick_ensemble(self) -> Ensemble:
        return with_quick_learners(self.ensemble, self.recipe)

    def bounded(self, predicted: Predicted, data: pa.Table) -> Predicted:
        """The predictions for a typed table with their intervals or sets of labels, if the model gives those."""
        return self._bounded(predicted, columns_of(data, self._columns)) if self._rule else predicted

    def _bounded(self, predicted: Predicted, columns: Columns) -> Predicted:
        if self._rule is None or self.labels:
            return self._with_sets(predicted)
        names = {term["column"] for term in self._rule["terms"]} - {None}
        frame = pd.DataFrame({name: columns[name] for name in names}, range(row_count(columns)))
        return replace(predicted, ends=intervals(self._rule, frame, predicted.values))

    def _with_sets(self, predicted: Predicted) -> Predicted:
        if self._rule is None or not self.labels:
            return predicted
        codes = np.arange(len(self.labels))
        return replace(predicted, in_set=label_sets(self._rule, codes, predicted.values, predicted.by_label))

    def batches(self, data: pa.Table) -> Iterator[Columns]:
        """A typed table in pieces that take little memory to predict."""
        step = self.rows_a_batch
        return (columns_of(data.slice(first, step), self._columns) for first in range(0, len(data), step))
