"""Texts as the vectors of a pretrained sentence encoder, which the transformer holds as an ONNX file."""

import os
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .base import Columns, Floats, Graph, Inputs, Reader, Term, Transformer, strings
from .matrix import Dense, Matrix

# A session cannot be pickled, so it is no attribute of its transformer.
_SESSIONS: WeakKeyDictionary[Transformer, Any] = WeakKeyDictionary()


class TextColumns(Reader):
    """Some columns as strings. [rows, columns]"""

    kind = "texts"

    def transform(self, x: Columns) -> NDArray[Any]:
        return np.array([strings(x[name]) for name in self.columns], object).T

    def to_onnx(self, graph: Graph, x: Inputs) -> str:
        return x(self.kind, self.columns)


class SentenceEmbeddings(Transformer):
    """Each column's vectors, side by side. It learns nothing from the rows, and needs onnxruntime but no network."""

    def __init__(self, file: NDArray[np.uint8], name: str, width: int, columns: int) -> None:
        self.file, self.name, self.width, self.columns = file, name, width, columns

    def transform(self, x: NDArray[Any]) -> Floats:
        codes: dict[str, int] = {}
        places = [codes.setdefault(text, len(codes)) for text in x.ravel().tolist()]
        if not codes:
            return np.empty((0, self.columns * self.width))
        (vectors,) = self._session().run(None, {"texts": np.array(list(codes), object)[:, None]})
        return np.asarray(vectors[places].reshape(len(x), -1), float)

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [term.renamed(f": embedding {k + 1}") for term in given for k in range(self.width)]

    def to_onnx(self, graph: Graph, x: str) -> Matrix:
        vectors = graph.inline(self.file.tobytes(), graph.op("Reshape", x, [-1, 1]))
        terms = self.columns * self.width
        return Dense(graph, graph.cast(graph.op("Reshape", vectors, [-1, terms]), float), terms)

    def _session(self) -> Any:
        if self not in _SESSIONS:
            # Unless this is set before the import, ONNX Runtime reports its use to its maker.
            os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
            import onnxruntime

            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # As in validation, so that sums round alike.
            _SESSIONS[self] = onnxruntime.InferenceSession(self.file.tobytes(), options, ["CPUExecutionProvider"])
        return _SESSIONS[self]
