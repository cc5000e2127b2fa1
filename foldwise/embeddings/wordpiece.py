"""BERT's tokenizer, WordPiece, as ONNX nodes, so that an exported graph takes a text as it is written.

A text is cleaned and cut into words. Each word is then spelt from its start with the longest piece that the vocabulary
has, again and again. A word that cannot be spelt is one unknown token.
"""

import string
import unicodedata
from dataclasses import dataclass
from itertools import chain
from math import ceil, log2
from typing import Any

import numpy as np

from foldwise.embeddings.source import MOST_TOKENS
from foldwise.onnx_graph import MICROSOFT, ML, Graph

_NOTHING, _SPACE, _UNKNOWN = 0, 1, 2
"""The first symbols of the alphabet."""
_NO_PIECE, _NO_TOKEN = -1, -2
_MOST_CHARACTERS = 32 * MOST_TOKENS
# Unicode's other planes have nothing but private characters.
_CODE_POINTS = (range(1, 0xD800), range(0xE000, 0x40000), range(0xE0000, 0xE1000))
_IDEOGRAPHS = (
    *(range(0x3400, 0x4DC0), range(0x4E00, 0xA000), range(0xF900, 0xFB00)),
    *(range(0x20000, 0x2A6E0), range(0x2A700, 0x2B820), range(0x2B920, 0x2CEB0), range(0x2F800, 0x2FA20)),
)


