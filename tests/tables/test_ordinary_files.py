"""Files as spreadsheets, surveys and other programs save them."""

from datetime import datetime

import pyarrow as pa
import pytest

from foldwise.errors import InvalidInput
from foldwise.tables import Expected, read_cells
from tests.tables.files import as_csv, as_parquet, as_percent_workbook, codes, column, message, values

ROWS = [[f"Area {k}", k * 7 % 50, k % 9 + 0.5] for k in range(60)]
CLEAN = as_csv([["area", "cases", "rate"], *ROWS])


@pytest.mark.parametrize("rows", [40, 3000])
@pytest.mark.parametrize(
    "last", [lambda k: "" if k < 15 else None, lambda k: 3 if k % 10 == 0 else None, lambda k: None if k == 7 else "ok"]
)
def test_rows_may_omit_an_empty_last_cell(read, last, rows):
    cells = [[k % 7, 30 + k, last(k)] for k in range(rows)]
    short = read(as_csv([["day", "north", "note"], *(row[:2] if row[2] is None else row for row in cells)], ";"))
    assert short.data.equals(read(as_csv([["day", "north", "note"], *cells])).data)
    assert "line" in message(short, "short_rows")


def test_a_row_that_lost_a_middle_cell_is_not_filled_up(read):
    table = read("x,kind,y,note\n" + "1,a,2,\n" * 30 + "1,2,late\n" + "2,b,3,early\n" * 30)
    assert (table.profile.rows, "line 32" in message(table, "ragged_rows")) == (60, True)


@pytest.mark.parametrize("header", ["", "use   pots   size   name\n"])
def test_spaced_columns_with_a_tab_before_the_last(read, header):
    table = read(header + "".join(f'{15 + k}.0   {k % 3}   {"?" if k == 4 else k}\t"make\t{k} x"\n' for k in range(30)))
    assert [list(row.values()) for row in table.data.to_pylist()[3:5]] == [
        [18, 0, 3, "make\t3 x"],
        [19, 1, None, "make\t4 x"],
    ]


@pytest.mark.parametrize(("separator", "mark", "decimal"), [(";", ",", ","), (";", ",", "."), (",", ";", ".")])
def test_marks_that_pad_the_lines_are_left_out(read, separator, mark, decimal):
    lines = CLEAN.replace(",", separator).replace(".", decimal).splitlines()
    assert read("".join(f"{line}{mark * (3 - line.count(mark))}\r\n" for line in lines)).data.equals(read(CLEAN).data)


def test_spaced_columns_with_a_tab_and_no_names(read):
    text = "".join(
        f'{15 + k % 9}.0   {4 + k % 3}   {100 + 7 * k}.0      {k % 3}\t"make {k % 5} x"\n' for k in range(30)
    )
    assert read(text).data.shape == (30, 5)


def test_a_surveys_second_row_of_names(read):
    rows = [[5000 + 37 * k, "Phone" * (k % 2), "Tablet" * (k % 3 == 0), "Yes" if k % 4 else "No"] for k in range(40)]
    table = read(as_csv([["ID", "Which do you own?", "", "Again?"], ["", "Phone", "Tablet", "Response"], *rows]))
    assert (table.profile.rows, table.data.column_names[:3]) == (40, ["ID", "Phone", "Tablet"])
    words = read("Q1,Q2\nDo you agree?,Where do you live?\n" + "Yes,East\nNo,West\n" * 20)
    assert "line 2" in message(words, "possible_header")


@pytest.mark.parametrize(
    "note", ["{} The figures of some offices were estimated.", "[{}],These figures were estimated"]
)
@pytest.mark.parametrize("count", [12, 45])
def test_many_footnotes(read, note, count):
    lines = (note.format(k) for k in range(1, count + 1))
    table = read(CLEAN + "".join(f"{line}{',' * (2 - line.count(','))}\n" for line in lines))
    assert (table.data.equals(read(CLEAN).data), codes(table)) == (True, ["footer_rows"])


def test_a_line_break_in_a_cell_does_not_set_the_last_row_apart_as_a_note(read):
    body = 'day,remark\n2024-01-01,dry\n2024-01-02,dry\n2024-01-03,"two\nlines"\n'
    assert read(f"{body}2024-01-04,\n").data.num_rows == 4
    assert "footer_rows" in codes(read(f"{body}\nDraft,\n"))


