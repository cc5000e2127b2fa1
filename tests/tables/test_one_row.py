"""The reader of one row gives what the reader of whole columns gives."""

from datetime import datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.errors import InvalidInput
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables import RowReader, RowWarnings, conform_records, table_from_frame

ROWS = range(150)
DAYS = [datetime(2023, 1, 1) + timedelta(hours=77 * row) for row in ROWS]
FRAME = pd.DataFrame(
    {
        "whole": list(ROWS),
        "float": [-999 if row == 5 else row / 7 - 3 for row in ROWS],
        "flag": [row % 2 for row in ROWS],
        "comma": [f"{row * 100:,}".replace(",", ".") + ",5" for row in ROWS],
        "percent": [f"{row}%" for row in ROWS],
        "kilos": ["12" if row == 3 else f"{row} kg" for row in ROWS],
        "volume": [f"{row}.5{'KM'[row % 2]}" for row in ROWS],
        "lab": [">140" if row > 140 else f"{row}.5" for row in ROWS],
        "price": ["unknown" if row == 8 else f"${row * 20:,}" for row in ROWS],
        "took": [f"0:{row % 60:02}:{row // 3:02}" for row in ROWS],
        "iso": DAYS,
        "us": [f"{day:%m/%d/%y %H:%M}" for day in DAYS],
        "named": [f"{day:%d %b %Y}" for day in DAYS],
        "month": [f"{day:%b-%y}" for day in DAYS],
        "level": ["red", "Red", "red", "007", "2.50"] * 30,
        "truth": [row % 3 == 0 for row in ROWS],
        "note": [f"note {row}" for row in ROWS],
    }
)
ODD = ["", " ", "NA", "12", " 12", "-0", "1.234", "1,5", "25%", ">52", "1.2M", "-999", "-200", "RED", "7", "true", "x"]
ODD += ["2023-05-06", "2023-05-06T07:08:09+09:00", "2023-02-30", "25/12/2023", "1999-01-01", "5 mei 2023", "1:02:03"]
ODD += ["$1,234", "$1.2M", "(3)", "52+", "≥5", "12 kgs", "1h 5m", "1e400", "none", "#N/A", "0.5%", "１２", "-999 kg"]
CELLS = st.one_of(
    st.sampled_from([*ODD, None, True, False, 0, 1, 12, -200, -999, -9999, 2**53, 10**400, 2.5, [1], DAYS[9]]),
    st.sampled_from([float("nan"), float("inf"), -0.0, 0.25, 1e-7]),
    st.floats(-300, 300),
    st.integers(-300, 300),
    st.sampled_from(FRAME.astype(str).to_numpy().ravel().tolist()),
)


def profiles():
    plain = table_from_frame(FRAME).schema
    of_first_releases = plain.model_copy(update={"reading": plain.reading.model_copy(update={"rules": 1})})
    return [plain, of_first_releases, table_from_frame(FRAME, ReadOptions(missing=[-200, "2023-05-06", "x"])).schema]


PROFILES = profiles()


def outcome(read, row):
    warnings = RowWarnings()
    try:
        values, notices = read(row, warnings)
    except InvalidInput as error:
        return error.field, error.message
    return values, list(map(type, values)), notices, warnings.by_row(1)


def assert_same(profile, names, row):
    def general(row, warnings):
        data, notices = conform_records([row], profile, names, warnings)
        return [values[0].as_py() for values in data.columns], notices

    assert outcome(RowReader(profile, names).read, row) == outcome(general, row)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.sampled_from(PROFILES), st.dictionaries(st.sampled_from(list(FRAME)), CELLS, min_size=1, max_size=3))
def test_any_cells_get_the_same_values_notices_and_errors(profile, row):
    assert_same(profile, list(row), row)


@pytest.mark.parametrize("profile", PROFILES)
def test_training_rows_under_loosely_spelled_names(profile):
    for row in FRAME.rename(columns=str.upper)[:6].to_dict("records"):
        assert_same(profile, list(FRAME), row)
    assert_same(profile, ["whole", "float"], {"whole": 1, "flaot": 2})
