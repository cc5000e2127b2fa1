"""One column of new cells, read as the training column was."""

from collections import Counter
from dataclasses import dataclass, field, replace

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.caller_input.name_matching import clean, folded_name
from foldwise.errors import InvalidInput, shown
from foldwise.schemas.datasets import Column, DecimalMark, Profile, Reading, Spelling
from foldwise.schemas.notices import Notice
from foldwise.schemas.read_options import DATE_ORDERS, ReadOptions
from foldwise.tables.new_rows.levels import Levels
from foldwise.tables.types import amounts, dates, numbers
from foldwise.tables.types.codes import code_notice, unseen_codes
from foldwise.tables.types.columns import stored_as_text
from foldwise.tables.types.dates.evidence import Fits, readable
from foldwise.tables.types.durations import read_durations
from foldwise.tables.types.missing import Markers
from foldwise.tables.types.parse_failures import lost_cells, parse_failures
from foldwise.tables.types.text import STORED, blank, map_distinct, sample

_TRUTH = {"true": "1", "false": "0"}
# A workbook's fractions may pass 1, as a growth of 150% does, but seldom this.
_LARGEST_FRACTION = 10


@dataclass(frozen=True)
class Conventions:
    """What is known of how new cells are written, beside the training column's spelling."""

    trained: Reading
    markers: Markers
    reading: Reading | None = None
    """That of the new file or frame; None for the rows of a request."""
    options: ReadOptions = field(default_factory=ReadOptions)
    decimal: DecimalMark | None = None
    """The mark that the new file's other numbers show."""
    hides_formats: bool = False
    """See `RawTable.hides_formats`."""

    @classmethod
    def of(cls, profile: Profile, reading: Reading | None = None, decimal: DecimalMark | None = None) -> "Conventions":
        options = ReadOptions.model_validate((reading and reading.options) or {})
        markers = Markers(tuple(profile.reading.missing), tuple(profile.reading.not_missing)).with_options(options)
        return cls(profile.reading, markers, reading, options, decimal)

    def levels(self, column: Column, unit: str = "") -> Levels:
        return Levels(column, self.markers, unit, self.trained.local_times)

    def parser(self, spelling: Spelling) -> numbers.Parser:
        return amounts.parser(spelling.scaled) if self.trained.rules > 1 else numbers.parse_number

    def states_type(self, column: Column) -> bool:
        """Whether the new file's `column_types` names this column."""
        return folded_name(column.name) in map(folded_name, self.options.column_types or ())


@dataclass(frozen=True)
class ReadColumn:
    values: pa.ChunkedArray
    cells: pa.ChunkedArray
    """As they came."""
    failures: Counter[str] = field(default_factory=Counter)
    """The cells that became missing without saying that they are."""
    notices: list[Notice] = field(default_factory=list)


def read_column(cells: pa.ChunkedArray, column: Column, given: Conventions, unit: str = "") -> ReadColumn:
    """`unit` is one that these numbers have lost to their own file's typing."""
    cells = dates.without_zone(cells, given.trained.local_times)
    if column.type in ("category", "text"):
        return ReadColumn(_levels(cells, column, given, unit), cells)
    if column.type == "number":
        return _without_codes(read_number_column(cells, column, given)[0], column, given)
    if cells.type == dates.DATE:
        return ReadColumn(cells, cells)
    cells, notices = cells if cells.type == pa.string() else stored_as_text(cells), list[Notice]()
    values = _dates(_filled(cells, column), column, given, notices)
    values = blank(values, map_distinct(cells, given.markers.is_declared, pa.bool_()))
    return ReadColumn(values, cells, parse_failures(lost_cells(cells, values), given.markers, column.spelling), notices)


def read_number_column(cells: pa.ChunkedArray, column: Column, given: Conventions) -> tuple[ReadColumn, Spelling]:
    """The numbers on the training column's scale, with any codes still among them, and how these cells are spelled."""
    notices: list[Notice] = []
    if cells.type in (pa.int64(), pa.float64()):
        values = numbers.finite(cells) if cells.type == pa.float64() else cells
        cells = cells if values is cells else blank(cells, pc.is_nan(cells)).cast(pa.string())
        failures = lost_cells(cells, values) if cells.type == pa.string() else Counter()
        _check_fractions(values, column, given, notices)
        return ReadColumn(_as_stored(values, column, given.markers), cells, failures, notices), column.spelling
    cells = cells if cells.type == pa.string() else stored_as_text(cells)
    filled = _filled(cells, column)
    if _has_bare_numbers(column, given) and (plain := numbers.read_plain(filled, sample(filled), ".")) is not None:
        return ReadColumn(_as_stored(plain, column, given.markers), cells), column.spelling
    spelling = _number_spelling(filled, column, given, notices)
    values = _as_stored(_numbers(filled, column, spelling, given, notices), column, given.markers)
    failures = parse_failures(lost_cells(cells, values), given.markers, spelling)
    return ReadColumn(values, cells, failures, notices), spelling


