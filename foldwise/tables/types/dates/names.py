"""The words in dates, from the Unicode CLDR as Babel carries it. The process's locale plays no part."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

# Where two languages give one word different months, and the column does not decide, the earlier one holds.
LANGUAGES = (
    *("en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "pl", "ru", "tr", "ja", "zh", "ko", "de_AT", "fi"),
    *("cs", "sk", "hu", "ro", "hr", "sl", "sr", "sr_Latn", "uk", "bg", "el", "ca", "id", "ms", "et", "lt", "lv", "is"),
    *("ar", "he"),
)
WORD = r"[^\W\d_]+"

_LINKS = {"st", "nd", "rd", "th", "of", "de", "d", "er", "o"}
_WINDOWS_NAMES = {"de": {"mrz": 3}}
_SHORTEST_PREFIX = 3


class Names(NamedTuple):
    """One language's words, as `plain` writes them."""

    months: dict[str, int]
    others: set[str]
    """Weekdays, and the words that link a date's parts."""
    afternoon: dict[str, bool]
    """AM and PM."""


def plain(text: str) -> str:
    """The text in lower case and without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    return "".join(letter for letter in letters if not unicodedata.category(letter).startswith("M"))


def words_in(text: str) -> list[str]:
    return re.findall(WORD, plain(text))


@cache
def names_in(language: str) -> Names:
    from babel import Locale  # Most tables have no word in a date.

    locale = Locale.parse(language)
    forms = [(context, width) for context in ("format", "stand-alone") for width in ("wide", "abbreviated")]
    months = _with_prefixes(item for context, width in forms for item in locale.months[context][width].items())
    weekdays = _with_prefixes(item for context, width in forms for item in locale.days[context][width].items())
    literals = re.sub("'([^']*)'|[A-Za-z]", r" \1 ", locale.date_formats["long"].pattern)
    periods = locale.day_periods["format"]["abbreviated"]
    return Names(
        months | _WINDOWS_NAMES.get(language, {}),
        {*weekdays, *words_in(literals), *_LINKS, *(names_in("en").others if language != "en" else ())},
        {"".join(words_in(periods[half])): half == "pm" for half in ("am", "pm")},
    )


def _with_prefixes(named: Iterable[tuple[int, str]]) -> dict[str, int]:
    """Each name, and each start of one that no other has, such as `sept`."""
    whole = {max(words_in(name), key=len): number for number, name in named if not re.search("[0-9]", name)}
    starts: dict[str, set[int]] = {}
    for name, number in whole.items():
        for length in range(_SHORTEST_PREFIX, len(name)):
            starts.setdefault(name[:length], set()).add(number)
    return {start: min(numbers) for start, numbers in starts.items() if len(numbers) == 1} | whole


def _month_in(words: tuple[str, ...], language: str) -> int | None:
    names = names_in(language)
    # In `mar. 5 mars`, the first word is Tuesday.
    month = next((word for word in reversed(words) if word in names.months), "")
    if not all(word in names.others or word == month for word in words):
        return None
    return names.months.get(month, 0)


@lru_cache(maxsize=4096)
def month_among(words: tuple[str, ...], language: str | None = None) -> int | None:
    """The month that a date's words name, 0 if they name none, or None if no language has them all."""
    found = (_month_in(words, each) for each in (language or "en", *LANGUAGES))
    return next((month for month in found if month is not None), None)


def language_of(phrases: Collection[tuple[str, ...]]) -> str | None:
    """The first language that knows the most of these dates' words; None for English."""
    best, most = "en", 0
    for language in LANGUAGES if phrases else ():
        known = sum(_month_in(words, language) is not None for words in phrases)
        if known > most:
            best, most = language, known
        if known == len(phrases):
            break
    return None if best == "en" else best


@lru_cache(maxsize=256)
def is_afternoon(text: str) -> bool | None:
    """Whether the text says PM or AM, in any language; None if it says neither."""
    word = "".join(re.findall(r"[^\s.]", plain(text)))
    if word in ("am", "pm"):
        return word == "pm"
    found = (names_in(language).afternoon.get(word) for language in LANGUAGES if word.isalpha())
    return next((half for half in found if half is not None), None)
