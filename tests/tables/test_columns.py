"""What a column is, and what each of its cells becomes."""

import json

import pytest

from foldwise.errors import InvalidInput
from tests.tables.files import as_workbook, codes, column, message, values

MANY = [f"{row * 1.7 + 0.25:.2f}" for row in range(300)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2,25", "1.000"], [1.5, 2.25, 1000]),
        (["1.234,5", "1.234", "12"], [1234.5, 1234, 12]),
        (["1,234.5", "1,234", "12"], [1234.5, 1234, 12]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["1'234.5", "12,34,567.5", "1 234"], [1234.5, 1234567.5, 1234]),
        (["+1", ".5", "5.", "1E3", "−2", "3-", "(4)"], [1, 0.5, 5, 1000, -2, -3, -4]),
        (["$1,200.50", "($3)", "-$4", "5", " $-  "], [1200.5, -3, -4, 5, 0]),
        (["1,50 €", "-2 €"], [1.5, -2]),
        (["USD 3", "USD 4.5"], [3, 4.5]),
        (["1 year", "2 years", "3 years"], [1, 2, 3]),
        (["12 m²", "7.5 m²", "0"], [12, 7.5, 0]),
        (["-3°C", "12.5°C"], [-3, 12.5]),
        (["１２．５", "٣"], [12.5, 3]),
        (["0.30000000000000004", "5e-324", "1.7976931348623157e308"], [0.1 + 0.2, 5e-324, 1.7976931348623157e308]),
        (["9007199254740993", "-9223372036854775808"], [2**53 + 1, -(2**63)]),
        (["1", "", " ", "?", "n/a", "NULL", "None", "-", "NaN", "2"], [1, *[None] * 8, 2]),
        (["1", "#DIV/0!", "#DIV/0!", "inf", "-Infinity", "1e999", "2"], [1, *[None] * 5, 2]),
        (["01.5", "02.5"], [1.5, 2.5]),
    ],
    ids=str,
)
def test_numbers(read_column, cells, expected):
    table = read_column(cells)
    assert (column(table).type, values(table)) == ("number", expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["job 3", "job 4", "job 5"],
        ["007", "012", "345"],
        ["00", "10", "20"],
        ["12345678901234567890123", "12345678901234567890124"],
        ["9th", "10th", "11th"],
        ["3G", "4G", "5G"],
        ["1-5", "6-10", "11-20"],
        ["1.2.3", "1.2.10", "2.0.1"],
        ["10²", "10³"],
        ["5 kg", "300 g", "2 kg", "40 g"],
        ["0", "1", "2"] * 12 + ["3+"] * 3,
        ["true", "false"],
        ["US", "NA", "DE"],
        ["EMEA", "NA", "APAC"],
        ["None", "Brick", "unknown", "-"],
        ["Na", "K", "Nan"],
        ["AA", "Aa", "aa"],
        ["18:00", "19:30"],
        ["=1+1", "<b>x</b>", 'say "a, b"', "two\nlines"],
    ],
    ids=lambda cells: str(cells[-3:]),
)
def test_categories_come_back_as_written(read_column, cells):
    table = read_column(cells)
    assert (column(table).type, values(table)) == ("category", cells)


@pytest.mark.parametrize("levels", [["red", "blue"], ["YES", "NO"], ["M", "F"]])
def test_markers_among_levels_are_missing(read_column, levels):
    table = read_column([*levels, "NA", "?", "n/a", " "])
    assert values(table) == [*levels, None, None, None, None]
    assert "'NA' (1 cell)" in message(table, "missing_markers")


def test_markers_can_be_added_and_taken_away(read_column):
    table = read_column(["red", "NA", "Unknown", "?"], missing=["unknown"], not_missing=["NA"])
    assert values(table) == ["red", "NA", None, None]


@pytest.mark.parametrize("row", [0, 40, 299])
def test_a_stray_cell_anywhere_becomes_missing_and_is_named(read_column, row):
    table = read_column([*MANY[:row], "about 5", *MANY[row:]])
    assert values(table) == [*map(float, MANY[:row]), None, *map(float, MANY[row:])]
    assert f"'about 5' on line {row + 2}" in message(table, "stray_cells")


