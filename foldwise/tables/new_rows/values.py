"""One column of new cells, read as the training column was."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import shown
from foldwise.name_matching import clean, name_key
from foldwise.schemas.datasets import Column, DecimalMark, Profile, Reading, Spelling
from foldwise.schemas.notices import Notice
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables.new_rows.levels import Levels
from foldwise.tables.types import dates, numbers
from foldwise.tables.types.columns import stored_as_text
from foldwise.tables.types.missing import Markers
from foldwise.tables.types.parse_failures import lost_cells, parse_failures
from foldwise.tables.types.text import STORED, as_text, blank, map_distinct, sample

_PERCENT = Spelling(unit="%")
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

    @classmethod
    def of(cls, profile: Profile, reading: Reading | None = None, decimal: DecimalMark | None = None) -> "Conventions":
        options = ReadOptions.model_validate((reading and reading.options) or {})
        markers = Markers(
            (*profile.reading.missing, *(as_text(marker) or "" for marker in options.missing or ())),
            (*profile.reading.not_missing, *map(clean, options.not_missing or ())),
        )
        return cls(profile.reading, markers, reading, options, decimal)

    def states_type(self, column: Column) -> bool:
        """Whether the new file's `column_types` names this column."""
        return name_key(column.name) in map(name_key, self.options.column_types or ())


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
    notices: list[Notice] = []
    if column.type in ("category", "text"):
        return ReadColumn(_levels(cells, column, given, unit), cells)
    if cells.type == dates.DATE and column.type == "date":
        return ReadColumn(cells, cells)
    if column.type == "number" and cells.type in (pa.int64(), pa.float64()):
        values = numbers.finite(cells) if cells.type == pa.float64() else cells
        cells = cells if values is cells else blank(cells, pc.is_nan(cells)).cast(pa.string())
        failures = lost_cells(cells, values) if cells.type == pa.string() else Counter()
        _note_fractions(values, column, notices)
        return ReadColumn(_as_stored(values, column, given.markers), cells, failures, notices)
    cells = cells if cells.type == pa.string() else stored_as_text(cells)
    filled = blank(cells, pc.is_in(cells, pa.array(column.spelling.read_as_missing, pa.string())))
    spelling = column.spelling
    if column.type == "number":
        spelling = _number_spelling(filled, column, given, notices)
        values = _as_stored(_numbers(filled, column, spelling, given, notices), column, given.markers)
    else:
        values = _dates(filled, column, given, notices)
        values = blank(values, map_distinct(cells, given.markers.is_declared, pa.bool_()))
    return ReadColumn(values, cells, parse_failures(lost_cells(cells, values), given.markers, spelling), notices)


def _notice(code: str, column: Column, message: str) -> Notice:
    return Notice(code=code, message=f"{shown(column.name)}: {message}", column=column.name)


def _levels(cells: pa.ChunkedArray, column: Column, given: Conventions, unit: str) -> pa.ChunkedArray:
    levels, mark = Levels(column, given.markers, unit), STORED * (cells.type == pa.float64())
    cells = cells if cells.type == pa.string() else stored_as_text(cells)
    missing = Markers(tuple(as_text(marker) or "" for marker in given.options.missing or ()))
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
    deciding, ambiguous = numbers.deciding_numbers(cells)
    if ambiguous and not given.options.decimal:
        decimal = numbers.shown_decimal(deciding) or _decimal_of_file(ambiguous[0], given) or trained
        if decimal != trained:
            message = (
                f"the decimal mark was taken to be {decimal!r}, unlike in the training data, which gives "
                f"{ambiguous[0].digits(decimal)}. If that is wrong, send the file with `decimal` set to {trained!r}."
            )
            notices.append(_notice("ambiguous_number", column, message))
    if unit is None and given.reading:
        found = numbers.common_unit([number for cell in sample(cells) if (number := numbers.parse_number(cell))])
        if found not in (None, "%"):
            unit = found
            message = f"{shown(unit)} was taken off the numbers, which had no unit in the training data."
            notices.append(_notice("unit_removed", column, message))
    return Spelling(decimal=decimal, unit=unit)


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
    values = numbers.read_numbers(cells, spelling)
    signed = pc.match_substring_regex(cells, "[%％]")
    if not pc.any(signed).as_py():
        _note_fractions(values, column, notices)
    elif spelling.unit is None:
        points = numbers.read_numbers(cells, _PERCENT.model_copy(update={"decimal": spelling.decimal}), bare=False)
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


def _note_fractions(values: pa.ChunkedArray, column: Column, notices: list[Notice]) -> None:
    """pandas, and a workbook whose formats cannot be read, give 0.25 for a cell that shows 25%."""
    if column.spelling.unit == "%" and abs(column.median or 0) > 1 and 0 < (pc.max(pc.abs(values)).as_py() or 0) <= 1:
        message = (
            "the training data has 25% as 25, but no new number is above 1. They were read as they stand. "
            "If 0.25 stands for 25%, multiply them by 100."
        )
        notices.append(_notice("percent_scale", column, message))


def _dates(cells: pa.ChunkedArray, column: Column, given: Conventions, notices: list[Notice]) -> pa.ChunkedArray:
    parts, trained = dates.DateCells(cells), column.spelling.date_format
    order, chosen = parts.order(), given.options.date_format or trained
    if bool(order.day_first) != bool(order.month_first) and chosen in (None, *dates.ORDERS):
        chosen = "day_first" if order.day_first else "month_first"
        if trained not in (None, chosen):
            message = f"these dates can only be read {chosen.replace('_', ' ')}, unlike those of the training data."
            notices.append(_notice("date_format_not_used", column, message))
    values = parts.read(chosen)
    if values.null_count == len(values) and (column.spelling.dates_as_numbers or given.states_type(column)):
        counts = numbers.read_numbers(cells, Spelling(decimal=given.options.decimal or "."))
        return dates.dates_from_numbers(numbers.integers_if_possible(counts))
    return values
