"""Each spec in examples/, run by the command in its first line."""

import json
import runpy
import shlex
import sys
from pathlib import Path

import joblib
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"

pytestmark = pytest.mark.slow


@pytest.fixture
def run_example(foldwise, here, monkeypatch):
    (here / "examples").symlink_to(EXAMPLES)
    monkeypatch.setattr(sys, "argv", ["make_tables.py", "tables"])
    runpy.run_path("examples/make_tables.py", run_name="__main__")

    def run(name):
        program, *arguments = shlex.split((EXAMPLES / f"{name}.yaml").read_text().splitlines()[0].removeprefix("# "))
        assert program == "foldwise"
        return json.loads(foldwise(*arguments, "--json", "--out", name).stdout), here / name

    return run


def test_the_lectures_grid_has_304_candidates_and_all_end_ok(run_example):
    answer, _ = run_example("lecture_grid")
    assert [candidate["status"] for candidate in answer["candidates"]] == ["ok"] * 304
    assert answer["result"]["best"]["params"]["transform"] != "linear"


def test_leave_one_out_keeps_fewer_terms_than_e_in_would(run_example):
    answer, _ = run_example("nested_prefixes")
    by_e_in = min(answer["candidates"], key=lambda candidate: candidate["e_in"])
    assert len(answer["candidates"]) == 20
    assert answer["result"]["best"]["params"]["terms"] < by_e_in["params"]["terms"]


def test_g_is_refit_to_the_length_that_validation_chose(run_example):
    answer, folder = run_example("early_stopping")
    chosen = answer["result"]["best"]["params"]["n_estimators"]
    assert 10 < chosen < 200
    assert len(joblib.load(folder / "model.joblib")[-1].estimators_) == chosen
