"""Numbers at a limit, with a size, as durations, and as codes for missing."""

import pandas as pd
import pytest

from foldwise.errors import InvalidInput
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables import cells_of_frame, conform_records, conform_table, table_from_frame
from tests.tables.files import codes, column, message, values

PLAIN = [0.5, 1.5, 7, 12.25, 20, 33, 51.9]


def new_values(profile, *cells):
    data, notices = conform_records([{"x": cell} for cell in cells], profile, ["x"])
    return data["x"].to_pylist(), [notice.code for notice in notices]


def of_release_1(profile):
    return profile.model_copy(update={"reading": profile.reading.model_copy(update={"rules": 1})})


@pytest.mark.parametrize("copies", [1, 30])
def test_a_number_past_a_limit_keeps_its_side(read_column, copies):
    table = read_column([*PLAIN, *[">52", "< 0.30", "≥52", "<=0.3", "52+"] * copies])
    assert (values(table), codes(table)) == ([*PLAIN, *[52.5, 0.295, 52, 0.3, 52] * copies], ["limits_read"])
    assert new_values(table.schema, ">52", "<1") == ([52.5, 0.5], [])


def test_limits_with_units_and_decimal_commas(read_column):
    table = read_column([f"{number} mg/l".replace(".", ",") for number in [*PLAIN, "<0.10"]], ";")
    assert values(table) == [*PLAIN, 0.095]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["43K", "1.2M", "950", "2B", "1.1k"], [43_000, 1_200_000, 950, 2e9, 1100]),
        (["$43.5K", "$1.2M", "($2bn)", "$12"], [43_500, 1_200_000, -2e9, 12]),
        (["1,25 Mio. €", "300 Tsd. €"], [1_250_000, 300_000]),
        (["43.25K"] * 300 + ["1.01M"] + ["43.25K"] * 900, [43_250] * 300 + [1_010_000] + [43_250] * 900),
        ([f"{k}K" for k in range(30, 60)], list(range(30_000, 60_000, 1000))),
        (["295.5 K", "300 K"], [295.5, 300]),
        (["1.5m", "2m"], [1.5, 2]),
        (["00:30:00", "1:02:03", "26:00:00.5", "-00:00:30"], [1800, 3723, 93_600.5, -30]),
        (["59:30", "1:02:10"], [3570, 3730]),
        (["1:23.456", "1:24.5"], [83.456, 84.5]),
        (["0 days 00:30:00", "2 days, 3:00:00", "-1 days +23:00:00"], [1800, 183_600, -3600]),
        (
            ["1h 30m", "45 mins", "2 hrs 5 min", "1.5 hours", "1d", "2 weeks"],
            [5400, 2700, 7500, 5400, 86_400, 1_209_600],
        ),
        (["PT1H30M", "P1DT2H", "PT4M13.5S"], [5400, 93_600, 253.5]),
        ([f"{k // 60}:{k % 60:02}" for k in range(500, 600)], list(range(30_000, 36_000, 60))),
        (["45 min", "50 min"], [45, 50]),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_sizes_and_durations(read_column, cells, expected):
    table = read_column(cells, ";")
    assert values(table) == expected
    assert new_values(table.schema, cells[0], expected[1])[0] == expected[:2]


@pytest.mark.parametrize(
    "cells",
    [
        *(["<=50K", ">50K"], ["<30", ">30", "NO"], ["4K", "8K"], ["3M", "6M", "12M"], ["16:9", "4:3"], ["P1M", "P2M"]),
        *(["1d", "1w", "3m"], ["5m 27d", "11m 2d"], ["100m", "400m", "5k", "10k"]),
    ],
    ids=str,
)
def test_classes_that_look_like_amounts_stay_classes(read_column, cells):
    assert values(read_column(cells * 5)) == cells * 5


def test_a_frames_durations_take_new_ones_as_text():
    table = table_from_frame(pd.DataFrame({"x": pd.to_timedelta([600, 7000], "s")}))
    assert new_values(table.schema, "00:30:00", 60, "P0DT1H0M0S") == ([1800, 60, 3600], [])


def test_new_rows_may_bring_limits_sizes_and_codes_but_not_to_a_model_of_release_1(read_column):
    profile = read_column([0, 2_000_000, 50]).schema
    assert new_values(profile, ">52", "1.2M", -999) == (
        [52.5, 1_200_000, None],
        ["limits_read", "sizes_read", "missing_code"],
    )
    assert new_values(of_release_1(profile), -999) == ([-999], [])
    with pytest.raises(InvalidInput, match="is no number"):
        new_values(of_release_1(profile), ">52")


@pytest.mark.parametrize(
    ("others", "found"),
    [
        (PLAIN, [-999]),
        (PLAIN, [-9999, -999, 9999]),
        ([-20, 0, 40], [-99]),
        ([0, 1], [-999.9]),
        ([1, 2, 3, 4, 5], [99, 99]),
        ([0, 30_000, 250_000], [-999]),
        (PLAIN, [-200, -200]),
    ],
    ids=str,
)
def test_a_code_far_from_all_other_numbers_is_missing_unless_overruled(read_column, others, found):
    table = read_column([*others, *found])
    assert values(table) == [*others, *[None] * len(found)]
    assert "in `not_missing`" in message(table, "missing_code")
    assert new_values(table.schema, *found) == ([None] * len(found), [])
    frame = pd.DataFrame({"x": [*others, *found]})
    assert conform_table(cells_of_frame(frame), table.schema, ["x"])[0]["x"].equals(table.data["x"])
    kept = table_from_frame(frame, ReadOptions(not_missing=found))
    assert (values(kept), new_values(kept.schema, *found)[0]) == ([*others, *found], found)


@pytest.mark.parametrize(
    "cells",
    [
        *(range(-1, 30), range(-20, 20), [-1, 1] * 9, range(60, 100), [-999, -700, 0, 800], [0, 999]),
        *([9, 19, 29, 999], [1, 2, 3, 99], [-100, -100, 10, 20], [100, 400, 999]),
    ],
    ids=str,
)
def test_ordinary_ends_are_no_codes(read_column, cells):
    table = read_column(cells)
    assert (values(table), codes(table)) == (list(cells), [])


def test_a_doubtful_code_is_pointed_out_and_kept_until_declared(read_column):
    cells = [*PLAIN, -1, -1]
    table = read_column(cells)
    assert (values(table), "-1 in `missing`" in message(table, "suspected_missing")) == (cells, True)
    table = read_column(cells, missing=["-1.0"])
    assert (column(table).missing, "stray_cells" in codes(table)) == (2, False)
