"""z, from the inputs `numbers` and `categories`.

Products are taken in the order in which scikit-learn and numpy take them: a tree's threshold may be a training row's
very value, so the last bit decides the branch.
"""

import numpy as np
from sklearn.preprocessing import StandardScaler

from foldwise.export.fitted_steps import FittedSteps, Indicator
from foldwise.export.onnx.builder import DOUBLE, ML, Graph


def features(graph: Graph, steps: FittedSteps) -> str:
    """[rows, terms and indicators]"""
    parts = []
    if steps.numbers or not steps.categories:
        numbers = graph.input("numbers", np.dtype(float), len(steps.numbers))
        parts.append(_terms(graph, steps, _scaled(graph, steps, numbers)) if steps.numbers else numbers)
    if steps.categories:
        categories = graph.input("categories", np.dtype(object), len(steps.categories))
        for place, indicators in enumerate(steps.categories.values()):
            parts.append(_one_hot(graph, graph.op("Gather", categories, [place], axis=1), indicators))
    return graph.op("Concat", *parts, axis=1)


def _scaled(graph: Graph, steps: FittedSteps, numbers: str) -> str:
    filled, scaler = graph.op("Where", graph.op("IsNaN", numbers), steps.medians, numbers), steps.scaler
    if scaler is None:
        return filled
    if isinstance(scaler, StandardScaler):
        return graph.op("Div", graph.op("Sub", filled, scaler.mean_), scaler.scale_)
    return graph.op("Add", graph.op("Mul", filled, scaler.scale_), scaler.min_)


def _terms(graph: Graph, steps: FittedSteps, scaled: str) -> str:
    """Tabulate each number's polynomials, degree by degree, and multiply the entries that each term names."""
    count, ones = len(steps.numbers), graph.op("Expand", 1.0, graph.op("Shape", scaled))
    table = [ones, scaled]
    if steps.legendre:
        for n in range(2, 1 + max(degree for term in steps.terms for _, degree in term)):
            rising = graph.op("Mul", graph.op("Mul", table[-1], scaled), 2.0 * n - 1)
            table.append(graph.op("Div", graph.op("Sub", rising, graph.op("Mul", table[-2], n - 1.0)), float(n)))
        entries = [[degree * count + number for number, degree in term] for term in steps.terms]
    else:
        entries = [[count + number for number, degree in term[::-1] for _ in range(degree)] for term in steps.terms]
    joined, width = graph.op("Concat", *table, axis=1), max(map(len, entries))
    padded = np.array([term + [0] * (width - len(term)) for term in entries])
    product, *factors = (graph.op("Gather", joined, column, axis=1) for column in padded.T)
    for factor in factors:
        product = graph.op("Mul", product, factor)
    return product


def _one_hot(graph: Graph, cells: str, indicators: list[Indicator]) -> str:
    """A tensor of strings has no null, so a missing level is "", which no table has as a level."""
    places = {
        cell or "": place
        for place, indicator in enumerate(indicators)
        for cell in (*indicator.levels, *indicator.spellings)
    }
    found = graph.op(
        "LabelEncoder", cells, domain=ML, keys_strings=list(places), values_int64s=places.values(), default_int64=-1
    )
    return graph.op("Cast", graph.op("Equal", found, np.arange(len(indicators))), to=DOUBLE)
