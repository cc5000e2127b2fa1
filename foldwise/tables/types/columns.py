"""What a column is: numbers, dates, a category or text."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import InvalidInput, shown
from foldwise.schemas.datasets import DecimalMark
from foldwise.tables.types import amounts, dates, numbers
from foldwise.tables.types.dates.column import as_dates, by_given_pattern, fits_pattern
from foldwise.tables.types.durations import as_durations
from foldwise.tables.types.levels import as_words
from foldwise.tables.types.missing import Markers
from foldwise.tables.types.number_column import BARE, as_numbers
from foldwise.tables.types.parse_failures import MOST_SPELLINGS, account_for_missing, are_few, is_failed_number
from foldwise.tables.types.periods import as_periods
from foldwise.tables.types.text import blank, counted, listed, mostly, raw_bytes, sample
from foldwise.tables.types.typed import RawColumn, Typed

_FEWEST_BESIDE_LIMITS = 5


def type_column(source: RawColumn) -> Typed:
    """Read cells as the type that is wanted, or else as the type that they are."""
    cells, wanted = source.cells, source.wanted
    if cells.type != pa.string():
        return _stored(replace(source, cells=dates.without_zone(cells)))
    if wanted in ("category", "text", "words"):
        return as_words(source)
    filled, some = _without_markers(cells, source.context.markers)
    if not some:
        words = as_words(source)
        if words.values.null_count < len(cells) and wanted is None:
            return words
        kind = dates.DATE if wanted == "date" else pa.float64()
        return account_for_missing(
            source, Typed(pa.chunked_array([pa.nulls(len(cells), kind)]), "date" if wanted == "date" else "number")
        )[0]
    typed = _as_values(source, filled, some) or as_words(source)
    return decide(source, typed) if typed.type in ("number", "date") else typed


def _as_values(source: RawColumn, cells: pa.ChunkedArray, some: list[str]) -> Typed | None:
    """The cells as dates or numbers, if the sample `some` mostly reads so."""
    wanted, earlier = source.wanted, source.earlier
    for pattern in (source.context.options.date_format, earlier and earlier.spelling.date_format):
        if wanted != "number" and pattern and "%" in pattern and fits_pattern(some, pattern, wanted == "date"):
            return by_given_pattern(source, cells, pattern)
    if periods := as_periods(source, cells, some):
        return periods
    if all(map(BARE["."].fullmatch, some)):
        return as_numbers(source, cells, some)
    if wanted != "number" and (found := as_dates(source, cells, some)):
        return found
    if wanted != "date" and (found := as_durations(source, cells, some)):
        return found
    if wanted or mostly(lambda cell: amounts.parse_amount(cell) or is_failed_number(cell), some):
        return as_numbers(source, cells, some)
    return None


def file_decimal(columns: list[pa.ChunkedArray]) -> DecimalMark | None:
    """The decimal mark on which the columns that show one agree."""
    marks = set()
    for cells in [cells for cells in columns if cells.type == pa.string()][:200]:
        some = sample(cells)
        if marked := [cell for cell in some if "." in cell or "," in cell]:
            parsed = [number for cell in marked[:: len(marked) // 20 + 1] if (number := numbers.parse_number(cell))]
            if parsed and mostly(numbers.parse_number, some):
                marks.add(numbers.shown_decimal(parsed))
    marks.discard(None)
    return marks.pop() if len(marks) == 1 else None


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
    if wanted in ("category", "text", "words"):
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
        return type_column(replace(source, cells=stored_as_text(values)))
    return Typed(values, "number", notices=notices)


def stored_as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers or dates as a clean CSV file would have them."""
    if values.type == dates.DATE:
        return pc.replace_substring_regex(values.cast(pa.string()), r"( 00:00:00)?\.000000$", "")
    return numbers.integers_if_possible(numbers.finite(values)).cast(pa.string())


def decide(source: RawColumn, typed: Typed) -> Typed:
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
    if not fitting and failures and not all(map(is_failed_number, failures)):
        return as_words(source)
    if typed.spelling.limits and _are_bands(source.cells, typed.values):
        return as_words(source)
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


def _are_bands(cells: pa.ChunkedArray, values: pa.ChunkedArray) -> bool:
    """Whether cells with limits name classes, as `<=50K` and `>50K` do, or the `3+` after 0, 1 and 2."""
    plain = values.filter(pc.invert(amounts.at_limits(cells)))
    return bool(pc.count_distinct(plain).as_py() < _FEWEST_BESIDE_LIMITS)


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
