"""Numbers as people write them. The spelling is decided for a whole column, then every cell is read by it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from foldwise.schemas.datasets import DecimalMark, Spelling
from foldwise.tables.types.missing import Markers
from foldwise.tables.types.text import STORED, blank, map_distinct, narrow, raw_bytes, sample

EXACT_IN_FLOAT = 2**53

CURRENCY = r"(?:[A-Z]{0,2}[$¢£¥€₹₩₽₺₪₫₱₦฿₴￥￡]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|NOK|DKK|PLN|Rs\.?|kr\.?)"
_UNIT = rf"(?:{CURRENCY}|[%‰℃℉\"'㎀-㏟]|°(?: ?[CFK])?|(?:sq\.? )?[^\W\d_]{{1,12}}[23.]?(?:/[^\W\d_]{{1,6}}[23]?)?)"
_NUMBER = re.compile(
    rf"(?P<before>[-+(]?) ?(?P<currency>{CURRENCY})? *(?P<inside>[-+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]{1,4})?"
    rf"(?P<after>[-)]?)(?P<space> ?)(?P<unit>{_UNIT})?(?P<last>[-)]?)"
)
_ACCOUNTING_ZERO = re.compile(rf"({CURRENCY}) *-|- *({CURRENCY})")
_SIGNS = {"": "", "+": "", "-": "-", "()": "-"}
_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,4})?")
_EITHER_WAY = r"[1-9][0-9]{0,2}[.,][0-9]{3}"
_DIGITS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{other}' ][0-9]{{3}})+|[1-9][0-9]?(?:{other}[0-9]{{2}})+{other}[0-9]{{3}})"
        rf"(?:{mark}([0-9]*))?"
    )
    for mark, other in ((r"\.", ","), (",", r"\."))
}
_NO_UNITS = {"st", "nd", "rd", "th", "am", "pm", "e", "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep"}
_NO_UNITS |= {"oct", "nov", "dec"}
_LONGEST = 400


class Number(NamedTuple):
    """A cell as plain digits if its decimal mark is a point, and if it is a comma; None where it cannot be."""

    point: str | None
    comma: str | None
    unit: str = ""

    @property
    def shows(self) -> DecimalMark | None:
        """The only decimal mark that it can have."""
        return "." if self.comma is None else "," if self.point is None else None

    @property
    def is_ambiguous(self) -> bool:
        return self.shows is None and self.point != self.comma

    def digits(self, decimal: DecimalMark | None) -> str | None:
        return (self.comma or self.point) if decimal == "," else (self.point or self.comma)


Parser = Callable[[str], Number | None]


def parse_number(cell: str) -> Number | None:
    if cell.startswith(STORED) and _PLAIN.fullmatch(stored := cell[1:].removesuffix("%")):
        return Number(stored, stored, "%" if cell.endswith("%") else "")
    if cell.isascii() and cell.isdigit():
        return Number(cell, cell)
    text = narrow(cell) if len(cell) <= _LONGEST else ""
    if "-" in text and (zero := _ACCOUNTING_ZERO.fullmatch(text)):
        return Number("0", "0", zero[1] or zero[2])
    parts = _NUMBER.fullmatch(text)
    if parts is None or (parts["currency"] and parts["unit"]):
        return None
    sign = _SIGNS.get(parts["before"] + parts["inside"] + parts["after"] + parts["last"])
    unit = parts["unit"] or ""
    if sign is None or (unit and _is_label(parts)):
        return None
    point, comma = (_digits(rule, parts["digits"], sign, parts["exponent"] or "") for rule in _DIGITS.values())
    return Number(point, comma, parts["currency"] or unit) if point or comma else None


def _is_label(parts: re.Match[str]) -> bool:
    """4G, 3rd, 2Story and 75-KM are no amounts of anything."""
    unit = parts["unit"]
    if unit.lower() in _NO_UNITS:
        return True
    if parts["space"] or not unit.isalpha():
        return False
    return bool(parts["after"] or (parts["digits"].isdigit() and re.fullmatch("[A-Z]|[A-Z][a-z]{2,}(?<!bps)", unit)))


def _digits(rule: re.Pattern[str], written: str, sign: str, exponent: str) -> str | None:
    parts = rule.fullmatch(written)
    if parts is None or (exponent and parts[1] and not parts[1].isdigit()):
        return None
    whole = parts[1] if parts[1].isdigit() else re.sub("[^0-9]", "", parts[1]) or "0"
    return f"{sign}{whole}{'.' + parts[2] if parts[2] else ''}{exponent}"


def same_unit(one: str, other: str) -> bool:
    """1 year and 2 years have one unit, but m and ms are two, and so are mW and MW."""
    if {one[:1], other[:1]} == {"m", "M"} and one[1:] == other[1:] and not one[1:].islower():
        return False
    return one == other or (min(len(one), len(other)) > 1 and one.lower().rstrip("s") == other.lower().rstrip("s"))


def shown_decimal(numbers: Iterable[Number]) -> DecimalMark | None:
    """The mark of most of the numbers that show theirs."""
    marks = Counter(number.shows for number in numbers)
    return "," if marks[","] > marks["."] else "." if marks["."] else None


def common_unit(numbers: list[Number]) -> str | None:
    """The unit of most numbers, or a currency sign that only some of them have."""
    units = Counter(number.unit for number in numbers)
    bare = units.pop("", 0)
    if not units:
        return None
    unit, count = units.most_common(1)[0]
    return unit if count >= bare or re.fullmatch(CURRENCY, unit) else None


def deciding_numbers(cells: pa.ChunkedArray, parse: Parser) -> tuple[list[Number], list[Number]]:
    """Some of the column's numbers that show their decimal mark, and some that could have either."""
    marked = cells.filter(pc.match_substring_regex(cells, rf"^[^{STORED}]*[0-9][.,][0-9]"))
    either = pc.match_substring_regex(marked, rf"^[^0-9.,]*{_EITHER_WAY}(?:[^0-9.,eE]|$)")
    deciding, ambiguous = (
        [number for cell in sample(marked.filter(mask)) if (number := parse(cell))]
        for mask in (pc.invert(either), either)
    )
    return deciding, [number for number in ambiguous if number.is_ambiguous]


