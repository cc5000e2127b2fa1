"""Random tables in random dialects, random cells and damaged files."""

import csv
import gzip
import json
import math
import random
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.errors import InvalidInput
from foldwise.tables import conform_records
from foldwise.tables.types.dates import looks_like_date
from foldwise.tables.types.numbers import parse_number
from tests.tables.files import as_csv, as_parquet, as_zip

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)

LEVELS = [
    "red",
    "dark blue",
    "a,b",
    "c;d",
    'say "hi"',
    "it's",
    "two\nlines",
    "naïve",
    "東京",
    "x|y",
    "tab\there",
    "a\\b",
]
CELLS = {
    "whole": st.integers(-(2**63), 2**63 - 1),
    "float": st.floats(allow_nan=False, allow_infinity=False),
    "date": st.datetimes(datetime(1000, 1, 1)),
    "category": st.sampled_from(LEVELS),
}
PIECES = [
    *"0123456789.,-+()/: e%$€T",
    "12",
    "2024",
    "000",
    "kg",
    "Jan",
    "pm",
    "NA",
    "inf",
    "１",
    "²",
    "\x00",
    "\x01",
    "\n",
]
cell_text = st.text(max_size=12) | st.lists(st.sampled_from(PIECES), max_size=9).map("".join)


@st.composite
def typed_tables(draw):
    kinds = draw(st.lists(st.sampled_from(list(CELLS)), min_size=2, max_size=5))
    first = st.tuples(*(CELLS[kind] for kind in kinds))
    gappy = st.tuples(CELLS[kinds[0]], *(CELLS[kind] | st.none() for kind in kinds[1:]))
    return [draw(first), draw(first), *draw(st.lists(gappy, max_size=8))]


@seeded
@given(
    rows=typed_tables(),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    marker=st.sampled_from(["", "n/a", "?"]),
)
def test_a_typed_table_comes_back_from_any_dialect(read, rows, separator, decimal, quoting, line_end, encoding, marker):
    def written(cell):
        return marker if cell is None else repr(cell).replace(".", decimal) if isinstance(cell, float) else cell

    names = [f"name{position}" for position in range(len(rows[0]))]
    text = as_csv([names, *(map(written, row) for row in rows)], separator, quoting=quoting, lineterminator=line_end)
    table = read(text.encode(encoding))
    if any(notice.code == "ambiguous_number" for notice in table.profile.notices):
        table = read(text.encode(encoding), decimal=decimal)
    assert table.data.to_pylist() == [dict(zip(names, row, strict=True)) for row in rows]


@settings(seeded, max_examples=600)
@given(cell_text)
def test_any_text_is_a_number_or_a_date_or_neither(text):
    number = parse_number(text)
    assert number is None or not any(math.isnan(float(number.digits(mark))) for mark in ".,")
    assert looks_like_date(text) in (True, False)


def assert_storable(table):
    stored = table.profile.model_dump_json()
    assert "\\u0000" not in stored.replace("\\\\", "")
    table.data.validate(full=True)
    for cells in table.data.to_pydict().values():
        assert all(math.isfinite(cell) if isinstance(cell, float) else "\x00" not in str(cell) for cell in cells)


@seeded
@given(st.lists(cell_text, min_size=1, max_size=6), st.sampled_from([None, "number", "date", "category"]))
def test_any_cells_give_a_column_or_a_clear_error(read, cells, wanted):
    rows = [{"x": cell} for cell in cells]
    try:
        table = read(json.dumps(rows), column_types=wanted and {"x": wanted})
    except InvalidInput as error:
        refused = error
    else:
        assert_storable(table)
        assert table.profile.rows == len(cells)
        return
    assert wanted
    assert refused.field == "column_types"


@seeded
@given(cell_text | st.floats() | st.integers() | st.booleans() | st.lists(st.integers(), max_size=1))
def test_any_cell_of_a_request_gives_a_value_or_a_clear_error(read, cell):
    profile = read("n,day,kind\n1 kg,31/01/2024,007\n2 kg,01/02/2024,b\n").profile
    for name in ("n", "day", "kind"):
        try:
            outcome = len(conform_records([{name: cell}], profile, [name])[0].to_pylist())
        except InvalidInput as error:
            outcome = error.field
        assert outcome in (1, f"rows[0].{name}")


def samples(read):
    text = 'Title\n\nkind;x;day\n"a;b";1,5;31.01.2024\nü;2;01.02.2024\nc;3 kg;\nTotal;6,5;\n'.encode()
    data = read(text).data
    records = json.dumps(data.to_pylist(), default=str).encode()
    return [text, text, records, as_parquet(data), gzip.compress(text, mtime=0), as_zip({"t.csv": text})]


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_file_gives_a_table_or_a_clear_error(read, seed):
    rng = random.Random(seed)
    for original in samples(read) * 15:
        content = bytearray(original)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(content))
            content[at : at + rng.choice([0, 1, 1, 1, 5])] = rng.choice([rng.randbytes(1), b'"', b"\n", b";", b"\x00"])
        try:
            table = read(bytes(content))
        except InvalidInput:
            continue
        assert_storable(table)
