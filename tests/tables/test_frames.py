"""Frames, Parquet and JSON, and what is stored of a table."""

from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from foldwise.errors import InvalidInput
from foldwise.schemas.datasets import Profile
from foldwise.tables import (
    open_mapped,
    row_hashes,
    subset,
    table_from_frame,
    write_mapped,
    write_parquet,
)
from foldwise.tables.formats.frames import frame_cells
from tests.tables.files import as_csv, as_parquet, codes, column, values

TYPED = {
    "float32": (pd.Series([0.5, np.nan, np.inf], dtype="float32"), "number", [0.5, None, None]),
    "nullable": (pd.Series([1, None, 3], dtype="Int8"), "number", [1, None, 3]),
    "huge": (pd.Series([2**64 - 1, 1, 2], dtype="uint64"), "category", [str(2**64 - 1), "1", "2"]),
    "decimal": (pd.Series([Decimal("1.234"), None, Decimal(2)]), "number", [1.234, None, 2]),
    "flag": (pd.Series([True, False, True]), "category", ["true", "false", "true"]),
    "codes": (pd.Series([1, 2, None], dtype="category"), "category", ["1", "2", None]),
    "digits": (pd.Series(["1.5", " ", "2"]), "number", [1.5, None, 2]),
    "days": (pd.Series([date(2024, 1, 2), None, None]), "date", [datetime(2024, 1, 2), None, None]),
    "zoned": (pd.Series(pd.to_datetime(["2024-01-02T01:00+01:00"] * 3)), "date", [datetime(2024, 1, 2, 1)] * 3),
    "span": (pd.Series(pd.to_timedelta([1.5, 60, None], "s")), "number", [1.5, 60, None]),
    "clock": (pd.Series([time(18), time(19, 30), None]), "category", ["18:00:00", "19:30:00", None]),
}


@pytest.mark.parametrize("name", TYPED)
def test_a_frame_and_its_parquet_file_give_the_same_column(read, name):
    series, kind, expected = TYPED[name]
    frame = pd.DataFrame({"x": series})
    for table in (table_from_frame(frame), read(frame.to_parquet()), read(as_parquet(frame_cells(frame)))):
        assert (column(table).type, values(table)) == (kind, expected)


def test_odd_names_and_objects_become_safe_text():
    table = table_from_frame(
        pd.DataFrame([["a\x00", 1, 2], ["\ud800", "b", 3], [pd.NA, 2.5, 4]], columns=[0, 0, "\x00"], dtype=object)
    )
    assert table.data.to_pydict() == {"0": ["a", "\ufffd", None], "0_2": ["1", "b", "2.5"], "column_3": [2, 3, 4]}


def test_a_table_does_not_change_with_its_frame():
    frame = pd.DataFrame({"x": [0.5, 0.25]})
    table = table_from_frame(frame)
    frame.iloc[0, 0] = 9
    assert values(table) == [0.5, 0.25]


def test_an_empty_frame_is_refused():
    with pytest.raises(InvalidInput, match="no rows"):
        table_from_frame(pd.DataFrame({"x": []}))


def test_nested_records_are_flattened_and_lists_left_out(read):
    data = pa.table({"tags": [[1], [2]], "home": [{"city": "a", "x": 1.5}, {"city": "b", "x": None}]})
    for table in (table_from_frame(data), read(as_parquet(data))):
        assert table.data.to_pydict() == {"home.city": ["a", "b"], "home.x": [1.5, None]}
        assert codes(table) == ["nested_column"]


def test_a_parquet_file_keeps_its_empty_rows_and_columns(read):
    frame = pd.DataFrame({"x": [0.5, None, 1.5], "": [None] * 3})
    assert read(as_parquet(frame_cells(frame))).data.equals(table_from_frame(frame).data)


def test_json_records_may_lack_keys_and_nest(read):
    table = read('{"a": 1, "b": {"c": "x\\ud800"}}\n\n{"d": true, "a": NaN}\n')
    assert table.data.to_pydict() == {"a": [1, None], "b.c": ["x\ufffd", None], "d": [None, "true"]}


