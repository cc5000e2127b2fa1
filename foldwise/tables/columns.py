"""What a column is: numbers, dates, a category or text."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import InvalidInput, shown
from foldwise.notices import Notice
from foldwise.tables import dates, levels, numbers
from foldwise.tables.missing import Markers
from foldwise.tables.options import ReadOptions
from foldwise.tables.table import ColumnType, DecimalMark, Spelling
from foldwise.tables.text import STORED, blank, clean, counted, listed, sample

MOST_SPELLINGS = 10
LONGEST_SPELLING = 60
PLAIN = Spelling()

_BARE = {mark: re.compile(rf" *[-+]?(?:[0-9]+[{mark}]?[0-9]*|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)? *") for mark in ".,"}


@dataclass(frozen=True)
class Context:
    """What the rest of the file and the upload's options say about every column."""

    options: ReadOptions
    markers: Markers
    decimal: DecimalMark | None
    separator: str | None
    place: Callable[[int], str]
    room: int
    """How many characters of levels one column may put in the profile."""


@dataclass(frozen=True)
class Typed:
    values: pa.ChunkedArray
    type: ColumnType
    spelling: Spelling = PLAIN
    date_ambiguous: bool = False
    notices: list[Notice] = field(default_factory=list)
    markers: Counter[str] = field(default_factory=Counter)
    """The cells that said in words that they are missing."""


@dataclass(frozen=True)
class _Source:
    name: str
    cells: pa.ChunkedArray
    wanted: ColumnType | None
    context: Context

    def notice(self, code: str, message: str) -> Notice:
        return Notice(code=code, message=f"{shown(self.name)}: {message}", column=self.name)

    def cite(self, cell: str) -> str:
        return f"{shown(clean(cell), 40)} on {self.context.place(pc.index(self.cells, cell).as_py())}"


def type_column(name: str, cells: pa.ChunkedArray, wanted: ColumnType | None, context: Context) -> Typed:
    """Read cells as the type that is wanted, or else as the type that they are."""
    if cells.type != pa.string():
        return _stored(_Source(name, cells, wanted, context))
    source = _Source(name, cells, wanted, context)
    if wanted in ("category", "text"):
        return _words(source)
    filled, some = _without_markers(cells, context.markers)
    if not some:
        words = _words(source)
        if words.values.null_count < len(cells) and wanted is None:
            return words
        kind = dates.DATE if wanted == "date" else pa.float64()
        return _settle(source, Typed(pa.chunked_array([pa.nulls(len(cells), kind)]), wanted or "number"))[0]
    pattern = context.options.date_format
    if wanted != "number" and pattern and pattern not in dates.ORDERS and _fits_pattern(some, pattern, wanted):
        typed = Typed(dates.DateCells(filled).read(pattern), "date", Spelling(date_format=pattern))
    elif wanted != "number" and _mostly(dates.looks_like_date, some):
        typed = _dates(source, filled)
    elif wanted or _mostly(numbers.parse_number, some):
        typed = _numbers(source, filled, some)
    else:
        return _words(source)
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
            if (markers.missing or not cell[-1:].isdigit() or cell[0] == "0") and markers.among_values(cell)
        ]
        if not found:
            return cells, some
        if len(found) > MOST_SPELLINGS:
            found = [cell for cell in pc.unique(cells).drop_null().to_pylist() if markers.among_values(cell)]
        cells = blank(cells, pc.is_in(cells, pa.array(found, pa.string())))


def _stored(source: _Source) -> Typed:
    """A column that the file holds as numbers or dates."""
    cells, wanted = source.cells, source.wanted
    is_date = cells.type == dates.DATE
    if wanted in ("category", "text"):
        return _words(replace(source, cells=stored_as_text(cells)))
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
    values = numbers.whole_as_integers(numbers.without_declared(values, source.context.markers, "."))
    if wanted == "date":
        return type_column(source.name, stored_as_text(values), wanted, source.context)
    return Typed(values, "number", notices=notices)


