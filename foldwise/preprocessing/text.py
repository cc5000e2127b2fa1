"""Free text as TF-IDF of word and character n-grams, or as their leading components."""

from math import sqrt
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.pipeline import FeatureUnion, Pipeline

from foldwise.arrays import Ints
from foldwise.learners import Learner, Parameter
from foldwise.preprocessing.parsing import as_text
from foldwise.preprocessing.step import (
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
}
_NGRAMS_A_CHARACTER = {"words": 0.4, "characters": 2.7}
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
        Parameter("text_components", "The most components that `svd` keeps of each text.", 30, integer=(1, 1_000)),
    )

    def branches(self, keys: Params, data: TrainingData) -> list[Branch]:
        used = {} if keys["text"] == "drop" else data.kinds.texts
        return [_branch(f"text_{number}", name, keys, data) for number, name in enumerate(used)]

    def column_types(self, keys: Params) -> set[ColumnType]:
        return {"text"} if keys["text"] != "drop" else set()

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        for length in () if keys["text"] == "drop" else shape.kinds.texts.values():
            ngrams = length * sum(_NGRAMS_A_CHARACTER[kind] for kind in _kinds(keys))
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
        return {"drop": {"ngrams", "text_components"}, "tfidf": {"text_components"}}.get(keys["text"], set())

    def conflict(self, keys: Params, learner: Learner) -> str | None:
        if keys["text"] != "tfidf":
            return None
        if not learner.takes_sparse:
            return f'{learner.name} takes no sparse terms, so `text` cannot be "tfidf". Use "svd".'
        if "native" in (keys["categories"], keys["missing"]):
            return 'sparse terms cannot stand beside "native" categories or gaps. Use "text": "svd".'
        return None


def _kinds(keys: Params) -> list[str]:
    return list(_NGRAMS) if keys["ngrams"] == "both" else [keys["ngrams"]]


def _branch(branch: str, name: str, keys: Params, data: TrainingData) -> Branch:
    # An n-gram of a single row teaches nothing, and in a large table rare ones would make most of the vocabulary.
    least = 1 if len(data) < _FEW_ROWS else max(2, len(data) // _ROWS_A_COUNT)
    settings = {kind: {**_NGRAMS[kind], "min_df": least} for kind in _kinds(keys)}

    def texts() -> Any:
        return Pipeline(as_documents()).fit_transform(data.frame({name}))

    def vectorizers(rows: Ints | None) -> FeatureUnion:
        return FeatureUnion([(kind, TfidfVectorizer(**own, sublinear_tf=True)) for kind, own in settings.items()])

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
            return [Term(f"{name}: component {k}", (name,)) for k in range(1, len(fitted["svd"].components_) + 1)]
        return [
            Term(f"{name}: “{gram.partition('__')[2]}”", (name,)) for gram in fitted["tfidf"].get_feature_names_out()
        ]

    stages = [Stage("tfidf", vectorizers, keys["ngrams"], from_counts)]
    if keys["text"] == "svd":
        stages.append(Stage("svd", components, keys["text_components"]))
    return Branch(branch, [name], as_documents, lambda rows: texts()[rows], stages, terms)


def as_documents() -> NamedTransformers:
    return [*as_text(""), ("documents", calling(np.reshape, shape=-1))]