def test_the_profile_describes_each_column_and_the_reading(read):
    profile = read("kind;x;day\na;1,5;31.01.2024\nb;;01.02.2024\nb;4;\n").profile
    kind, x, day = profile.columns
    assert [(level.value, level.count) for level in kind.levels] == [("b", 2), ("a", 1)]
    assert (x.missing, x.distinct, x.minimum, x.maximum, x.mean, x.median) == (1, 2, 1.5, 4, 2.75, 2.75)
    assert (day.minimum, day.maximum) == ("2024-01-31", "2024-02-01")
    assert profile.first_rows == [["a", 1.5, "2024-01-31"], ["b", None, "2024-02-01"], ["b", 4, None]]
    reading = profile.reading
    assert (reading.encoding, reading.separator, reading.decimal, reading.header_row) == ("utf-8", ";", ",", 1)
    assert Profile.model_validate_json(profile.model_dump_json()) == profile


def test_the_profile_stays_small_with_huge_cells_and_many_notices(read):
    long = read(as_csv([["x", "y"], *([f"{row}" + "w" * 50_000, row % 2] for row in range(30))]))
    assert len(long.profile.model_dump_json()) < 3000
    wide = read(as_csv([[f"c{name}" for name in range(300)], *([f"{row} kg"] * 300 for row in range(4))]))
    assert codes(wide) == ["unit_removed"] * 21


def test_a_subset_keeps_types_and_ids_and_counts_again(read):
    table = read("n,x,y\n1,1,0.5\n2,A,1\n3,B,2\n4,2,\n")
    part = subset(table, np.array([3, 0]))
    assert part.data.schema == table.data.schema
    assert [(one.type, one.is_id, one.distinct) for one in part.profile.columns] == [
        ("number", True, 2),
        ("category", False, 2),
        ("number", False, 1),
    ]
    assert (values(part), part.profile.rows) == (["2", "1"], 2)


def test_stored_tables_come_back_the_same(read, tmp_path):
    table = read("x,y,z,day\n1,0.5,NA,2024-01-31\n2,,a,\n", column_types={"x": "category"})
    write_parquet(table, tmp_path / "parquet")
    write_mapped(table.data, tmp_path / "mapped")
    assert open_mapped(tmp_path / "mapped", table.profile).data.equals(table.data)
    assert read((tmp_path / "parquet").read_bytes()).profile.content_hash == table.profile.content_hash
    assert [dtype.kind for dtype in pd.read_parquet(tmp_path / "parquet").dtypes] == ["O", "f", "O", "M"]


def test_a_file_of_many_blocks_is_mapped_in_one_piece(read, tmp_path):
    table = read("x,place\n" + "0.123456789,on the coast\n1.5,hill\n" * 40_000)
    write_mapped(table.data, tmp_path / "mapped")
    assert [cells.num_chunks for cells in open_mapped(tmp_path / "mapped", table.profile).data.columns] == [1, 1]


def test_hashes_of_a_long_table_do_not_depend_on_where_a_row_stands(read):
    whole = read("x,y,z,day\n" + "1,0.5,a,2024-01-31\n2,,,\n9007199254740993,-0.0,b,2024-02-13\n" * 30_000)
    assert subset(whole, range(90_000)).profile.content_hash == whole.profile.content_hash
    assert row_hashes(whole.data).tolist() == row_hashes(whole.data.slice(0, 3)).tolist() * 30_000


def test_row_hashes_depend_on_values_alone():
    whole = row_hashes(pa.table({"a": [3, 3, None, 2**53, 2**53 + 1], "b": ["x", "y", None, "x", "x"]}))
    floats = row_hashes(pa.table({"c": pa.chunked_array([[0.5], [3.0, None]]), "d": ["z", "x", None]}))
    assert len(set(whole)) == 5
    assert list(floats[1:]) == [whole[0], whole[2]]


def test_hashes_never_change_since_they_are_stored(read):
    table = read("kind,x,n,day\nZürich,0.5,9007199254740993,2024-01-31\n,,,2024-02-01 10:00\nb,1,2,\n")
    assert (table.profile.content_hash, int(row_hashes(table.data)[0])) == (
        "e552282fafc5dfce71dca9abd2f7fba1e307a929b4703bf5fecc340696fab7c0",
        15208422910383280726,
    )
