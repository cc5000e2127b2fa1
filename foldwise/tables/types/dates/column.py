"""A column of dates: its spelling, and what the user is told of it."""

from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.schemas.datasets import Spelling
from foldwise.schemas.notices import Notice
from foldwise.schemas.read_options import DATE_ORDERS
from foldwise.tables.cleanup.names import words_of
from foldwise.tables.types.dates import evidence
from foldwise.tables.types.dates.cells import DateCells, cut, looks_like_date, read_one
from foldwise.tables.types.dates.days import Day, full_year, parse_day
from foldwise.tables.types.dates.names import words_in
from foldwise.tables.types.dates.patterns import by_pattern, pattern_of
from foldwise.tables.types.text import mostly
from foldwise.tables.types.typed import RawColumn, Typed

_BIRTH_WORDS = (
    "birth",
    "born",
    "dob",
    "bday",
    "geburt",
    "geboorte",
    "naissance",
    "nacimiento",
    "nascimento",
    "nascita",
)


def fits_pattern(some: list[str], pattern: str, is_wanted: bool) -> bool:
    # strptime takes 201211 for %Y%m%d, so a column of numbers must have the pattern's full width.
    def fits(cell: str) -> bool:
        moment = by_pattern(cell, pattern)
        if moment is None or is_wanted or not cell.isdigit():
            return moment is not None
        return len(cell) >= 6 and moment.strftime(pattern) == cell

    return mostly(fits, some)


def by_given_pattern(source: RawColumn, cells: pa.ChunkedArray, pattern: str) -> Typed:
    parts, notices = DateCells(cells), list[Notice]()
    spelling = Spelling(date_format=pattern, date_pattern=pattern, language=parts.language)
    values = parts.read(spelling)
    if "%y" in pattern:
        years = {year % 100 for year in pc.unique(pc.year(values)).drop_null().to_pylist()}
        spelling = spelling.model_copy(update={"first_year": _first_year(source, years, notices)})
        values = values if spelling.first_year == evidence.USUAL_FIRST_YEAR else parts.read(spelling)
    return Typed(values, "date", spelling, notices=notices)


