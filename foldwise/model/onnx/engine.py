"""A model's graph, run by ONNX Runtime."""

import json
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldwise.model.description import Description
from foldwise.model.parts.inputs import Columns
from foldwise.model.predicted import Predicted
from foldwise.model.typed_rows import OneRow, row_count

_EPOCH = datetime(1970, 1, 1)


class Engine:
    """A session, which threads may share."""

    def __init__(self, description: Description, content: bytes) -> None:
        from foldwise.onnx_graph.runtime import session_of  # Some Macs have no ONNX Runtime.

        self._session, self._labels = session_of(content), description.labels
        about = json.loads(self._session.get_modelmeta().custom_metadata_map["foldwise"])
        self._names: dict[str, list[str]] = {each.name: about[each.name] for each in self._session.get_inputs()}
        places = {name: place for place, name in enumerate(description.required)}
        self._places = {kind: [places[name] for name in names] for kind, names in self._names.items()}
        self._outputs = [each.name for each in self._session.get_outputs()]
        self._codes = {label: code for code, label in enumerate(self._labels or ())}

    def predict(self, columns: Columns) -> Predicted:
        if isinstance(columns, OneRow):
            cells = columns.cells
            feed = {kind: _of_cells(kind, [cells[at] for at in places]) for kind, places in self._places.items()}
        else:
            feed = {kind: _of_columns(kind, columns, names) for kind, names in self._names.items()}
        values, *more = self._session.run(self._outputs, feed)
        if self._labels is None:
            return Predicted(None, values, ends=np.stack(more, axis=1) if more else None)
        return Predicted(self._labels, np.array([self._codes[label] for label in values.tolist()], float), *more)


def _of_cells(kind: str, cells: list[Any]) -> NDArray[Any]:
    if kind == "dates":
        cells = [cell and (cell - _EPOCH).total_seconds() for cell in cells]
    elif kind != "numbers":
        return np.array([[cell or "" for cell in cells]], object)
    return np.array([cells], float)


def _of_columns(kind: str, columns: Columns, names: list[str]) -> NDArray[Any]:
    tensor = np.empty((row_count(columns), len(names)), float if kind in ("numbers", "dates") else object)
    for place, name in enumerate(names):
        cells = columns[name]
        if kind == "dates":
            cells = (cells - np.datetime64(_EPOCH)) / np.timedelta64(1, "s")
        elif kind != "numbers":
            cells = [cell if isinstance(cell, str) else "" for cell in np.asarray(cells).tolist()]
        tensor[:, place] = cells
    return tensor