def _has_bare_numbers(column: Column, given: Conventions) -> bool:
    """Whether a cell such as 1.234 can only mean what it does in Python."""
    spelling, reading = column.spelling, given.reading
    is_alike = reading is None or reading.separator == given.trained.separator
    return (
        is_alike and "," not in (spelling.decimal, given.options.decimal) and not (spelling.unit or spelling.duration)
    )


def _filled(cells: pa.ChunkedArray, column: Column) -> pa.ChunkedArray:
    """The cells without those that were missing in the training data."""
    return blank(cells, pc.is_in(cells, pa.array(column.spelling.read_as_missing, pa.string())))


def _without_codes(read: ReadColumn, column: Column, given: Conventions) -> ReadColumn:
    """A code that the training data had needs no notice."""
    kept, values, notices = numbers.numbers_among(given.markers.not_missing), read.values, list(read.notices)
    unseen = unseen_codes(column, given.trained)
    if not column.spelling.missing_codes and (not unseen or (pc.min(values).as_py() or 0) > max(unseen)):
        return read
    for code in [code for code in [*column.spelling.missing_codes, *unseen] if code not in kept]:
        before, values = values.null_count, numbers.without(values, [code])
        if code in unseen and values.null_count > before:
            notices.append(code_notice(column.name, [code], values.null_count - before))
    return replace(read, values=_as_stored(values, column, given.markers), notices=notices)


def _notice(code: str, column: Column, message: str) -> Notice:
    return Notice(code=code, message=f"{shown(column.name)}: {message}", column=column.name)


def _levels(cells: pa.ChunkedArray, column: Column, given: Conventions, unit: str) -> pa.ChunkedArray:
    levels, mark = given.levels(column, unit), STORED * (cells.type == pa.float64())
    cells = cells if cells.type == pa.string() else stored_as_text(cells)
    missing = Markers().with_options(given.options)
    return map_distinct(
        cells, lambda cell: None if missing.is_declared(cell) else levels.read(mark + cell), pa.string()
    )


def _as_stored(values: pa.ChunkedArray, column: Column, markers: Markers) -> pa.ChunkedArray:
    """Integers for a column of them, unless a new number has a fraction."""
    values = numbers.without_declared(values, markers, ".")
    if not column.whole:
        return values.cast(pa.float64(), safe=False)
    return values.cast(pa.int64()) if values.null_count == len(values) else numbers.integers_if_possible(values)


def _number_spelling(cells: pa.ChunkedArray, column: Column, given: Conventions, notices: list[Notice]) -> Spelling:
    """The training column's, unless the new file plainly has the other decimal mark, or a unit where that had none."""
    trained = column.spelling.decimal or "."
    decimal, unit = given.options.decimal or trained, column.spelling.unit
    spelling = column.spelling
    if given.trained.rules > 1 and not spelling.duration:
        spelling = _with_limits_and_sizes(cells, column, notices)
    parse = given.parser(spelling)
    deciding, ambiguous = numbers.deciding_numbers(cells, parse)
    if ambiguous and not given.options.decimal:
        decimal = numbers.shown_decimal(deciding) or _decimal_of_file(ambiguous[0], given) or trained
        if decimal != trained:
            message = (
                f"the decimal mark was taken to be {decimal!r}, unlike in the training data, which gives "
                f"{ambiguous[0].digits(decimal)}. If that is wrong, send the file with `decimal` set to {trained!r}."
            )
            notices.append(_notice("ambiguous_number", column, message))
    if unit is None and given.reading and not spelling.duration:
        found = numbers.common_unit([number for cell in sample(cells) if (number := parse(cell))])
        if found not in (None, "%"):
            unit = found
            message = f"{shown(unit)} was taken off the numbers, which had no unit in the training data."
            notices.append(_notice("unit_removed", column, message))
    return spelling.model_copy(update={"decimal": decimal, "unit": unit})


def _with_limits_and_sizes(cells: pa.ChunkedArray, column: Column, notices: list[Notice]) -> Spelling:
    """The training column's spelling, with the signs of a limit or of a size that only the new cells have."""
    spelling = column.spelling
    marked = cells.filter(pc.match_substring_regex(cells, f"[^-0-9.,{STORED}]"))
    if len(marked) and not spelling.limits and (limit := amounts.first_at_a_limit(marked)):
        spelling = spelling.model_copy(update={"limits": True})
        notices.append(_notice("limits_read", column, amounts.limit_message(limit)))
    if len(marked) and not spelling.scaled and amounts.may_have_sizes(spelling.unit) and amounts.are_scaled(marked):
        spelling = spelling.model_copy(update={"scaled": True})
        notices.append(_notice("sizes_read", column, amounts.SIZE_MESSAGE))
    return spelling


