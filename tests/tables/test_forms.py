"""One small table in the forms that people save it in: each gives the clean table, cell for cell."""

import bz2
import gzip
import json
import lzma
import unicodedata
from datetime import datetime, timedelta

import pandas as pd
import pytest

from foldwise.tables import table_from_frame
from tests.tables.files import as_csv, as_workbook, as_zip, codes

NAMES = ["city", "day", "weight", "visits"]
ROWS = [
    [
        ["Zürich", "São Paulo", "New York"][row % 3],
        datetime(2024, 1, 3) + timedelta(days=4 * row),
        round(row * 431.17 % 2900 - 600.25, 2),
        row * 7919 % 15_000 + 900,
    ]
    for row in range(24)
]
FRAME = pd.DataFrame(ROWS, columns=NAMES)
CLEAN = [NAMES, *ROWS]
SUMS = [round(FRAME.weight.sum(), 2), int(FRAME.visits.sum())]


def changed(position, change):
    return [NAMES, *([change(cell) if at == position else cell for at, cell in enumerate(row)] for row in ROWS)]


def numbers(change):
    return [NAMES, *([city, day, change(weight), change(visits)] for city, day, weight, visits in ROWS)]


def one_cell(position, cell):
    return [NAMES, [cell if at == position else old for at, old in enumerate(ROWS[0])], *ROWS[1:]]


FORMS = {
    "clean": (CLEAN, []),
    "title": ([["Report", None, None, None], [None] * 4, *CLEAN], ["title_rows"]),
    "title with no gap": ([["Report"], *CLEAN], ["title_rows"]),
    "metadata": ([["Exported", "2024-05-01"], ["Rows", 24], [], *CLEAN], ["title_rows"]),
    "groups over names": ([["Where", None, "Measures", None], *CLEAN], ["two_row_header"]),
    "units": ([NAMES, [None, None, "kg", "-"], *ROWS], ["units_row"]),
    "descriptions": ([NAMES, ["Home town", "Day of visit", "Net weight", "All visits"], *ROWS], ["units_row"]),
    "totals": ([*CLEAN, ["Total", None, *SUMS]], ["totals_row"]),
    "totals first": ([NAMES, ["Total", None, *SUMS], *ROWS], ["totals_row"]),
    "totals with no label": ([*CLEAN, [None, None, *SUMS]], ["totals_row"]),
    "totals and averages": ([*CLEAN, ["Sum", None, *SUMS], ["Average", None, 1.5, 2]], ["totals_row"]),
    "subtotal": ([*CLEAN[:3], ["Subtotal", None, None, ROWS[0][3] + ROWS[1][3]], *CLEAN[3:]], ["totals_row"]),
    "note below": ([*CLEAN, ["Source: our survey", None, None, None]], ["footer_rows"]),
    "names again": ([*CLEAN[:9], NAMES, *CLEAN[9:]], ["repeated_header"]),
    "empty column": ([[*row[:2], None, *row[2:]] for row in CLEAN], ["empty_columns"]),
    "empty rows at the end": ([*CLEAN, [None] * 4, [None] * 4], []),
    "spaces": ([[f" {name} " for name in NAMES], *changed(0, lambda city: f" {city}\xa0")[1:]], []),
    "no-break space": (changed(0, lambda city: city.replace(" ", "\xa0")), []),
    "decomposed accents": (one_cell(0, unicodedata.normalize("NFD", "Zürich")), []),
    "another case": (one_cell(0, "ZÜRICH"), ["levels_merged"]),
    "final period": (one_cell(0, "Zürich."), ["levels_merged"]),
    "decimal comma": (numbers(lambda number: str(number).replace(".", ",")), []),
    "thousands commas": (numbers(lambda number: f"{number:,}"), ["ambiguous_number"]),
    "thousands points": (numbers(lambda n: f"{n:,}".translate(str.maketrans(",.", ".,"))), ["ambiguous_number"]),
    "thousands spaces": (numbers(lambda n: f"{n:,}".translate(str.maketrans(",.", "\u202f,"))), []),
    "currency": (changed(2, lambda weight: f"${weight:,.2f}".replace("$-", "-$")), ["unit_removed"]),
    "percent": (changed(2, lambda weight: f"{weight}%"), ["unit_removed"]),
    "unit": (changed(2, lambda weight: f"{weight} kg"), ["unit_removed"]),
    "brackets": (changed(2, lambda weight: f"({-weight})" if weight < 0 else weight), []),
    "full-width digits": (one_cell(3, "９００"), []),
    "whole numbers with a point": (changed(3, lambda visits: f"{visits}.0"), []),
    "day first": (changed(1, lambda day: f"{day:%d/%m/%Y}"), []),
    "month first": (changed(1, lambda day: f"{day.month}/{day.day}/{day:%y}"), []),
    "month names": (changed(1, lambda day: f"{day:%d %b %Y}"), []),
}


