"""The whole graph, joined from the parts that the steps and the learners write.

Users' names stand only in its metadata, and their levels only in attributes: never in a tensor's name.
"""

import json
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from foldwise.learners import learner_of
from foldwise.learners.onnx.answers import Answers
from foldwise.model.assembly import Ensemble
from foldwise.model.description import Description
from foldwise.model.input_columns import fragile_columns, own_spellings
from foldwise.model.old_pipelines import old_pipeline
from foldwise.model.onnx.finishing import decided, interval_ends
from foldwise.model.parts.ensemble import EnsembleClassifier, Member, label_array
from foldwise.onnx_graph import ML, Graph, NoOnnxForm
from foldwise.onnx_graph.batches import in_batches
from foldwise.preprocessing.transformers import Dense
from foldwise.schemas.base import Params
from foldwise.tables import missing_codes

FORMAT_VERSION = 2
KINDS = ("numbers", "categories", "dates", "texts")
# No cleaned cell has a control character.
_NO_SPELLING = "\x01"


@dataclass(frozen=True)
class OnnxFile:
    content: bytes
    tolerance: float = 0
    """How far rounding may set its answers from the Pipeline's, as a share of their spread."""
    may_differ: bool = False
    """Whether a learner settles ties by a rule that the graph cannot follow."""


class _Inputs:
    """The graph's inputs, from which each step takes its columns."""

    def __init__(self, graph: Graph, description: Description, members: list[Member]) -> None:
        self._graph, self._reading = graph, description.profile.reading
        self._profile, self._columns = description.profile, {each.name: each for each in description.input_columns}
        wanted: dict[str, set[str]] = {kind: set() for kind in KINDS}
        for member in members:
            for kind, names in member.features.inputs.items() if member.features is not None else ():
                wanted[kind].update(names)
        for term in description.recipe.interval.terms if description.recipe.interval else ():
            if term.column is not None:
                wanted["numbers" if term.knots else "categories"].add(term.column)
        self.names = {kind: [name for name in description.inputs if name in wanted[kind]] for kind in KINDS}
        # A constant takes `numbers` of width 0, which tell it how many rows there are.
        kinds = [kind for kind in KINDS if self.names[kind]] or ["numbers"]
        self._tensors = {kind: self._declared(kind) for kind in kinds}
        self._taken: dict[tuple[str, ...], str] = {}

    def __call__(self, kind: str, names: list[str]) -> str:
        """[rows, names]"""
        if (wanted := (kind, *names)) not in self._taken:
            self._taken[wanted] = self._take(kind, names)
        return self._taken[wanted]

    def zeros(self) -> str:
        """[rows, 1]"""
        op = self._graph.op
        return op("Expand", 0.0, op("Concat", op("Shape", next(iter(self._tensors.values())), end=1), [1], axis=0))

    def _declared(self, kind: str) -> str:
        op, names = self._graph.op, self.names[kind]
        tensor = self._graph.input(kind, float if kind in ("numbers", "dates") else object, len(names))
        codes = [list(missing_codes(self._columns[name], self._reading)) for name in names if kind == "numbers"]
        for turn in range(max(map(len, codes), default=0)):
            code = [own[turn] if turn < len(own) else np.nan for own in codes]
            tensor = op("Where", op("Equal", tensor, np.array(code, float)), np.nan, tensor)
        return tensor

    def _take(self, kind: str, names: list[str]) -> str:
        op, listed, tensor = self._graph.op, self.names[kind], self._tensors[kind]
        is_text = kind in ("categories", "texts")
        if is_text and len(names) > 1:
            return op("Concat", *(self(kind, [name]) for name in names), axis=1)
        if names != listed:
            places = {name: place for place, name in enumerate(listed)}
            tensor = op("Gather", tensor, [places[name] for name in names], axis=1)
        if not (is_text and (spellings := own_spellings(self._columns[names[0]], self._profile))):
            return tensor
        table = {"keys_strings": list(spellings), "values_strings": [level or "" for level in spellings.values()]}
        found = op("LabelEncoder", tensor, domain=ML, default_string=_NO_SPELLING, **table)
        return op("Where", op("Equal", found, self._graph.constant([_NO_SPELLING])), tensor, found)


def onnx_file(description: Description, ensemble: Ensemble) -> OnnxFile:
    """Raises `NoOnnxForm` with the reason why a step or a learner cannot be written."""
    if old_pipeline(ensemble) is not None:
        raise NoOnnxForm("its steps are those of an earlier release")
    graph, memo, recipe = Graph(), dict[Any, Any](), description.recipe
    inputs = _Inputs(graph, description, ensemble.members)
    pairs = list(zip(ensemble.members, recipe.members, strict=True))
    answers = [_answers(graph, inputs, fit, member.params, memo) for fit, member in pairs]
    if isinstance(ensemble, EnsembleClassifier):
        if any(len(fit.learner.classes_) < len(ensemble.labels) for fit in ensemble.members):
            raise NoOnnxForm("its training rows lacked a label")
        own = answers[0]
        if len(answers) > 1:
            mean = _mean(graph, [str(each.probabilities) for each in answers], ensemble.weights)
            own = Answers(graph.op("ArgMax", mean, axis=1, keepdims=0), mean)
        codes, probabilities = decided(graph, ensemble, own)
        labels = label_array(ensemble.labels)
        graph.output("predictions", graph.op("Gather", labels, codes), labels.dtype)
        if probabilities:
            graph.output("probabilities", probabilities, float, len(labels))
    else:
        values = [
            each.predictions if fit.target is None else fit.target.inverse_to_onnx(graph, each.predictions)
            for fit, each in zip(ensemble.members, answers, strict=True)
        ]
        graph.output("predictions", mean := _mean(graph, values, ensemble.weights), float)
        if recipe.interval:
            for name, end in zip(("low", "high"), interval_ends(graph, description, inputs, mean), strict=True):
                graph.output(name, end, float)
    about = {
        "format_version": FORMAT_VERSION,
        **inputs.names,
        "target": description.target,
        "labels": description.labels,
        "fragile": fragile_columns(description.profile, description.inputs),
    }
    return OnnxFile(
        (in_batches(graph) if inputs.names["texts"] else graph).serialized({"foldwise": json.dumps(about)}),
        max(each.tolerance for each in answers),
        any(each.may_differ for each in answers),
    )


def _answers(graph: Graph, inputs: _Inputs, fit: Member, params: Params, memo: dict[Any, Any]) -> Answers:
    try:
        z = Dense(graph, inputs.zeros(), 1) if fit.features is None else fit.features.to_onnx(graph, inputs, memo)
        return learner_of(params).write_onnx(graph, fit.learner, z)
    except NotImplementedError as error:
        raise NoOnnxForm(str(error)) from None
    except AttributeError as error:  # Some of what a prediction needs has no public name.
        raise NoOnnxForm(f"this version's {type(fit.learner).__name__} has no `{error.name}`") from None


def _mean(graph: Graph, tensors: list[str], weights: list[float]) -> str:
    weighted = [graph.op("Mul", tensor, weight) for tensor, weight in zip(tensors, weights, strict=True)]
    return reduce(lambda total, each: graph.op("Add", total, each), weighted)
