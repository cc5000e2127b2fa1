"""Which rows and columns under the header are data: not the empty ones, repeated names, totals or notes."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.arrays import Floats, Ints
from foldwise.errors import shown
from foldwise.name_matching import clean
from foldwise.schemas.datasets import Spelling
from foldwise.tables.raw_table import RawTable
from foldwise.tables.types.numbers import common_unit, parse_number, present, read_numbers, shown_decimal
from foldwise.tables.types.text import counted, listed, raw_bytes, sample

Statistics = tuple[Callable[[Floats], Any], ...]

_TOTAL_WORDS = (
    r"(?:grand |sub-?|overall )?totals?|sum|summe|gesamt(?:summe|ergebnis)?|insgesamt|zwischensumme|totale|totaal|somme"
    r"|suma|итого|всего|合計|合计|总计|総計|小計|합계"
)
_TOTAL = re.compile(rf"(?i)(?:{_TOTAL_WORDS})(?:\W.{{0,30}})?|.{{1,40}} total")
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
_NOTE = re.compile(
    r"(?is)[#*©(`].*|(?:source|note|quelle|generated|exported|printed|copyright|end of)s?\b.*|\S+( \S+)?: .+"
)
_BLANK = " \t\r\n\x00\x1a\xa0\u3000\u200b\ufeff"
_LAST_ROWS, _CHECKED_COLUMNS = 30, 6


def keep_data(raw: RawTable) -> None:
    """A program wrote every row and column of a Parquet file or of JSON records on purpose, so those all stay."""
    if not raw.rows or raw.lines is None:
        return
    _drop_empty_columns(raw)
    _drop_empty_rows(raw)
    if any(raw.names):
        _drop(raw, _rows_where_all(raw, raw.names), "repeated_header", "a repeat of the column names")
    if len(raw.columns) > 1:
        _drop_footer(raw)
        _drop_inner_totals(raw)
        _drop_empty_columns(raw)


def _drop(raw: RawTable, rows: Ints | list[int], code: str, why: str) -> None:
    if len(rows):
        places = listed([raw.place(row) for row in rows[:5]], len(rows))
        raw.notice(code, f"Skipped {counted(len(rows), 'row')} for being {why}: {places}.")
        raw.drop_rows(rows)


def _drop_empty_rows(raw: RawTable) -> None:
    rows = _rows_where_all(raw, None)
    if len(rows) and rows[0] == raw.rows - len(rows):
        raw.drop_rows(rows)  # Blank lines after the table are no part of it.
    else:
        _drop(raw, rows, "empty_rows", "empty")


def _equal(cells: pa.ChunkedArray, text: str) -> pa.ChunkedArray:
    return pc.equal(pc.utf8_trim(cells, _BLANK), text).fill_null(not text)


def _may_hold(cells: pa.ChunkedArray, text: str) -> bool:
    """Many times quicker than `_equal`, and False for most columns of numbers."""
    if text:
        return any(text.encode() in raw for raw in raw_bytes(cells))
    plain = all(raw.translate(None, b"-./:_").isalnum() for raw in raw_bytes(cells))
    return not plain or cells.null_count > 0 or not pc.min(pc.binary_length(cells)).as_py()


def _drop_empty_columns(raw: RawTable) -> None:
    """Those without a name, as trailing separators leave. A named one stays, and is reported as empty."""
    empty = {
        position
        for position, (name, cells) in enumerate(zip(raw.names, raw.columns, strict=True))
        if not name and not any(map(clean, sample(cells))) and pc.all(_equal(cells, ""), min_count=0).as_py()
    }
    if not any(raw.names):
        # Without names, a column is known by its position, which an empty column before it must not change.
        last = max(set(range(len(raw.names))) - empty, default=-1)
        first = min(set(range(len(raw.names))) - empty, default=0) if raw.reading.format == "workbook" else 0
        empty = {position for position in empty if not first <= position <= last}
    if empty and raw.rows:
        raw.names = [name for position, name in enumerate(raw.names) if position not in empty]
        raw.columns = [cells for position, cells in enumerate(raw.columns) if position not in empty]
        raw.notice("empty_columns", f"Left out {counted(len(empty), 'column')} with no name and no values.")


def _rows_where_all(raw: RawTable, texts: list[str] | None) -> Ints:
    """The rows whose every cell is its column's text, or is empty."""
    if not _may_hold(raw.columns[0], texts[0] if texts else ""):
        return np.empty(0, np.intp)
    rows = np.arange(raw.rows)
    mask = None
    for position, cells in enumerate(raw.columns):
        if not len(rows):
            break
        same = _equal(cells if mask is None else cells.filter(mask), texts[position] if texts else "").to_numpy()
        if not same.all():
            rows = rows[same]
            keep = np.zeros(raw.rows, bool)
            keep[rows] = True
            mask = pa.array(keep)
    return rows


def _row(raw: RawTable, row: int) -> list[str]:
    return [cells[row].as_py() or "" for cells in raw.columns]