def _decimal_of_file(example: numbers.Number, given: Conventions) -> DecimalMark | None:
    """A file with another separator than the training file's was written by other conventions."""
    if given.reading is None or given.reading.separator == given.trained.separator:
        return None
    has_comma = "." in str(example.comma)
    usual: dict[tuple[str | None, bool], DecimalMark] = {(";", True): ",", (",", False): "."}
    return given.decimal or usual.get((given.reading.separator, has_comma))


def _numbers(
    cells: pa.ChunkedArray, column: Column, spelling: Spelling, given: Conventions, notices: list[Notice]
) -> pa.ChunkedArray:
    if column.whole and {column.minimum, column.maximum} <= {0, 1}:
        cells = map_distinct(cells, lambda cell: _TRUTH.get(clean(cell).lower(), cell), pa.string())
    values = numbers.read_numbers(cells, spelling, parse=given.parser(spelling))
    if spelling.duration:
        return pc.coalesce(values.cast(pa.float64(), safe=False), read_durations(cells, spelling.duration))
    signed = pc.match_substring_regex(cells, "[%％]")
    if not pc.any(signed).as_py():
        _check_fractions(values, column, given, notices)
    elif spelling.unit is None:
        points = numbers.read_numbers(
            cells, Spelling(decimal=spelling.decimal, unit="%"), False, given.parser(spelling)
        )
        points = pc.divide(points.cast(pa.float64(), safe=False), _percent_divisor(column, given, notices))
        values = pc.coalesce(values.cast(pa.float64(), safe=False), points)
    return values


def _percent_divisor(column: Column, given: Conventions, notices: list[Notice]) -> int:
    """100 if the training data holds 25% as 0.25, and 1 if as 25."""
    if column.spelling.percent_as_fraction:
        return 100
    largest = max(abs(float(column.minimum or 0)), abs(float(column.maximum or 0)))
    are_fractions = largest <= (_LARGEST_FRACTION if given.trained.format == "workbook" else 1)
    message = (
        f"25% was read as {0.25 if are_fractions else 25}, since the training data has no percent signs and runs from "
        f"{column.minimum} to {column.maximum}. If that is wrong, send plain numbers on the training data's scale."
    )
    notices.append(_notice("percent_scale", column, message))
    return 100 if are_fractions else 1


def _check_fractions(values: pa.ChunkedArray, column: Column, given: Conventions, notices: list[Notice]) -> None:
    """pandas, and a workbook whose formats cannot be read, give 0.25 for a cell that shows 25%."""
    if column.spelling.unit == "%" and abs(column.median or 0) > 1 and 0 < (pc.max(pc.abs(values)).as_py() or 0) <= 1:
        seen = "the training data has 25% as 25, but no new number is above 1."
        if given.hides_formats:
            remedy = "This kind of workbook does not say whether they are percentages. Save it as xlsx or CSV."
            raise InvalidInput("file", f"{shown(column.name)}: {seen} {remedy}")
        message = f"{seen} They were read as they stand. If 0.25 stands for 25%, multiply them by 100."
        notices.append(_notice("percent_scale", column, message))


def _dates(cells: pa.ChunkedArray, column: Column, given: Conventions, notices: list[Notice]) -> pa.ChunkedArray:
    parts, trained = (
        dates.DateCells(cells, column.spelling.language, given.trained.local_times),
        column.spelling.date_format,
    )
    days, chosen = parts.days, given.options.date_format or trained
    fits = Fits.of(days)
    is_year_first = chosen == "year_first" and readable(days, "year_first") >= readable(days, fits.shown or "day_first")
    if bool(fits.day_first) != bool(fits.month_first) and chosen in (None, *DATE_ORDERS) and not is_year_first:
        chosen = str(fits.shown)
        if trained not in (None, chosen):
            message = f"these dates can only be read {chosen.replace('_', ' ')}, unlike those of the training data."
            notices.append(_notice("date_format_not_used", column, message))
    first_year = given.options.first_year or column.spelling.first_year
    values = parts.read(column.spelling.model_copy(update={"date_format": chosen, "first_year": first_year}))
    if values.null_count == len(values) and (column.spelling.dates_as_numbers or given.states_type(column)):
        counts = numbers.read_numbers(cells, Spelling(decimal=given.options.decimal or "."))
        return dates.dates_from_numbers(numbers.integers_if_possible(counts))
    return values
