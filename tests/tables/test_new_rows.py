"""A file to predict is read as text, and typed by the training table."""

import json
from datetime import datetime

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from foldwise.errors import InvalidInput
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables import (
    Expected,
    RowWarnings,
    cells_of_frame,
    conform_records,
    conform_table,
    read_cells,
    table_from_frame,
)
from tests.tables.files import as_csv, as_percent_workbook, as_workbook

TRAIN = "c,x,n\n" + "a,0.5,1\nb,1.5,2\nAverage,2.5,3\nb,3.5,9\n" * 5


@pytest.fixture
def apply(tmp_path):
    """The true row numbers, the typed rows and the notices' codes of new content."""

    def apply(trained, content, names=None, to_predict=True, **options):
        names = names or trained.data.column_names
        (path := tmp_path / "new").write_bytes(content.encode() if isinstance(content, str) else content)
        raw = read_cells(path, Expected(trained.schema, names, to_predict), ReadOptions(**options))
        data, notices = conform_table(raw, trained.schema, names)
        rows = [tuple(row.values()) for row in data.to_pylist()]
        return dict(zip(raw.row_numbers().tolist(), rows, strict=True)), [n.code for n in raw.notices + notices]

    return apply


A, B, EMPTY = ("a", 1, 1), ("b", 3, 3), (None, None, None)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("c,x,n\na,1,1\n,,\nb,3,3\n", {0: A, 1: EMPTY, 2: B}),
        ("c,x,n\n,,\na,1,1\n,,\n\n", {0: EMPTY, 1: A, 2: EMPTY}),
        ("c,x,n\n,,\n", {0: EMPTY}),
        ("c,x,n\na,1,1\n\nb,3,3\n", {0: A, 1: B}),
        ("Title\n\nc,x,n\na,1,1\nc,x,n\nb,3,3\n", {0: A, 2: B}),
        ("c,x,n\na,1,1\nb,3,3\nAverage,2,2\n", {0: A, 1: B, 2: ("Average", 2, 2)}),
        ("c,x,n\na,1,1\nb,3,3\nTotal,4,4\n,,\nSource: us,,\n", {0: A, 1: B}),
        ("c,x,n\na,1,1\nb,3,3\n\nAverage,,\n", {0: A, 1: B, 2: ("Average", None, None)}),
        ("who,c,x,n\nAl,a,1,1\nBo,b,3,3\nMax,b,3,3\n", {0: A, 1: B, 2: B}),
        ("n;X;c\n1;1;a\n3;3\n3;3;b\n", {0: A, 1: (None, 3, 3), 2: B}),
        (as_workbook([["Title"], ["c", "x", "n"], [], A, [], B]), {0: EMPTY, 1: A, 2: EMPTY, 3: B}),
    ],
    ids=range(11),
)
def test_each_row_keeps_its_number(read, apply, content, expected):
    assert apply(read(TRAIN), content)[0] == expected


def test_a_test_set_leaves_out_totals_that_a_prediction_keeps(read, apply):
    text = "who,x,n\nAl,1,1\nBo,3,3\nTotal,4,4\n"
    assert [len(apply(read(TRAIN), text, ["x", "n"], to_predict)[0]) for to_predict in (True, False)] == [3, 2]


def test_known_names_are_found(read, apply):
    years = read("2019,2020,y\n" + "1,2,3\n4,5,7\n", header_row=1)
    assert apply(years, "2020,2019\n2,1\n", ["2019", "2020"])[0] == {0: (1, 2)}
    towns = read(as_csv([["home town", "y"], ["North Bay", 1], ["Old, Town", 2]]))
    rows, _ = apply(towns, 'Home Town\nNorth Bay\n\nOld, Town\n""\n\n', ["home town"])
    assert rows == {0: ("North Bay",), 1: (None,), 2: ("Old, Town",), 3: (None,)}


