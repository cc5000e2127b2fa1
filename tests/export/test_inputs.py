"""An exported Pipeline answers as Foldwise does, or raises and names the column. It never guesses."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import foldwise

DAYS = pd.date_range("1955-01-13", periods=120, freq="173D")
AMOUNTS = np.random.default_rng(0).normal(0, 3000, 120).round(2)


def selected(cells, tmp_path, options=None):
    """A tree that knows each cell by heart, so that any other reading of one shows."""
    frame = pd.DataFrame({"c": cells, "y": pd.factorize(pd.Series(cells))[0] + 0.5})
    frame.to_csv(tmp_path / "table.csv", index=False)
    spec = {"target": "y", "task": "regression", "validation": {"folds": 2}, "group_column": False}
    return foldwise.select(tmp_path / "table.csv", spec, options=options, candidates=[{"learner": "decision_tree"}])


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (DAYS.strftime("%m/%d/%y"), None),
        (DAYS.strftime("%d.%m.%Y 10:30"), None),
        (DAYS.strftime("%Y-%m-%dT23:30:00-05:00"), None),
        (DAYS.strftime("%d %b %Y"), None),
        ([-200, *range(119)], {"missing": [-200]}),
        (["007", "010", "200", ""] * 30, None),
        (["TRUE", "FALSE", ""] * 40, None),
        ([" red", " green", " ?"] * 40, None),
        (["Red", "red", "red", "green"] * 30, None),
        (
            [
                f"caf\N{LATIN SMALL LETTER E}\N{COMBINING ACUTE ACCENT}\N{NO-BREAK SPACE}no {k} is go\u200bod"
                for k in range(120)
            ],
            None,
        ),
    ],
    ids=lambda value: str(value[0]) if hasattr(value, "__getitem__") and not isinstance(value, dict) else "",
)
def test_what_pandas_makes_of_the_training_file_is_read_as_foldwise_reads_it(cells, options, tmp_path):
    found = selected(cells, tmp_path, options)
    frame = pd.read_csv(tmp_path / "table.csv", skip_blank_lines=False)
    expected = found.predict(tmp_path / "table.csv").prediction
    assert expected.nunique() > 1
    np.testing.assert_array_equal(found.model.predict(frame), expected)


@pytest.mark.parametrize(
    ("cells", "given"),
    [
        (AMOUNTS, ["(1,206.75)", "unknown"]),
        (AMOUNTS, ["\N{MINUS SIGN}5"]),
        (AMOUNTS, [np.inf]),
        (DAYS, ["03/11/2023"]),
        (DAYS, [45000]),
        (DAYS.strftime("%d/%m/%Y"), ["11/25/2023"]),
        (["red", "green"] * 60, ["RED"]),
        (["250.1", "250.10", "x"] * 40, [250.1]),
        (["None", "Brick"] * 60, [np.nan, "Brick"]),
    ],
    ids=lambda value: str(value[0]),
)
def test_any_other_cell_is_refused_by_its_columns_name(cells, given, tmp_path):
    with pytest.raises(ValueError, match="The column 'c' has"):
        selected(cells, tmp_path).model.predict(pd.DataFrame({"c": given}))


def test_columns_are_found_by_name_even_if_that_is_a_whole_number():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)))
    found = foldwise.select(frame, target="2", validation={"folds": 2}, candidates=[{"learner": "ridge"}])
    np.testing.assert_allclose(found.model.predict(frame[[1, 0]]), found.predict(frame).prediction)
    with pytest.raises(ValueError, match="no column '1'"):
        found.model.predict(frame[[0]])


def test_the_pipeline_can_be_pickled_again_and_again_where_foldwise_is_absent(tmp_path):
    found = selected(["red", "green"] * 60, tmp_path)
    (tmp_path / "model").write_bytes(pickle.dumps(found.model))
    program = (
        "import pathlib, pickle, sys; sys.modules['foldwise'] = None; file = pathlib.Path('model');"
        "model = pickle.loads(file.read_bytes()); file.write_bytes(pickle.dumps(model));"
        "print(model.predict({'c': ['green']}))"
    )
    for _ in range(2):
        done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
        assert done.stdout == "[1.5]\n", done.stderr
