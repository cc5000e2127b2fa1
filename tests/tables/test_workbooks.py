"""Each kind of workbook, and the cells that hold no value."""

import io
import struct
import zipfile
from datetime import date
from pathlib import Path

import pytest

from foldwise.errors import InvalidInput
from foldwise.schemas.read_options import RerunOptions
from foldwise.tables import conform_table, read_table
from foldwise.tables.new_rows.cells import Expected, read_cells
from tests.tables.files import as_csv, as_percent_workbook, as_workbook, as_zip, codes, message, values

ERROR = "#DIV/0!"
ROWS = [
    ["city", "day", "x", "n"],
    *(
        [["Köln", "Oslo"][row % 2], date(2024, 1, row + 2), ERROR if row == 2 else row**2 + 0.125, row % 4]
        for row in range(6)
    ),
]
XLS = Path(__file__).with_name("with_error.xls").read_bytes()  # ROWS, as xlwt writes them.
SHEET = "xl/worksheets/sheet1.xml"


def as_ods(rows):
    def cell(value):
        if value == ERROR:
            kind = 'office:value-type="string" office:string-value="" calcext:value-type="error"'
        elif isinstance(value, date):
            kind = f'office:value-type="date" office:date-value="{value}"'
        else:
            kind = (
                'office:value-type="string"'
                if isinstance(value, str)
                else f'office:value-type="float" office:value="{value}"'
            )
        return f"<table:table-cell {kind}><text:p>{value}</text:p></table:table-cell>"

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(f'xmlns:{name}="urn:{name}"' for name in ("office", "table", "text", "calcext"))
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Data">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return as_zip({"mimetype": kind, "META-INF/manifest.xml": "<manifest:manifest/>", "content.xml": content})


def as_xlsb(rows):
    """The fewest records of [MS-XLSB] that make a sheet. Style 1 is a date."""

    def record(kind, data=b""):
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(data)]) + data

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    def cell(column, value):
        start = struct.pack("<II", column, isinstance(value, date))
        if isinstance(value, str):
            return record(3, start + b"\x07") if value == ERROR else record(6, start + text(value))
        return record(
            5, start + struct.pack("<d", (value - date(1899, 12, 30)).days if isinstance(value, date) else value)
        )

    cells = b"".join(
        record(0, struct.pack("<I21x", number)) + b"".join(map(cell, range(len(row)), row))
        for number, row in enumerate(rows)
    )
    extent = record(148, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1))
    sheets = record(143) + record(156, struct.pack("<II", 0, 1) + text("rId1") + text("Data")) + record(144)
    styles = record(617, struct.pack("<I", 2)) + b"".join(
        record(47, struct.pack("<HH12x", 0, form)) for form in (0, 14)
    )
    link = '<Relationships><Relationship Id="rId1" Target="worksheets/sheet1.bin"/></Relationships>'
    return as_zip(
        {
            "xl/workbook.bin": record(131) + sheets + record(157, bytes(26)) + record(132),
            "xl/_rels/workbook.bin.rels": link,
            "xl/styles.bin": record(278) + styles + record(618) + record(279),
            "xl/worksheets/sheet1.bin": record(129) + extent + record(145) + cells + record(146) + record(130),
        }
    )


def edited(workbook, old, new):
    with zipfile.ZipFile(io.BytesIO(workbook)) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    assert old in parts[SHEET]
    return as_zip(parts | {SHEET: parts[SHEET].replace(old, new)})


@pytest.mark.parametrize("content", [XLS, as_xlsb(ROWS), as_ods(ROWS)], ids=["xls", "xlsb", "ods"])
def test_other_kinds_of_workbook_give_the_same_table_and_warn_of_errors(read, content):
    table = read(content)
    assert table.data.equals(read(as_csv(ROWS)).data)
    assert codes(table) == ["unread_cells"]


def test_an_empty_cell_is_not_taken_for_an_error(read):
    rows = [["" if cell == ERROR else cell for cell in row] for row in ROWS]
    assert codes(read(as_ods(rows))) == codes(read(as_workbook(rows))) == []


def test_an_error_cell_is_named_as_in_a_csv_file(read):
    moved = [[], *([None] * 27 + row for row in ROWS)]
    table = read(as_workbook(moved, before={"Notes": [["#REF!"]]}))
    assert table.data.equals(read(as_csv(ROWS)).data)
    assert "'x': 1 cell" in message(table, "stray_cells")
    assert "'#DIV/0!' on sheet row 5" in message(table, "stray_cells")


def test_a_failed_lookup_among_words_is_noticed(read):
    table = read(as_workbook([["x", "y"], ["red", 5], ["#N/A", 1], ["blue", 3], ["red", 4]]))
    assert values(table) == ["red", None, "blue", "red"]
    assert "'#N/A' (1 cell)" in message(table, "missing_markers")


def test_a_formula_with_no_stored_result_is_noticed(read):
    table = read(as_workbook([["y", "x"], [5, 1.5], [1, "=A3*2"], [3, "=A4*2"], [4, 2.5]]))
    assert values(table) == [1.5, None, None, 2.5]
    assert "2 formulas with no stored result, the first in 'B3'" in message(table, "unread_cells")


def test_a_formula_whose_result_is_empty_text_is_just_missing(read):
    workbook = as_workbook([["y", "x"], [5, 1.5], [1, '=""'], [3, 2.5]])
    table = read(edited(workbook, b'<c r="B3">', b'<c r="B3" t="str">'))
    assert (values(table), codes(table)) == ([1.5, None, 2.5], [])


def test_fractions_that_may_be_percentages_are_refused_where_formats_cannot_be_read(read, tmp_path):
    trained, new = read("x,y\n10%,1\n60%,2\n").profile, tmp_path / "new"

    def conformed(content):
        new.write_bytes(content)
        return conform_table(read_cells(new, Expected(trained, ["x"])), trained, ["x"])[0]["x"].to_pylist()

    fractions = [["x", "y"], [0.25, 1], [0.5, 2]]
    for save in (as_ods, as_xlsb):
        with pytest.raises(InvalidInput, match="does not say whether they are percentages"):
            conformed(save(fractions))
        with pytest.raises(InvalidInput, match="does not say whether they are percentages"):
            read_table(new, RerunOptions(earlier=trained))
        assert conformed(save([["x", "y"], [25, 1], [0.5, 2]])) == [25, 0.5]
    assert conformed(as_percent_workbook(fractions)) == [25, 50]
