"""A linear model's coefficients, in its columns' own units.

Its learner's weights w apply to scaled terms z = a·x + b. So x's coefficient is w·a, and the intercept gains w·b. A
category has a weight for every level, and only their differences mean anything, so each is stated against one level.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.errors import shown
from foldwise.learners import learner_of
from foldwise.learners.glm import GeneralisedLinearModel
from foldwise.model.model import Model
from foldwise.numerics.arrays import Floats
from foldwise.preprocessing.transformers import Chain, Features
from foldwise.preprocessing.transformers.compose import NeverEmpty
from foldwise.preprocessing.transformers.dates import DateParts
from foldwise.preprocessing.transformers.encoders import OneHot
from foldwise.preprocessing.transformers.levels import FirstNumber, LevelCodes
from foldwise.preprocessing.transformers.numbers import (
    Clip,
    FillMedian,
    MinMax,
    MissingFlags,
    NumberColumns,
    Standardise,
    WithinRange,
)
from foldwise.preprocessing.transformers.selection import BestTerms
from foldwise.schemas.base import Label, finite_or_none
from foldwise.schemas.reasons import Coefficient, Coefficients, CoefficientScale

MOST_TERMS = 1_000
_KEEP_UNITS = (
    *(NumberColumns, DateParts, FirstNumber, LevelCodes),
    *(FillMedian, MissingFlags, Standardise, MinMax, Clip, WithinRange, OneHot, NeverEmpty, BestTerms),
)
_SCALES: dict[str, CoefficientScale] = {"standard": "target", "log1p": "log1p", "log": "log1p", "sqrt": "sqrt"}
"""By `target_transform`, less any suffix "_standard"."""


@dataclass(frozen=True)
class _Term:
    name: str
    column: str | None
    slopes: Floats  # [outputs]
    level: str | None = None
    reference: str | None = None


def coefficients_of(model: Model) -> Coefficients | None:
    """The coefficients, if the model is one linear candidate, with steps that leave each column its unit."""
    if model.has_only_graph or model.description.forecast or len(model.recipe.members) != 1:
        return None
    learner = learner_of(model.recipe.members[0].params)
    has_log_link = isinstance(learner, GeneralisedLinearModel)
    if not (learner.is_linear or has_log_link):
        return None
    member = model.ensemble.members[0]
    if not isinstance(member.features, Features) or (has_log_link and member.target is not None):
        return None
    if any(type(step) not in _KEEP_UNITS for step in member.features.leaves()):
        return None
    if model.labels and len(np.unique(member.learner.classes_)) != len(model.labels):
        return None
    scale: CoefficientScale = "log" if has_log_link else "target"
    weights = np.column_stack([np.ravel(member.learner.intercept_), np.atleast_2d(member.learner.coef_)])
    labels: list[Any] = [None]
    if model.labels:
        scale = "log_odds" if learner.has_probabilities else "score"
        weights, labels = _by_label(weights, model, scale)
    elif member.target is not None:
        if (function := member.target.name.removesuffix("_standard")) not in _SCALES:
            return None
        scale, weights = _SCALES[function], weights * member.target.scale_
        weights[:, 0] += member.target.mean_
    constant, *terms = _terms(member.features, weights, model)
    used = [term for term in terms if term.slopes.any()]
    return Coefficients(
        scale=scale,
        note=_note(model, scale, labels),
        count=len(used),
        terms=[
            _coefficient(term, label, float(term.slopes[output]), scale)
            for output, label in enumerate(labels)
            for term in [constant, *used[: max(1, MOST_TERMS // len(labels))]]
        ],
    )


def _by_label(weights: Floats, model: Model, scale: CoefficientScale) -> tuple[Floats, list[Label]]:
    """The weights [outputs, 1 + terms] of the positive label of two, or of each label against the first."""
    labels = model.labels or []
    if len(labels) == 2:
        return (-weights, labels[:1]) if model.description.positive_label == labels[0] else (weights, labels[1:])
    return (weights[1:] - weights[0], labels[1:]) if scale == "log_odds" else (weights, labels)


def _terms(features: Features, weights: Floats, model: Model) -> list[_Term]:
    """The intercept, and then each term in the order of the table's columns."""
    branches, *later = features.steps
    constant, slopes = weights[:, 0].copy(), np.zeros((len(branches.terms()), len(weights)))
    kept = next((step.kept_ for step in later if isinstance(step, BestTerms)), slice(None))
    if len(slopes):
        slopes[kept] = weights[:, 1:].T
    found, first = [], 0
    for chain in branches.steps:
        assert isinstance(chain, Chain)
        own = slopes[first : (first := first + len(chain.terms()))]
        for term, offset in (_levels if isinstance(chain.steps[-1], OneHot) else _numbers)(chain, own, model):
            found.append(term)
            constant += offset
    places = {name: place for place, name in enumerate(model.inputs)}
    return [_Term("(intercept)", None, constant), *sorted(found, key=lambda term: places[str(term.column)])]


