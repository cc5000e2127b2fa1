"""Rows that sum up other rows: totals, subtotals and statistics."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from foldwise.caller_input.name_matching import clean
from foldwise.errors import shown
from foldwise.numerics.arrays import Floats
from foldwise.schemas.datasets import Spelling
from foldwise.tables.raw_table import IsCase, RawTable
from foldwise.tables.types.numbers import common_unit, parse_number, present, read_numbers, shown_decimal
from foldwise.tables.types.text import listed, raw_bytes, sample

Statistics = tuple[Callable[[Floats], Any], ...]

_TOTAL_WORDS = (
    r"(?:grand |sub-?|overall )?totals?|sum|summe|gesamt(?:summe|ergebnis)?|insgesamt|zwischensumme|totale|totaal|somme"
    r"|suma|итого|всего|合計|合计|总计|総計|小計|합계"
)
TOTAL = re.compile(rf"(?i)(?:{_TOTAL_WORDS})(?:\W.{{0,30}})?|.{{1,40}} total")
_TOTAL_STEMS = (b"tota", b"sum", b"gesamt", b"somme")
_SUMMARY = re.compile(
    r"(?i)(?:average|avg|mean|median|min(?:imum)?|max(?:imum)?|count|std ?(?:dev)?|sd|all|mittelwert)\W*"
)
_SUM: Statistics = (np.sum,)
_SUM_OR_MEAN: Statistics = (np.sum, np.mean)
_NAMED_STATISTICS: dict[str, Statistics] = {
    "min": (np.min,),
    "max": (np.max,),
    "median": (np.median,),
    "count": (len,),
    "std": (np.std, partial(np.std, ddof=1)),
    "sd": (np.std, partial(np.std, ddof=1)),
}
_CHECKED_COLUMNS = 6


def skip_last_totals(raw: RawTable, is_case: IsCase) -> None:
    first = raw.rows
    while first > max(raw.rows - 8, 2) and label_of(raw.row(first - 1)) and not is_case(raw, first - 1):
        first -= 1
    if first < raw.rows:
        totals = [row for row in range(first, raw.rows) if _is_summary(raw, row, slice(0, first))]
        totals = list(range(totals[0], raw.rows)) if totals else []
        raw.skip_rows("totals_row", totals, "totals or averages of the other rows")
        _note_possible_totals(raw, [row for row in range(first, raw.rows) if _is_lone_statistic(raw, row)])
    elif raw.rows > 4 and not label_of(raw.row(raw.rows - 1)) and _is_unlabelled_total(raw):
        if is_case(raw, raw.rows - 1):
            raw.notice(
                "possible_totals", f"Kept as data: {raw.place(raw.rows - 1)}, which looks like sums of the rest."
            )
        else:
            raw.skip_rows("totals_row", [raw.rows - 1], "the sums of the other rows")


def label_of(cells: list[str]) -> tuple[int, str] | None:
    """A row's first word and its column, if it is one like Total or Average."""
    for position, cell in enumerate(map(clean, cells)):
        if cell and not parse_number(cell):
            return (position, cell) if TOTAL.fullmatch(cell) or _SUMMARY.fullmatch(cell) else None
    return None


def _is_summary(raw: RawTable, row: int, others: slice) -> bool:
    """Whether a row with such a label sums up the others. Total is also a company, and `max` a person."""
    cells = raw.row(row)
    label = label_of(cells)
    if label is None:
        return False
    position, text = label
    labels = raw.columns[position][others]
    if pc.any(pc.equal(labels, cells[position])).as_py():
        return any(_agreement(raw, row, others, _SUM))
    some = sample(labels)
    among_numbers = 2 * sum(bool(parse_number(cell)) for cell in some) > len(some)
    lacks_words = any(
        not clean(cell) and not column[others].null_count for cell, column in zip(cells, raw.columns, strict=True)
    )
    is_plain = bool(re.fullmatch(rf"(?i)(?:{_TOTAL_WORDS}|average|avg|mean|median)\W*", text))
    if named := next((found for stem, found in _NAMED_STATISTICS.items() if text.lower().startswith(stem)), None):
        agreement = _agreement(raw, row, others, named)
        # Max may well have the highest score, so one number decides only in a row that lacks cells or has a like one.
        enough = 1 if lacks_words or raw.rows - others.stop > 1 else 2
        return among_numbers or sum(agreement) >= max(len(agreement), enough) or (lacks_words and is_plain)
    agreement = _agreement(raw, row, others, _SUM_OR_MEAN)
    return among_numbers or 2 * sum(agreement) >= max(len(agreement), 1) or (lacks_words and is_plain)


