"""Which rows are data, and what the columns are called."""

import pytest

from foldwise.errors import InvalidInput
from tests.tables.files import as_csv, as_workbook, codes, column, message, values

BODY = "".join(f"{'abc'[row % 3]},{row * 1.5 + 0.25},{row * 7 % 11}\n" for row in range(40))
FLOATS = "".join(f"{row * 0.37 % 1:.2f},{row * 0.73 % 1:.2f},{row * 0.19 % 1:.2f}\n" for row in range(1, 41))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a,a,a\n" + BODY, ["a", "a_2", "a_3"]),
        ("a,,a_2\n" + BODY, ["a", "column_2", "a_2"]),
        ("x,X,y\n" + BODY, ["x", "X", "y"]),
        ("kind,2019,2020\n" + BODY, ["kind", "2019", "2020"]),
        ("kind,2024-01,2024-02\n" + BODY, ["kind", "2024-01", "2024-02"]),
        ("0,1,2\n" + FLOATS, ["0", "1", "2"]),
        ("0,1,y\n" + FLOATS, ["0", "1", "y"]),
        ("# a,b,y\n" + FLOATS, ["a", "b", "y"]),
        ("m,s,g\n" + FLOATS, ["m", "s", "g"]),
        ("Report,,\nm,s,g\n" + FLOATS, ["m", "s", "g"]),
        ("kind,Height,\n,min,max\n" + BODY, ["kind", "min", "max"]),
        (",Height,Weight\nkind,mean,mean\n" + BODY, ["kind", "Height mean", "Weight mean"]),
        ("Exported:,2024-01-31,\nBy,me,\n,,\nkind,x,y\n" + BODY, ["kind", "x", "y"]),
        ("Exported,2024-01-31,\nkind,x,y\n" + BODY, ["kind", "x", "y"]),
        ('kind,"Height\n(cm)",y\n' + BODY, ["kind", "Height\n(cm)", "y"]),
        ("[kind],[x],[y]\n" + BODY, ["[kind]", "[x]", "[y]"]),
        ("k\x00ind,x,y\n" + BODY, ["kind", "x", "y"]),
        ("kind,x,y\n" + "red,round,yes\nblue,flat,no\n" * 20, ["kind", "x", "y"]),
        ("Survey,2024,\n,,\nkind,x,y\n" + "red,round,yes\nred,round,no\n" * 20, ["kind", "x", "y"]),
        ("kind,x,y\n,,Tonnen\n" + "red,round,1\nblue,flat,2\n" * 20, ["kind", "x", "y"]),
        (",y\n" + "".join(f"{row},{row % 3}\n" for row in range(40)), ["column_1", "y"]),
        ("red,round,yes\nblue,flat,no\nred,flat,no\nblue,round,yes\n" * 10, ["column_1", "column_2", "column_3"]),
    ],
    ids=lambda value: repr(value[:14]),
)
def test_names_are_found_and_all_rows_kept(read, text, names):
    table = read(text)
    assert (table.data.column_names, table.profile.rows) == (names, 40)


@pytest.mark.parametrize(
    "first", ["a,n/a,n/a", "a,oops,3", "z,oops,3", "z,,", "z,oops,", "a,oops,oops", "z,TBD,TBD", ",,4"]
)
def test_an_odd_first_row_is_still_data(read, first):
    table = read(f"kind,x,y\n{first}\n{BODY}")
    assert (table.data.column_names, table.profile.rows) == (["kind", "x", "y"], 41)


@pytest.mark.parametrize("first", ["a,?,3", "a,,3", "0,1,2"])
def test_an_odd_first_row_is_no_header(read, first):
    body = BODY if first[0].isalpha() else "3,1,2\n0,5,1\n" * 20
    assert read(f"{first}\n{body}").profile.rows == 41


