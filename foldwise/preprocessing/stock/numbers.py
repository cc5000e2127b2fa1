"""Numbers: their gaps filled, scaled, and expanded into products or splines."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.preprocessing import MinMaxScaler, QuantileTransformer, SplineTransformer, StandardScaler

from foldwise.arrays import Ints
from foldwise.learners import Learner, Parameter
from foldwise.preprocessing.parsing import number_parser
from foldwise.preprocessing.stock.polynomial import TRANSFORM_PARAMETERS, WITH_DEGREE, Transform, stated_degree
from foldwise.preprocessing.stock.step import (
    Branch,
    FeatureShape,
    NamedTransformers,
    Stage,
    Step,
    Term,
    Width,
    calling,
)
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params

_SPLINE_DEGREE = 2
_QUANTILES = 200
_MARGIN = 0.25  # Of the training range. Ordinary new rows pass its ends by a little.


class Numbers(Step):
    parameters = (
        *TRANSFORM_PARAMETERS,
        Parameter(
            "missing",
            "What stands for a missing number: the median, the median and a flag, or a gap that the learner takes.",
            "median",
            choices=("median", "indicator", "native"),
        ),
        Parameter(
            "distribution",
            "`normal` replaces each number by the normal quantile of its rank, which tames skew and outliers. "
            "`clipped` maps its training range to 0 to 1, and keeps new values within -0.25 and 1.25.",
            "original",
            choices=("original", "normal", "clipped"),
        ),
        Parameter(
            "splines",
            "Add splines of each number's rank, with this many knots, so that a linear learner can bend.",
            None,
            integer=(2, 50),
            choices=(None,),
        ),
    )

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        if not len(data.columns):
            return []
        names, transform = data.number_names, Transform.of(keys, len(data.columns))
        reshaping = {
            "original": [],
            "normal": [_ranks("normal", data.seed)],
            "clipped": [
                Stage.of("range", MinMaxScaler),
                Stage("clip", lambda rows: calling(np.clip, a_min=-_MARGIN, a_max=1 + _MARGIN)),
            ],
        }[keys["distribution"]]
        numbers = Branch(
            "numbers",
            names,
            lambda: parser_of_numbers(data, names) or _as_floats(keys),
            data.numbers_of,
            [*filling(keys, bool(len(data.incomplete))), *reshaping, *scaling(keys), *transform.stages()],
            lambda fitted: transform.named_terms(names),
            degrees=transform.degrees,
        )
        found = [numbers]
        if knots := keys["splines"]:
            splines = Stage.of("splines", SplineTransformer, n_knots=knots, degree=_SPLINE_DEGREE)
            parts = range(1, knots + _SPLINE_DEGREE)
            stages = [*filling(keys, bool(len(data.incomplete))), _ranks("uniform", data.seed), splines]
            terms = [Term(f"{name}: spline {part}", (name,)) for name in names for part in parts]
            found.append(replace(numbers, name="splines", stages=stages, terms=lambda fitted: terms, degrees=None))
        if keys["missing"] == "indicator" and (incomplete := data.kinds.incomplete):
            flag = Stage.of("flag", MissingIndicator, features="all")
            flags = [Term(f"{name} is missing", (name,)) for name in incomplete]
            found.append(some_numbers("gaps", data, incomplete, [flag], flags))
        return found

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        terms = Transform.of(keys, shape.numbers).terms
        terms += len(shape.kinds.incomplete) * (keys["missing"] == "indicator")
        splines = shape.numbers * (keys["splines"] + _SPLINE_DEGREE - 1) if keys["splines"] else 0
        ranked = shape.numbers * (bool(splines) + (keys["distribution"] == "normal"))
        seconds = 3e-8 * shape.numbers + 1e-8 * terms + 3e-8 * splines + 2e-7 * ranked
        return before + Width.dense(terms + splines, seconds, 1e-3 * ranked)

    def inactive(self, keys: Params) -> set[str]:
        return set() if keys["transform"] in WITH_DEGREE else {"degree"}

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        found = set() if shape.numbers else {"distribution", "splines"}
        # "native" still matters without gaps, since new rows may have them.
        return found | {"missing"} if keys["missing"] == "indicator" and not shape.kinds.incomplete else found

    def conflict(self, keys: Params, learner: Learner) -> str | None:
        if keys["missing"] != "native":
            return None
        if not learner.takes_gaps:
            return f'{learner.name} takes no gaps, so `missing` cannot be "native". Use "median" or "indicator".'
        if stated_degree(keys) > 1 or keys["splines"]:
            return 'products and splines of a gap have no value, so `missing` cannot be "native". Use "indicator".'
        return None


def filling(keys: Params, has_gaps: bool = True) -> list[Stage]:
    """The median in place of a missing value. Where the table has none, only g needs it, for new rows."""
    if keys["missing"] == "native":
        return []

    def imputer(rows: Ints | None) -> SimpleImputer:
        # On columns with no gaps the function finds the same medians, several times as fast.
        strategy = "median" if has_gaps or rows is None else np.median
        return SimpleImputer(strategy=strategy, keep_empty_features=True)

    return [Stage("impute", imputer, depends_on_rows=True, is_only_for_new_rows=not has_gaps)]


def scaling(keys: Params) -> list[Stage]:
    scale = Transform.of(keys, 1).scale
    if scale == "standard":
        return [Stage.of("scale", StandardScaler)]
    return [Stage.of("scale", MinMaxScaler, feature_range=(-1, 1))] if scale == "minmax" else []


def parser_of_numbers(data: TrainingData, names: list[str]) -> NamedTransformers:
    return [] if data.has_plain_parsers else number_parser([data.profiles[name] for name in names])


def some_numbers(branch: str, data: TrainingData, names: list[str], stages: list[Stage], terms: list[Term]) -> Branch:
    """A branch on some of the numbers."""
    places = {name: place for place, name in enumerate(data.number_names)}
    return Branch(
        branch,
        names,
        lambda: parser_of_numbers(data, names) or _as_floats(),
        lambda rows: np.column_stack([data.columns[places[name]][rows] for name in names]),
        stages,
        lambda fitted: terms,
    )


def _as_floats(keys: Params | None = None) -> NamedTransformers:
    """An imputer does this itself."""
    if keys is not None and keys["missing"] != "native":
        return []
    return [("floats", calling(pd.DataFrame, dtype=float)), ("array", calling(np.asarray))]


def _ranks(distribution: str, seed: int) -> Stage:
    return Stage.of(
        "ranks", QuantileTransformer, n_quantiles=_QUANTILES, output_distribution=distribution, random_state=seed
    )
