"""A linear model as plain JSON: its weights, and all that it takes to make its terms."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from foldwise.learners import learner_of
from foldwise.model import Model
from foldwise.model.assembly import is_plain
from foldwise.model.input_columns import fragile_columns, own_spellings
from foldwise.preprocessing.transformers.compose import NeverEmpty
from foldwise.preprocessing.transformers.encoders import OneHot
from foldwise.preprocessing.transformers.levels import LevelCodes
from foldwise.preprocessing.transformers.numbers import FillMedian, MinMax, NumberColumns, Standardise
from foldwise.preprocessing.transformers.products import Products, powers
from foldwise.tables import missing_codes

FORMAT_VERSION = 1
_STEPS = (NumberColumns, FillMedian, Standardise, MinMax, Products, LevelCodes, OneHot, NeverEmpty)


def why_no_weights(model: Model) -> str | None:
    if len(model.recipe.members) > 1:
        remedy = (
            "For the best candidate alone, pass `best_only` in Python or the API, or `--no-ensemble` to `foldwise run`."
        )
        return f"`json` holds one candidate, and the model is an ensemble. {remedy}"
    if not (learner := learner_of(model.recipe.members[0].params)).is_linear:
        return f"`json` holds the weights of a linear model alone, and this one is `{learner.name}`."
    if not is_plain(model.ensemble) or model.recipe.interval:
        return "`json` holds no threshold, calibration, interval or transform of the target, and the model has one."
    kinds = [type(step) for step in model.ensemble.members[0].features.leaves()]
    if others := [kind for kind in kinds if kind not in _STEPS or kinds.count(kind) > 1]:
        held = "medians, scaling, polynomial terms and one-hot levels"
        return f"`json` holds no steps but {held}, and the model has the step `{others[0].__name__}`."
    return None


def write_weights(model: Model, path: Path) -> None:
    member = model.ensemble.members[0]
    steps: dict[type, Any] = {type(step): step for step in member.features.leaves()}
    weights = iter(np.atleast_2d(member.learner.coef_).T.tolist())  # [terms and indicators, outputs]
    numbers, products = _numbers(model, steps), steps.get(Products)
    document = {
        "format": "foldwise.weights",
        "format_version": FORMAT_VERSION,
        "target": model.target,
        "labels": model.labels,
        "probabilities": model.has_probabilities,
        "fragile": fragile_columns(model.description.profile, model.inputs),
        "numbers": numbers,
        "basis": "legendre" if products and products.is_legendre else "power",
        "intercept": np.atleast_1d(member.learner.intercept_).astype(float).tolist(),
        "terms": [
            {
                "factors": [{"column": numbers[place]["column"], "degree": degree} for place, degree in term.items()],
                "weights": next(weights),
            }
            for term in powers(len(numbers), products.width if products else len(numbers))
        ],
        "indicators": [indicator | {"weights": next(weights)} for indicator in _indicators(model, steps)],
    }
    path.write_text(json.dumps(document, ensure_ascii=False, allow_nan=False, indent=1) + "\n", encoding="utf-8")


def _numbers(model: Model, steps: dict[type, Any]) -> list[dict[str, Any]]:
    """Every scaler is written as (x − center) / scale."""
    names = steps[NumberColumns].columns if NumberColumns in steps else []
    centers, scales = np.zeros(len(names)), np.ones(len(names))
    if scaler := steps.get(Standardise):
        centers, scales = scaler.mean_, scaler.scale_
    elif scaler := steps.get(MinMax):
        centers, scales = -scaler.min_ / scaler.scale_, 1 / scaler.scale_
    columns = {column.name: column for column in model.description.input_columns}
    return [
        {
            "column": name,
            "missing": list(missing_codes(columns[name], model.description.profile.reading)),
            "median": float(steps[FillMedian].medians_[place]),
            "center": float(centers[place]),
            "scale": float(scales[place]),
        }
        for place, name in enumerate(names)
    ]


def _indicators(model: Model, steps: dict[type, Any]) -> list[dict[str, Any]]:
    """One for each one-hot term, which is 1 for one level or for all the rarest."""
    if (reader := steps.get(LevelCodes)) is None:
        return []
    levels = {name: list(codes) for name, codes in zip(reader.columns, reader.codes_, strict=True)}
    variants: dict[tuple[str, str], list[str]] = {}
    for column in model.description.input_columns:
        for text, level in own_spellings(column, model.description.profile).items() if column.name in levels else ():
            variants.setdefault((column.name, level or ""), []).append(text)
    found = []
    for term, codes in steps[OneHot].groups(reader.terms()):
        own = [levels[term.name][code] for code in codes]
        spellings = [text for level in own for text in variants.get((term.name, level), ())]
        found.append(
            {"column": term.name, "levels": list(filter(None, own)), "spellings": spellings, "missing": "" in own}
        )
    return found
