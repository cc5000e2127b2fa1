"""Numbers with a sign of a limit, as in `>52`, or of a size, as in `1.2M`."""

import re
from decimal import Decimal
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import shown
from foldwise.tables.types.numbers import CURRENCY, Number, Parser, parse_number
from foldwise.tables.types.text import narrow, sample

_POWERS = {
    **dict.fromkeys(("k", "thousand", "tsd"), 3),
    **dict.fromkeys(("m", "mn", "million", "mio"), 6),
    **dict.fromkeys(("b", "bn", "billion", "mrd"), 9),
    **dict.fromkeys(("t", "tn", "trillion"), 12),
}
_SIZE = rf"[0-9]( ?)((?i:{'|'.join(_POWERS)}))\.?( ?{CURRENCY}|\))?$"
_LIMIT = re.compile(r"(?P<sign><=|>=|[<>≤≥]) ?(?P<after>.+)|(?P<before>.*[0-9A-Za-z%])\+")
_HAS_LIMIT = r"^\s*[<>≤≥＜＞].*[0-9]|[0-9][A-Za-z%]?\+\s*$"
_SIDES = {"<": -1, ">": 1}
_MOST_LABELS = 10
SIZE_MESSAGE = "a letter after a number was read as its size: 43K is 43,000, and 1.2M is 1,200,000."


def parser(scaled: bool) -> Parser:
    """A reader of cells that takes limits, and suffixes of size too if `scaled`."""
    return partial(parse_amount, scaled=scaled)


def parse_amount(cell: str, scaled: bool = True) -> Number | None:
    """A number past a limit lies half of its last digit beyond it: `>52` is 52.5, and `<0.30` is 0.295."""
    text, side, power = narrow(cell) if len(cell) < 100 else "", 0, 0
    if limit := _LIMIT.fullmatch(text):
        text, side = limit["after"] or limit["before"], _SIDES.get(limit["sign"], 0)
    if size := scaled and re.search(_SIZE, text):
        text, power = text[: size.start() + 1] + (size[3] or ""), _POWERS[size[2].lower()]
    if not (limit or size):
        return parse_number(cell)
    if (number := parse_number(text)) is None:
        return None
    point, comma = (digits and _moved(digits, side, power) for digits in (number.point, number.comma))
    return Number(point, comma, number.unit)


def _moved(digits: str, side: int, power: int) -> str:
    value = Decimal(digits)
    half_a_digit = Decimal(5).scaleb(int(value.as_tuple().exponent) - 1)
    return f"{(value + side * half_a_digit if side else value).scaleb(power):f}"


def at_limits(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Whether each cell has a sign of a limit."""
    return pc.match_substring_regex(cells, _HAS_LIMIT)


def first_at_a_limit(cells: pa.ChunkedArray) -> str | None:
    return next((cell for cell in sample(cells.filter(at_limits(cells))) if parse_amount(cell)), None)


def limit_message(cell: str) -> str:
    return f"cells like {shown(narrow(cell), 40)} were read as numbers at or just past their limit: >52 is 52.5."


def may_have_sizes(unit: str | None) -> bool:
    """Whether numbers in this unit can be written as `1.2M`."""
    return unit is None or bool(re.fullmatch(CURRENCY, unit))


def are_scaled(cells: pa.ChunkedArray) -> bool:
    """Whether the letters after the numbers are sizes. In `5 m`, `300 K`, `2700K` and `4K` they are units or names."""
    sized = pc.unique(cells.filter(pc.match_substring_regex(cells, _SIZE.removesuffix("$") + r"\+?\s*$")))
    # The rare suffix is the telling one, so each is sampled.
    shapes = pc.replace_substring_regex(sized, "[^A-Za-z]+", "")
    firsts = sized.take(pc.index_in(pc.unique(shapes), shapes)).to_pylist()[:100]
    some = [narrow(cell).removesuffix("+") for cell in {*firsts, *sample(pa.chunked_array([sized]))}]
    found = [(size, text) for text in some if (size := re.search(_SIZE, text)) and parse_amount(text)]
    suffixes = {size[2] for size, _ in found}
    powers = {_POWERS[suffix.lower()] for suffix in suffixes}
    if any(len(size[2]) > 2 or re.search(CURRENCY, text) for size, text in found) or "bn" in suffixes:
        return True
    is_few = len(sized) <= _MOST_LABELS
    if is_few and "m" in suffixes and all(re.fullmatch("[0-9]+[km]", text) for _, text in found):
        return False  # Races, as in 400m and 5k.
    are_like_names = is_few and all(re.fullmatch("[0-9]+[A-Z]", text) for _, text in found)
    if len(powers) > 1:
        return 6 in powers and (3 in powers or not are_like_names)
    is_unit = any(size[1] or re.search("[0-9]{4}", text[: size.start() + 1].partition(".")[0]) for size, text in found)
    return bool(suffixes) and suffixes <= {"k", "K", "M"} and not is_unit and not are_like_names