def test_the_spelling_is_decided_by_the_whole_column(read_column):
    cells = ["1.250"] * 40 + ["1.250,5"] + ["1.250"] * 300
    assert set(values(read_column(cells))) == {1250, 1250.5}


def test_many_strays_make_words_until_the_type_is_given(read_column):
    cells = [*MANY[:20], *["trace"] * 9]
    assert "column_types" in message(read_column(cells), "mixed_column")
    assert values(read_column(cells, column_types={"x": "number"}))[-10:] == [32.55, *[None] * 9]


def test_a_bare_number_among_units_is_a_stray(read_column):
    table = read_column(["1.5kg", "2kg", "3kg", "4kg", "900"])
    assert (values(table), codes(table)) == ([1.5, 2, 3, 4, None], ["unit_removed", "stray_cells"])


@pytest.mark.parametrize(
    ("cells", "separator", "guess", "mark", "told"),
    [
        (["1,234", "2,500"], ",", [1234, 2500], ",", [1.234, 2.5]),
        (["1,234", "2,500"], ";", [1.234, 2.5], ".", [1234, 2500]),
        (["1.234", "2.500"], ";", [1.234, 2.5], ",", [1234, 2500]),
    ],
)
def test_an_ambiguous_mark_is_pointed_out_and_the_option_settles_it(read_column, cells, separator, guess, mark, told):
    table = read_column(cells, separator)
    assert values(table) == guess
    assert f"`decimal` set to '{mark}'" in message(table, "ambiguous_number")
    settled = read_column(cells, separator, decimal=mark)
    assert (values(settled), codes(settled)) == (told, [])


def test_a_stored_number_is_never_reread_by_the_decimal_comma(read):
    rows = [["x", "y"], [1.234, "1,5"], ["2,5", "2,25"], [3.125, "3,5"]]
    records = json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]])
    assert values(read(as_workbook(rows))) == values(read(records, decimal=",")) == [1.234, 2.5, 3.125]


def test_words_are_text_past_100_distinct_values_and_half_the_cells(read_column):
    def kind(distinct, copies):
        return column(read_column([f"w{word}" for word in range(distinct)] * copies)).type

    assert [kind(100, 1), kind(101, 1), kind(101, 2)] == ["category", "text", "category"]


def test_similar_levels_are_merged_or_pointed_out(read_column):
    cells = ["Yes", "Yes", "yes", "Ｙｅｓ", "No", "No", "No."]
    table = read_column(cells)
    assert values(table) == ["Yes"] * 4 + ["No"] * 3
    assert column(table).spelling.merged == {"yes": "Yes", "Ｙｅｓ": "Yes", "No.": "No"}
    apart = read_column(cells, merge_levels=False)
    assert (values(apart), codes(apart)) == (cells, ["similar_levels"])


def test_column_types_have_the_last_word(read_column):
    assert values(read_column(["1.50", "2"], column_types={" X": "category"})) == ["1.50", "2"]
    assert values(read_column(["007", "012"], column_types={"x": "number"})) == [7, 12]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"column_types": {"xx": "number"}}, "no column 'xx'. Did you mean 'x'"),
        ({"column_types": {"x": "number"}}, "'x' has no number, but cells like 'red' on line 2"),
        ({"column_types": {"x": "date"}}, "'x' has no date"),
        ({"date_format": "%d/%m/%Y"}, "no column has dates like"),
    ],
)
def test_an_option_that_cannot_hold_is_refused(read_column, options, words):
    with pytest.raises(InvalidInput, match=words):
        read_column(["red", "blue"], **options)


def test_megawatts_are_not_read_as_milliwatts(read_column):
    table = read_column(["5 mW", "3 mW", "2 MW", "7 mW"])
    assert values(table) == [5, 3, None, 7]
    assert "'2 MW' on line 4" in message(table, "stray_cells")
    assert values(read_column(["5 mg", "3 MG", "2 Mg", "7 mg"])) == [5, 3, 2, 7]


def test_versions_that_are_equal_as_numbers_are_pointed_out(read_column):
    cells = ["3.1", "3.9", "3.10", "3.11"] * 5
    assert "'3.1' and '3.10'" in message(read_column(cells), "equal_numbers")
    assert set(values(read_column(cells, column_types={"x": "category"}))) == set(cells)
    assert "equal_numbers" not in codes(read_column(["3.10", "3.25", "3", "3.0", "30"] * 5))
