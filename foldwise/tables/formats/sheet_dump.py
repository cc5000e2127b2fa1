"""A program that prints one sheet of a workbook as JSON Lines: a description, then `[row number, cells]`.

A number that shows as a percentage is printed in a list of its own.

The workbook library fills the whole rectangle around a sheet's cells, copies a shared string into each cell that uses
it, and aborts its process when memory runs out. So it runs here, under a cap. This file imports nothing of Foldwise,
which keeps its start quick.
"""

import contextlib
import json
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

OUT_OF_MEMORY = 3

_XLSX_ERROR = re.compile(rb"""t=["']e["']""")
_XLSX_FORMULA_WITHOUT_VALUE = re.compile(rb"f(?:>|(?<=[<:]f)(?: [^<>]*)?/>)\s*<(?:/(?:\w+:)?c>|(?:\w+:)?v ?(?:/>|></))")
_BUILT_IN_PERCENT = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # In a number format, a quoted or escaped percent sign scales nothing.
_ODS_ERROR = re.compile(rb'value-type="error"')


def main(path: str, request: dict[str, Any]) -> None:
    import resource  # Windows has none, and a client there imports this module to send a frame.

    for limit, most in ((resource.RLIMIT_DATA, "bytes"), (resource.RLIMIT_CPU, "seconds"), (resource.RLIMIT_CORE, "")):
        with contextlib.suppress(ValueError, OSError):  # A lower cap is already in force.
            resource.setrlimit(limit, (request.get(most, 0),) * 2)
    try:
        with open(path, "rb") as file:
            book = CalamineWorkbook.from_filelike(file)
    except PasswordError:
        print(json.dumps({"locked": True}))
        return
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
    sheet, others = _largest(book, visible) if request["sheet"] is None else (_named(book, names, request["sheet"]), [])
    if sheet is None:
        print(json.dumps({"sheets": names}))
        return
    merged = [(top, bottom, left) for (top, left), (bottom, right) in sheet.merged_cell_ranges or () if left == right]
    about = {"sheet": sheet.name, "others": others, "width": sheet.width, "merged": merged}
    left, errors = sheet.start[1] if sheet.start else 0, defaultdict[int, dict[int, str]](dict)
    percentages = defaultdict[int, list[int]](list)
    try:
        about |= _unread_cells(path, sheet.name, errors)
        if not about.get("hides_formats"):
            for row, column in _percent_cells(path, sheet.name):
                percentages[row].append(column)
    except (KeyError, ValueError, ElementTree.ParseError, zipfile.BadZipFile):  # The library forgives more.
        about |= {"hides_errors": True, "hides_formats": True}
    last_rows = {column: row for row, columns in percentages.items() for column in columns}
    print(json.dumps(about | {"left": left, "percentages": list(last_rows.items())}))
    cells: list[Any]
    for number, cells in enumerate(sheet.iter_rows() if sheet.start else (), 1):
        if wrong := errors.get(number):
            cells = [wrong.get(column, cell) for column, cell in enumerate(cells, left)]
        if shown := percentages.get(number):
            cells = [
                [cell] if at in shown and type(cell) in (int, float) else cell for at, cell in enumerate(cells, left)
            ]
        if cells.count("") < len(cells):
            print(json.dumps([number, cells], default=_written))


def _named(book: CalamineWorkbook, names: list[str], wanted: str | int) -> CalamineSheet | None:
    text = str(wanted).strip().casefold()
    by_name = [name for name in names if isinstance(wanted, str) and name.strip().casefold() == text]
    by_position = [name for position, name in enumerate(names, 1) if str(position) == text]
    return next((book.get_sheet_by_name(name) for name in by_name + by_position), None)


def _largest(book: CalamineWorkbook, names: list[str]) -> tuple[CalamineSheet | None, list[str]]:
    """The first sheet, unless a later one is over twice as large; and the other sheets that hold anything."""
    chosen, filled = None, []
    for name in names:
        sheet = book.get_sheet_by_name(name)
        filled += [name] if sheet.start else []
        if chosen is None or sheet.height * sheet.width > 2 * chosen.height * chosen.width:
            chosen = sheet
    return chosen, [name for name in filled if chosen and name != chosen.name]


