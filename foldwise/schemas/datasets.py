"""What is known of a table without reading its rows."""

from typing import Any, Literal

from foldwise.caller_input.name_matching import match_name
from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.schemas.base import Value, optional
from foldwise.schemas.notices import Notice

ColumnType = Literal["number", "category", "date", "text"]
DecimalMark = Literal[".", ","]
FileFormat = Literal["delimited", "workbook", "parquet", "json", "arff", "frame"]
RULES = 2
"""The version of the rules by which this release reads cells."""


class Level(Value):
    """One value of a category."""

    value: str
    """As it stands in the typed table."""
    count: int
    """How many rows have it."""


class Spelling(Value):
    """How a column's cells were written. New rows are read by the same rules."""

    decimal: DecimalMark | None = optional()
    """The decimal mark. The other of the two may mark thousands."""
    decimal_guessed: bool = optional(False)
    """Whether every number could be read with either mark, as `1,234` can. The upload option `decimal` settles it."""
    unit: str | None = optional()
    """The unit, currency or percent sign that was taken off the numbers."""
    percent_as_fraction: bool = optional(False)
    """Whether a workbook showed the numbers as percentages, so that 25% is 0.25."""
    limits: bool = optional(False)
    """Whether some numbers were written as past a limit, as in `>52`."""
    scaled: bool = optional(False)
    """Whether a suffix multiplies a number, as in `43K` and `1.2M`."""
    duration: Literal["hours", "minutes"] | None = optional()
    """Set if the numbers are durations, in seconds. It is what the 1 of `1:30` counts."""
    missing_codes: list[float] = optional([])
    """The numbers, such as -999, that were taken for codes and read as missing."""
    date_format: str | None = optional()
    """`day_first`, `month_first`, `year_first` or a `strptime` pattern; absent where dates can be read in one way."""
    date_pattern: str | None = optional()
    """The `strptime` pattern that the cells fit, with English names. Absent for ISO 8601, or if none fits."""
    first_year: int = optional(1969)
    """The first of the hundred years that a two-digit year can stand for."""
    language: str | None = optional()
    """The language of the months' names, such as `nl`; absent for English."""
    dates_as_numbers: bool = optional(False)
    """Whether its dates were written as numbers, such as a spreadsheet's serial numbers."""
    boolean: bool = optional(False)
    """Whether its levels are true and false, so that as a target it is predicted as booleans."""
    merged: dict[str, str] = optional({})
    """Each spelling that was merged into a level, with that level."""
    exact_levels: bool = optional(False)
    """Whether levels that differ only by case, character width or a final period stay apart."""
    read_as_missing: list[str] = optional([])
    """The ten commonest cells that were read as missing; `""` is an empty one. Absent if all were empty."""


class Column(Value):
    """One column's profile."""

    name: str
    """Unique in the dataset, with no outer spaces."""
    type: ColumnType
    """How its cells were read."""
    missing: int
    """How many cells have no value."""
    distinct: int
    """How many different values it has, missing not counted."""
    is_id: bool = False
    """Whether it is a saved index, or differs in every row and either counts up by one or is named like an ID."""
    date_ambiguous: bool = optional(False)
    """Whether day and month could not be told apart. The upload option `date_format` settles it."""
    whole: bool = optional(False)
    """Whether its numbers are stored as integers."""
    minimum: int | float | str | None = optional()
    """The least number, or the earliest date in ISO 8601."""
    maximum: int | float | str | None = optional()
    """The greatest number, or the latest date in ISO 8601."""
    mean: float | None = optional()
    """The mean of its numbers."""
    median: float | None = optional()
    """The median of its numbers."""
    levels: list[Level] = optional([])
    """A category's levels, commonest first: at most 100, and fewer if they are long or the table is wide."""
    spelling: Spelling = optional(Spelling())
    """How its cells were written; absent if plainly."""


class Reading(Value):
    """How the file was read."""

    format: FileFormat = "frame"
    """What the content turned out to be; `frame` is a table handed over in Python."""
    compression: Literal["gzip", "zip", "bzip2", "xz"] | None = None
    """What it was packed in."""
    encoding: str | None = None
    """The text encoding."""
    separator: str | None = None
    """The character between cells."""
    decimal: DecimalMark | None = None
    """The decimal mark that was given, or that the file's numbers showed."""
    sheet: str | None = None
    """The workbook's sheet."""
    header_row: int | None = None
    """The line or sheet row of the column names, from 1; 0 if there is none."""
    missing: list[str] = []
    """The values that the upload declared missing."""
    not_missing: list[str] = []
    """The markers that the upload declared to be values."""
    options: dict[str, Any] | None = optional()
    """The options that the upload gave. Absent for a dataset that release 1.0 stored."""
    rules: int = optional(1)
    """The version of the rules for cells, by which new rows are read too. It is 1 for a dataset of release 1.0 or 1.1:
    a time with a zone becomes UTC, and `>52`, `1.2M` and -999 have no special meaning."""

    @property
    def local_times(self) -> bool:
        """Whether a time is the one that its cell shows, whatever its zone."""
        return self.rules > 1


class Profile(Value):
    """All that is stored about a table beside its rows."""

    format_version: int = 1
    """The version of this description, and of the rules behind `content_hash`."""
    rows: int
    """How many rows of data it has."""
    columns: list[Column]
    """Its columns, in order."""
    content_hash: str
    """SHA-256 of the typed content: the same table has the same hash in any file format."""
    notices: list[Notice]
    """What was skipped, converted or doubted while reading."""
    reading: Reading = Reading()
    """How the file was read."""
    first_rows: list[list[int | float | str | None]] = []
    """Up to ten rows as they were read, in the order of `columns`. Long text is cut."""

    def column(self, name: str, field: str) -> Column:
        """The column that a caller means by `name`, whatever its case and outer spaces."""
        names = [column.name for column in self.columns]
        position = match_name(name, names, field)
        if position is None:
            raise InvalidInput(field, f"the dataset has no column {shown(name)}. {suggestion(name.strip(), names)}")
        return self.columns[position]
