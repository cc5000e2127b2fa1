"""How long a text is, and how many digits, capitals and signs it has. TF-IDF normalises all of that away."""

from typing import Any

from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import MaxAbsScaler

from foldwise.learners import Parameter
from foldwise.learners.parameters import FLAG
from foldwise.preprocessing.stock.step import Branch, FeatureShape, NamedTransformers, Stage, Step, Term, Width
from foldwise.preprocessing.stock.text import as_documents
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params

_PATTERNS = {"words": r"\S+", "digits": r"\d", "capitals": r"[A-ZÀ-ÞА-Я]", "signs": r"[^\w\s]"}


class TextCounts(Step):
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
        return [_branch(f"counts_{number}", name, data) for number, name in enumerate(used)]

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        lengths = shape.kinds.texts.values() if _applies(keys) else ()
        terms = len(_PATTERNS) * len(lengths)
        return before + Width(terms, nonzeros=terms, parsing_seconds=3e-7 * sum(lengths) + 5e-6 * terms)

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        return set() if shape.kinds.texts else {"text_counts"}

    def inactive(self, keys: Params) -> set[str]:
        return {"text_counts"} if keys["text"] == "drop" else set()


def _applies(keys: Params) -> bool:
    return bool(keys["text_counts"]) and keys["text"] != "drop"


def _branch(branch: str, name: str, data: TrainingData) -> Branch:
    def values() -> Any:
        return Pipeline(_counting()).fit_transform(data.frame({name}))

    return Branch(
        branch,
        [name],
        _counting,
        lambda rows: data.remembered(("counts", name), values)[rows],
        [Stage.of("scale", MaxAbsScaler)],
        lambda fitted: [Term(f"{name}: its {counted}", (name,)) for counted in _PATTERNS],
    )


def _counting() -> NamedTransformers:
    """Hashed into a single column, a pattern's matches are counted."""
    settings = {"n_features": 1, "norm": None, "alternate_sign": False, "lowercase": False}
    counters = [(name, HashingVectorizer(token_pattern=pattern, **settings)) for name, pattern in _PATTERNS.items()]
    logarithm = TfidfTransformer(norm=None, use_idf=False, sublinear_tf=True)
    return [*as_documents(), ("counts", FeatureUnion(counters)), ("logarithm", logarithm)]
