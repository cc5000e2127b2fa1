"""What a column is: numbers, dates, a category or text."""

import re
from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import InvalidInput, shown
from foldwise.name_matching import clean
from foldwise.schemas.datasets import ColumnType, DecimalMark, Spelling
from foldwise.schemas.notices import Notice
from foldwise.tables.types import dates, numbers
from foldwise.tables.types.levels import as_words
from foldwise.tables.types.missing import Markers
from foldwise.tables.types.parse_failures import MOST_SPELLINGS, account_for_missing, are_few, is_failed_number
from foldwise.tables.types.periods import as_periods
from foldwise.tables.types.text import STORED, blank, counted, listed, raw_bytes, sample
from foldwise.tables.types.typed import PLAIN, RawColumn, Typed, TypingContext

_BARE = {
    mark: re.compile(rf" *[-+]?(?:[0-9]+(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)? *") for mark in ".,"
}


def type_column(name: str, cells: pa.ChunkedArray, wanted: ColumnType | None, context: TypingContext) -> Typed:
    """Read cells as the type that is wanted, or else as the type that they are."""
    if cells.type != pa.string():
        return _stored(RawColumn(name, cells, wanted, context))
    source = RawColumn(name, cells, wanted, context)
    if wanted in ("category", "text"):
        return as_words(source)
    filled, some = _without_markers(cells, context.markers)
    if not some:
        words = as_words(source)
        if words.values.null_count < len(cells) and wanted is None:
            return words
        kind = dates.DATE if wanted == "date" else pa.float64()
        return account_for_missing(source, Typed(pa.chunked_array([pa.nulls(len(cells), kind)]), wanted or "number"))[0]
    pattern = context.options.date_format
    if wanted != "number" and pattern and pattern not in dates.ORDERS and _fits_pattern(some, pattern, wanted):
        typed = Typed(dates.DateCells(filled).read(pattern), "date", Spelling(date_format=pattern))
    elif periods := as_periods(source, filled, some):
        return _decide(source, periods) if periods.type == "date" else periods
    elif all(map(_BARE["."].fullmatch, some)):
        typed = _numbers(source, filled, some)
    elif wanted != "number" and _mostly(dates.looks_like_date, some):
        typed = _dates(source, filled)
    elif wanted or _mostly(lambda cell: numbers.parse_number(cell) or is_failed_number(cell), some):
        typed = _numbers(source, filled, some)
    else:
        return as_words(source)
    return _decide(source, typed)