@dataclass(frozen=True)
class WordPiece:
    vocabulary: dict[str, int]
    continuing: str
    """What marks a piece that does not begin its word."""
    longest_word: int
    first: int
    last: int
    unknown: int
    lowers_case: bool
    strips_accents: bool

    @classmethod
    def of(cls, tokenizer: dict[str, Any]) -> "WordPiece":
        """From a `tokenizer.json`."""
        model, rules = tokenizer["model"], tokenizer["normalizer"]
        pieces, lowers, strips = model["vocab"], rules["lowercase"], rules["strip_accents"]
        words = model["continuing_subword_prefix"], model["max_input_chars_per_word"]
        special = pieces["[CLS]"], pieces["[SEP]"], pieces[model["unk_token"]]
        return cls(pieces, *words, *special, lowers, lowers if strips is None else strips)

    def file(self) -> bytes:
        """The ONNX file from one string [1, 1] to its tokens."""
        graph = Graph()
        graph.output("tokens", self._tokens(graph, graph.input("text", object, 1)), np.int64)
        return graph.serialized()

    def _tokens(self, graph: Graph, text: str) -> str:
        signs = sorted(set("".join(self.vocabulary)) - {" "})
        alphabet = {" ": _SPACE} | {sign: number for number, sign in enumerate(signs, _UNKNOWN + 1)}
        op, symbols = graph.op, self._symbols(graph, text, alphabet)
        places, is_space = op("Range", 0, op("Size", symbols), 1), op("Equal", symbols, _SPACE)
        follows_space = op("Slice", op("Concat", [True], is_space, axis=0), [0], [-1])
        starts = op("Compress", places, op("And", follows_space, op("Not", is_space)))
        ends = op("Compress", places, op("And", is_space, op("Not", follows_space)))
        piece, length = self._longest_pieces(graph, symbols, places, follows_space, alphabet)

        # Each round doubles the pieces that are known of every word. A walk stays at a space, or where no piece fits.
        walks, jump = op("Unsqueeze", starts, [1]), op("Add", places, length)
        for _ in range(ceil(log2(self.longest_word))):
            walks, jump = op("Concat", walks, op("Gather", jump, walks), axis=1), op("Gather", jump, jump)
        tokens = op("Gather", op("Where", is_space, _NO_TOKEN, piece), walks)  # [words, 2 ** rounds]
        is_stuck = op("Equal", op("Slice", tokens, [-1], [2**62], [1]), _NO_PIECE)
        is_long = op("Unsqueeze", op("Greater", op("Sub", ends, starts), self.longest_word), [1])
        as_unknown = [self.unknown, *[_NO_TOKEN] * (2 ** ceil(log2(self.longest_word)) - 1)]
        tokens = op("Reshape", op("Where", op("Or", is_stuck, is_long), as_unknown, tokens), [-1])
        # The first is that of the word which `_symbols` adds.
        tokens = op("Slice", op("Compress", tokens, op("GreaterOrEqual", tokens, 0)), [1], [MOST_TOKENS - 1])
        return op("Concat", [self.first], tokens, [self.last], axis=0)

    def _symbols(self, graph: Graph, text: str, alphabet: dict[str, int]) -> str:
        """The cleaned text as numbers, after an unknown word, so that no tensor is empty, and before a space."""
        kinds: dict[tuple[int, ...], int] = {(_UNKNOWN,): 0}
        table = {}
        for sign in map(chr, chain(*_CODE_POINTS)):
            if unicodedata.category(sign) != "Cn" or _is_ideograph(sign):
                spelling = tuple(alphabet.get(each, _UNKNOWN) for each in self._cleaned(sign))
                if kind := kinds.setdefault(spelling, len(kinds)):
                    table[sign] = kind
        widest = max(map(len, kinds))
        spellings = np.array([(*each, *[_NOTHING] * (widest - len(each))) for each in kinds], np.int32)
        op, one_each = graph.op, {"mark": 0, "mincharnum": 1, "pad_value": " ", "separators": [""]}
        split = op("Tokenizer", op("StringConcat", text, [" "]), domain=MICROSOFT, **one_each)
        signs = op("Slice", op("Reshape", graph.cast(split, object), [-1]), [0], [_MOST_CHARACTERS])
        known = {"keys_strings": list(table), "values_int64s": list(table.values()), "default_int64": 0}
        found = op("Gather", spellings, op("LabelEncoder", signs, domain=ML, **known))
        symbols = graph.cast(op("Reshape", found, [-1]), np.int64)
        kept = op("Compress", symbols, op("Greater", symbols, _NOTHING))
        return op("Concat", [_UNKNOWN, _SPACE], kept, [_SPACE], axis=0)

    def _cleaned(self, sign: str) -> str:
        """One character as BERT reads it, with spaces around it if it is a word by itself."""
        if sign == "\ufffd" or (unicodedata.category(sign) in ("Cc", "Cf", "Co") and sign not in "\t\n\r"):
            return ""
        if sign.isspace():
            return " "
        text = f" {sign} " if _is_ideograph(sign) else sign
        if self.strips_accents:
            text = "".join(each for each in unicodedata.normalize("NFD", text) if unicodedata.category(each) != "Mn")
        return "".join(map(_apart_if_punctuation, text.lower() if self.lowers_case else text))

    def _longest_pieces(
        self, graph: Graph, symbols: str, places: str, is_first: str, alphabet: dict[str, int]
    ) -> tuple[str, str]:
        """At each place, the longest piece that begins there, and its length, which is 0 if there is none.

        ONNX cannot join characters, so a piece is known by a 64-bit sum of each symbol times its place's factor.
        """
        op, longest = graph.op, max(map(len, self.vocabulary))
        later, *factors = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, longest + 1).tolist()
        table = {}
        for piece, token in self.vocabulary.items():
            signs = piece.removeprefix(self.continuing) or piece
            total = later * (signs != piece) + sum(alphabet[sign] * factors[at] for at, sign in enumerate(signs))
            table[(total + 2**63) % 2**64 - 2**63] = token
        padded = op("Concat", symbols, [_SPACE] * longest, axis=0)
        windows = op("Gather", padded, op("Add", op("Unsqueeze", places, [1]), np.arange(longest)))  # [places, longest]
        totals = op("CumSum", op("Mul", windows, factors), 1)
        totals = op("Add", totals, op("Unsqueeze", op("Where", is_first, 0, later), [1]))
        known = {"keys_int64s": list(table), "values_int64s": list(table.values()), "default_int64": _NO_PIECE}
        pieces = op("LabelEncoder", totals, domain=ML, **known)
        lengths = op("Where", op("Equal", pieces, _NO_PIECE), 0, np.arange(1, longest + 1))
        piece = op("GatherElements", pieces, op("ArgMax", lengths, axis=1), axis=1)
        return op("Reshape", piece, [-1]), op("ReduceMax", lengths, [1], keepdims=0)


def _is_ideograph(sign: str) -> bool:
    return sign >= "\u3400" and any(ord(sign) in block for block in _IDEOGRAPHS)


def _apart_if_punctuation(sign: str) -> str:
    return f" {sign} " if sign in string.punctuation or unicodedata.category(sign)[0] == "P" else sign
