"""Exporting g. The file is loaded again and compared with g; one that differs is refused."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.export.check_rows import check_batches
from foldwise.export.formats import obstacle, offered
from foldwise.export.weights import write_weights
from foldwise.schemas.base import Params
from foldwise.schemas.model_card import MODEL_FORMATS, ModelFormat

if TYPE_CHECKING:
    from foldwise.planning.job_data import JobData

Answer = tuple[Any, Any]
"""Predictions [rows], and probabilities [rows, labels] or None."""

TOLERANCE = 1e-7
"""Of a probability; of a number, as a share of the predictions' deviation. Labels must be equal."""
_ROUNDING = 1e-10


def export_model(job_data: "JobData", model: Pipeline, params: Params, format: ModelFormat, path: Path) -> None:
    """Write g to `path`, or raise `InvalidInput` with the reason and leave `path` as it was."""
    if format not in MODEL_FORMATS:
        raise InvalidInput("format", f"there is no format {shown(format)}. {suggestion(str(format), MODEL_FORMATS)}")
    if reason := obstacle(format, params):
        raise InvalidInput("format", f"{reason} Use one of {', '.join(offered(params))}.")
    batches = check_batches(job_data, model)
    with TemporaryDirectory(prefix=".foldwise-", dir=path.parent) as folder:
        draft = Path(folder, f"model.{format}")
        _write(model, format, job_data.plan.spec.target, draft)
        loaded = import_module(f"foldwise.export.readers.from_{format}").load(str(draft))
        with threadpool_limits(1, "openmp"):  # Tied neighbours fall by the count of threads.
            expected, found = _answer(_predictor(model), batches), _answer(loaded, batches)
        if difference := _difference(expected, found, is_classifier(model)):
            ties = " Neighbours at equal distances fall differently." if params["learner"] == "knn" else ""
            raise InvalidInput("format", f"as `{format}`, g {difference}, so it is refused.{ties} Use another format.")
        draft.replace(path)


def _write(model: Pipeline, format: ModelFormat, target: str, path: Path) -> None:
    # skops and onnx take a second each to import.
    if format == "skops":
        from foldwise.export.skops_file import write_skops

        write_skops(model, path)
    elif format == "onnx":
        from foldwise.export.onnx import write_onnx

        write_onnx(model, target, path)
    elif format == "json":
        write_weights(model, target, path)
    else:
        joblib.dump(model, path)


def _predictor(model: Pipeline) -> Callable[[pd.DataFrame], Answer]:
    return lambda rows: (model.predict(rows), model.predict_proba(rows) if hasattr(model, "predict_proba") else None)


def _answer(predict: Callable[[pd.DataFrame], Answer], batches: list[pd.DataFrame]) -> Answer:
    predictions, probabilities = zip(*map(predict, batches), strict=True)
    return np.concatenate(predictions), None if probabilities[0] is None else np.concatenate(probabilities)


def _difference(expected: Answer, found: Answer, is_label: bool) -> str | None:
    """How an export's answer differs from g's."""
    if is_label:
        wrong = expected[0].astype(object) != found[0].astype(object)
    else:
        spread = TOLERANCE * np.std(expected[0])
        wrong = ~np.isclose(found[0], expected[0], rtol=_ROUNDING, atol=spread)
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
