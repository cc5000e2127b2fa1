"""g as an ONNX graph in double precision.

The usual converters compute in single precision, so rows near a tree's threshold take the other branch, and they know
neither a missing level nor the Legendre terms. This graph repeats scikit-learn's arithmetic operation by operation.
"""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
from sklearn.pipeline import Pipeline

from foldwise.export.fitted_steps import FittedSteps
from foldwise.export.onnx.builder import Graph
from foldwise.export.onnx.features import features
from foldwise.export.onnx.learners import outputs_of

FORMAT_VERSION = 1


def write_onnx(model: Pipeline, target: str, path: Path) -> None:
    """Users' names stand only in the metadata, and their levels only in attributes: never in a tensor's name."""
    steps, learner, graph = FittedSteps.of(model), model["learner"], Graph()
    prediction, probabilities = outputs_of(graph, learner, features(graph, steps))
    labels = learner.classes_.tolist() if hasattr(learner, "classes_") else None
    if labels is None:
        graph.output("predictions", graph.op("Reshape", prediction, [-1]), np.dtype(float))
    else:
        values = np.array(labels, object if isinstance(labels[0], str) else None)
        graph.output("predictions", graph.op("Gather", values, prediction), values.dtype)
        if probabilities:
            graph.output("probabilities", probabilities, np.dtype(float), len(labels))
    description = {
        "format_version": FORMAT_VERSION,
        "numbers": steps.numbers,
        "categories": list(steps.categories),
        "target": target,
        "labels": labels,
    }
    path.write_bytes(graph.serialized(version("foldwise"), {"foldwise": json.dumps(description)}))
