"""Free text as TF-IDF of n-grams of words, characters and shapes, or as their leading components."""

from itertools import product
from math import sqrt
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.pipeline import FeatureUnion, Pipeline

from foldwise.arrays import Ints
from foldwise.learners import Learner, Parameter
from foldwise.learners.parameters import FLAG
from foldwise.preprocessing.parsing import as_text
from foldwise.preprocessing.stock.step import (
    Branch,
    FeatureShape,
    NamedTransformers,
    Sides,
    Stage,
    Step,
    Term,
    Width,
    calling,
)
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params
from foldwise.schemas.datasets import ColumnType

_NGRAMS: dict[str, Params] = {
    "words": {"analyzer": "word", "ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"},
    "characters": {"analyzer": "char_wb", "ngram_range": (2, 4)},
    "shapes": {"analyzer": "char", "ngram_range": (1, 5), "lowercase": False},
}
# Shapes repeat within a text, so it has few distinct ones.
_NGRAMS_A_CHARACTER = {"words": 0.4, "characters": 2.7, "shapes": 1.5}
# A table for `str.translate` that covers the Latin, Greek and Cyrillic letters.
_SHAPE_OF = "".join(
    "A" if sign.isupper() else "a" if sign.islower() else "0" if sign.isdigit() else sign
    for sign in map(chr, range(0x530))
)
_FEW_ROWS = 300
_ROWS_A_COUNT = 10_000
_FEWEST_TERMS = 2
"""What `TruncatedSVD` needs. A fold with fewer n-grams gets terms of zeros."""


class Text(Step):
    parameters = (
        Parameter(
            "text",
            "`tfidf` uses free text as sparse n-grams, and `svd` as their leading components, which any learner takes.",
            "drop",
            choices=("drop", "svd", "tfidf"),
        ),
        Parameter(
            "ngrams",
            "Which n-grams: one or two words, two to four characters within a word, or both.",
            "both",
            choices=("words", "characters", "both"),
        ),
        Parameter(
            "text_shapes",
            "Also use n-grams of the text's shape, in which `Call 0871` reads `Aaaa 0000`.",
            False,
            choices=FLAG,
        ),
        Parameter("text_components", "The most components that `svd` keeps of each text.", 30, integer=(1, 1_000)),
    )

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        used = {} if keys["text"] == "drop" else data.kinds.texts
        return [
            _branch(f"{form}_{number}", name, kinds, keys, data)
            for form, kinds in _kinds_by_form(keys).items()
            for number, name in enumerate(used)
        ]

    def column_types(self, keys: Params) -> set[ColumnType]:
        return {"text"} if keys["text"] != "drop" else set()

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        lengths = () if keys["text"] == "drop" else shape.kinds.texts.values()
        for kinds, length in product(_kinds_by_form(keys).values(), lengths):
            ngrams = length * sum(_NGRAMS_A_CHARACTER[kind] for kind in kinds)
            vocabulary = round(min(30 * sqrt(ngrams * shape.rows), ngrams * shape.rows / 2)) + 1  # Heaps' law.
            before += Width(
                seconds=1e-7 * ngrams, fixed_seconds=1e-2, parsing_seconds=1.3e-6 * ngrams, working_bytes=50 * ngrams
            )
            if keys["text"] == "tfidf":
                before += Width(vocabulary, nonzeros=ngrams)
            else:
                kept = keys["text_components"]
                before += Width.dense(kept, 4e-9 * ngrams * (kept + 10), 1e-7 * vocabulary * (kept + 10))
        return before

    def is_sparse(self, keys: Params, shape: FeatureShape, learner: Learner) -> bool:
        return keys["text"] == "tfidf" and bool(shape.kinds.texts)

    def inactive(self, keys: Params) -> set[str]:
        unused = {"drop": {"ngrams", "text_shapes", "text_components"}, "tfidf": {"text_components"}}
        return unused.get(keys["text"], set())

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        return set() if shape.kinds.texts else {key.name for key in self.parameters}

    def conflict(self, keys: Params, learner: Learner) -> str | None:
        if keys["text"] != "tfidf":
            return None
        if not learner.takes_sparse:
            return f'{learner.name} takes no sparse terms, so `text` cannot be "tfidf". Use "svd".'
        if "native" in (keys["categories"], keys["missing"]):
            return 'sparse terms cannot stand beside "native" categories or gaps. Use "text": "svd".'
        return None


