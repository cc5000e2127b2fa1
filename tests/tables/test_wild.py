"""Real files, byte for byte as people have them."""

import pytest

from foldwise.schemas.read_options import ReadOptions
from foldwise.tables import read_table
from tests.shared_data import shared_path
from tests.tables.files import codes, column, message

# Rows, columns, IDs, one column with its type and missing count, and the notices.
FILES = {
    "titanic3.csv": (1309, 14, [], ("age", "number", 263), {"mixed_column", "levels_merged"}),
    "penguins_raw.csv": (344, 17, [], ("Sex", "category", 11), {"missing_markers"}),
    "ames_housing.csv": (2930, 83, ["column_1", "Order", "PID"], ("Mas Vnr Type", "category", 23), {"columns_renamed"}),
    "adult-train.csv": (
        32561,
        15,
        [],
        ("column_2", "category", 1836),
        {"no_header", "suspected_missing", "missing_markers"},
    ),
    "bank-additional.csv": (4118, 21, [], ("y", "category", 0), {"ragged_rows", "missing_code"}),
    "AirQualityUCI.csv": (9357, 15, [], ("Date", "date", 0), {"empty_columns", "missing_code"}),
    "Telco-Customer-Churn.csv": (7043, 21, ["customerID"], ("TotalCharges", "number", 11), set()),
    "parkinsons_updrs.data": (5875, 22, [], ("Jitter(Abs)", "number", 0), set()),
    "Concrete_Data.xlsx": (1030, 9, [], ("Age (day)", "number", 0), set()),
    "SeoulBikeData.csv": (8760, 14, [], ("Temperature(°C)", "number", 0), {"encoding_guessed"}),
}


def wild(name, **options):
    return read_table(shared_path(f"data/wild/{name}"), ReadOptions(**options))


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_is_read_with_no_options(name):
    rows, columns, ids, (known, kind, missing), notices = FILES[name]
    table = wild(name)
    assert table.data.shape == (rows, columns)
    assert [one.name for one in table.profile.columns if one.is_id] == ids
    assert (column(table, known).type, column(table, known).missing) == (kind, missing)
    assert set(codes(table)) == notices
    assert not any(one.date_ambiguous for one in table.profile.columns)


def test_the_short_row_of_the_bank_file_is_named():
    assert "line 782." in message(wild("bank-additional.csv"), "ragged_rows")


def test_air_quality_loses_its_code_in_every_column_as_if_it_were_declared():
    table = wild("AirQualityUCI.csv")
    assert "'CO(GT)': -200" in message(table, "missing_code")
    assert (column(table, "CO(GT)").missing, column(table, "CO(GT)").minimum) == (1683, 0.1)
    assert table.data.equals(wild("AirQualityUCI.csv", missing=[-200]).data)
