"""Exporting g. The file is loaded again and compared with g; one that differs is refused."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.export.check_rows import CheckRows
from foldwise.export.formats import further_trusted_types, offered, why_not_offered
from foldwise.export.old_models import with_level_parser
from foldwise.export.weights import write_weights
from foldwise.model.final import FinalModel
from foldwise.schemas.model_card import MODEL_FORMATS, ModelFormat

if TYPE_CHECKING:
    from foldwise.planning.job_data import JobData

Answer = tuple[Any, Any]
"""Predictions [rows], and probabilities [rows, labels] or None."""
Predictor = Callable[[pd.DataFrame], Answer]

EXPORT_REVISION = 2
"""Raise it when the same g is to be exported otherwise, so that no cached file of the earlier kind is sent."""
TOLERANCE = 1e-7
"""Of a probability; of a number, as a share of the predictions' deviation. Labels must be equal."""
_ROUNDING = 1e-10


def export_model(job_data: "JobData", g: FinalModel, format: ModelFormat, path: Path) -> None:
    """Write g to `path`, or raise `InvalidInput` with the reason and leave `path` as it was."""
    if format not in MODEL_FORMATS:
        raise InvalidInput("format", f"there is no format {shown(format)}. {suggestion(str(format), MODEL_FORMATS)}")
    if reason := why_not_offered(format, g):
        raise InvalidInput("format", f"{reason} Use one of {', '.join(offered(g))}.")
    g = with_level_parser(job_data, g)
    with TemporaryDirectory(prefix=".foldwise-", dir=path.parent) as folder:
        draft = Path(folder, f"model.{format}")
        _write(job_data, g, format, draft)
        loaded = _load(g, format, draft)
        # Tied neighbours fall by the count of threads.
        with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore"):
            difference = _first_difference(CheckRows(job_data, g), g, loaded)
        if difference:
            has_ties = format == "onnx" and hasattr(g.pipeline[-1], "kneighbors")
            ties = " Neighbours at equal distances fall differently." if has_ties else ""
            raise InvalidInput("format", f"as `{format}`, g {difference}, so it is refused.{ties} Use another format.")
        draft.replace(path)


def _write(job_data: "JobData", g: FinalModel, format: ModelFormat, path: Path) -> None:
    # skops and onnx take a second each to import.
    if format == "skops":
        from foldwise.export.skops_file import write_skops

        write_skops(g, path)
    elif format == "onnx":
        from foldwise.export.onnx import write_onnx

        write_onnx(job_data, g, path)
    elif format == "json":
        write_weights(job_data, g, path)
    else:
        joblib.dump(g.pipeline, path)


def _load(g: FinalModel, format: ModelFormat, path: Path) -> Predictor:
    """By the very code that the model card gives."""
    load = import_module(f"foldwise.export.readers.from_{format}").load
    loaded: Predictor = load(str(path), further_trusted_types(g)) if format == "skops" else load(str(path))
    return loaded


def _first_difference(rows: CheckRows, g: FinalModel, loaded: Predictor) -> str | None:
    def own(frame: pd.DataFrame) -> Answer:
        return g.pipeline.predict(frame), g.pipeline.predict_proba(frame) if g.has_probabilities else None

    batches, is_label = rows.typed(), g.labels is not None
    expected = _answer(own, batches)
    spread = 0.0 if is_label else float(np.std(expected[0]))
    if difference := _difference(expected, _answer(loaded, batches), is_label, spread):
        return difference
    for typed, frames in rows.retyped():
        expected = _answer(own, [typed])
        for kind, frame in frames.items():
            # To raise on a frame is no wrong answer.
            with suppress(TypeError, ValueError):
                if difference := _difference(expected, _answer(loaded, [frame]), is_label, spread):
                    return f"{difference}, given its columns {kind}"
    return None


def _answer(predict: Predictor, batches: list[pd.DataFrame]) -> Answer:
    predictions, probabilities = zip(*map(predict, batches), strict=True)
    return np.concatenate(predictions).ravel(), None if probabilities[0] is None else np.concatenate(probabilities)


def _difference(expected: Answer, found: Answer, is_label: bool, spread: float) -> str | None:
    """How an export's answer differs from g's."""
    if is_label:
        wrong = expected[0].astype(object) != found[0].astype(object)
    else:
        wrong = ~np.isclose(found[0], expected[0], rtol=_ROUNDING, atol=TOLERANCE * spread)
    if wrong.any():
        first = wrong.argmax()
        example = f"{shown(found[0].tolist()[first])} in place of {shown(expected[0].tolist()[first])}"
        return f"predicts otherwise on {wrong.sum():,} of {len(wrong):,} trial rows, such as {example}"
    if expected[1] is not None:
        gaps = np.abs(found[1] - expected[1]).max(axis=1)
        if (wrong := ~(gaps <= TOLERANCE)).any():
            return (
                f"gives other probabilities on {wrong.sum():,} of {len(wrong):,} trial rows, by up to {gaps.max():.2g}"
            )
    return None
