"""Numbers: filled in where missing, scaled, and expanded into products or splines."""

from foldwise.learners import Learner, Parameter
from foldwise.preprocessing.polynomial import TRANSFORM_PARAMETERS, WITH_DEGREE, Transform, stated_degree
from foldwise.preprocessing.step import Branch, FeatureShape, Stage, Step, Width, each_side
from foldwise.preprocessing.transformers.numbers import (
    Clip,
    FillMedian,
    KeepMissing,
    MinMax,
    MissingFlags,
    NumberColumns,
    Standardise,
    WithinRange,
)
from foldwise.preprocessing.transformers.ranks import Ranks, Splines
from foldwise.preprocessing.transformers.rising_splines import RisingSplines
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params

_MARGIN = 0.25  # Of the training range. Ordinary new rows pass its ends by a little.


class Numbers(Step):
    monotone_keys = ("missing", "distribution", "splines", "extrapolation")
    parameters = (
        *TRANSFORM_PARAMETERS,
        Parameter(
            "missing",
            "What stands for a missing number: the median, the median and a flag, or nothing, if the learner takes it.",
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
        Parameter(
            "extrapolation",
            "`clip` moves a number or a date beyond the training rows' range to the nearer end of that range. "
            "`near` first widens the range by a quarter at each end.",
            "allow",
            choices=("allow", "near", "clip"),
        ),
    )

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        if not len(data.columns):
            return []
        reader, transform = NumberColumns(data.number_names), Transform.of(keys, len(data.columns))
        filled = filling(keys, bool(len(data.incomplete)))
        reshaping = {
            "original": [],
            "normal": [Stage.of(Ranks(is_normal=True, seed=data.seed))],
            "clipped": [Stage.of(MinMax()), Stage.of(Clip(-_MARGIN, 1 + _MARGIN))],
        }[keys["distribution"]]
        stages = [*filled, *clipping(keys), *reshaping, *scaling(keys), *transform.stages()]
        own = reader.columns[: transform.terms] if transform.degree == 1 else None
        found = [Branch(reader, stages, each_side(data.numbers_of), degrees=transform.degrees, rises_with=own)]
        if knots := keys["splines"]:
            is_rising = [name in data.kinds.monotone for name in reader.columns]
            splines = RisingSplines(knots, is_rising) if any(is_rising) else Splines(knots)
            stages = [*filled, Stage.of(Ranks(is_normal=False, seed=data.seed)), Stage.of(splines)]
            own = [name for name in reader.columns for _ in range(knots + 1)]
            found.append(Branch(reader, stages, each_side(data.numbers_of), rises_with=own))
        if keys["missing"] == "indicator" and (incomplete := data.kinds.incomplete):
            flagged = NumberColumns(incomplete)
            values = each_side(lambda rows: flagged.transform(data.typed(incomplete, rows)))
            found.append(Branch(flagged, [Stage.of(MissingFlags())], values, rises_with=[None] * len(incomplete)))
        return found

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        terms = Transform.of(keys, shape.numbers).terms
        terms += len(shape.kinds.incomplete) * (keys["missing"] == "indicator")
        splines = shape.numbers * (keys["splines"] + 1) if keys["splines"] else 0
        ranked = shape.numbers * (bool(splines) + (keys["distribution"] == "normal"))
        seconds = 3e-8 * shape.numbers + 1e-8 * terms + 3e-8 * splines + 2e-7 * ranked
        return before + Width.dense(terms + splines, seconds, 1e-3 * ranked)

    def inactive(self, keys: Params) -> set[str]:
        return set() if keys["transform"] in WITH_DEGREE else {"degree"}

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        found = set() if shape.numbers else {"distribution", "splines"}
        found |= set() if shape.numbers or shape.kinds.dates else {"extrapolation"}
        # "native" still matters where nothing is missing, since new rows may lack a value.
        return found | {"missing"} if keys["missing"] == "indicator" and not shape.kinds.incomplete else found

    def conflict(self, keys: Params, learner: Learner) -> str | None:
        if keys["missing"] != "native":
            return None
        if not learner.takes_gaps:
            return (
                f'{learner.name} takes no missing values, so `missing` cannot be "native". Use "median" or "indicator".'
            )
        if stated_degree(keys) > 1 or keys["splines"]:
            return 'products and splines need every number, so `missing` cannot be "native". Use "indicator".'
        return None


def filling(keys: Params, is_incomplete: bool = True) -> list[Stage]:
    """What is done to missing values. Where the table has none, only g needs it, for new rows."""
    filler = KeepMissing() if keys["missing"] == "native" else FillMedian()
    return [Stage.of(filler, is_only_for_new_rows=not is_incomplete)]


def clipping(keys: Params) -> list[Stage]:
    margin = {"allow": None, "near": _MARGIN, "clip": 0.0}[keys["extrapolation"]]
    return [] if margin is None else [Stage.of(WithinRange(margin))]


def scaling(keys: Params) -> list[Stage]:
    scalers = {"standard": [Stage.of(Standardise())], "minmax": [Stage.of(MinMax(-1))], "none": []}
    return scalers[Transform.of(keys, 1).scale]
