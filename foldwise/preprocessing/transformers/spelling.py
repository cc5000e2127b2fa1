"""The rules that cut a text into n-grams, and that find the long numbers and addresses in it.

Case and shape are changed one character at a time, whatever its neighbours, so that a graph can do it with a table.
`is_legacy` asks for the rules of releases 1.0 and 1.1, under which their stored jobs are refitted.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain, pairwise

import numpy as np

LENGTHS = {"words": (1, 2), "characters": (2, 3, 4), "shapes": (1, 2, 3, 4, 5)}
"""The lengths of each kind's n-grams."""

MANY_ROWS = 20
"""A long number or an address, or a part of one, is kept only if this many training rows have it."""

_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese, which put no spaces between words."""
_OF_SYMBOLS = r"\u20d0-\u20ff\ufe00-\ufe0f"
"""Combining marks that belong to emoji and symbols."""
_SPACES = re.compile(r"\s\s+")

_HIDDEN = "\ufffc"
_LONG_NUMBER = re.compile(r"\d(?:(?:[\s().,_/+\u2010-\u2015-]{1,3}|[A-Za-z]{1,3})?\d){5,}")
_SIGN_OF_IDENTIFIER = re.compile(rf"{_HIDDEN}|@(?<=\S@)\w|://|\.(?:(?<=www\.)|[a-z]{{2,}}/|(?:com|org|net)\b)", re.I)
_RUN = re.compile(rf"[^\s{_UNSPACED}]+")


def cutter(kind: str, is_legacy: bool = False) -> Callable[[str], Iterable[str]]:
    """The function from a text to its n-grams."""
    lower, lengths = str.lower if is_legacy else folded, LENGTHS[kind]

    def windows(text: str) -> list[str]:
        return [text[start : start + n] for n in lengths for start in range(len(text) - n + 1)]

    if kind == "shapes":
        return lambda text: windows(_SPACES.sub(" ", shaped(text, is_legacy)))
    if kind == "characters":
        return lambda text: [ngram for word in lower(text).split() for ngram in windows(f" {word} ")]
    tokens = re.compile(r"\w+|\S" if is_legacy else rf"{word_character()}+|\S").findall
    return lambda text: chain(words := tokens(lower(text)), map(" ".join, pairwise(words)))


def folded(text: str) -> str:
    """Lower case. `str.lower` alone makes two characters of İ, and spells Σ by its place in the word."""
    return text.replace("İ", "i").lower().replace("ς", "\N{GREEK SMALL LETTER SIGMA}")


def shaped(text: str, is_legacy: bool = False) -> str:
    """`Call 0871` as `Aaaa 0000`."""
    return text.translate(_shapes(is_legacy))


def without_identifiers(text: str) -> str:
    """The text with a placeholder for each number of six digits or more, e-mail address and web address."""
    text = _LONG_NUMBER.sub(_HIDDEN, text)
    if not _SIGN_OF_IDENTIFIER.search(text):
        return text
    return _RUN.sub(lambda run: _HIDDEN if _SIGN_OF_IDENTIFIER.search(run[0]) else run[0], text)


def is_identifying(level: str) -> bool:
    """Whether a level holds an address or a long number. A bare code, such as an article's, may have eight digits."""
    longest = max((sum(map(str.isdigit, number)) for number in _LONG_NUMBER.findall(level)), default=0)
    return longest >= (7 if " " in level else 9) or bool(_SIGN_OF_IDENTIFIER.search(level))


@cache
def word_character() -> str:
    """The pattern of a character that joins others to make a word. Any other that is no space is a word by itself.

    Python's `\\w` lacks the combining marks, such as Hindi's vowels, and would make one word of a Chinese sentence.
    """
    basic = every_character()[: 2**16]
    marks = "".join(sign for sign in basic if unicodedata.category(sign)[0] == "M")
    joining = re.sub(f"[{_UNSPACED}{_OF_SYMBOLS}]", "", "".join(re.findall(rf"[\w{marks}]", basic)))
    codes = np.array([ord(sign) for sign in joining])
    runs = np.split(codes, np.flatnonzero(np.diff(codes) > 1) + 1)
    return "[" + "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs) + "]"


def every_character() -> str:
    """Unicode's first four planes, each character at its own code point. Later ones have no letter, digit or space."""
    return np.arange(2**18, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")


@cache
def _shapes(is_legacy: bool) -> dict[int, str]:
    """For Latin, Greek and Cyrillic letters, and for digits."""
    signs = every_character()
    near = {ord(sign): "A" if sign.isupper() else "a" if sign.islower() else sign for sign in signs[:0x530]}
    digits = [*filter(str.isdigit, signs[:0x530]), *([] if is_legacy else re.findall(r"\d", signs))]
    return near | dict.fromkeys(map(ord, digits), "0")