def test_header_row_has_the_last_word(read):
    assert read("Title\n\na,1.5,3\n" + BODY, header_row=3).data.column_names == ["a", "1.5", "3"]
    assert read("kind,x,y\n" + BODY, header_row=0).profile.rows == 41
    with pytest.raises(InvalidInput, match="header_row: line 2 is empty"):
        read("Title\n\nkind,x,y\n" + BODY, header_row=2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x\n1\n2\n", {"x": [1, 2]}),
        ("x,y\n1,a\n", {"x": [1], "y": ["a"]}),
        ("x\nred\nblue\n", {"x": ["red", "blue"]}),
        ("x\nNew York\nLos Angeles\nSan Diego\n", {"x": ["New York", "Los Angeles", "San Diego"]}),
        ("x,y\n1,\n2,\n", {"x": [1, 2], "y": [None, None]}),
        ("x,y,z\n1,,\n", {"x": [1], "y": [None], "z": [None]}),
        ("x;y\n1,5;2,5\n", {"x": [1.5], "y": [2.5]}),
        ("x,y\n'90s,1\nrock 'n',2\n", {"x": ["'90s", "rock 'n'"], "y": [1, 2]}),
        ("x,y\n'a',1\n'b',2\n", {"x": ["a", "b"], "y": [1, 2]}),
        ('x,y\n5" nail,1\nC:\\temp\\,2\n', {"x": ['5" nail', "C:\\temp\\"], "y": [1, 2]}),
        ("  x     y\n 1.5    2\n14.25  -3\n", {"x": [1.5, 14.25], "y": [2, -3]}),
    ],
)
def test_tiny_tables(read, text, expected):
    assert read(text).data.to_pydict() == expected


def test_a_row_of_the_wrong_length_is_named_by_its_line_and_never_shifted(read):
    table = read('Title\n\nkind,x,y\n"two\nlines",1,2\n\nshort,1\n' + BODY + "long,1,2,3\n" + BODY)
    assert "line 7, line 48." in message(table, "ragged_rows")
    assert table.profile.rows == 81


