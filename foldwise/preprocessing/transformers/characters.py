"""Text in an ONNX graph: one stream of characters, in which n-grams are found with whole numbers.

ONNX's own operators do not serve. `StringNormalizer` needs a locale and knows another lower case than Python's, and
`TfIdfVectorizer` gives single precision in a dense tensor as wide as the vocabulary. Here every table of characters is
made by the Python rule that it stands for. Only the split into characters needs the domain `com.microsoft`.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from .base import Graph, looked_up
from .matrix import Dense, Matrix, Sparse, sums
from .spelling import LENGTHS, every_character, folded, shaped, word_character

_PADDING = "padding"
_SPACE, _UNKNOWN = 0, 1
"""The first two symbols of every alphabet."""
_END = 2**62


class Characters:
    """The characters of all rows in one tensor, each row between two spaces of its own."""

    def __init__(self, graph: Graph, texts: str) -> None:
        """`texts` is [rows, 1]."""
        self.graph, op = graph, graph.op
        spaced = op("StringConcat", op("StringConcat", [" "], op("Reshape", texts, [-1])), [" "])
        split = op(
            "Tokenizer", spaced, domain="com.microsoft", mark=0, mincharnum=1, pad_value=_PADDING, separators=[""]
        )
        split = graph.cast(split, object)  # Tells ONNX's checker the type, since it does not know the operator.
        padded = op("Reshape", split, [-1])
        places = _where(graph, op("Not", op("Equal", padded, [_PADDING])))
        self.row_count = op("Shape", texts, end=1)
        self.row = op("Div", places, op("Max", op("Shape", split, start=-1), 1))
        # Tables of strings are slow, so they see each distinct character once.
        self._distinct, _, self._places = graph.ops("Unique", 3, op("Gather", padded, places))

    @cached_property
    def is_edge(self) -> str:
        """Whether a character is one of its row's two added spaces."""
        neighbours = (_shifted(self.graph, self.row, by, -1) for by in (-1, 1))
        before, after = (self.graph.op("Equal", self.row, each) for each in neighbours)
        return self.graph.op("Not", self.graph.op("And", before, after))

    def matches(self, pattern: str) -> str:
        """Whether each character matches a Python pattern of one character."""
        found = self.graph.op("RegexFullMatch", self._distinct, pattern=_as_ranges(pattern))
        return self.graph.op("Gather", found, self._places)

    def symbols(self, alphabet: dict[str, int], spelt: Callable[[str], str]) -> str:
        """The number that the alphabet has for each character, once it is respelt."""
        table = alphabet | {sign: alphabet.get(new, _UNKNOWN) for sign, new in _respellings(spelt).items()}
        return self.graph.op("Gather", looked_up(self.graph, self._distinct, table, _UNKNOWN), self._places)

    def starts(self, is_within: str) -> str:
        """Whether each character is the first of a run of those that are `is_within`."""
        return self.graph.op("And", is_within, self.graph.op("Not", _shifted(self.graph, is_within, -1, False)))

    def count(self, is_counted: str) -> str:
        """[rows, 1]"""
        found = sums(self.graph, self.graph.cast(is_counted, float), self.row, self.row_count)
        return self.graph.op("Unsqueeze", found, [1])


def ngram_counts(text: Characters, kind: str, vocabulary: dict[str, int]) -> Matrix:
    graph, op = text.graph, text.graph.op
    if not vocabulary:
        return Dense(graph, op("Expand", 0.0, op("Concat", text.row_count, [0], axis=0)), 0)
    ngrams: list[Sequence[str]] = [ngram.split(" ") if kind == "words" else ngram for ngram in vocabulary]
    alphabet = _alphabet(symbol for ngram in ngrams for symbol in ngram)
    symbols, row = {"words": _words, "characters": _within_words, "shapes": _shapes}[kind](text, alphabet)
    width, base = len(vocabulary), len(alphabet) + 1
    node, found = None, []
    for length, table in enumerate(_trie(ngrams, alphabet, base), 1):
        last = _shifted(graph, symbols, length - 1, _UNKNOWN)
        node = looked_up(graph, last if node is None else op("Add", op("Mul", node, base), last), table, -1)
        if length in LENGTHS[kind]:
            is_term = op("And", op("GreaterOrEqual", node, 0), op("Less", node, width))
            found.append(op("Compress", op("Add", op("Mul", row, width), node), is_term))
    entries, counts = _runs(graph, op("Concat", *found, axis=0))
    return Sparse(graph, text.row_count, op("Div", entries, width), op("Mod", entries, width), counts, width)


def _within_words(text: Characters, alphabet: dict[str, int]) -> tuple[str, str]:
    """No n-gram of the vocabulary has a space inside, so words need no cutting apart."""
    return text.symbols(alphabet, _folded_with_one_space), text.row