def test_the_guessing_of_headers_and_footers_can_be_turned_off(read):
    text = "1,2,3\nkg,m,s\n" + "a,1,2\n" * 5 + "Total,5,10\nSource: us,,\n"
    table = read(text, guess_layout=False)
    assert (table.data.column_names, table.profile.rows) == (["1", "2", "3"], 8)
    assert read(text, guess_layout=False, header_row=0).profile.rows == 9


def test_a_year_and_a_month_with_a_point(read_column):
    months = [f"2023.{month}" for month in range(1, 13)]
    assert values(read_column(months)) == [datetime(2023, month, 1) for month in range(1, 13)]
    assert column(read_column(months, column_types={"x": "number"})).distinct == 11
    assert column(read_column([f"2023.{week}" for week in range(1, 53)])).distinct == 52
    assert "year_and_period" in codes(read_column([float(month) for month in months], column_types={"x": "number"}))
    for years in (["2023.25", "2023.5", "2023.75"], ["2023.01", "2023.10", "2023.12"], ["2023.1", "2023.2"]):
        assert values(read_column(years)) == [float(year) for year in years]


def test_far_dates_from_spark(read):
    days = [datetime(2024, 1, 31), datetime(9999, 12, 31), datetime(1500, 1, 1)]
    assert values(read(as_parquet(pa.table({"x": days}), use_deprecated_int96_timestamps=True))) == days


ARFF = """% A note, with a comma
@RELATION\tplants
@attribute 'leaf size' INTEGER
@attribute kind {3,'tree fern'}
@attribute seen date "yyyy-MM-dd"
@attribute note string
@data
"""


def test_arff(read):
    table = read(ARFF + "1.5,'tree fern',2024-01-31,'Zürich, wet'\n% more\n?,3,?,dry\n{2 2024-02-01,3 x}\n")
    assert table.data.to_pydict() == {
        "leaf size": [1.5, None, 0],
        "kind": ["tree fern", "3", "3"],
        "seen": [datetime(2024, 1, 31), None, datetime(2024, 2, 1)],
        "note": ["Zürich, wet", "dry", "x"],
    }


def test_the_types_that_arff_declares_hold(read):
    kinds = ["numeric", "real", "string", "{NA, None, a, A}", "date 'MM/dd/yyyy HH:mm'"]
    head = "@relation r\n" + "".join(f"@attribute a{at} {kind}\n" for at, kind in enumerate(kinds)) + "@data\n"
    rows = [f"00{k},2023.{k},{k},{['NA', 'None', 'a', 'A'][k % 4]},01/02/2024 {k}:30\n" for k in range(1, 13)]
    table = read(head + "".join(rows))
    assert [each.type for each in table.profile.columns] == ["number", "number", "category", "category", "date"]
    assert list(table.data.to_pylist()[3].values()) == [4, 2023.4, "4", "NA", datetime(2024, 1, 2, 4, 30)]
    assert (table.profile.reading.format, column(table, "a3").distinct) == ("arff", 4)


@pytest.mark.parametrize(
    "text", [ARFF + "1,oak,?,a\n", ARFF + "1,3\n", ARFF + "1,3,?,'a\n", ARFF.replace("string", "bag")]
)
def test_bad_arff_is_refused(read, text):
    with pytest.raises(InvalidInput, match="not valid ARFF"):
        read(text)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Москва", "дождь"]),
        ("cp1250", ["Łódź", "Kraków", "Poznań", "Wrocław"]),
    ],
)
def test_another_windows_encoding_is_suggested_and_holds_for_new_rows(read, tmp_path, encoding, words):
    content = as_csv([["x", "y"], *([word, 1] for word in words * 10)]).encode(encoding)
    assert encoding in message(read(content), "encoding_guessed")
    table = read(content, encoding=encoding)
    (tmp_path / "new").write_bytes(content)
    assert (
        values(table)
        == read_cells(tmp_path / "new", Expected(table.schema, ["x"])).columns[0].to_pylist()
        == words * 10
    )


def test_a_workbooks_percentages_keep_their_stored_scale(read):
    table = read(as_percent_workbook([["x", "y"], [0.25, 0.5], [0.071, 2]]))
    assert (values(table), codes(table)) == ([0.25, 0.071], ["percent_scale"])
    assert [each.spelling.percent_as_fraction for each in table.profile.columns] == [True, False]
