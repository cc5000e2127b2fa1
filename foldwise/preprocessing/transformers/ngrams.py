"""Counts of a text's n-grams, and the choice of those that make the vocabulary."""

import json
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count, repeat
from typing import Any, Self

import numpy as np
from scipy import sparse

from .base import Graph, Ints, Retained, Term, Transformer
from .characters import Characters, ngram_counts
from .matrix import Matrix
from .spelling import MANY_ROWS, cutter, without_identifiers

_LABELS = {"words": ":", "characters": ": the characters", "shapes": "'s shape:"}
_NAMES = {"words": "word n-grams", "characters": "character n-grams", "shapes": "n-grams of shapes"}


@dataclass(frozen=True)
class Tally:
    """The n-grams of some texts. Splits choose their vocabularies from one tally, so a text is cut only once."""

    ngrams: Any
    """In sorted order."""
    counts: Any  # [texts, n-grams]
    private: Any
    """Not zero where a text has the n-gram only inside long numbers and addresses. [texts, n-grams]"""

    def of_rows(self, rows: Ints) -> "Tally":
        return Tally(self.ngrams, self.counts[rows], self.private[rows])


class NGrams(Transformer):
    """The count of each n-gram that `least` training rows have. `kind` is "words", "characters" or "shapes"."""

    def __init__(self, kind: str, least: int = 1, is_legacy: bool = False, keeps_identifiers: bool = False) -> None:
        self.kind, self.least, self.is_legacy, self.keeps_identifiers = kind, least, is_legacy, keeps_identifiers

    def __getstate__(self) -> dict[str, Any]:
        """The state with the vocabulary as one string. skops takes half a millisecond for each entry of a dict."""
        state = dict(super().__getstate__())
        if "vocabulary_" in state:
            state["ngrams"] = json.dumps(list(state.pop("vocabulary_")), ensure_ascii=False)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({name: value for name, value in state.items() if name != "ngrams"})
        if "ngrams" in state:
            self.vocabulary_: dict[str, int] = dict(zip(json.loads(state["ngrams"]), count()))

    def fit(self, x: list[str], y: Any = None) -> Self:
        self.fit_transform(x)
        return self

    def fit_transform(self, x: list[str], y: Any = None) -> Any:
        tally = self.tally(x)
        return tally.counts[:, self.choose(tally, np.arange(len(x)))]

    def transform(self, x: list[str]) -> Any:
        # Explaining a model sends it each text many times over.
        places = defaultdict[str, int](count().__next__)
        rows = [places[text] for text in x]
        counts = self._count(places, lambda ngrams: _known(ngrams, self.vocabulary_))
        return counts if len(places) == len(x) else counts[rows]

    def tally(self, texts: list[str]) -> Tally:
        cut, places = cutter(self.kind, self.is_legacy), defaultdict[str, int](count().__next__)
        counts = self._count(texts, lambda ngrams: _all(ngrams, places))
        ngrams, frequent = np.array(list(places), object), np.flatnonzero(counts.getnnz(axis=0) >= self.least)
        kept = np.array(sorted(frequent.tolist(), key=list(places).__getitem__), np.intp)

        def private(text: str) -> set[str]:
            public = text if self.is_legacy or self.kind == "shapes" else without_identifiers(text)
            return set() if public == text else set(cut(text)).difference(cut(public))

        hidden = _known(map(private, texts), places)
        return Tally(ngrams[kept], counts[:, kept].sorted_indices(), hidden[:, kept])

    def choose(self, tally: Tally, rows: Ints) -> Ints:
        """Fit to some of the tally's texts. The result is the place in the tally of each n-gram that is kept."""
        having = tally.counts[rows].getnnz(axis=0)
        openly = having if self.keeps_identifiers else having - tally.private[rows].getnnz(axis=0)
        kept = np.flatnonzero((openly >= self.least) | (having >= max(self.least, MANY_ROWS)))
        self.vocabulary_ = dict(zip(tally.ngrams[kept].tolist(), range(len(kept)), strict=True))
        return kept

    def terms(self, given: Sequence[Term] = ()) -> list[Term]:
        return [given[0].renamed(f"{_LABELS[self.kind]} “{ngram}”") for ngram in self.vocabulary_]

    def retained(self, given: Sequence[Term] = ()) -> list[Retained]:
        return [Retained(given[0].columns[0], _NAMES[self.kind], len(self.vocabulary_))]

    def to_onnx(self, graph: Graph, x: Characters) -> Matrix:
        if self.is_legacy:
            raise NotImplementedError("its text was cut into n-grams by the rules of an earlier release")
        return ngram_counts(x, self.kind, self.vocabulary_)

    def _count(self, texts: Iterable[str], counted: Callable[[Iterable[Iterable[str]]], Any]) -> Any:
        """`counted` of the texts' n-grams."""
        cut = cutter(self.kind, self.is_legacy)
        if self.kind != "characters":
            return counted(map(cut, texts))
        # These n-grams lie within words, so each distinct word is cut once.
        words = defaultdict[str, int](count().__next__)
        counts = _all(map(str.split, texts), words) @ counted(map(cut, words))
        counts.sort_indices()
        return counts


def _all(texts: Iterable[Iterable[str]], places: defaultdict[str, int]) -> Any:
    """Counts, in which a new n-gram gets the next place."""
    return _counted(texts, lambda ngrams: map(places.__getitem__, ngrams), lambda: len(places))


def _known(texts: Iterable[Iterable[str]], vocabulary: dict[str, int]) -> Any:
    return _counted(texts, lambda ngrams: map(vocabulary.get, ngrams, repeat(-1)), lambda: len(vocabulary))


def _counted(
    texts: Iterable[Iterable[str]], places_of: Callable[[Iterable[str]], Iterable[int]], width: Callable[[], int]
) -> Any:
    """A sparse matrix [texts, width] of counts. An n-gram whose place is -1 is left out."""
    flat, ends = array("i"), [0]
    for ngrams in texts:
        flat.fromlist(list(places_of(ngrams)))
        ends.append(len(flat))
    places = np.frombuffer(flat, np.intc)
    unknown = np.flatnonzero(places < 0)
    places = np.delete(places, unknown)
    starts = ends - unknown.searchsorted(ends)
    counts = sparse.csr_matrix((np.ones(len(places), np.intc), places, starts), (len(ends) - 1, width()))
    counts.sum_duplicates()
    return counts