def as_dates(source: RawColumn, cells: pa.ChunkedArray, some: list[str]) -> Typed | None:
    """The cells as dates, or None if they are no dates."""
    is_wanted = source.wanted == "date"
    if not (mostly(looks_like_date, some) or _are_months(cells, some, is_wanted)):
        return None
    parts, notices = DateCells(cells), list[Notice]()
    days = parts.days
    if not is_wanted and evidence.are_no_months(days):
        return None
    order, ambiguous = _order(source, days, some, notices)
    years = {found[0] % 100 for day in days if (found := day.under(order)) and found[0] < 0}
    spelling = Spelling(date_format=order, first_year=_first_year(source, years, notices), language=parts.language)
    if years and not is_wanted and all(day.is_month for day in days):
        message = (
            f"cells like {source.cite(some[0])} were read as a month and a year. If they are a month and a day, "
            "add the year, or upload with `column_types` set to category for it."
        )
        notices.append(source.notice("year_and_period", message))
    if not parts.is_iso:
        examples = [
            (cell, moment) for cell in some[:: len(some) // 30 + 1] if (moment := read_one(cell, spelling, True))
        ]
        spelling = spelling.model_copy(update={"date_pattern": pattern_of(examples, order)})
    return Typed(parts.read(spelling), "date", spelling, ambiguous, notices)


def _are_months(cells: pa.ChunkedArray, some: list[str], is_wanted: bool) -> bool:
    """Whether cells such as `Jan-15` or `mei 2015` are dates, which it takes several months to show."""
    has_several_words = len({tuple(words_in(cell[:60])) for cell in some}) > 1
    if not (is_wanted or has_several_words) or not mostly(parse_day, some):
        return False
    months = {day.day_first[1] for day in DateCells(cells).days if day.day_first}
    return is_wanted or len(months) > 1


def _order(source: RawColumn, days: list[Day], some: list[str], notices: list[Notice]) -> tuple[str | None, bool]:
    """The order of day, month and year, if they can have several; and whether it is a guess."""
    given = source.context.options.date_format
    given = given if given in DATE_ORDERS else None
    told = given or (
        source.earlier.spelling.date_format if source.earlier and not source.earlier.date_ambiguous else None
    )
    fits, example = (
        evidence.Fits.of(days),
        source.cite(next((cell for cell in some if _has_two_readings(cell)), some[0])),
    )
    usual = fits.shown or (told if told in ("day_first", "month_first") else "day_first")
    if told == "year_first" and evidence.readable(days, told) >= evidence.readable(days, usual):
        return told, False
    told = told if told in ("day_first", "month_first") else None
    year_first = (
        False if told and evidence.readable(days, told) == len(days) else evidence.year_stands_first(days, usual)
    )
    mixed = bool(fits.day_first and fits.month_first)
    chosen: str | None
    if year_first:
        chosen, settled_by_spacing = "year_first", evidence.readable(days, usual) == len(days)
    elif not any(fits):
        chosen, settled_by_spacing = told, False
    elif fits.shown or told or all(day.dotted for day in days if day.day_first != day.month_first):
        chosen, settled_by_spacing = told if told and mixed else usual, False
    else:
        chosen = "month_first" if evidence.is_far_tighter(days, "month_first", "day_first") else "day_first"
        settled_by_spacing = chosen == "month_first" or evidence.is_far_tighter(days, "day_first", "month_first")
        if not settled_by_spacing:
            is_monthly = evidence.are_the_months_of_a_year(days) and not any(cut(cell)[1].strip("0:.") for cell in some)
            return _guessed(source, "month_first" if is_monthly else chosen, "day and month", example, notices)
    if year_first is None:
        return _guessed(source, usual, "day and year", example, notices)
    if mixed and fits.either and not told and not year_first:
        return _guessed(source, usual, "day and month", example, notices)
    words = (chosen or "").replace("_", " ")
    if settled_by_spacing:
        message = (
            f"cells like {example} were read {words}, since any other order leaves the dates scattered. "
            "If that is wrong, upload with its `date_format`."
        )
        notices.append(source.notice("date_order", message))
    elif given and chosen and chosen != given:
        message = f"its dates can only be read {words}, so `date_format` was not used for it."
        notices.append(source.notice("date_format_not_used", message))
    return chosen, False


def _has_two_readings(cell: str) -> bool:
    day = parse_day(cut(cell)[0])
    return day is not None and len(set(filter(None, day[:3]))) > 1


def _guessed(source: RawColumn, order: str, which: str, example: str, notices: list[Notice]) -> tuple[str, bool]:
    message = (
        f"{which} cannot be told apart, as in {example}. They were read {order.replace('_', ' ')}, and the column "
        "cannot order a time series until you upload with `date_format` set to day_first, month_first or year_first."
    )
    notices.append(source.notice("ambiguous_date", message))
    return order, True


def _first_year(source: RawColumn, two_digit_years: set[int], notices: list[Notice]) -> int:
    if (given := source.context.options.first_year) is not None:
        return given
    if not two_digit_years:
        return evidence.USUAL_FIRST_YEAR
    are_births = any(word.startswith(_BIRTH_WORDS) or word.endswith("birth") for word in words_of(source.name))
    first = evidence.first_year_of(two_digit_years, are_births)
    if source.earlier and source.earlier.spelling.first_year != first == evidence.USUAL_FIRST_YEAR:
        # The earlier table showed the century, unless these dates have moved past its end.
        kept = source.earlier.spelling.first_year
        years = [full_year(year, kept) for year in two_digit_years]
        first = kept if max(years) - min(years) < 90 else first
    years = [full_year(year, first) for year in two_digit_years]
    if min(years) < evidence.USUAL_FIRST_YEAR or max(years) > date.today().year + 5:
        message = (
            f"its two-digit years were read as {min(years)} to {max(years)}. If that is wrong, upload with "
            "`first_year` set to the first of the hundred years that they lie in."
        )
        notices.append(source.notice("century_guessed", message))
    return first
