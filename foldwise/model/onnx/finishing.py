"""What follows the members' mean, as ONNX nodes: calibration, the choice of a label, and a prediction interval."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from foldwise.decisions.bounds import level_of
from foldwise.decisions.calibration_maps import LEAST_PROBABILITY
from foldwise.learners.onnx.answers import Answers
from foldwise.model.description import Description
from foldwise.model.parts.ensemble import EnsembleClassifier
from foldwise.onnx_graph import ML, Graph, NoOnnxForm
from foldwise.schemas.decisions import ScaleTerm

Inputs = Callable[[str, list[str]], str]


def decided(graph: Graph, ensemble: EnsembleClassifier, own: Answers) -> tuple[str, str | None]:
    """The codes of the predicted labels, and the probabilities if there are any, as `ensemble.answers` gives them."""
    op, codes, probabilities = graph.op, own.predictions, own.probabilities

    def scores() -> str:
        if own.scores is None:
            raise NoOnnxForm("its learner's graph has no decision scores")
        return op("Mul", own.scores, [-1.0, 1.0]) if len(ensemble.labels) == 2 else own.scores

    if ensemble.calibration:
        given = str(probabilities) if ensemble.calibration["likely"] else scores()
        probabilities = _calibrated(graph, given, **ensemble.calibration)
        codes = op("ArgMax", probabilities, axis=1, keepdims=0)
    if ensemble.threshold is not None:
        positive = op("Gather", probabilities or scores(), ensemble.positive, axis=1)
        is_flagged = op("GreaterOrEqual", positive, float(ensemble.threshold))
        codes = op("Where", is_flagged, ensemble.positive, 1 - ensemble.positive)
    elif ensemble.costs and probabilities:
        codes = op("ArgMin", op("MatMul", probabilities, np.array(ensemble.costs, float)), axis=1, keepdims=0)
    return codes, probabilities


def _calibrated(graph: Graph, scores: str, method: str, likely: bool, numbers: list[list[float]]) -> str:
    op = graph.op
    if method == "none":
        return scores
    if method == "temperature":
        logits = op("Log", op("Add", scores, LEAST_PROBABILITY)) if likely else scores
        return op("Softmax", op("Mul", logits, numbers[0][0]), axis=1)
    places = [1] if len(numbers) == 1 else list(range(len(numbers)))
    if method == "sigmoid":
        slopes, intercepts = np.transpose(numbers)
        odds = op("Exp", op("Add", op("Mul", op("Gather", scores, places, axis=1), slopes), intercepts))
        mapped = op("Div", 1.0, op("Add", odds, 1.0))
    else:
        columns = [
            _interpolated(graph, op("Gather", scores, [place], axis=1), *np.reshape(knots, (2, -1)))
            for place, knots in zip(places, numbers, strict=True)
        ]
        mapped = op("Concat", *columns, axis=1)
    if len(numbers) == 1:
        return op("Concat", op("Sub", 1.0, mapped), mapped, axis=1)
    totals = op("ReduceSum", mapped, [1])
    return op("Where", op("Equal", totals, 0.0), 1 / len(numbers), op("Div", mapped, totals))


def _interpolated(graph: Graph, x: str, knots: Any, values: Any) -> str:
    """`np.interp` of x [rows, 1], as a sum of ramps: one from each knot to the next."""
    op = graph.op
    # One more ramp, which is flat, lets there be a single knot.
    widths, rises = np.append(np.diff(knots), 1.0), np.append(np.diff(values), 0.0)
    ramps = op("Clip", op("Div", op("Sub", x, np.asarray(knots, float)), widths), 0.0, 1.0)
    return op("Add", op("MatMul", ramps, rises[:, None]), float(values[0]))


def interval_ends(graph: Graph, description: Description, inputs: Inputs, predictions: str) -> Sequence[str]:
    """The low and the high end, as `decisions.bounds.intervals` gives them. [rows] each"""
    op, rule = graph.op, description.recipe.interval
    assert rule is not None
    column = op("Unsqueeze", predictions, [1])
    log_scale = graph.constant([[0.0]])
    for term in rule.terms:
        if term.knots:
            x = column if term.column is None else inputs("numbers", [term.column])
            part = op("Where", op("IsNaN", x), term.if_missing, _interpolated(graph, x, term.knots, term.log_factors))
        else:
            part = _of_level(graph, description, term, inputs("categories", [str(term.column)]))
        log_scale = op("Add", log_scale, part)
    scales, floor = op("Reshape", op("Exp", log_scale), [-1]), 0.0 if rule.never_negative else -np.inf
    centres = op("Max", predictions, floor) if rule.holds_prediction else predictions
    low, high = (
        op("Max", op("Add", centres, op("Mul", scales, float(end))), floor) for end in (rule.below, rule.above)
    )
    return op("Min", low, predictions) if rule.holds_prediction else low, high


def _of_level(graph: Graph, description: Description, term: ScaleTerm, cells: str) -> str:
    levels = next(column.levels for column in description.input_columns if column.name == term.column)
    known = {level: place for place, level in enumerate(term.levels)}
    places = {level.value: known[level_of(level.value)] for level in levels if level_of(level.value) in known}
    table = {"keys_strings": [*places, ""], "values_int64s": [*places.values(), len(known)]}
    found = graph.op("LabelEncoder", cells, domain=ML, default_int64=len(known) + 1, **table)
    return graph.op("Gather", [*term.log_factors, term.if_missing, 0.0], found)