def _agreement(raw: RawTable, row: int, others: slice, statistics: Statistics) -> list[bool]:
    """Whether each of a row's first numbers is, to its digits, one of these statistics of its column."""
    agreement: list[bool] = []
    for cell, column in zip(raw.row(row), raw.columns, strict=True):
        number = parse_number(cell)
        if number is None:
            continue
        some = [number] + [parsed for other in sample(column) if (parsed := parse_number(other))]
        spelling = Spelling(decimal=shown_decimal(some), unit=common_unit(some))
        values = present(read_numbers(column[others], spelling)).astype(float)
        digits = number.digits(spelling.decimal) or "0"
        if len(values) > 1 and float(digits) and np.abs(values).max() < 1e150:
            step = 0.0 if "e" in digits.lower() else 0.5 * 10.0 ** -len(digits.partition(".")[2])
            rounding = (
                1e-3 if statistics is _SUM_OR_MEAN else 1e-6
            )  # Under a label, a total of unrounded cells is near enough.
            summaries = [statistic(values) for statistic in statistics]
            agreement.append(any(math.isclose(float(digits), one, rel_tol=rounding, abs_tol=step) for one in summaries))
        if len(agreement) == _CHECKED_COLUMNS:
            break
    return agreement


def _is_unlabelled_total(raw: RawTable) -> bool:
    last = raw.rows - 1
    cells = raw.row(last)
    # Summing is slow, so first see whether the row's numbers are as large as sums would be.
    larger = smaller = 0
    for cell, column in list(zip(cells, raw.columns, strict=True))[:20]:
        if number := parse_number(cell):
            near = [parse_number(other or "") for other in column.slice(max(last - 10, 0), min(last, 10)).to_pylist()]
            sizes = [abs(float(other.digits(".") or 0)) for other in near if other]
            is_larger = abs(float(number.digits(".") or 0)) > 1.5 * max(sizes, default=math.inf)
            larger, smaller = larger + is_larger, smaller + (not is_larger)
    if larger <= smaller:
        return False
    agreement = _agreement(raw, last, slice(0, last), _SUM)
    has_blanks = any(not clean(cell) for cell in cells)
    return sum(agreement) >= max(len(agreement) - 1, 1 if has_blanks else 2)


def _may_say_total(text: bytes) -> bool:
    text = text.lower()
    # A search for one byte is many times quicker, and each stem has an m or a t.
    return not text.isascii() or ((b"m" in text or b"t" in text) and any(stem in text for stem in _TOTAL_STEMS))


def skip_inner_totals(raw: RawTable, is_case: IsCase) -> None:
    """Totals above the data and subtotals within it; a labelled row that adds up to nothing is only pointed out."""
    labelled: set[int] = set()
    for cells in raw.columns[:3]:
        if any(map(_may_say_total, raw_bytes(cells))):
            found = pc.match_substring_regex(cells, rf"(?i)^ *(?:{_TOTAL_WORDS})(?:\W|$)| total$")
            labelled.update(np.flatnonzero(found.fill_null(False).to_numpy())[:201].tolist())
    rows = [row for row in sorted(labelled) if label_of(raw.row(row))]
    totals: list[int] = []
    start = 0
    for row in rows[:200] if len(rows) <= 200 else []:
        agreement = _agreement(raw, row, slice(start, row) if row else slice(1, raw.rows), _SUM)
        is_grand = row == raw.rows - 1 and bool(totals)
        if (is_grand or 2 * sum(agreement) > len(agreement)) and not is_case(raw, row):
            totals.append(row)
        start = row + 1
    _note_possible_totals(raw, [row for row in rows if row not in totals])
    raw.skip_rows("totals_row", totals, "totals of other rows")


def _is_lone_statistic(raw: RawTable, row: int) -> bool:
    """Whether a row is labelled like Average or Max, and no other row is."""
    cells = raw.row(row)
    label = label_of(cells)
    if label is None or not _SUMMARY.fullmatch(label[1]):
        return False
    return bool(pc.sum(pc.equal(raw.columns[label[0]], cells[label[0]])).as_py() == 1)


def _note_possible_totals(raw: RawTable, doubtful: list[int]) -> None:
    if doubtful:
        label = label_of(raw.row(doubtful[0]))
        raw.notice(
            "possible_totals",
            f"Kept as data: {listed([raw.place(row) for row in doubtful[:5]], len(doubtful))}, labelled like "
            f"{shown(label and label[1])}. If such rows sum up others, delete them and upload again.",
        )
