"""Keep the terms with the highest F statistic, judged on training rows alone."""

from dataclasses import replace

from foldwise.learners import Learner, Parameter
from foldwise.preprocessing.step import FeatureShape, Stage, Step, Width
from foldwise.preprocessing.transformers.selection import BestTerms
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params


class SelectTerms(Step):
    monotone_keys = ("select",)
    parameters = (
        Parameter(
            "select",
            "Keep the k terms with the highest F statistic; all of them if there are fewer.",
            None,
            integer=(1, 10**7),
            choices=(None,),
        ),
    )

    def stages(self, keys: Params, data: TrainingData) -> list[Stage]:
        return [Stage.of(BestTerms(keys["select"], bool(data.target.classes)))] if keys["select"] else []

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        if not keys["select"]:
            return before
        share = min(1, keys["select"] / max(before.terms, 1))
        cost = Width(seconds=1e-8 * before.nonzeros, working_bytes=24 * max(before.nonzeros, before.levels))
        terms, levels = min(before.terms, keys["select"]), round(share * before.levels)
        return replace(before, terms=terms, levels=levels, nonzeros=min(before.nonzeros, terms)) + cost

    def conflict(self, keys: Params, learner: Learner) -> str | None:
        if keys["select"] and "native" in (keys["categories"], keys["missing"]):
            return (
                '"native" categories and missing values have no F statistic. Remove `select`, or encode them otherwise.'
            )
        return None
