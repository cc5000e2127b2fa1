"""g as an ONNX graph in double precision.

The usual converters compute in single precision, so rows near a tree's threshold take the other branch, and they know
neither a missing level nor the Legendre terms. This graph repeats scikit-learn's arithmetic operation by operation.
"""

import json
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from foldwise.errors import InvalidInput
from foldwise.export.fitted_steps import FittedSteps, bare_estimator, is_linear
from foldwise.export.onnx.builder import Graph
from foldwise.export.onnx.features import features
from foldwise.export.onnx.learners import converter_of
from foldwise.model.final import FinalModel
from foldwise.model.labels import label_array

if TYPE_CHECKING:
    from foldwise.planning.job_data import JobData

FORMAT_VERSION = 1


def write_onnx(job_data: "JobData", g: FinalModel, path: Path) -> None:
    """Users' names stand only in the metadata, and their levels only in attributes: never in a tensor's name."""
    steps, learner, graph, labels = FittedSteps.of(job_data, g), bare_estimator(g), Graph(), g.labels
    convert = converter_of(learner, is_linear(g))
    assert convert is not None
    try:
        prediction, probabilities = convert(graph, learner, features(graph, steps))
    except AttributeError as error:  # Some of what a prediction needs has no public name.
        lacking = f"this version's {type(learner).__name__} has no `{error.name}`, which its ONNX form needs."
        raise InvalidInput("format", f"{lacking} Use joblib or skops.") from None
    if labels is None:
        graph.output("predictions", graph.op("Reshape", prediction, [-1]), np.dtype(float))
    else:
        values = label_array(labels)
        graph.output("predictions", graph.op("Gather", values, prediction), values.dtype)
        if probabilities:
            graph.output("probabilities", probabilities, np.dtype(float), len(labels))
    description = {
        "format_version": FORMAT_VERSION,
        "numbers": steps.numbers,
        "categories": list(steps.categories),
        "target": job_data.spec.target,
        "labels": labels,
    }
    path.write_bytes(graph.serialized(version("foldwise"), {"foldwise": json.dumps(description)}))
