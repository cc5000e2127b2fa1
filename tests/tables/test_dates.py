"""Dates: each cell's reading, what a whole column decides, and new rows."""

import calendar
import json
import locale
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date

from foldwise.caller_input.arguments import records_of
from foldwise.schemas.datasets import Profile
from foldwise.tables import cells_of_frame, conform_records, conform_table, table_from_frame
from foldwise.tables.types.dates.names import LANGUAGES
from tests.tables.files import as_workbook, codes, column, message, values

MONTHS = pd.date_range("2015-01-01", periods=96, freq="MS")
DAYS = pd.date_range("2021-01-01", periods=900)


def between(first, last):
    days = pd.date_range(f"{first}-01-01", f"{last}-12-31")
    return days[np.random.default_rng(0).integers(0, len(days), 400)]


def new_value(table, cell, name="x"):
    return conform_records([{name: cell}], table.schema, [name])[0][name][0].as_py()


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *[
            (cell, datetime(2024, 1, 31))
            for cell in [
                *("2024-01-31", "2024/1/31", "31.01.2024", "31.01.24", "1/31/24", "31-Jan-24", "31JAN2024"),
                *("January 31st, 2024", "Wed, 31 Jan 2024", "31. Januar 2024", "2024年1月31日"),
                *("31-jan-2024", "mercredi 31 janvier 2024", "31 de enero de 2024", "31 января 2024 г.", "2024-W05-3"),
                *(
                    "31 stycznia 2024",
                    "2024. január 31.",
                    "31 Ocak 2024",
                    "2024년 1월 31일",
                    "Wed 1/31/2024",
                    "31 Jän 24",
                ),
            ]
        ],
        ("2024-01", datetime(2024, 1, 1)),
        ("2016/01", datetime(2016, 1, 1)),
        ("2020-W53", datetime(2020, 12, 28)),
        ("2025W01", datetime(2024, 12, 30)),
        ("2024-Q3", datetime(2024, 7, 1)),
        ("Q4 2021", datetime(2021, 10, 1)),
        ("mar. 5 mars 2024", datetime(2024, 3, 5)),
        ("5. Mrz 2024", datetime(2024, 3, 5)),
        ("98/12/31", datetime(1998, 12, 31)),
        *[
            (cell, datetime(2023, 8, 28, 18, 7, 50))
            for cell in [
                *("2023/08/28 6:07:50 PM GMT+5:30", "2023/08/28 6:07:50 p. m. GMT-5", "2023/08/28 6:07:50 午後 GMT+9"),
                *(
                    "2023/08/28 6:07:50 PM EST",
                    "2023. 8. 28 오후 6:07:50",
                    "28/08/2023 18.07.50",
                    "2023-08-28 18:07:50 UTC",
                ),
                *("Mon Aug 28 2023 18:07:50 GMT+0530 (India Standard Time)", "Mon Aug 28 18:07:50 +0000 2023"),
                *("28/Aug/2023:18:07:50 -0700", "2023-08-28T18:07:50+02:00[Europe/Paris]", "2023-08-28T18:07:50Z"),
                *("August 28, 2023 at 6:07:50 PM UTC+2", "Mon, 28 Aug 2023 18:07:50 GMT"),
            ]
        ],
        ("Mar 2024", datetime(2024, 3, 1)),
        ("1/31/2024 12:05 AM", datetime(2024, 1, 31, 0, 5)),
        ("31/01/2024 6:05:09 pm", datetime(2024, 1, 31, 18, 5, 9)),
        ("2024-01-31T23:30:00.123456789-01:00", datetime(2024, 1, 31, 23, 30, 0, 123456)),
        ("9999-12-31 23:59:59", datetime(9999, 12, 31, 23, 59, 59)),
    ],
    ids=str,
)
def test_dates(read_column, cell, expected):
    table = read_column([cell, "n/a", cell])
    assert (values(table), column(table).date_ambiguous) == ([expected, None, expected], False)