def stored_as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers or dates as a clean CSV file would have them."""
    if values.type == dates.DATE:
        return pc.replace_substring_regex(values.cast(pa.string()), r"( 00:00:00)?\.000000$", "")
    return numbers.whole_as_integers(numbers.finite(values)).cast(pa.string())


def _numbers(source: _Source, cells: pa.ChunkedArray, some: list[str]) -> Typed:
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
    values = numbers.whole_as_integers(numbers.without_declared(values, context.markers, spelling.decimal))
    if source.wanted == "date":
        return Typed(dates.dates_from_numbers(values), "date")
    return Typed(values, "number", spelling, notices=notices)


def _number_spelling(source: _Source, cells: pa.ChunkedArray, some: list[str]) -> tuple[Spelling, list[Notice]]:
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


def _dates(source: _Source, cells: pa.ChunkedArray) -> Typed:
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


def _decide(source: _Source, typed: Typed) -> Typed:
    """Keep a reading as numbers or dates, unless its cells are codes or too many of them do not fit."""
    typed, strays = _settle(source, typed)
    fitting = len(typed.values) - typed.values.null_count
    if source.wanted:
        if strays and not fitting:
            example = source.cite(next(iter(strays)))
            remedy = "Give its `date_format`, or" if source.wanted == "date" else "Correct the cells, or"
            raise InvalidInput(
                "column_types",
                f"{shown(source.name)} has no {source.wanted}, but cells like {example}. {remedy} use another type.",
            )
        return typed
    remedy = f"To read it as {typed.type}s, upload with `column_types` set to {typed.type} for it."
    if typed.type == "number" and (code := _code(source.cells, typed.values)):
        message = f"cells like {source.cite(code)} are codes, whose digits a number would lose. {remedy}"
        return _words(source, source.notice("codes_kept", message))
    if strays and not _are_few(strays, typed.values):
        if fitting < strays.total() and not numbers.parse_number(next(iter(strays))):
            return _words(source)
        examples = listed([source.cite(cell) for cell, _ in strays.most_common(3)], len(strays))
        message = (
            f"read as words, because beside {counted(fitting, typed.type)} it has {counted(strays.total(), 'cell')} of "
            f"another kind or unit: {examples}. {remedy} Or declare such cells `missing`."
        )
        return _words(source, source.notice("mixed_column", message))
    return typed


def _settle(source: _Source, typed: Typed) -> tuple[Typed, Counter[str]]:
    """Account for every cell that became missing; the strays are those that did not say that they are."""
    lost = lost_cells(source.cells, typed.values)
    if not lost:
        return typed, lost
    strays = stray_cells(lost, source.context.markers, typed.spelling)
    notices = list(typed.notices)
    if strays:
        examples = listed([source.cite(cell) for cell, _ in strays.most_common(5)], len(strays))
        message = (
            f"{counted(strays.total(), 'cell')} that did not fit a column of {typed.type}s became missing: {examples}. "
            "Correct the file, or upload with `column_types` set to category for it."
        )
        notices.append(source.notice("stray_cells", message))
    markers: Counter[str] = Counter()
    for cell, count in (lost - strays).items():
        markers[clean(cell)] += count
    spelling = _with_lost(typed.spelling, lost, source)
    return replace(typed, spelling=spelling, notices=notices, markers=markers), strays


def lost_cells(cells: pa.ChunkedArray, values: pa.ChunkedArray) -> Counter[str]:
    """The cells that have text but no value."""
    if values.null_count == cells.null_count:
        return Counter()
    written, counts = pc.value_counts(cells.filter(values.is_null()).drop_null()).flatten()
    return Counter(dict(zip(written.to_pylist(), counts.to_pylist(), strict=True)))


def stray_cells(lost: Counter[str], markers: Markers, spelling: Spelling) -> Counter[str]:
    strays = Counter({cell: count for cell, count in lost.items() if not markers.among_values(cell)})
    if strays and markers.missing:
        cells = pa.chunked_array([list(strays)], pa.string())
        values = numbers.read_numbers(cells, spelling)
        kept = numbers.without_declared(values, markers, spelling.decimal)
        for cell in cells.filter(pc.and_(values.is_valid(), kept.is_null())).to_pylist():
            del strays[cell]
    return strays


def _with_lost(spelling: Spelling, lost: Counter[str], source: _Source) -> Spelling:
    commonest = [clean(cell)[:LONGEST_SPELLING] for cell, _ in lost.most_common(MOST_SPELLINGS)]
    spellings = list(dict.fromkeys([""] * bool(source.cells.null_count) + commonest))[:MOST_SPELLINGS]
    return spelling.model_copy(update={"read_as_missing": spellings}) if any(spellings) else spelling


def _are_few(strays: Counter[str], values: pa.ChunkedArray) -> bool:
    """Whether the cells that do not fit are slips, and no levels such as the `3+` after 0, 1 and 2."""
    fitting = len(values) - values.null_count
    words = Counter({cell: count for cell, count in strays.items() if not _is_failed_number(cell)})
    if not words:
        return True
    if words.total() > max(2, (fitting + words.total()) / 10) or 3 * words.total() > fitting:
        return False
    is_level = words.most_common(1)[0][1] >= max(3, fitting / 100)
    return not (is_level and values.type != dates.DATE and pc.count_distinct(values).as_py() <= 20)


def _is_failed_number(cell: str) -> bool:
    """A spreadsheet error or an infinity: however many there are, they come from a column of numbers."""
    text = clean(cell).lstrip("+-−").lower()
    return bool(re.fullmatch(r"inf|infinity|∞|1\.#inf|#{3,}|err:\d+|#[a-z/0]+[!?]|#n/a|#nv|[0-9.]+e\+?\d{3}", text))


def _code(cells: pa.ChunkedArray, values: pa.ChunkedArray) -> str | None:
    """A cell that shows these whole numbers to be codes: it has a leading zero, or more digits than an integer."""
    if values.type != pa.int64():
        if (pc.max(values).as_py() or 0) < 2**63:
            return None
        is_whole = pc.all(pc.ascii_is_decimal(cells.filter(values.is_valid()))).as_py()
        return str(cells[pc.index(values, pc.max(values)).as_py()].as_py()) if is_whole else None
    starts = pc.or_(pc.starts_with(cells, "0"), pc.starts_with(cells, " 0"))
    padded = cells.filter(pc.and_(starts, pc.greater(pc.binary_length(cells), 1)))
    padded = padded.filter(pc.match_substring_regex(padded, "^ ?0[0-9]+ *$")) if len(padded) else padded
    if not len(padded):
        return None
    one_width = pc.count_distinct(pc.binary_length(cells.filter(values.is_valid()))).as_py() == 1
    return str(padded[0].as_py()) if one_width or len(padded) > len(cells) / 100 else None


def _words(source: _Source, *earlier: Notice) -> Typed:
    words, lost, is_text = levels.read_words(source.cells, source.context.markers)
    spelling = _with_lost(PLAIN, lost, source)
    kind: ColumnType = "text" if source.wanted == "text" or (is_text and source.wanted != "category") else "category"
    notices = list(earlier)
    merged: dict[str, str] = {}
    if kind == "category":
        tally = words.tally()
        groups = levels.near_duplicates(tally)
        merged = {level: group[0] for group in groups for level in group[1:]}
        examples = listed([" and ".join(shown(level, 30) for level in group[:3]) for group in groups[:3]], len(groups))
        if (
            not source.context.options.merge_levels
            or any(levels.case_may_matter(group, tally) for group in groups)
            or sum(len(old) + len(new) + 6 for old, new in merged.items()) > source.context.room
        ):
            merged, spelling = {}, spelling.model_copy(update={"exact_levels": True})
            message = f"levels that look alike were kept apart: {examples}. If they are the same, spell them alike."
            notices += [source.notice("similar_levels", message)] if groups else []
        elif merged:
            spelling = spelling.model_copy(update={"merged": merged})
            message = (
                f"levels that look alike became the commonest of them: {examples}. "
                "To keep them apart, upload with `merge_levels` set to false."
            )
            notices.append(source.notice("levels_merged", message))
    return Typed(words.values(merged), kind, spelling, notices=notices, markers=lost)
