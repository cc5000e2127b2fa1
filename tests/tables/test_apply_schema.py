"""New rows are read as the upload's were."""

import csv
import io
from datetime import datetime

import pytest

from foldwise.errors import InvalidInput
from foldwise.schemas.datasets import Profile
from foldwise.tables import conform_records, conform_table
from tests.tables.files import values

TRAIN = """price;day;answer;zip;country;count
1.234,5 €;01/13/2024;Yes;01234;US;1
2,5 €;01/02/2024;yes;98765;NA;-200
3 €;02/03/2024;Yes;01234;DE;3
oops;;No;00501;?;4
4 €;03/04/2024;No;00501;DE;5
"""


@pytest.fixture(scope="module")
def train(read):
    return read(TRAIN, missing=[-200])


def one(train, name, cell):
    stored = Profile.model_validate_json(train.profile.model_dump_json())
    return conform_records([{name: cell}], stored, [name])[0][name][0].as_py()


def test_the_uploads_own_rows_give_its_table(train):
    rows = list(csv.DictReader(io.StringIO(TRAIN), delimiter=";"))
    assert conform_records(rows, train.profile, train.data.column_names)[0].equals(train.data)
    assert conform_records(train.data.to_pylist(), train.profile, train.data.column_names)[0].equals(train.data)
    assert conform_table(train, train.profile, train.data.column_names)[0].equals(train.data)


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("price", "1.234", 1234),
        ("price", 1.234, 1.234),
        ("price", "7,5 €", 7.5),
        ("price", None, None),
        ("price", float("nan"), None),
        ("day", "05/06/2024", datetime(2024, 5, 6)),
        ("day", "2024-05-06T00:00:00.000", datetime(2024, 5, 6)),
        ("answer", " YES. ", "Yes"),
        ("answer", "NA", None),
        ("zip", 1234, "01234"),
        ("zip", 777.0, "00777"),
        ("country", "NA", "NA"),
        ("count", -200.0, None),
        ("count", 2.5, 2.5),
    ],
)
def test_a_cell_is_read_by_the_stored_spelling(train, name, cell, expected):
    assert one(train, name, cell) == expected


def test_names_match_in_any_case_and_come_in_the_order_asked(train):
    data, notices = conform_records([{"COUNT ": 1, "extra": [], "Answer": "maybe"}], train.profile, ["answer", "count"])
    assert data.to_pylist() == [{"answer": "maybe", "count": 1}]
    assert [(notice.code, notice.column) for notice in notices] == [("unseen_level", "answer")]


@pytest.mark.parametrize("name", ["body_mass_(g)", "bodyMass(g)", "Body Mass （g）", "BODY\xa0MASS\n(G)"])
def test_a_name_matches_however_its_spaces_and_brackets_are_typed(read, name):
    profile = read("Body Mass (g),y\n1,2\n").profile
    assert conform_records([{name: 5}], profile, ["Body Mass (g)"])[0].to_pylist() == [{"Body Mass (g)": 5}]
    assert profile.column(name, "target").name == "Body Mass (g)"


def test_no_rows_and_no_columns_keep_their_shape(train):
    assert conform_records([], train.profile, train.data.column_names)[0].schema == train.data.schema
    assert conform_records([{}, {}], train.profile, [])[0].num_rows == 2


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([{"price": 1}, {"prise": 1}], r"rows\[1\]: has no column 'price'. Did you mean 'prise'"),
        ([{"price": 1}, {"price": "cheap"}], r"rows\[1\].price: 'cheap' is no number"),
        ([{"price": "$5"}], "no number in '€'"),
        ([{"price": True}], "'true' is no number"),
        ([{"Price": 1, "PRICE": 2}], "could mean"),
    ],
)
def test_a_bad_row_is_named(train, rows, words):
    with pytest.raises(InvalidInput, match=words):
        conform_records(rows, train.profile, ["price"])


@pytest.mark.parametrize(
    ("trained", "other"),
    [
        (["1", "2", "A", "B"], ["2", "1"]),
        (["1.0", "2.50", "A", "B"], ["2.50", "1.0"]),
        (["5 kg", "10 kg", "A", "B"], ["10 kg", "5 kg"]),
        (["1", "2", "A", "B"], ["1", "2", "1", "2", "A"]),
        (["31/01/2024", "A", "B"], ["31/01/2024"]),
        (["US", "NA", "DE"], ["NA", "NA"]),
        (["None", "1", "Brick", "Stone"], ["1", "None"]),
    ],
    ids=str,
)
def test_levels_survive_another_files_typing(read_column, trained, other):
    data, notices = conform_table(read_column(other), read_column(trained).profile, ["x"])
    assert (data["x"].to_pylist(), notices) == (other, [])


def test_an_empty_column_takes_the_trained_type(read, train):
    data, _ = conform_table(read("y,Answer,day,count\n1,,,\n2,,,\n"), train.profile, ["day", "answer", "count"])
    assert data.schema == train.data.select(["day", "answer", "count"]).schema
    assert [column.null_count for column in data.columns] == [2, 2, 2]


def test_another_files_doubts_are_settled_by_the_training_data(read, train):
    other = read("day,count\n05/06/2024,-200\n07/08/2024,01\n")
    data, _ = conform_table(other, train.profile, ["day", "count"])
    assert data.to_pydict() == {"day": [datetime(2024, 5, 6), datetime(2024, 7, 8)], "count": [None, 1]}
    assert values(other, "day")[0] == datetime(2024, 6, 5)


@pytest.mark.parametrize(
    ("trained", "other", "words"),
    [
        (["1", "2"], ["a", "b"], "must hold numbers"),
        (["1 kg", "2 kg"], ["1 lb", "2 lb"], "is in 'lb'"),
        (["1,5", "2,5"], ["1,234", "2,345"], "`decimal`"),
        (["1", "2", "A", "B"], ["1", "2", "1", "2", "A", ""], "column_types"),
    ],
)
def test_what_cannot_be_recovered_is_refused(read_column, trained, other, words):
    with pytest.raises(InvalidInput, match=words):
        conform_table(read_column(other), read_column(trained).profile, ["x"])


def test_absent_columns_are_named(read, train):
    with pytest.raises(InvalidInput, match="has no column 'price', 'zip'"):
        conform_table(read("count\n1\n2\n"), train.profile, ["price", "count", "zip"])
