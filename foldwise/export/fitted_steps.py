"""What g does to a row before its learner, read off the fitted Pipeline for the formats that are not scikit-learn's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.ensemble import VotingClassifier
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, PolynomialFeatures, StandardScaler

from foldwise.arrays import Floats
from foldwise.learners import Estimator, learner_of
from foldwise.model.final import FinalModel
from foldwise.preprocessing.parsing import level_spellings, missing_level

if TYPE_CHECKING:
    from foldwise.planning.job_data import JobData

Factors = tuple[tuple[int, int], ...]
"""Of one term: each is a number's place and a degree, in the numbers' order."""

# These formats take numbers as numbers, so they pass over the step that parses them.
_NUMBER_STEPS = {"parse", "impute", "scale", "products", "terms", "legendre", "flatten", "factors"}


@dataclass(frozen=True)
class Indicator:
    """One one-hot term."""

    levels: list[str | None]
    """Those for which it is 1: one, or all the rarest. None is missing."""
    spellings: list[str]
    """The other texts that stand for them, such as `true` and `1.0` for `True`."""


@dataclass(frozen=True)
class FittedSteps:
    """z is the terms, and then each category's indicators."""

    numbers: list[str]
    medians: Floats
    scaler: StandardScaler | MinMaxScaler | None
    legendre: bool
    terms: list[Factors]
    categories: dict[str, list[Indicator]]

    @classmethod
    def of(cls, job_data: "JobData", g: FinalModel) -> "FittedSteps":
        """g must have no `other_step`."""
        branches = _branches(g)
        steps, numbers = branches.get("numbers", ({}, []))
        encoding, categories = branches.get("categories", ({}, []))
        return cls(
            numbers=numbers,
            medians=steps["impute"].statistics_ if numbers else np.empty(0),
            scaler=steps.get("scale"),
            legendre="legendre" in steps,
            terms=_terms(steps, len(numbers)),
            categories=_categories(job_data, encoding["one_hot"], categories) if categories else {},
        )


def other_step(g: FinalModel) -> str | None:
    """The name of a step of a plain g that `FittedSteps` cannot describe."""
    others = [name for name, _ in g.pipeline.steps if name not in ("columns", "learner")]
    for branch, (steps, _) in _branches(g).items():
        if branch == "numbers":
            others += [name for name in steps if name not in _NUMBER_STEPS] if "impute" in steps else ["missing"]
        elif branch != "categories" or "one_hot" not in steps:
            others.append(branch)
    return next(iter(others), None)


def bare_estimator(g: FinalModel) -> Estimator:
    """A plain g's learner, without the wrapper that gives it labels such as 0.5."""
    last = g.pipeline[-1]
    is_wrapped = isinstance(last, VotingClassifier) and list(last.named_estimators_) == ["codes"]
    return last.estimators_[0].estimator if is_wrapped else last


def is_linear(g: FinalModel) -> bool:
    return learner_of(g.recipe.members[0].params).is_linear


def _branches(g: FinalModel) -> dict[str, tuple[dict[str, Any], list[str]]]:
    """Each branch's steps and columns."""
    fitted = g.pipeline["columns"].transformers_ if "columns" in g.pipeline.named_steps else []
    return {name: (dict(part.steps), list(columns)) for name, part, columns in fitted if name != "remainder"}


def _terms(steps: dict[str, Any], numbers: int) -> list[Factors]:
    if "legendre" in steps:
        orders = steps["legendre"].kw_args["deg"] + 1
        entries = steps["factors"].kw_args["indices"].tolist()
        return [tuple(divmod(entry, orders) for entry in term if entry) for term in entries]
    kept = steps["terms"].kw_args["indices"] if "terms" in steps else None
    if not isinstance(products := steps.get("products"), PolynomialFeatures):
        return [((number, 1),) for number in range(numbers if kept is None else len(kept))]
    powers = products.powers_ if kept is None else products.powers_[kept]
    return [tuple((int(number), int(term[number])) for number in np.flatnonzero(term)) for term in powers]


def _categories(job_data: "JobData", encoder: OneHotEncoder, names: list[str]) -> dict[str, list[Indicator]]:
    data = job_data.training_data
    missing = missing_level(levels := [data.levels_of(name) for name in names])
    merged = getattr(encoder, "infrequent_categories_", [None] * len(names))
    found = {}
    for name, own, seen, rare in zip(names, levels, encoder.categories_, merged, strict=True):
        rarest = [] if rare is None else list(rare)
        apart = set(rarest)
        groups = [[level] for level in seen if level not in apart] + [rarest] * bool(rarest)
        found[name] = _indicators(groups, level_spellings(data.profiles[name], own, missing), missing)
    return found


def _indicators(groups: list[list[str]], spellings: dict[str, str], missing: str) -> list[Indicator]:
    indicators = [Indicator([None if level == missing else level for level in group], []) for group in groups]
    by_level = {level: indicator for group, indicator in zip(groups, indicators, strict=True) for level in group}
    for text, level in spellings.items():
        if text != level and (indicator := by_level.get(level)):
            if text == missing:
                indicator.levels.append(None)
            else:
                indicator.spellings.append(text)
    return indicators