def read_plain(cells: pa.ChunkedArray, some: list[str], decimal: DecimalMark) -> pa.ChunkedArray | None:
    """The quick way, for a column of bare numbers; None if any cell is something else."""
    if any(cell != cell.strip(" " + STORED) for cell in some):
        cells = pc.ascii_trim(cells, " " + STORED)
    if all(cell.lstrip("-").isdigit() for cell in some) and not any(b"x" in text.lower() for text in raw_bytes(cells)):
        with suppress(pa.ArrowInvalid):  # This cast would take 0x10 for 16.
            return cells.cast(pa.int64())
    if decimal == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    try:
        values = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return _exact(values, cells) if pc.all(pc.is_finite(values)).as_py() else None


def read_numbers(
    cells: pa.ChunkedArray, spelling: Spelling, bare: bool = True, parse: Parser = parse_number
) -> pa.ChunkedArray:
    """Each cell's number, or null. `bare` admits a number without the column's unit."""
    unit = spelling.unit or ""
    bare = bare or not unit or bool(re.fullmatch(CURRENCY, unit))

    def read(cell: str) -> str | None:
        number = parse(cell)
        if number is None:
            return None
        digits = number.digits(spelling.decimal)
        fits = same_unit(number.unit, unit) if number.unit else bare or float(digits or 1) == 0
        return digits if fits else None

    # Most cells have the column's one shape, and only the others need Python.
    mark, other = (",", ".") if spelling.decimal == "," else (".", ",")
    shape = rf"-?(?:[0-9]{{1,30}}|[1-9][0-9]{{0,2}}(?:[{other}][0-9]{{3}}){{1,9}})(?:[{mark}][0-9]{{1,30}})?"
    literal = rf"\Q{unit}\E"
    if re.fullmatch(CURRENCY, unit):
        shape = f"(?:{literal})?{shape}|{shape} ?{literal}"
    elif unit:
        shape = f"{shape} ?{literal}"
    usual = pc.match_substring_regex(cells, f"^(?:{shape})$")
    digits = blank(cells, pc.invert(usual))
    for old, new in ((unit, ""), (" " if unit else "", ""), (other, ""), (mark.strip("."), ".")):
        digits = pc.replace_substring(digits, old, new) if old else digits
    digits = pc.coalesce(digits, map_distinct(blank(cells, usual), read, pa.string()))
    return _exact(finite(digits.cast(pa.float64())), digits)


def _exact(values: pa.ChunkedArray, digits: pa.ChunkedArray) -> pa.ChunkedArray:
    """The numbers, as integers where a float would round them."""
    if starts_with_fraction(values):
        return values
    ends = pc.min_max(values).as_py()
    if ends["min"] is None or not EXACT_IN_FLOAT <= max(-ends["min"], ends["max"]) <= 2**63:
        return values
    try:
        return digits.cast(pa.int64())
    except pa.ArrowInvalid:
        return values


def starts_with_fraction(values: pa.ChunkedArray) -> bool:
    """A quick sign that a column is not whole."""
    return any(value and value % 1 for value in values.slice(0, 3).to_pylist())


def finite(values: pa.ChunkedArray) -> pa.ChunkedArray:
    is_finite = pc.is_finite(values)
    return values if pc.all(is_finite, min_count=0).as_py() else blank(values, pc.invert(is_finite))


def present(values: pa.ChunkedArray) -> NDArray[Any]:
    """The values that are not missing."""
    array: NDArray[Any] = (values.drop_null() if values.null_count else values).to_numpy()
    return array


def sorted_values(values: pa.ChunkedArray) -> NDArray[Any]:
    """The values that are not missing, sorted."""
    # With missing values, the floats are a copy already. A missing value is NaN there, which sorts last.
    numbers = np.require(values.to_numpy() if values.type == pa.float64() else present(values), requirements="W")
    numbers.sort()
    return numbers[: len(values) - values.null_count]


def integers_if_possible(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """The numbers, as integers if all are whole, so that 3 and 3.0 make the same table, and the same class label."""
    if values.type != pa.float64() or starts_with_fraction(values):
        return values
    numbers = present(values)
    if len(numbers) and np.abs(numbers).max() < EXACT_IN_FLOAT and (numbers == np.floor(numbers)).all():
        return values.cast(pa.int64())
    return values


def without_declared(values: pa.ChunkedArray, markers: Markers, decimal: DecimalMark | None) -> pa.ChunkedArray:
    """A declared marker matches by value: -200 is also -200,0."""
    return without(values, numbers_among(markers.missing, decimal))


def numbers_among(markers: Iterable[str], decimal: DecimalMark | None = ".") -> list[float]:
    found = [number for marker in markers if (number := parse_number(marker)) and not number.unit]
    return [float(number.digits(decimal) or "nan") for number in found]


def without(values: pa.ChunkedArray, codes: list[float]) -> pa.ChunkedArray:
    """The numbers, missing wherever one is among the codes."""
    if not codes:
        return values
    return blank(values, pc.is_in(values.cast(pa.float64(), safe=False), pa.array(codes, pa.float64())))