def _drop_footer(raw: RawTable) -> None:
    """Notes and totals at the end, from the last row upwards."""
    notes = []
    for row in range(raw.rows - 1, max(raw.rows - _LAST_ROWS, 0), -1):
        filled = [cell for cell in map(clean, _row(raw, row)) if cell]
        if len(filled) > 1 or parse_number(filled[0] if filled else "0"):
            break
        notes.append((row, filled[0]))
    # A row with only its first cell may be data, unless it reads as a note or an empty row sets it apart.
    while notes and not (
        _NOTE.fullmatch(notes[-1][1]) or _TOTAL.fullmatch(notes[-1][1]) or _is_apart(raw, notes[-1][0])
    ):
        notes.pop()
    _drop(raw, sorted(row for row, _ in notes), "footer_rows", "a note under the table")

    first = raw.rows
    while first > max(raw.rows - 8, 2) and _label(_row(raw, first - 1)):
        first -= 1
    if first < raw.rows:
        totals = [row for row in range(first, raw.rows) if _is_summary(raw, row, slice(0, first))]
        totals = list(range(totals[0], raw.rows)) if totals else []
        _drop(raw, totals, "totals_row", "totals or averages of the other rows")
        _note_possible_totals(raw, [row for row in range(first, raw.rows) if _is_lone_statistic(raw, row)])
    elif raw.rows > 4 and _is_unlabelled_total(raw):
        _drop(raw, [raw.rows - 1], "totals_row", "the sums of the other rows")


def _is_apart(raw: RawTable, row: int) -> bool:
    """Whether an empty line comes before a row but not before the one above, and its first cell is no level."""
    assert raw.lines is not None
    before, last = np.diff(raw.lines[[max(row - 2, 0), row - 1, row]])
    return bool(last > 1 >= before) and _row(raw, row)[0] not in sample(raw.columns[0].slice(0, row))


def _label(cells: list[str]) -> tuple[int, str] | None:
    """A row's first word and its column, if it is one like Total or Average."""
    for position, cell in enumerate(map(clean, cells)):
        if cell and not parse_number(cell):
            return (position, cell) if _TOTAL.fullmatch(cell) or _SUMMARY.fullmatch(cell) else None
    return None


def _is_summary(raw: RawTable, row: int, others: slice) -> bool:
    """Whether a row with such a label sums up the others. Total is also a company, and `max` a person."""
    cells = _row(raw, row)
    label = _label(cells)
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
    for cell, column in zip(_row(raw, row), raw.columns, strict=True):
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
    cells = _row(raw, last)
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
    has_gaps = any(not clean(cell) for cell in cells)
    return sum(agreement) >= max(len(agreement) - 1, 1 if has_gaps else 2)


def _may_say_total(text: bytes) -> bool:
    text = text.lower()
    # A search for one byte is many times quicker, and each stem has an m or a t.
    return not text.isascii() or ((b"m" in text or b"t" in text) and any(stem in text for stem in _TOTAL_STEMS))


def _drop_inner_totals(raw: RawTable) -> None:
    """Totals above the data and subtotals within it; a labelled row that adds up to nothing is only pointed out."""
    labelled: set[int] = set()
    for cells in raw.columns[:3]:
        if any(map(_may_say_total, raw_bytes(cells))):
            found = pc.match_substring_regex(cells, rf"(?i)^ *(?:{_TOTAL_WORDS})(?:\W|$)| total$")
            labelled.update(np.flatnonzero(found.fill_null(False).to_numpy())[:201].tolist())
    rows = [row for row in sorted(labelled) if _label(_row(raw, row))]
    totals: list[int] = []
    start = 0
    for row in rows[:200] if len(rows) <= 200 else []:
        agreement = _agreement(raw, row, slice(start, row) if row else slice(1, raw.rows), _SUM)
        is_grand = row == raw.rows - 1 and bool(totals)
        if is_grand or 2 * sum(agreement) > len(agreement):
            totals.append(row)
        start = row + 1
    _note_possible_totals(raw, [row for row in rows if row not in totals])
    _drop(raw, totals, "totals_row", "totals of other rows")


def _is_lone_statistic(raw: RawTable, row: int) -> bool:
    """Whether a row is labelled like Average or Max, and no other row is."""
    cells = _row(raw, row)
    label = _label(cells)
    if label is None or not _SUMMARY.fullmatch(label[1]):
        return False
    return bool(pc.sum(pc.equal(raw.columns[label[0]], cells[label[0]])).as_py() == 1)


def _note_possible_totals(raw: RawTable, doubtful: list[int]) -> None:
    if doubtful:
        label = _label(_row(raw, doubtful[0]))
        raw.notice(
            "possible_totals",
            f"Kept as data: {listed([raw.place(row) for row in doubtful[:5]], len(doubtful))}, labelled like "
            f"{shown(label and label[1])}. If such rows sum up others, delete them and upload again.",
        )
