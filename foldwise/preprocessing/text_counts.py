"""How long a text is, and how many digits, capitals and signs it has. TF-IDF normalises all of that away."""

from foldwise.learners import Parameter
from foldwise.learners.parameters import FLAG
from foldwise.preprocessing.step import Branch, FeatureShape, Stage, Step, Width
from foldwise.preprocessing.transformers.numbers import OverMaximum
from foldwise.preprocessing.transformers.text import COUNTED, CharacterCounts
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params


class TextCounts(Step):
    monotone_keys = ("text_counts",)
    parameters = (
        Parameter(
            "text_counts",
            "With `text`, add the logarithm of each text's count of words, digits, capitals and signs.",
            False,
            choices=FLAG,
        ),
    )

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        used = data.kinds.texts if _applies(keys) else {}
        return [Branch.of(CharacterCounts([name]), [Stage.of(OverMaximum())], data) for name in used]

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        lengths = shape.kinds.texts.values() if _applies(keys) else ()
        terms = len(COUNTED) * len(lengths)
        return before + Width(terms, nonzeros=terms, parsing_seconds=3e-7 * sum(lengths) + 5e-6 * terms)

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        return set() if shape.kinds.texts else {"text_counts"}

    def inactive(self, keys: Params) -> set[str]:
        return {"text_counts"} if keys["text"] == "drop" else set()


def _applies(keys: Params) -> bool:
    return bool(keys["text_counts"]) and keys["text"] != "drop"