def test_an_extra_empty_cell_may_be_a_shift_where_the_last_column_has_gaps(read):
    table = read("kind,x,y\n" + BODY + "a,1,\na,1,5,\n" + BODY)
    assert "line 43" in message(table, "ragged_rows")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("kind,x,y\n" + BODY + "1,2\n" * 9 + BODY, "9 lines do not have the 3 cells.*line 42"),
        ("kind,x,y\n" + BODY * 6 + "1,2\n" * 5000, "lines do not have the 3 cells.*line 242"),
        ("kind,x\n" + BODY, "line 1 has 2 names, but the rows have 3 cells"),
        ("x,y\n" + "1,5,2,25\n" * 9, "line 1 has 2 names, but the rows have 4 cells"),
        ("kind,x,y,z\n" + BODY, "line 1 has 4 names, but the rows have 3 cells"),
        ("kind,x,y\n" + BODY + '"a,1,2\n' + BODY, "line 42 opens a quote"),
        ("kind,x,y\n" + BODY + 'a,1,"2\n' + BODY, "line 42 opens a quote"),
        ("kind,x,y\n" + BODY + '"a,1,2\n' + BODY + 'b"\n' + BODY, "line 42, opens a quote"),
        ("kind,x,y\n", "no rows of data"),
        (" \n,,\n", "is empty"),
        ("", "is empty"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_that_cannot_be_lined_up_is_refused(read, text, words):
    with pytest.raises(InvalidInput, match=words):
        read(text)


def test_rows_between_two_stray_quotes_are_pointed_out(read):
    table = read("kind,x,y\n" + BODY + '"a,1,2\nb,1,2\nc",1,2\n' + BODY)
    assert "line 42" in message(table, "rows_in_cell")


@pytest.mark.parametrize("header", [",x,y", "Unnamed: 0,x,y", "x,y"])
def test_a_saved_index_is_kept_as_an_id(read, header):
    table = read(header + "\n" + "".join(f"{3 * row},{row % 3}.5,{row % 2}\n" for row in range(9)))
    assert [column.is_id for column in table.profile.columns] == [True, False, False]
    assert values(table, "y")[:3] == [0, 1, 0]


@pytest.mark.parametrize("label", ["Total", "Max", "Total War"])
def test_a_last_row_that_only_sounds_like_totals_is_kept(read, label):
    assert values(read(f"kind,x,y\n{BODY}{label},3.5,2\n"), "kind")[-1] == label


def test_a_person_named_max_with_a_gap_is_no_summary(read):
    assert read(f"kind,x,y\n{BODY}Max,,2\n").profile.rows == 41


def test_rows_left_in_one_column_are_pointed_out(read):
    assert codes(read(as_workbook([["kind,x,y"], ["a,1,2"], ["b,3,4"]]))) == ["one_column"]


def test_a_last_row_with_only_its_first_cell_is_kept(read):
    assert read(f"kind,x,y\n{BODY}a,,\n").profile.rows == 41


def test_a_level_named_total_is_kept_and_pointed_out(read):
    table = read("kind,x,y\n" + BODY.replace("a,", "Total,"))
    assert (table.profile.rows, codes(table)) == (40, ["possible_totals"])


def test_a_sheet_is_chosen_by_name_or_position(read):
    book = as_workbook([["x"], [1], [2]], after={"Test": [["x"], [3], [4]]})
    assert "'Test'" in message(read(book), "other_sheets")
    assert [values(read(book, sheet=sheet)) for sheet in (" test", 2, "2")] == [[3, 4]] * 3
    with pytest.raises(InvalidInput, match=r"sheet: .*no sheet 'Tests'. Did you mean 'Test'"):
        read(book, sheet="Tests")


def test_a_label_merged_down_a_column_stands_for_each_row(read):
    rows = [[], [None, "x", "y"], [None, "a", 1], [None, None, 5], [None, None, 3], [None, "b", 9], [None, None, 2]]
    table = read(as_workbook(rows, merge="B3:B5"))
    assert (values(table), codes(table)) == (["a", "a", "a", "b", None], ["merged_cells"])


def test_a_workbook_names_cells_by_their_sheet_row(read):
    table = read(as_workbook([[], [], ["y", "x"], *([row % 3, row + 0.5] for row in range(9)), [1, "oops"]]))
    assert "'oops' on sheet row 13" in message(table, "stray_cells")
    assert (table.profile.reading.header_row, table.profile.reading.sheet) == (3, "Data")


@pytest.mark.parametrize(
    ("name", "cells", "is_id"),
    [
        ("x", [5, 6, 7, 8], True),
        ("x", [5, 7, 6, 9], False),
        ("customerID", [5, 7, 6, 9], True),
        ("userid", ["a", "b", "c", "d"], True),
        ("order no", [5, 7, 6, 9], True),
        ("user_id", [5, 7, 7, 9], False),
        ("paid", [5, 7, 6, 9], False),
        ("number of visits", [5, 7, 6, 9], False),
        ("id", [0.5, 7, 6, 9], False),
    ],
)
def test_ids(read, name, cells, is_id):
    assert column(read(as_csv([["y", name], *([1, cell] for cell in cells)])), name).is_id == is_id


SCORES = "name,a,b\nAnn,3,4\nBob,5,2\nCy,1,9\nDi,3,5\n"


@pytest.mark.parametrize(
    "under",
    ["Min,1,2\nMax,5,9\nMean,3,5\n", "Max,5,9\n", "Count,4,4\nMedian,3,4.5\n", "Std dev,1.63,2.94\n"],
    ids=lambda under: under.partition(",")[0],
)
def test_statistics_under_the_table_are_skipped(read, under):
    table = read(SCORES + under)
    assert (table.data, codes(table)) == (read(SCORES).data, ["totals_row"])


def test_max_with_an_average_score_is_kept_and_pointed_out(read):
    table = read(SCORES + "Max,3,7\n")
    assert (table.profile.rows, codes(table)) == (5, ["possible_totals"])


SECOND_TABLES = {
    "other names": "\nregion,sales,staff\nnorth,12,3\nsouth,14,5\n",
    "under a title": "\n,,\nBy region,,\nregion,sales,staff\nnorth,12,3\nsouth,14,5\n",
    "the names in another order": "\nkind,y,x\n" + BODY,
}


@pytest.mark.parametrize("second", SECOND_TABLES.values(), ids=SECOND_TABLES)
@pytest.mark.parametrize("in_workbook", [False, True])
def test_a_second_table_is_refused_and_not_read_under_the_first_ones_names(read, second, in_workbook):
    text = "kind,x,y\n" + BODY + second
    content = as_workbook([line.split(",") for line in text.splitlines()]) if in_workbook else text
    with pytest.raises(InvalidInput, match=r"a second table from (line|sheet row) 4[35], with the names"):
        read(content)
    assert read(content, guess_layout=False).profile.rows > 42


@pytest.mark.parametrize("after", ["kind,x,y\n", "z,TBD,TBD\n", "z,oops,3\n", "z,n/a,?\n"])
def test_rows_after_an_empty_one_are_no_second_table(read, after):
    assert read(f"kind,x,y\n{BODY}\n{after}{BODY}").profile.rows == 80 + after.startswith("z")