def file_decimal(columns: list[pa.ChunkedArray]) -> DecimalMark | None:
    """The decimal mark on which the columns that show one agree."""
    marks = set()
    for cells in [cells for cells in columns if cells.type == pa.string()][:200]:
        some = sample(cells)
        if marked := [cell for cell in some if "." in cell or "," in cell]:
            parsed = [number for cell in marked[:: len(marked) // 20 + 1] if (number := numbers.parse_number(cell))]
            if parsed and _mostly(numbers.parse_number, some):
                marks.add(numbers.shown_decimal(parsed))
    marks.discard(None)
    return marks.pop() if len(marks) == 1 else None


def _mostly(fits: Callable[[str], object], some: list[str]) -> bool:
    few = some[:: len(some) // 12 + 1]
    share = sum(bool(fits(cell)) for cell in few) / len(few)
    return share == 1 or (share > 0 and 2 * sum(bool(fits(cell)) for cell in some) >= len(some))


def _fits_pattern(some: list[str], pattern: str, wanted: ColumnType | None) -> bool:
    # strptime takes 201211 for %Y%m%d, so a column of numbers must have the pattern's full width.
    def fits(cell: str) -> bool:
        moment = dates.by_pattern(cell, pattern)
        if moment is None or wanted == "date" or not cell.isdigit():
            return moment is not None
        return len(cell) >= 6 and moment.strftime(pattern) == cell

    return _mostly(fits, some)


def _without_markers(cells: pa.ChunkedArray, markers: Markers) -> tuple[pa.ChunkedArray, list[str]]:
    """The cells without the missing markers that are common in them, and a sample of what is left."""
    while True:
        some = sample(cells)
        found = [
            cell
            for cell in set(some)
            if (markers.missing or not cell[-1:].isdigit() or cell.startswith("0000")) and markers.among_values(cell)
        ]
        if not found:
            return cells, some
        if len(found) > MOST_SPELLINGS:
            found = [cell for cell in pc.unique(cells).drop_null().to_pylist() if markers.among_values(cell)]
        cells = blank(cells, pc.is_in(cells, pa.array(found, pa.string())))


def _stored(source: RawColumn) -> Typed:
    """A column that the file holds as numbers or dates."""
    cells, wanted = source.cells, source.wanted
    is_date = cells.type == dates.DATE
    if wanted in ("category", "text"):
        return as_words(replace(source, cells=stored_as_text(cells)))
    if is_date and wanted == "number":
        raise InvalidInput("column_types", f"{shown(source.name)} holds dates, which cannot be read as numbers.")
    if is_date:
        return Typed(cells, "date")
    values = numbers.finite(cells) if cells.type == pa.float64() else cells
    notices = []
    if values is not cells and (infinite := pc.sum(pc.is_inf(cells)).as_py()):
        place = source.context.place(pc.index(pc.is_inf(cells), True).as_py())
        message = f"{counted(infinite, 'infinite value')}, the first on {place}, became missing."
        notices.append(source.notice("stray_cells", message))
    values = numbers.integers_if_possible(numbers.without_declared(values, source.context.markers, "."))
    if wanted == "date":
        return type_column(source.name, stored_as_text(values), wanted, source.context)
    return Typed(values, "number", notices=notices)


def stored_as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers or dates as a clean CSV file would have them."""
    if values.type == dates.DATE:
        return pc.replace_substring_regex(values.cast(pa.string()), r"( 00:00:00)?\.000000$", "")
    return numbers.integers_if_possible(numbers.finite(values)).cast(pa.string())


def _numbers(source: RawColumn, cells: pa.ChunkedArray, some: list[str]) -> Typed:
    context = source.context
    mark = context.decimal or "."
    values, spelling, notices = None, PLAIN, list[Notice]()
    stored = [cell for cell in some if cell.startswith(STORED)]
    if all(_BARE[mark].fullmatch(cell) for cell in some if cell not in stored) and (
        context.decimal or context.separator == "," or stored or not any("." in cell for cell in some)
    ):
        values = numbers.read_plain(cells, some, mark)
        spelling = Spelling(decimal=",") if mark == "," else PLAIN
    if values is None:
        spelling, notices = _number_spelling(source, cells, some)
        values = numbers.read_numbers(cells, spelling, bare=source.wanted == "number")
    values = numbers.integers_if_possible(numbers.without_declared(values, context.markers, spelling.decimal))
    if source.wanted == "date":
        return Typed(dates.dates_from_numbers(values), "date", Spelling(dates_as_numbers=True))
    return Typed(values, "number", spelling, notices=notices)


def _number_spelling(source: RawColumn, cells: pa.ChunkedArray, some: list[str]) -> tuple[Spelling, list[Notice]]:
    context = source.context
    deciding, ambiguous = numbers.deciding_numbers(cells)
    own = numbers.shown_decimal(deciding)
    decimal = (context.options.decimal or own if ambiguous else own) or context.decimal
    unit = numbers.common_unit([number for cell in some if (number := numbers.parse_number(cell))])
    notices = []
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
        example_cell = next(cell for cell in some if (number := numbers.parse_number(cell)) and number.unit == unit)
        message = f"{shown(unit)} was taken off cells like {shown(clean(example_cell))}; the numbers were not rescaled."
        notices.append(source.notice("unit_removed", message))
    plain = decimal != "," and not ambiguous
    return Spelling(decimal=None if plain else decimal, decimal_guessed=guessed, unit=unit), notices


def _dates(source: RawColumn, cells: pa.ChunkedArray) -> Typed:
    parts = dates.DateCells(cells)
    order = parts.order()
    told = source.context.options.date_format
    told = told if told in dates.ORDERS else None
    if not (order.day_first or order.month_first or order.either):
        return Typed(parts.read(told), "date", Spelling(date_format=told))
    seen = "day_first" if order.day_first > order.month_first else "month_first" if order.month_first else None
    chosen = seen or told or "day_first"
    mixed = bool(order.day_first and order.month_first)
    chosen = told or chosen if mixed else chosen
    ambiguous = not told and order.either > 0 and (mixed or (seen is None and not order.dotted))
    notices = []
    if ambiguous:
        example = next((cell for cell in sample(cells) if dates.looks_like_date(cell)), None)
        message = (
            f"day and month cannot be told apart{f', as in {source.cite(example)}' if example else ''}. They were read "
            f"{chosen.replace('_', ' ')}, and the column cannot order a time series until you upload with "
            "`date_format` set to day_first or month_first."
        )
        notices.append(source.notice("ambiguous_date", message))
    elif told and chosen != told:
        message = f"its dates can only be read {chosen.replace('_', ' ')}, so `date_format` was not used for it."
        notices.append(source.notice("date_format_not_used", message))
    return Typed(parts.read(chosen), "date", Spelling(date_format=chosen), ambiguous, notices)


def _decide(source: RawColumn, typed: Typed) -> Typed:
    """Keep a reading as numbers or dates, unless its cells are codes or too many of them do not fit."""
    typed, failures = account_for_missing(source, typed)
    fitting = len(typed.values) - typed.values.null_count
    if source.wanted:
        if failures and not fitting:
            example = source.cite(next(iter(failures)))
            remedy = "Give its `date_format`, or" if source.wanted == "date" else "Correct the cells, or"
            raise InvalidInput(
                "column_types",
                f"{shown(source.name)} has no {source.wanted}, but cells like {example}. {remedy} use another type.",
            )
        return typed
    remedy = f"To read it as {typed.type}s, upload with `column_types` set to {typed.type} for it."
    if typed.type == "number" and (code := _code(source.cells, typed.values)):
        message = f"cells like {source.cite(code)} are codes, whose digits a number would lose. {remedy}"
        return as_words(source, source.notice("codes_kept", message))
    if failures and not are_few(failures, typed.values):
        if fitting < failures.total() and not numbers.parse_number(next(iter(failures))):
            return as_words(source)
        examples = listed([source.cite(cell) for cell, _ in failures.most_common(3)], len(failures))
        message = (
            f"read as words, because beside {counted(fitting, typed.type)} it has {counted(failures.total(), 'cell')} "
            f"of another kind or unit: {examples}. {remedy} Or declare such cells `missing`."
        )
        return as_words(source, source.notice("mixed_column", message))
    return typed


def _code(cells: pa.ChunkedArray, values: pa.ChunkedArray) -> str | None:
    """A cell that shows these whole numbers to be codes: it has a leading zero, or more digits than an integer."""
    if values.type != pa.int64():
        if numbers.starts_with_fraction(values) or (pc.max(values).as_py() or 0) < 2**63:
            return None
        is_integer = pc.all(pc.ascii_is_decimal(cells.filter(values.is_valid()))).as_py()
        return str(cells[pc.index(values, pc.max(values)).as_py()].as_py()) if is_integer else None
    trimmed = pc.ascii_ltrim(cells, " ") if any(b" " in text for text in raw_bytes(cells)) else cells
    starts = pc.and_(pc.starts_with(trimmed, "0"), pc.greater(pc.binary_length(trimmed), 1))
    if not pc.any(starts).as_py():
        return None
    low = cells.filter(starts)
    padded = low.filter(pc.match_substring_regex(low, "^ *0[0-9]+ *$"))
    if not len(padded):
        return None
    one_width = pc.count_distinct(pc.binary_length(cells.filter(values.is_valid()))).as_py() == 1
    return str(padded[0].as_py()) if one_width or len(padded) > len(cells) / 100 else None
