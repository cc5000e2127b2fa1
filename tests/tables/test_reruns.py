"""A rerun's table keeps the labels and formats of the earlier one."""

from datetime import datetime

import pytest

from foldwise.planning.rerun import EarlierJob
from foldwise.schemas.read_options import ReadOptions
from foldwise.schemas.spec import Spec
from foldwise.tables import read_table
from tests.tables.files import as_csv, as_percent_workbook, column, values

SPEC = Spec(target="y", features=["x"])


def file_of(cells, save=lambda rows: as_csv(rows, ";")):
    return save([["x", "y"], *([cell, row] for row, cell in enumerate(cells))])


@pytest.fixture
def again(tmp_path):
    def again(earlier, content, **options):
        (path := tmp_path / "next").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, EarlierJob.of(SPEC, earlier).options(ReadOptions(**options)))

    return again


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (["2.100.000", "500.000"], ["500.000", "750.000"], [500_000, 750_000]),
        (["2,100,000", "500,000"], ["500,000", "750,000"], [500_000, 750_000]),
        (["1,5", "2,25"], ["1,250", "2,500"], [1.25, 2.5]),
        (["1,5", "2,25"], ["1.5", "2.500"], [1.5, 2.5]),
        (["43K", "1.2M"], ["4K", "8K"], [4000, 8000]),
        (["59:30", "1:02:10"], ["12:30", "13:00"], [750, 780]),
        ([0.25, 0.5], ["25%", "75%"], [0.25, 0.75]),
        ([0, 1], ["TRUE", "FALSE"], [1, 0]),
        ([1, 2, 3, 99, 99], [1, 1, 99], [1, 1, None]),
        ([-999, -700, 800], [-999, 1, 2], [-999, 1, 2]),
        (["late", "on time"], ["Late", "On Time", "early"], ["late", "on time", "early"]),
        (["True", "False"], [1, 0], ["True", "False"]),
        (["007", "012"], [7, 12], ["007", "012"]),
        (["US", "NA", "DE"], ["NA", "NA"], ["NA", "NA"]),
        (["01/31/2024"], ["02/03/2024"], [datetime(2024, 2, 3)]),
        (["98/12/31"], ["01/02/03"], [datetime(2001, 2, 3)]),
        (
            ["01/31/45", "01/31/70", "01/31/99"],
            ["01/31/28", "01/31/29"],
            [datetime(1928, 1, 31), datetime(1929, 1, 31)],
        ),
    ],
    ids=str,
)
def test_the_next_table_and_the_one_after_it_are_read_as_the_first_was(read, again, before, after, expected):
    second = again(read(file_of(before)), file_of(after))
    assert values(second) == values(again(second, file_of(after))) == expected


def test_percentages_keep_their_scale_between_text_and_a_workbook(read, again):
    text, book = file_of(["25%", "7.1%"]), file_of([0.25, 0.071], as_percent_workbook)
    assert values(again(read(text), book)) == [25, 7.1]
    assert values(again(read(book), text)) == pytest.approx([0.25, 0.071])


def test_the_callers_options_come_first(read, again):
    earlier = read(file_of(["2.100.000", "500.000"]))
    assert values(again(earlier, file_of(["1.250", "2.500"]), decimal=".")) == [1.25, 2.5]
    assert column(again(earlier, file_of(["1.250", "2.500"]), column_types={"X": "category"})).type == "category"
