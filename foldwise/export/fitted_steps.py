"""What g does to a row before its learner, read off the fitted Pipeline for the formats that are not scikit-learn's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, PolynomialFeatures, StandardScaler

from foldwise.arrays import Floats

Term = tuple[tuple[int, int], ...]
"""Its factors, each a number's place and a degree, in the numbers' order."""
Indicator = tuple[str | None, ...]
"""The levels for which it is 1: one, or all the rarest. None is missing."""


@dataclass(frozen=True)
class FittedSteps:
    """z is the terms, and then each category's indicators."""

    numbers: list[str]
    medians: Floats
    scaler: StandardScaler | MinMaxScaler | None
    legendre: bool
    terms: list[Term]
    categories: dict[str, list[Indicator]]

    @classmethod
    def of(cls, model: Pipeline) -> "FittedSteps":
        fitted = model["columns"].transformers_ if "columns" in model.named_steps else []
        parts = {name: (part, list(columns)) for name, part, columns in fitted}
        pipeline, numbers = parts.get("numbers", ({}, []))
        steps = dict(pipeline.steps) if numbers else {}
        imputer = _step(steps, SimpleImputer)
        encoder, categories = parts.get("categories", ({}, []))
        return cls(
            numbers=numbers,
            medians=imputer.statistics_ if imputer else np.empty(0),
            scaler=_step(steps, StandardScaler | MinMaxScaler),
            legendre="legendre" in steps,
            terms=_terms(steps, len(numbers)),
            categories={name: _indicators(encoder["one_hot"], place) for place, name in enumerate(categories)},
        )


def _step(steps: dict[str, Any], kind: Any) -> Any:
    return next((step for step in steps.values() if isinstance(step, kind)), None)


def _terms(steps: dict[str, Any], numbers: int) -> list[Term]:
    if "legendre" in steps:
        orders = steps["legendre"].kw_args["deg"] + 1
        entries = steps["factors"].kw_args["indices"].tolist()
        return [tuple(divmod(entry, orders) for entry in term if entry) for term in entries]
    kept = steps["terms"].kw_args["indices"] if "terms" in steps else None
    if (products := _step(steps, PolynomialFeatures)) is None:
        return [((number, 1),) for number in range(numbers if kept is None else len(kept))]
    powers = products.powers_ if kept is None else products.powers_[kept]
    return [tuple((int(number), int(term[number])) for number in np.flatnonzero(term)) for term in powers]


def _indicators(encoder: OneHotEncoder, place: int) -> list[Indicator]:
    def levels(values: Any) -> Indicator:
        return tuple(None if pd.isna(value) else str(value) for value in values)

    merged = getattr(encoder, "infrequent_categories_", None)
    rare = levels(merged[place]) if merged and merged[place] is not None else ()
    apart = set(rare)
    return [(level,) for level in levels(encoder.categories_[place]) if level not in apart] + ([rare] if rare else [])
