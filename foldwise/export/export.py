"""Exporting a model. The file is loaded again and compared with the model; one that differs is refused."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.export.check_rows import CheckRows
from foldwise.export.formats import further_trusted_types, offered, snippet, why_not_offered
from foldwise.export.pickles import write_joblib, write_skops
from foldwise.export.weights import write_weights
from foldwise.model import Model
from foldwise.model.onnx.engine import Engine
from foldwise.model.predicted import Predicted
from foldwise.schemas.model_card import MODEL_FORMATS, ModelFormat

Predictor = Callable[[pd.DataFrame], tuple[Any, Any]]
"""A function to the predictions [rows], and the probabilities [rows, labels] or None."""

EXPORT_REVISION = 3
"""Raise it when the same model is to be exported otherwise, so that no cached file of the earlier kind is sent."""


def export_model(model: Model, format: ModelFormat, path: Path, rows: pa.Table | None = None) -> None:
    """Write the model to `path`, or raise `InvalidInput` with the reason and leave `path` as it was.

    With `rows`, the training table, the file is checked on those as well as on invented ones.
    """
    if format not in MODEL_FORMATS:
        raise InvalidInput("format", f"there is no format {shown(format)}. {suggestion(str(format), MODEL_FORMATS)}")
    if reason := why_not_offered(format, model):
        others = ", ".join(offered(model))
        raise InvalidInput("format", f"{reason} Use one of {others}." if others else reason)
    with TemporaryDirectory(prefix=".foldwise-", dir=path.parent) as folder:
        draft = Path(folder, f"model.{format}")
        _write(model, format, draft)
        # A graph that is all that is left of a model was checked when it was stored.
        if not model.has_only_graph and (difference := _first_difference(model, format, draft, CheckRows(model, rows))):
            has_ties = format == "onnx" and model.onnx.may_differ
            ties = " Neighbours at equal distances fall differently." if has_ties else ""
            message = f"as `{format}`, the model {difference}, so it is refused.{ties} Use another format."
            raise InvalidInput("format", message)
        draft.replace(path)


def _write(model: Model, format: ModelFormat, path: Path) -> None:
    if format == "joblib":
        write_joblib(model.pipeline, path)
    elif format == "skops":
        write_skops(model.pipeline, further_trusted_types(model), path)
    elif format == "onnx":
        path.write_bytes(model.onnx.content)
    else:
        write_weights(model, path)


def _first_difference(model: Model, format: ModelFormat, path: Path, rows: CheckRows) -> str | None:
    program: dict[str, Any] = {"__name__": "snippet"}
    exec(snippet(format, model), program)  # The very code that the model card gives.
    loaded: Predictor = program["load"](str(path))
    tolerance = model.onnx.tolerance if format == "onnx" else 0
    codes = {label: code for code, label in enumerate(model.labels or ())}

    def own(table: pa.Table) -> Predicted:
        return Predicted.joined([model.by_learners(columns) for columns in model.batches(table)])

    def theirs(frame: pd.DataFrame) -> Predicted:
        predictions, probabilities = loaded(frame)
        values = np.ravel(predictions)
        values = np.array([codes.get(label, -1) for label in values.tolist()]) if codes else values
        return Predicted(model.labels, values, probabilities)

    # Tied neighbours fall by the count of threads.
    with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore"):
        for batches in rows.typed():
            tables, frames = zip(*batches, strict=True)
            expected = Predicted.joined([own(table) for table in tables])
            if difference := expected.difference(Predicted.joined([theirs(frame) for frame in frames]), tolerance):
                return difference
            if format == "onnx" and expected.ends is not None:
                engine = Engine(model.description, model.onnx.content)
                found = Predicted.joined(
                    [engine.predict(columns) for table in tables for columns in model.batches(table)]
                )
                if difference := expected.difference(found, tolerance):
                    return difference
        for table, by_kind in rows.raw():
            expected = own(table)
            for kind, frame in by_kind.items():
                with suppress(TypeError, ValueError):  # To raise on a frame is no wrong answer.
                    if difference := expected.difference(theirs(frame), tolerance):
                        return f"{difference}, given the cells of a file {kind}"
    return None