def _unread_cells(path: str, sheet: str, errors: defaultdict[int, dict[int, str]]) -> dict[str, Any]:
    """The library gives an error, and a formula with no result, as an empty cell. Fills `errors` by row and column."""
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            return {"hides_errors": True, "hides_formats": True}
    with zipfile.ZipFile(path) as book:
        if "xl/workbook.xml" not in (parts := book.namelist()):
            hides_errors = "content.xml" not in parts or _holds(book, "content.xml", _ODS_ERROR)
            return {"hides_errors": hides_errors, "hides_formats": True}
        if (part := _part_of(book, sheet)) is None:
            return {"hides_errors": True}
        count, first = 0, None
        parse = _holds(book, part, _XLSX_ERROR, _XLSX_FORMULA_WITHOUT_VALUE)  # Searching is many times quicker.
        for row, column, cell in _cells(book, part) if parse else ():
            if (kind := cell.get("t")) == "e":
                errors[row][column] = cell.findtext("{*}v") or "#N/A"
            elif len(cell) and cell[0].tag.endswith("}f") and not cell.findtext("{*}v"):
                is_empty_text = kind == "inlineStr" or (kind == "str" and cell.find("{*}v") is not None)
                count, first = (count, first) if is_empty_text else (count + 1, first or cell.get("r") or f"row {row}")
    return {"uncalculated": count, "first_uncalculated": first}


def _percent_cells(path: str, sheet: str) -> Iterator[tuple[int, int]]:
    """The rows and columns of an xlsx file's numbers that show as percentages. The library tells no formats."""
    with zipfile.ZipFile(path) as book:
        if "xl/styles.xml" not in book.namelist() or not (part := _part_of(book, sheet)):
            return
        styles = ElementTree.fromstring(book.read("xl/styles.xml"))
        codes = _BUILT_IN_PERCENT | {
            one.get("numFmtId", ""): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        percent = {
            str(number)
            for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            if "%" in _LITERAL.sub("", codes.get(style.get("numFmtId", ""), ""))
        }
        for row, column, cell in _cells(book, part) if percent else ():
            if cell.get("s", "0") in percent and cell.get("t", "n") == "n" and cell.findtext("{*}v"):
                yield row, column


def _part_of(book: zipfile.ZipFile, sheet: str) -> str | None:
    """The member of an xlsx file that holds a sheet's cells."""
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    ids = [value for one in sheets if one.get("name") == sheet for key, value in one.items() if key.endswith("}id")]
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {
        "xl/" + link.get("Target", "").lower().lstrip("/").removeprefix("xl/")
        for link in links
        if link.get("Id") in ids
    }
    return next((name for name in book.namelist() if name.lower() in targets), None)


def _holds(book: zipfile.ZipFile, part: str, *patterns: re.Pattern[bytes]) -> bool:
    with book.open(part) as file:
        text = b""
        while block := file.read(2**20):
            text = text[-1000:] + block
            if any(pattern.search(text) for pattern in patterns):
                return True
    return False


def _cells(book: zipfile.ZipFile, part: str) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """Each cell with its row, from 1, and its column, from 0. One with no address follows the one before it."""
    row = 0
    with book.open(part) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag.endswith("}row"):
                row, column = int(element.get("r", row + 1)), -1
                for cell in element:
                    letters = cell.get("r", "").rstrip("0123456789")
                    column = _column_of(letters) if letters else column + 1
                    yield row, column, cell
                element.clear()


@cache
def _column_of(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(reversed(letters.upper()))) - 1


def _written(value: date | time | timedelta) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return value.isoformat(" ") if isinstance(value, datetime) else value.isoformat()


if __name__ == "__main__":
    try:
        main(sys.argv[1], json.loads(sys.argv[2]))
    except MemoryError:
        sys.exit(OUT_OF_MEMORY)
    except CalamineError as error:
        sys.exit(OUT_OF_MEMORY if "limit exceeded" in str(error) else 1)