def _shapes(text: Characters, alphabet: dict[str, int]) -> tuple[str, str]:
    """Two spaces or more in a row count as one."""
    graph, op = text.graph, text.graph.op
    is_space = op("And", text.matches(r"\s"), op("Not", text.is_edge))
    symbols = op("Where", text.is_edge, _UNKNOWN, text.symbols(alphabet, shaped))
    symbols = op("Where", op("And", is_space, _shifted(graph, is_space, 1, False)), _SPACE, symbols)
    is_kept = op("Not", op("And", is_space, _shifted(graph, is_space, -1, False)))
    return op("Compress", symbols, is_kept), op("Compress", text.row, is_kept)


def _words(text: Characters, words: dict[str, int]) -> tuple[str, str]:
    """ONNX cannot join characters, so a word is known by a 64-bit sum of each letter times its place's factor."""
    graph, op = text.graph, text.graph.op
    known = [word for word in words if word != " "]
    letters, longest = _alphabet("".join(known)), max(map(len, known))
    factors = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, longest + 1)
    table = {int(np.dot([letters[sign] for sign in word], factors[: len(word)])): words[word] for word in known}
    # A row's edge is an unknown word, so that no pair of words spans two rows.
    symbols = op("Where", text.is_edge, _UNKNOWN, text.symbols(letters, _folded_with_one_space))
    joins = text.matches(word_character())
    continues = op("And", joins, _shifted(graph, joins, -1, False))
    is_first = op("Not", op("Or", continues, op("Equal", symbols, _SPACE)))
    firsts, word = _where(graph, is_first), op("Sub", op("CumSum", graph.cast(is_first, np.int64), 0), 1)
    place = op("Sub", op("Range", 0, op("Size", symbols), 1), op("Gather", firsts, word))
    products = op("Mul", symbols, op("Gather", factors, op("Min", place, longest)))
    totals = sums(graph, products, word, op("Shape", firsts), zero=0)
    return looked_up(graph, totals, table, _UNKNOWN), op("Gather", text.row, firsts)


def _alphabet(symbols: Iterable[str]) -> dict[str, int]:
    return {" ": _SPACE} | {symbol: number for number, symbol in enumerate(sorted(set(symbols) - {" "}), _UNKNOWN + 1)}


def _trie(ngrams: list[Sequence[str]], alphabet: dict[str, int], base: int) -> list[dict[int, int]]:
    """For each length, a table from a node and the next symbol to a node. An n-gram's node is its place."""
    spelt = [tuple(map(alphabet.__getitem__, ngram)) for ngram in ngrams]
    nodes = {ngram: place for place, ngram in enumerate(spelt)}
    for ngram in spelt:
        while (ngram := ngram[:-1]) and ngram not in nodes:
            nodes[ngram] = len(nodes)
    tables: list[dict[int, int]] = [{} for _ in range(max(map(len, spelt)))]
    for ngram, node in nodes.items():
        tables[len(ngram) - 1][nodes.get(ngram[:-1], 0) * base + ngram[-1]] = node
    return tables


def _runs(graph: Graph, values: str) -> tuple[str, str]:
    """The distinct values in order, and as doubles their counts."""
    distinct, _, _, counts = graph.ops("Unique", 4, values)
    return distinct, graph.cast(counts, float)


def _shifted(graph: Graph, values: str, by: int, fill: Any) -> str:
    """At each place, the value that stands `by` places later."""
    if by < 0:
        return graph.op("Slice", graph.op("Concat", [fill] * -by, values, axis=0), [0], [by])
    return graph.op("Slice", graph.op("Concat", values, [fill] * by, axis=0), [by], [_END]) if by else values


def _where(graph: Graph, flags: str) -> str:
    return graph.op("Squeeze", graph.op("NonZero", flags), [0])


def _folded_with_one_space(sign: str) -> str:
    return " " if sign.isspace() else folded(sign)


@cache
def _respellings(spelt: Callable[[str], str]) -> dict[str, str]:
    """The characters that it changes. None lies past Unicode's second plane."""
    return {sign: new for sign in every_character()[: 2**17] if (new := spelt(sign)) != sign}


@cache
def _as_ranges(pattern: str) -> str:
    """The same class of characters for RE2, whose own `\\w`, `\\d` and `\\s` are ASCII."""
    signs = every_character()
    spans = [(run.start(), run.end() - 1) for run in re.finditer(f"(?:{pattern})+", signs)]
    spans = [(first, 0x10FFFF if last == len(signs) - 1 else last) for first, last in spans]
    return "[" + "".join(rf"\x{{{first:x}}}-\x{{{last:x}}}" for first, last in spans) + "]"
