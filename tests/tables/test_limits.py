"""Files past a limit, and files that are no tables."""

import gzip
import io
import zipfile

import pyarrow as pa
import pytest
from pydantic import ValidationError

from foldwise.errors import InvalidInput, TooLarge
from foldwise.schemas.read_options import ReadOptions
from tests.tables.files import as_csv, as_parquet, as_workbook, as_zip, message, values

ROWS = [["x", "y", "z"], *([row % 7, row % 3, "é" * 10] for row in range(20))]
RECORDS = pa.Table.from_pylist([dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]])
MEGABYTE = {"max_unpacked_bytes": 10**6}


FILES = {
    "csv": as_csv(ROWS),
    "workbook": as_workbook(ROWS),
    "parquet": as_parquet(RECORDS),
    "json": RECORDS.to_pandas().to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("name", FILES)
def test_each_limit_admits_its_value_and_refuses_one_more(read, name):
    exact = {"max_rows": 20, "max_columns": 3, "max_cell_length": 10}
    assert read(FILES[name], exact).data.equals(RECORDS)
    for limit, most in {**exact, "max_upload_bytes": 100}.items():
        with pytest.raises(TooLarge, match=limit):
            read(FILES[name], {limit: most - 1})


@pytest.mark.parametrize(
    "make",
    [
        lambda: gzip.compress(b"1,2\n" * 10**6),
        lambda: as_zip({"t.csv": b"1,2\n" * 10**6}),
        lambda: "a,b,c,d,e,f,g,h\n" + "1,,,,,,,\n" * 20_000,
        lambda: as_parquet(
            pa.table({"x": pa.DictionaryArray.from_arrays([0] * 5000, ["w" * 1000])}), store_schema=False
        ),
        lambda: as_workbook([["x"], *[["w" * 30_000 + str(row)] for row in range(40)]]),
        lambda: "[" + '{"x": 1},' * 10_000 + "{}]",
    ],
    ids=["gzip", "zip", "empty cells", "parquet", "workbook", "json"],
)
def test_a_small_file_that_unpacks_past_the_limit_is_refused(read, make):
    with pytest.raises(TooLarge, match="max_unpacked_bytes"):
        read(make(), MEGABYTE)


def test_unpacking_stops_at_the_limit(read):
    with pytest.raises(TooLarge, match="max_unpacked_bytes"):  # Reading on would come to the damaged end.
        read(gzip.compress(bytes(2**20)) * 300 + b"damaged", MEGABYTE)


def test_one_cell_in_the_far_corner_of_a_sheet_does_not_take_the_process_down(read):
    with zipfile.ZipFile(io.BytesIO(as_workbook([["x"], [1], [2]]))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    corner = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    parts["xl/worksheets/sheet1.xml"] = parts["xl/worksheets/sheet1.xml"].replace(b"</sheetData>", corner)
    with pytest.raises(TooLarge, match="far outside the table"):
        read(as_zip(parts))


@pytest.mark.parametrize("odd", ['"two\nlines",1', "a,1,2", "a,1,,"])
def test_an_odd_row_past_the_first_block_loses_no_other_and_keeps_their_lines(read, odd):
    body = "word,1\n" * 330_000
    table = read(f"x,y\n{body}{odd}\n{body}b,oops\n")
    assert table.profile.rows == 660_002 - (odd == "a,1,2")
    assert f"'oops' on line {660_003 + odd.count(chr(10))}" in message(table, "stray_cells")


def test_a_row_longer_than_a_block_is_read(read):
    rows = [[f"c{name}" for name in range(30)], *[["a", "b"] * 15] * 300, ["w" * 90_000] * 30]
    assert read(as_csv(rows)).profile.rows == 301


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (bytes(5000), "not a table"),
        (b"%PDF-1.7\n1 0 obj", "PDF"),
        ("<!DOCTYPE html>\n<html>Sign in</html>", "web page"),
        (gzip.compress(b"x,y\n" * 999)[:-9], "damaged or incomplete gzip"),
        (gzip.compress(gzip.compress(b"x\n1\n")), "archive within an archive"),
        (as_zip({"train.csv": "x\n1\n", "test.csv": "x\n2\n"}), "2 files .'train.csv', 'test.csv'"),
        (as_zip({}), "no file"),
        (as_zip({"[Content_Types].xml": "", "word/document.xml": ""}), "another kind of document"),
        (FILES["workbook"][:-100], "damaged"),
        (FILES["parquet"][:-20], "damaged Parquet"),
        (as_workbook([]), "is empty"),
        ('{"x": 1}\n{"x": 2}\n{"x": }\n', "line 3, column 7"),
        ('[{"x": 1}, 5]', "record 2 is 5"),
        ('[{"x":' * 5000, "nests too deeply"),
        ("[]", "no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_is_no_table_is_refused_with_the_cause(read, content, words):
    with pytest.raises(InvalidInput, match=words):
        read(content)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["£912.72 net", "£5 gross"]),
        ("cp1252", ["Größe", "Straße"]),
        ("cp1252", ["café", "crème brûlée"]),
        ("cp1252", ["5 € net", "12 °C low"]),
        ("cp1252", ["España", "niño"]),
        ("cp932", ["東京都の店", "大阪のセンター"]),
        ("gb18030", ["北京市", "上海的商店"]),
    ],
)
def test_a_legacy_encoding_is_guessed_and_said(read, encoding, words):
    table = read(as_csv([["x", "y"], *([word, 1] for word in words * 10)]).encode(encoding))
    assert values(table)[:2] == words
    assert words[0] in message(table, "encoding_guessed")


def test_an_accent_after_megabytes_of_ascii_is_read(read):
    assert values(read(b"x,y\n" + (b"w" * 500 + b",1\n") * 3000 + "café,2\n".encode("cp1252")))[-1] == "café"


def test_the_encoding_can_be_given_and_is_checked(read):
    content = "x,y\nŁódź,1\n".encode("cp1250")
    assert values(read(content, encoding="windows-1250")) == ["Łódź"]
    with pytest.raises(InvalidInput, match="encoding: the file is not utf-8"):
        read(content, encoding="utf8")


@pytest.mark.parametrize(
    "options",
    [{"encoding": "rot13"}, {"encoding": "idna"}, {"separator": "ab"}, {"date_format": "DD/MM/YYYY"}, {"sheets": 1}],
)
def test_a_bad_option_is_refused(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)