def _kinds_by_form(keys: Params) -> dict[str, tuple[str, ...]]:
    """The kinds of n-gram to take from a text as it is written, and from its shape."""
    written = ("words", "characters") if keys["ngrams"] == "both" else (keys["ngrams"],)
    return {"text": written, **({"shape": ("shapes",)} if keys["text_shapes"] else {})}


def _branch(branch: str, name: str, kinds: tuple[str, ...], keys: Params, data: TrainingData) -> Branch:
    parser, label = (_as_shapes, f"{name}'s shape") if "shapes" in kinds else (as_documents, name)
    # An n-gram of a single row teaches nothing, and in a large table rare ones would make most of the vocabulary.
    least = 1 if len(data) < _FEW_ROWS else max(2, len(data) // _ROWS_A_COUNT)
    settings = {kind: {**_NGRAMS[kind], "min_df": least} for kind in kinds}

    def texts() -> Any:
        return Pipeline(parser()).fit_transform(data.frame({name}))

    def vectorizers(rows: Ints | None) -> FeatureUnion:
        return FeatureUnion([(kind, _tfidf(own)) for kind, own in settings.items()])

    def counts(kind: str) -> Any:
        """Text is cut into n-grams once. [rows, n-grams]"""
        return data.remembered((kind, name), lambda: CountVectorizer(**settings[kind]).fit_transform(texts()))

    def vocabulary(kind: str, rows: Ints | None) -> Ints:
        """The n-grams that a vectorizer of these rows alone would keep."""
        return np.flatnonzero((counts(kind) if rows is None else counts(kind)[rows]).getnnz(axis=0) >= least)

    def from_counts(train: Ints, validation: Ints) -> Sides:
        sides: list[tuple[Any, ...]] = []
        for kind in settings:
            if len(kept := vocabulary(kind, train)):
                weighting = TfidfTransformer(sublinear_tf=True)
                fitted = weighting.fit_transform(counts(kind)[train][:, kept])
                sides.append((fitted, weighting.transform(counts(kind)[validation][:, kept])))
        if sum(fitted.shape[1] for fitted, _ in sides) < _FEWEST_TERMS:  # As in the early rows of a time series.
            sides.append(tuple(sparse.csr_matrix((len(rows), _FEWEST_TERMS)) for rows in (train, validation)))
        trained, held = (sparse.hstack(side, "csr") for side in zip(*sides, strict=True))
        return trained, held

    def components(rows: Ints | None) -> TruncatedSVD:
        ngrams = sum(len(vocabulary(kind, rows)) for kind in settings)
        return TruncatedSVD(max(1, min(keys["text_components"], ngrams)), n_iter=2, random_state=data.seed)

    def terms(fitted: Pipeline) -> list[Term]:
        if keys["text"] == "svd":
            return [Term(f"{label}: component {k}", (name,)) for k in range(1, len(fitted["svd"].components_) + 1)]
        return [
            Term(f"{label}: “{gram.partition('__')[2]}”", (name,)) for gram in fitted["tfidf"].get_feature_names_out()
        ]

    stages = [Stage("tfidf", vectorizers, kinds, from_counts)]
    if keys["text"] == "svd":
        stages.append(Stage("svd", components, keys["text_components"]))
    return Branch(branch, [name], parser, lambda rows: texts()[rows], stages, terms)


def _tfidf(settings: Params) -> Pipeline:
    """Apart, the two sum a row's norm in the order of its terms, as the folds do.

    `TfidfVectorizer` sums a training row in another order, and the last bit that this changes can move a tree's split.
    """
    return Pipeline([("counts", CountVectorizer(**settings)), ("weights", TfidfTransformer(sublinear_tf=True))])


def as_documents() -> NamedTransformers:
    return [*as_text(""), ("documents", calling(np.reshape, shape=-1))]


def _as_shapes() -> NamedTransformers:
    return [
        *as_documents(),
        ("strings", calling(np.asarray, dtype="T")),
        ("shapes", calling(np.strings.translate, table=_SHAPE_OF)),
        ("shape_objects", calling(np.asarray, dtype=object)),
    ]