@pytest.mark.parametrize(
    ("trained", "new", "expected"),
    [
        (["250.1", "250.10", "V45"], ["250.10", "250.1"], ["250.10", "250.1"]),
        (["250.1", "V44", "V45"], ["250.10", "250.1"], ["250.10", "250.1"]),
        (["007", "012"], ["7", "12.0"], ["007", "012"]),
        (["True", "False"], ["1", "0.0", "TRUE"], ["True", "False", "True"]),
        (["0", "1"], ["true", "False"], [1, 0]),
        (["1", "2", "A", "B"], ["1", "2", "1", "2", "A", ""], ["1", "2", "1", "2", "A", None]),
        (["1,5", "2,5"], ["1,234", "2,345"], [1.234, 2.345]),
        (["1.5", "2.5"], ["1,234", "2,5"], [1.234, 2.5]),
        (["01/13/2024"], ["05/06/2024"], [datetime(2024, 5, 6)]),
        (["01/13/2024"], ["05/06/2024", "13/06/2024"], [datetime(2024, 6, 5), datetime(2024, 6, 13)]),
        (["2023.1", "2023.10"], ["2023.10", "2024.1"], [datetime(2023, 10, 1), datetime(2024, 1, 1)]),
        ([f"Town {k % 150}" for k in range(600)], ["TOWN 99"], ["Town 99"]),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_a_file_a_frame_and_json_rows_agree(read_column, apply, trained, new, expected):
    trained = read_column(trained)
    rows, _ = apply(trained, as_csv([["y", "x"], *([1, cell] for cell in new)]), ["x"])
    frame, _ = conform_table(cells_of_frame(pd.DataFrame({"x": new})), trained.schema, ["x"])
    records, _ = conform_records([{"x": cell} for cell in new], trained.schema, ["x"])
    assert [row[0] for row in rows.values()] == frame["x"].to_pylist() == records["x"].to_pylist() == expected


def test_dates_that_are_ambiguous_in_both_files_are_refused(read_column, apply):
    with pytest.raises(InvalidInput, match="date_format"):
        apply(read_column(["2024-01-31"]), "x\n05/06/2024\n", ["x"])
    assert apply(read_column(["2024-01-31"]), "x\n05/06/2024\n", ["x"], date_format="month_first")[0] == {
        0: (datetime(2024, 5, 6),)
    }


def test_serial_numbers_are_dates_where_they_were_in_training(read_column, apply):
    trained = read_column([45322, 45400], column_types={"x": "date"})
    assert apply(trained, "x\n45323\n", ["x"])[0] == {0: (datetime(2024, 2, 1),)}


@pytest.mark.parametrize(
    ("trained", "expected"),
    [
        ("x,y\n10%,1\n60%,2\n", 12.5),
        (as_percent_workbook([["x", "y"], [0.1, 1], [16, 2]]), 0.125),
        (as_workbook([["x", "y"], [0.1, 1], [1.6, 2]]), 0.125),
        ("x,y\n0.1,1\n0.6,2\n", 0.125),
        ("x,y\n10,1\n60,2\n", 12.5),
    ],
    ids=range(5),
)
def test_a_percentage_takes_the_scale_of_the_training_data(read, apply, trained, expected):
    trained = read(trained)
    for new in ("x,y\n12.5%,1\n", as_percent_workbook([["x", "y"], [0.125, 1]])):
        assert apply(trained, new, ["x"])[0] == {0: (expected,)}
    assert conform_table(read("x,y\n12.5%,1\n"), trained.schema, ["x"])[0]["x"].to_pylist() == [expected]


def test_bare_fractions_for_a_column_of_percentages_are_pointed_out(read, apply):
    assert apply(read("x,y\n10%,1\n60%,2\n"), "x\n0.25\n", ["x"])[1] == ["percent_scale"]


def test_each_row_gets_its_own_warnings(read):
    frame = pd.DataFrame({"c": ["a", "z", "b", None], "x": ["1", "2", "oops", "NA"], "n": [1, 17, 18, 2]})
    conform_table(cells_of_frame(frame), read(TRAIN).schema, ["c", "x", "n"], warnings=(warnings := RowWarnings()))
    assert warnings.by_row(4) == [
        [],
        ["'c': the training data has no level 'z'."],
        ["'x': 'oops' is no number, and became missing.", "'n': 18 is far outside the training range, 1 to 9."],
        [],
    ]


CELLS = [
    st.floats(-1e9, 1e9),
    st.integers(-(10**6), 10**6),
    st.booleans(),
    st.sampled_from(["a", "B c", "Total", "Average", "250.1", "250.10", "007", "12E3", "x,y", 'say "no"', "Note: a"]),
    st.datetimes(datetime(1990, 1, 1), datetime(2040, 1, 1)),
]


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_any_rows_of_a_training_frame_are_read_alike_as_a_frame_a_csv_file_and_json(apply, data):
    kinds = data.draw(st.lists(st.sampled_from(CELLS), min_size=1, max_size=4))
    rows = data.draw(st.lists(st.tuples(*(st.none() | kind for kind in kinds)), min_size=1, max_size=12))
    frame = pd.DataFrame(rows).add_prefix("x")
    trained, names = table_from_frame(frame), list(frame)
    chosen = data.draw(st.lists(st.integers(0, len(rows) - 1), min_size=1, max_size=6))
    expected, new = trained.data.take(chosen).to_pylist(), frame.iloc[chosen]
    assert conform_table(cells_of_frame(new), trained.schema, names)[0].to_pylist() == expected
    records = [dict(zip(names, rows[row], strict=True)) for row in chosen]
    assert (
        conform_records(json.loads(json.dumps(records, default=str)), trained.schema, names)[0].to_pylist() == expected
    )
    assert apply(trained, new.to_csv(index=False))[0] == dict(enumerate(tuple(row.values()) for row in expected))


@pytest.mark.parametrize("trained", ["x,y\n1,a\n7,b\n", "x,y\n0.5,a\n7.25,b\n"], ids=["whole", "fractions"])
@pytest.mark.parametrize(
    "cells", [["1.234", "-2.500"], ["007", "+5"], ["1e3", ".5", "5."], [" 3", "", "9007199254740993"]]
)
def test_plain_numbers_read_the_same_beside_a_cell_that_is_none(read, apply, trained, cells):
    def numbers(*more):
        return list(
            apply(read(trained), as_csv([["x", "y"], *([cell, "a"] for cell in (*cells, *more))]), ["x"])[0].values()
        )

    assert numbers() == numbers("n/a")[:-1]
