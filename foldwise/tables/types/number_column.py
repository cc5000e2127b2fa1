"""A column of numbers: its spelling, and what the user is told of it."""

import re

import pyarrow as pa

from foldwise.caller_input.name_matching import clean
from foldwise.errors import shown
from foldwise.schemas.datasets import Spelling
from foldwise.schemas.notices import Notice
from foldwise.tables.types import amounts, dates, numbers
from foldwise.tables.types.text import STORED
from foldwise.tables.types.typed import PLAIN, RawColumn, Typed

BARE = {
    mark: re.compile(rf" *[-+]?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)? *") for mark in ".,"
}
_PADDED = re.compile(r"[0-9]+\.[0-9]*[1-9]0+")


def as_numbers(source: RawColumn, cells: pa.ChunkedArray, some: list[str]) -> Typed:
    context = source.context
    mark = context.decimal or "."
    values, spelling, notices = None, PLAIN, list[Notice]()
    stored = [cell for cell in some if cell.startswith(STORED)]
    if all(BARE[mark].fullmatch(cell) for cell in some if cell not in stored) and (
        context.decimal or context.separator == "," or stored or not any("." in cell for cell in some)
    ):
        values = numbers.read_plain(cells, some, mark)
        spelling = Spelling(decimal=",") if mark == "," else PLAIN
    if values is None:
        spelling, notices = _number_spelling(source, cells, some)
        values = numbers.read_numbers(cells, spelling, source.wanted == "number", amounts.parser(spelling.scaled))
    values = numbers.integers_if_possible(numbers.without_declared(values, context.markers, spelling.decimal))
    if source.wanted == "date":
        return Typed(dates.dates_from_numbers(values), "date", Spelling(dates_as_numbers=True))
    return Typed(values, "number", spelling, notices=notices + _equal_numbers(source, set(some)))


def _equal_numbers(source: RawColumn, some: set[str]) -> list[Notice]:
    """Versions 3.1 and 3.10 are two, and prices 3.1 and 3.10 one. Only the user knows which these are."""
    padded = (cell for cell in some if cell.endswith("0") and _PADDED.fullmatch(cell) and cell.rstrip("0") in some)
    if source.wanted or not (cell := min(padded, default=None)):
        return []
    message = (
        f"{shown(cell.rstrip('0'))} and {shown(cell)} were read as the same number. If they are different codes or "
        "versions, upload with `column_types` set to category for it."
    )
    return [source.notice("equal_numbers", message)]


def _number_spelling(source: RawColumn, cells: pa.ChunkedArray, some: list[str]) -> tuple[Spelling, list[Notice]]:
    context = source.context
    scaled, limit = amounts.are_scaled(cells), amounts.first_at_a_limit(cells)
    parse = amounts.parser(scaled)
    deciding, ambiguous = numbers.deciding_numbers(cells, parse)
    own = numbers.shown_decimal(deciding)
    decimal = (context.options.decimal or own if ambiguous else own) or context.decimal
    unit = numbers.common_unit([number for cell in some if (number := parse(cell))])
    notices = [source.notice("limits_read", amounts.limit_message(limit))] if limit else []
    guessed = False
    if ambiguous and decimal is None:
        has_comma = "." in str(ambiguous[0].comma)
        decimal = "," if has_comma and context.separator == ";" else "."
        guessed = has_comma or context.separator != ","
    if ambiguous and (
        guessed or (own is None and not context.options.decimal and "." not in str(ambiguous[0].digits(decimal)))
    ):
        example, other = ambiguous[0], "." if decimal == "," else ","
        message = (
            f"a mark before three digits can be a decimal mark or a thousands mark. It was read as in "
            f"{example.digits(decimal)}, not {example.comma if other == ',' else example.point}. "
            f"If that is wrong, upload with `decimal` set to {other!r}."
        )
        notices.append(source.notice("ambiguous_number", message))
    if {number.shows for number in deciding} >= {".", ","}:
        message = "some numbers have a decimal point and others a decimal comma. Both were read as decimal marks."
        notices.append(source.notice("mixed_decimal_marks", message))
    if unit:
        example_cell = next(cell for cell in some if (number := parse(cell)) and number.unit == unit)
        message = f"{shown(unit)} was taken off cells like {shown(clean(example_cell))}; the numbers were not rescaled."
        notices.append(source.notice("unit_removed", message))
    if scaled:
        notices.append(source.notice("sizes_read", amounts.SIZE_MESSAGE))
    mark = decimal if decimal == "," or ambiguous else None
    return Spelling(decimal=mark, decimal_guessed=guessed, unit=unit, limits=bool(limit), scaled=scaled), notices
