"""Needs pandas and onnxruntime. Dates must be dates, or text in ISO 8601."""

import json
import os
from typing import Any

# Unless this is set before the import, ONNX Runtime reports its use to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime
import pandas as pd


def numbers(cells: Any) -> Any:
    if cells.dtype.kind not in "iufb" and any(isinstance(cell, str) for cell in cells):
        raise ValueError(f"The column {cells.name!r} holds text, and must hold numbers.")
    return cells.astype(float)


def dates(cells: Any) -> Any:
    try:
        moments = pd.to_datetime(cells if cells.dtype.kind == "M" else cells.astype("str"), format="ISO8601")
        return (moments - pd.Timestamp("1970-01-01")).dt.total_seconds()
    except (TypeError, ValueError):
        raise ValueError(f"The column {cells.name!r} must hold dates, or ISO 8601, with no time zone.") from None


def strings(cells: Any) -> Any:
    """pandas holds some levels as booleans or numbers. The graph knows the text of those."""
    whole = cells.astype(object).map(lambda cell: f"{cell:.0f}" if isinstance(cell, float) and cell % 1 == 0 else cell)
    return whole.map(str).str.strip().where(cells.notna(), "")


def refuse_garbled(frame: Any, fragile: dict[str, Any]) -> None:
    """`pd.read_csv` reads the level `None` as missing, and the levels `250.1` and `250.10` as one number."""
    for name, known in fragile.items():
        cells = frame[name]
        is_lost = known["missing_share"] ** cells.isna().sum() < 1e-3 and not cells.isin(known["lost_levels"]).any()
        if is_lost or (known["has_equal_numbers"] and any(not isinstance(cell, str) for cell in cells.dropna())):
            raise ValueError(f"Read the column {name!r} with `dtype=str, keep_default_na=False`.")


def load(path: str = "model.onnx") -> Any:
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    columns = json.loads(session.get_modelmeta().custom_metadata_map["foldwise"])
    readers = {"numbers": numbers, "categories": strings, "dates": dates, "texts": strings}

    def predict(frame: Any) -> tuple[Any, Any]:
        refuse_garbled(frame, columns["fragile"])
        feed = {}
        for each in session.get_inputs():
            read = pd.DataFrame({name: readers[each.name](frame[name]) for name in columns[each.name]}, frame.index)
            feed[each.name] = read.to_numpy(float if each.type == "tensor(double)" else object)
        found = dict(zip((each.name for each in session.get_outputs()), session.run(None, feed), strict=True))
        return found["predictions"], found.get("probabilities")  # An interval's ends are `low` and `high`.

    return predict
