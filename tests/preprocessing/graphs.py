"""Fitted steps as ONNX graphs, and the terms that those give."""

import numpy as np

from foldwise.onnx_graph import Graph
from foldwise.onnx_graph.runtime import session_of
from foldwise.preprocessing.transformers.base import strings


def compiled(features, ask=lambda z: z.dense()):
    """A function from typed columns to what is asked of the graph's terms."""
    graph, names = Graph(), {kind: own for kind, own in features.inputs.items() if own}
    types = {"numbers": float, "dates": float, "categories": object, "texts": object}
    tensors = {kind: graph.input(kind, types[kind], len(own)) for kind, own in names.items()}

    def inputs(kind, wanted):
        return graph.op("Gather", tensors[kind], [names[kind].index(name) for name in wanted], axis=1)

    graph.output("z", ask(features.to_onnx(graph, inputs, {})), float, "width")
    session = session_of(graph.serialized())

    def run(columns):
        feed = {kind: np.column_stack([_cells(kind, columns[name]) for name in own]) for kind, own in names.items()}
        return session.run(None, feed)[0]

    return run


def _cells(kind, values):
    if kind == "dates":
        return (np.asarray(values, "M8[us]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return np.asarray(values, float) if kind == "numbers" else np.array(strings(values), object)
