"""Needs pandas and onnxruntime."""

import json
import os
from typing import Any

# Unless this is set before the import, ONNX Runtime reports its use to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


def load(path: str = "model.onnx") -> Any:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    columns = json.loads(session.get_modelmeta().custom_metadata_map["foldwise"])

    def predict(frame: Any) -> tuple[Any, Any]:
        numbers = frame[columns["numbers"]].to_numpy(float, na_value=float("nan"))
        # pandas holds some levels as booleans or numbers. The graph knows the text of those.
        cells = frame[columns["categories"]].astype(object)
        categories = cells.where(cells.notna(), "").map(str).to_numpy(object)
        given = {"numbers": numbers, "categories": categories}
        predictions, *rest = session.run(None, {each.name: given[each.name] for each in session.get_inputs()})
        return predictions, rest[0] if rest else None

    return predict
