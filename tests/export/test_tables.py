import csv

import pandas as pd
import pyarrow as pa
import pytest

from foldwise.export.tables import leaderboard_table, write_table
from foldwise.schemas.results import Candidate

FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1", "-", "-1\n=1"]
TEXT = ["<b>x</b>", "$5", 'say "a,b"', "two\nlines", "東京", "a=b", "-1.5", "+3e5", "it's"]


def rows_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())])
def test_csv_keeps_formulas_as_text_and_changes_nothing_else(tmp_path, kind):
    cells = FORMULAS + TEXT
    write_table(pa.table({"=name": pa.array(cells, kind), 'a\n"b"': [-0.1] * len(cells)}), "csv", tmp_path / "t")
    header, *rows = rows_of(tmp_path / "t")
    assert header == ["'=name", 'a\n"b"']
    assert rows == [[cell, "-0.1"] for cell in [f"'{formula}" for formula in FORMULAS] + TEXT]


def test_csv_is_marked_as_utf8_only_where_excel_needs_it(tmp_path):
    for cell, start in (("Köln", b"\xef\xbb\xbf"), ("Bonn", b'"ci')):
        write_table(pa.table({"city": [cell, None]}), "csv", tmp_path / "t")
        assert (tmp_path / "t").read_bytes()[:3] == start


def test_parquet_keeps_every_cell_and_csv_every_bit(tmp_path):
    table = pa.table({"=text": FORMULAS, "number": [10.0**-power / 3 for power in range(len(FORMULAS))]})
    write_table(table, "parquet", tmp_path / "p")
    write_table(table, "csv", tmp_path / "c")
    assert pd.read_parquet(tmp_path / "p").to_dict("list") == table.to_pydict()
    assert [float(row[1]) for row in rows_of(tmp_path / "c")[1:]] == table["number"].to_pylist()


def test_the_leaderboard_has_a_column_for_each_key_whatever_its_values():
    candidates = [
        Candidate(index=1, params={"learner": "svm", "gamma": 0.5, "C": 1}, e_cv=0.1, rank=1, solver="kernel"),
        Candidate(index=0, params={"learner": "svm", "gamma": "scale", "C": 2.5}),
        Candidate(index=2, params={"learner": "mlp", "solver": "sgd", "hidden_layer_sizes": [3, 2]}),
    ]
    columns = leaderboard_table(candidates).to_pydict()
    assert columns["param_gamma"] == ["0.5", "scale", None]
    assert columns["param_C"] == [1, 2.5, None]
    assert columns["param_hidden_layer_sizes"] == [None, None, "[3, 2]"]
    assert (columns["param_solver"], columns["solver"]) == ([None, None, "sgd"], ["kernel", None, None])