def assert_clean(table, notices):
    assert table.data.to_pydict() == dict(zip(NAMES, map(list, zip(*ROWS, strict=True)), strict=True))
    assert [column.type for column in table.profile.columns] == ["category", "date", "number", "number"]
    assert table.profile.content_hash == table_from_frame(FRAME).profile.content_hash
    assert codes(table) == notices


@pytest.mark.parametrize(
    "save", [as_csv, lambda rows: as_csv(rows, ";"), as_workbook], ids=["csv", "semicolons", "xlsx"]
)
@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_table(read, form, save):
    rows, notices = FORMS[form]
    assert_clean(read(save(rows)), notices)


TEXT = as_csv(CLEAN, lineterminator="\n")
RECORDS = FRAME.to_json(orient="records", date_format="iso")
FILES = {
    "tabs": (as_csv(CLEAN, "\t"), []),
    "pipes": (as_csv(CLEAN, "|"), []),
    "spaces": (as_csv(CLEAN, " ").replace('" ', '"    '), []),
    "quotes after spaces": (as_csv(CLEAN, quoting=1).replace('","', '", "'), []),
    "sep line": ("sep=^\n" + as_csv(CLEAN, "^"), []),
    "old Mac line ends": (TEXT.replace("\n", "\r"), []),
    "comments": ("# A survey of visits; by day\n# Year: 2024\n" + TEXT, ["title_rows"]),
    "trailing separators": (TEXT.replace("\n", ",\n"), ["empty_columns"]),
    "trailing separators on data": (TEXT.replace("\n", ",\n").replace(",\n", "\n", 1), ["empty_columns"]),
    "trailing separators on names": (TEXT.replace("\n", ",\n", 1), []),
    "trailing separators on some rows": (TEXT.replace("\nNew York", ",,\nNew York"), []),
    "empty rows": (TEXT.replace("\nNew York", "\n,,,\n  \n\nNew York"), ["empty_rows"]),
    "byte-order mark": (TEXT.encode("utf-8-sig"), []),
    "utf-16": (TEXT.encode("utf-16"), []),
    "windows-1252": (TEXT.encode("cp1252"), ["encoding_guessed"]),
    "gzip": (gzip.compress(TEXT.encode()), []),
    "bzip2": (bz2.compress(TEXT.encode()), []),
    "xz": (lzma.compress(TEXT.encode(), preset=0), []),
    "zip": (as_zip({"data/t.csv": TEXT, "__MACOSX/._t.csv": "x", "README.txt": "About"}), []),
    "zipped workbook": (as_zip({"t.xlsx": as_workbook(CLEAN)}), []),
    "later sheet": (as_workbook(CLEAN, before={"Notes": [["Read me"], ["first"]]}), ["other_sheets"]),
    "table away from A1": (as_workbook([[], [], *([None, None, *row] for row in CLEAN)]), []),
    "parquet": (FRAME.to_parquet(), []),
    "gzipped parquet": (gzip.compress(FRAME.to_parquet()), []),
    "json": (RECORDS, []),
    "indented json in a wrapper": (json.dumps({"count": 24, "data": json.loads(RECORDS)}, indent=2), []),
    "json lines": (FRAME.to_json(orient="records", date_format="iso", lines=True), []),
    "json by column": (FRAME.to_json(date_format="iso"), []),
    "json split": (FRAME.to_json(orient="split", date_format="iso"), []),
    "json lists": (json.dumps(CLEAN, default=str), []),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_clean_table(read, name):
    content, notices = FILES[name]
    assert_clean(read(content), notices)


@pytest.mark.parametrize("save", [as_csv, as_workbook])
def test_without_a_header_no_row_is_lost(read, save):
    table = read(save(ROWS))
    assert [list(row.values()) for row in table.data.to_pylist()] == ROWS
    assert table.data.column_names == ["column_1", "column_2", "column_3", "column_4"]
    assert codes(table) == ["no_header"]


def test_serial_dates_are_pointed_out_and_read_when_asked(read):
    text = as_csv(changed(1, lambda day: (day - datetime(1899, 12, 30)).days))
    assert codes(read(text)) == ["date_as_number"]
    assert_clean(read(text, column_types={"DAY": "date"}), [])