def test_one_late_date_decides_the_order_for_the_whole_column(read_column):
    table = read_column(["01/02/2024"] * 40 + ["01/13/2024"] + ["01/02/2024"] * 300)
    assert (values(table)[0], codes(table)) == (datetime(2024, 1, 2), [])


def test_day_and_month_that_cannot_be_told_apart_are_marked_until_told(read_column):
    cells = ["01/02/2024", "03/04/2024"]
    table = read_column(cells)
    assert column(table).date_ambiguous
    assert "'01/02/2024' on line 2" in message(table, "ambiguous_date")
    for told, first in [("month_first", (1, 2)), ("day_first", (2, 1)), ("%m/%d/%Y", (1, 2))]:
        table = read_column(cells, date_format=told)
        assert (values(table)[0], column(table).date_ambiguous, codes(table)) == (datetime(2024, *first), False, [])


def test_an_impossible_date_is_a_stray(read_column):
    table = read_column(["2024-02-27", "2024-02-28", "2024-02-29", "2024-02-30"])
    assert "'2024-02-30' on line 5" in message(table, "stray_cells")


def test_dates_without_separators_are_numbers_until_told(read_column):
    cells = ["20240131", "20240229"]
    assert codes(read_column(cells)) == ["date_as_number"]
    for options in ({"date_format": "%Y%m%d"}, {"column_types": {"x": "date"}}):
        assert values(read_column(cells, **options)) == [datetime(2024, 1, 31), datetime(2024, 2, 29)]


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_months_of_each_language(read_column, language):
    days = [datetime(2023, month, 14 + month) for month in range(1, 13)]
    forms = {"ja": ["long"], "zh": ["long"], "ko": ["long"], "he": ["d MMMM y"]}
    for form in forms.get(language, ["long", "d-MMM-y"]):
        assert values(read_column([format_date(day, form, language) for day in days], ";")) == days


def test_new_rows_are_read_in_the_language_of_the_training_data(read_column):
    croatian, polish = (read_column([f"5 {name} 2023" for name in names]) for names in (["ožu", "lip"], ["paź", "lip"]))
    assert [new_value(table, "9 lis 2023").month for table in (croatian, polish)] == [10, 11]