def _numbers(chain: Chain, slopes: Floats, model: Model) -> Iterator[tuple[_Term, Floats]]:
    """Each term, with what the intercept gains by it."""
    a, b = np.ones(len(slopes)), np.zeros(len(slopes))
    for step in chain.steps:
        if isinstance(step, Standardise):
            a, b = a / step.scale_, (b - step.mean_) / step.scale_
        elif isinstance(step, MinMax):
            a, b = a * step.scale_, b * step.scale_ + step.min_
    for term, w, stretch, shift in zip(chain.terms(), slopes, a, b, strict=True):
        yield _Term(term.name, term.columns[0], w * stretch), w * shift


def _levels(chain: Chain, slopes: Floats, model: Model) -> Iterator[tuple[_Term, Floats]]:
    """Each one-hot term, with the intercept's gain. The reference is the commonest level, if possible of weight 0."""
    by_column: dict[str, list[_Term]] = {}
    for term, w in zip(chain.terms(), slopes, strict=True):
        column = term.columns[0]
        by_column.setdefault(column, []).append(_Term(term.name, column, w, term.name.removeprefix(f"{column} = ")))
    profiles = {column.name: column for column in model.description.input_columns}
    for column, terms in by_column.items():
        counts = {level.value: level.count for level in profiles[column].levels}
        base = max(terms, key=lambda term: (not term.slopes.any(), counts.get(str(term.level), 0)))
        for each in terms:
            yield replace(each, slopes=each.slopes - base.slopes, reference=base.level), base.slopes * (each is base)


@np.errstate(over="ignore")
def _coefficient(term: _Term, label: Label | None, value: float, scale: CoefficientScale) -> Coefficient:
    ratio = None if term.column is None else finite_or_none(np.exp(value))
    return Coefficient(
        term=term.name,
        column=term.column,
        level=term.level,
        reference=term.reference,
        label=label,
        coefficient=value + 0.0,
        odds_ratio=ratio if scale == "log_odds" else None,
        ratio=ratio if scale in ("log", "log1p") else None,
    )


def _note(model: Model, scale: CoefficientScale, labels: list[Any]) -> str:
    member = model.ensemble.members[0]
    unit = getattr(member.target, "unit_", 1)
    is_clipped = any(isinstance(step, Clip | WithinRange) for step in member.features.leaves())
    target, every = shown(model.target), model.labels or []
    of_label = f"{target} being {shown(labels[0])}" if len(labels) == 1 else "its label"
    measure = {
        "target": target,
        "log": f"the logarithm of {target}",
        "log1p": f"ln(1 + {target})" if unit == 1 else f"ln(1 + {target} / {unit:.10g})",
        "sqrt": f"the square root of {target}",
        "log_odds": f"the log-odds of {of_label}" + (f" against {shown(every[0])}" if len(every) > 2 else ""),
        "score": f"the score of {of_label}",
    }[scale]
    sentences = [
        f"A coefficient is the change in {measure} for one more unit of a number, or for a level in place of its "
        "reference, with the other columns unchanged.",
        "Any penalty has drawn them towards 0, and they have no confidence intervals.",
        "They hold before the probabilities are calibrated." * bool(model.recipe.calibrator),
        "They hold within each number's training range. Further out, the model stays level." * is_clipped,
    ]
    return " ".join(filter(None, sentences))
