"""A program that prints one sheet of a workbook as JSON Lines: a description, then `[row number, cells]`.

The workbook library fills the whole rectangle around a sheet's cells, copies a shared string into each cell that uses
it, and aborts its process when memory runs out. So it runs here, under a cap. This file imports nothing of Foldwise,
which keeps its start quick.
"""

import contextlib
import json
import resource
import sys
from datetime import date, datetime, time, timedelta
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

OUT_OF_MEMORY = 3


def main(path: str, request: dict[str, Any]) -> None:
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
    print(json.dumps(about | {"left": sheet.start[1] if sheet.start else 0}))
    for number, cells in enumerate(sheet.iter_rows() if sheet.start else (), 1):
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