@pytest.mark.parametrize(
    ("days", "pattern", "notices"),
    [
        (DAYS, "%y/%m/%d", ["date_order"]),
        (DAYS[:40], "%y.%m.%d", ["date_order"]),
        (DAYS[::-7], "%y-%b-%d", ["date_order"]),
        (between(1985, 2005), "%y-%m-%d", []),
        (between(2021, 2023), "%y/%m/%d", ["date_order"]),
        (between(2021, 2023), "%d/%m/%y", []),
        (between(2001, 2025), "%d-%b-%y", []),
        (DAYS[:31], "%d/%m/%y", []),
        (MONTHS, "%m/%d/%Y", ["date_order"]),
        (MONTHS, "%d/%m/%Y", ["date_order"]),
        (MONTHS[::3], "%m/%d/%y", ["date_order"]),
        (MONTHS[:12], "%m/%d/%Y", ["ambiguous_date"]),
        (MONTHS, "%b-%y", ["year_and_period"]),
        (MONTHS[:5], "%b %y", ["year_and_period"]),
        (MONTHS, "%Y/%m", []),
        (between(1945, 1999), "%m/%d/%y", ["century_guessed"]),
        (between(1930, 2010), "%d.%m.%y", ["century_guessed"]),
        (between(1940, 1960), "%d-%b-%y", ["century_guessed"]),
        (between(2020, 2060), "%m/%d/%y", ["century_guessed"]),
        (between(1970, 2024), "%m/%d/%y", []),
        (DAYS[:90] + pd.to_timedelta(np.arange(90) * 997, "s"), "%a, %B %d, %Y %I:%M:%S %p", []),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_column_shows_its_order_and_century(read_column, days, pattern, notices):
    cells = list(days.strftime(pattern))
    table = read_column(cells, ";")
    assert (values(table), codes(table), column(table).spelling.date_pattern) == (list(days), notices, pattern)
    assert [new_value(table, cell) for cell in cells[:3]] == list(days[:3])


def test_births_are_past_and_the_century_can_be_given(read):
    days = between(1925, 1960)
    text = pd.DataFrame({"DOB": days.strftime("%m/%d/%y"), "y": 1}).to_csv(index=False)
    assert values(read(text), "DOB") == values(read(text, date_format="%m/%d/%y"), "DOB") == list(days)
    assert new_value(read(text), "01/31/22", "DOB").year == 1922
    assert column(read(text, first_year=1800), "DOB").minimum.startswith("1825")


def test_a_few_dates_that_may_start_with_the_year_are_marked_until_told(read_column):
    cells = [f"21/03/{day:02}" for day in range(1, 9)]
    assert "day and year" in message(read_column(cells), "ambiguous_date")
    assert values(read_column(cells, date_format="year_first")) == list(pd.date_range("2021-03-01", periods=8))


@pytest.mark.parametrize(
    "cells",
    [
        ["2008/09", "2009/10", "2010/11", "2011/12"],
        list(DAYS[:70].strftime("%b-%d")),
        list(DAYS[:70].strftime("%d-%b")),
        ["Pro 2015", "Pro 2016"],
        ["set 12", "set 13"],
    ],
    ids=lambda cells: cells[0],
)
def test_what_only_looks_like_months_stays_a_category(read_column, cells):
    assert values(read_column(cells)) == cells


def test_a_time_is_the_one_that_its_cell_shows_in_every_format(read):
    zoned = pd.Series(pd.date_range("2040-03-24", periods=4, tz="Europe/London"), name="x").to_frame().assign(y=1)
    shown = list(pd.date_range("2040-03-24", periods=4))
    rows = [["x", "y"], *([moment.isoformat(), 1] for moment in zoned.x)]
    table = table_from_frame(zoned)
    files = [zoned.to_csv(index=False), zoned.to_parquet(), json.dumps(records_of(zoned)), as_workbook(rows)]
    assert [values(each) for each in (table, *map(read, files))] == [shown] * 5
    assert values(read(zoned.to_csv(index=False), date_format="%Y-%m-%d %H:%M:%S%z")) == shown
    assert conform_table(cells_of_frame(zoned), table.schema, ["x"])[0]["x"].to_pylist() == shown
    assert {new_value(table, f"2040-03-26T09:00{zone}") for zone in ("", "Z", "-07:00")} == {datetime(2040, 3, 26, 9)}


def test_a_table_of_release_1_keeps_reading_times_in_utc():
    stored = table_from_frame(pd.DataFrame({"x": DAYS[:9]})).profile.model_dump()
    del stored["reading"]["rules"]
    old, cell = Profile.model_validate(stored), "2021-01-05T09:00:00+09:00"
    for cells in ([cell], [pd.Timestamp(cell)], ["5 Jan 2021 9:00 AM GMT+09:00"]):
        data = conform_table(cells_of_frame(pd.DataFrame({"x": cells})), old, ["x"])[0]
        assert data["x"].to_pylist() == [datetime(2021, 1, 5)]


def test_names_do_not_follow_the_locale(read_column, monkeypatch):
    german = ["", "Jan", "Feb", "Mär", "Apr", "Mai", "Jun", "Jul", "Aug", "Sep", "Okt", "Nov", "Dez"]
    monkeypatch.setattr(calendar, "month_abbr", german)
    monkeypatch.setattr(locale, "getlocale", lambda category=None: ("de_DE", "UTF-8"))
    for cell in ("Tue 2024|Oct|01 6h PM", "Di 2024|Okt|01 6h pm"):
        assert values(read_column([cell], date_format="%a %Y|%b|%d %Ih %p")) == [datetime(2024, 10, 1, 18)]
