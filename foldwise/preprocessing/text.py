"""Free text as TF-IDF of n-grams of words, characters and shapes, as their leading components, or as embeddings."""

from itertools import product
from math import sqrt

import numpy as np

from foldwise.learners import Learner, Parameter
from foldwise.learners.parameters import FLAG
from foldwise.numerics.arrays import Ints
from foldwise.preprocessing.step import Branch, FeatureShape, Sides, Stage, Step, Width, each_side
from foldwise.preprocessing.transformers import Chain, Transformer
from foldwise.preprocessing.transformers.compose import SideBySide, side_by_side
from foldwise.preprocessing.transformers.embeddings import SentenceEmbeddings, TextColumns
from foldwise.preprocessing.transformers.ngrams import NGrams, Tally
from foldwise.preprocessing.transformers.text import Components, TextColumn, TfIdf
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params
from foldwise.schemas.datasets import ColumnType

# Shapes repeat within a text, so it has few distinct ones.
_NGRAMS_A_CHARACTER = {"words": 0.4, "characters": 2.7, "shapes": 1.5}
_FEW_ROWS = 300
_ROWS_A_COUNT = 10_000


class Text(Step):
    monotone_keys = ("text", "ngrams", "text_shapes", "text_components")
    parameters = (
        Parameter(
            "text",
            "`tfidf` uses free text as sparse n-grams, and `svd` as their leading components, which any learner takes. "
            "`embeddings` is a pretrained sentence encoder's vector, and needs the extra `embeddings`. "
            "A job uses `tfidf` or `svd` unless the block says `drop`.",
            "drop",
            choices=("drop", "svd", "tfidf", "embeddings"),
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
        if used and uses_embeddings(keys):
            return [_embedded_branch(list(used), data)]
        return [_branch(name, kinds, keys, data) for kinds in _kinds_by_form(keys) for name in used]

    def column_types(self, keys: Params) -> set[ColumnType]:
        return {"text"} if keys["text"] != "drop" else set()

    def width(self, keys: Params, shape: FeatureShape, before: Width) -> Width:
        lengths = () if keys["text"] == "drop" else shape.kinds.texts.values()
        if uses_embeddings(keys):
            terms = len(lengths) * (shape.kinds.encoder.width if shape.kinds.encoder else 0)
            return before + Width.dense(terms, 2e-9 * terms)
        for kinds, length in product(_kinds_by_form(keys), lengths):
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
        unused = {"svd": set(), "tfidf": {"text_components"}}
        return unused.get(keys["text"], {"ngrams", "text_shapes", "text_components"})

    def inactive_on(self, keys: Params, shape: FeatureShape) -> set[str]:
        return set() if shape.kinds.texts else {key.name for key in self.parameters}

    def conflict(self, keys: Params, learner: Learner) -> str | None:
        if keys["text"] != "tfidf":
            return None
        if not learner.takes_sparse:
            return f'{learner.name} takes no sparse terms, so `text` cannot be "tfidf". Use "svd".'
        if "native" in (keys["categories"], keys["missing"]):
            return 'sparse terms cannot stand beside "native" categories or missing values. Use "text": "svd".'
        return None


def uses_embeddings(params: Params) -> bool:
    return params.get("text") == "embeddings"


def _embedded_branch(names: list[str], data: TrainingData) -> Branch:
    """One branch for all columns, so that a model holds the encoder once."""
    vectors, table_rows, reader = data.text_vectors, data.table_rows, TextColumns(names)
    assert vectors is not None
    assert table_rows is not None

    def encoder(rows: Ints) -> Transformer:
        return SentenceEmbeddings(vectors.file, vectors.encoder.name, vectors.encoder.width, len(names))

    def looked_up(train: Ints, validation: Ints) -> tuple[Transformer, Sides]:
        sides = each_side(lambda rows: np.hstack([vectors.of(name, table_rows[rows]) for name in names]))
        return encoder(train), sides(train, validation)

    stage = Stage("embeddings", encoder, looked_up, is_shared=False)
    return Branch(reader, [stage], each_side(lambda rows: reader.transform(data.typed(names, rows))))


def _kinds_by_form(keys: Params) -> list[tuple[str, ...]]:
    """The kinds of n-gram to take from a text as it is written, and from its shape."""
    written = ("words", "characters") if keys["ngrams"] == "both" else (keys["ngrams"],)
    return [written, ("shapes",)] if keys["text_shapes"] else [written]


def _branch(name: str, kinds: tuple[str, ...], keys: Params, data: TrainingData) -> Branch:
    reader = TextColumn([name])
    # An n-gram of a single row teaches nothing, and in a large table rare ones would make most of the vocabulary.
    least = 1 if len(data) < _FEW_ROWS else max(2, len(data) // _ROWS_A_COUNT)
    keeps = keys["rare_identifiers"] == "keep"

    def texts(rows: Ints | None = None) -> list[str]:
        return reader.transform(data.typed([name], rows))

    def parts() -> list[tuple[NGrams, TfIdf]]:
        return [(NGrams(kind, least, data.kinds.has_legacy_rules, keeps), TfIdf()) for kind in kinds]

    def joined(pairs: list[tuple[NGrams, TfIdf]]) -> Transformer:
        return SideBySide([Chain(list(pair)) for pair in pairs], is_sparse=True)

    def tally_of(ngrams: NGrams) -> Tally:
        found: Tally = data.remembered((Tally, ngrams.kind, name), lambda: ngrams.tally(texts()))
        return found

    def from_tallies(train: Ints, validation: Ints) -> tuple[Transformer, Sides]:
        trained, held = [], []
        for ngrams, weighting in (pairs := parts()):
            tally = tally_of(ngrams)
            kept = ngrams.choose(tally, train)
            trained.append(weighting.fit_transform(tally.counts[train][:, kept]))
            held.append(weighting.transform(tally.counts[validation][:, kept]))
        return joined(pairs), (side_by_side(trained, is_sparse=True), side_by_side(held, is_sparse=True))

    stages = [Stage((kinds, keeps), lambda rows: joined(parts()), from_tallies)]
    if keys["text"] == "svd":
        label = f"{name}'s shape" if "shapes" in kinds else name
        stages.append(Stage.of(Components(keys["text_components"], label, data.seed)))
    return Branch(reader, stages, each_side(texts))
