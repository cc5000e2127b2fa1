"""`foldwise run` and `foldwise predict` with no service."""

import csv
import io
import json
import pty
import re
import shutil
from contextlib import redirect_stdout, suppress

import joblib
import pandas as pd
import pytest

from foldwise.cli import app
from foldwise.cli.documents import read_document
from tests.export.awkward import CATEGORY, COUNT, TARGET, awkward

SPEC = """
validation: {folds: 3}
candidates:
  - learner: logistic_regression
    C: [1e-3, 1]
"""


@pytest.fixture(scope="module")
def ran(foldwise, tmp_path_factory):
    root = tmp_path_factory.mktemp("run")
    awkward("many").assign(**{"[blink]\x9b1Asame": 1}).to_csv(root / "data.csv", index=False)
    (root / "spec.yaml").write_text(SPEC)
    flags = ["--spec", root / "spec.yaml", "--out", root / "out", "--format", "ONNX"]
    return root, foldwise("run", root / "data.csv", "--target", TARGET, *flags)


def test_run_prints_the_answer_and_saves_the_files(ran):
    root, done = ran
    best = pd.read_csv(root / "out/leaderboard.csv").iloc[0]
    assert f"{best.e_cv:.4g}" in next(line for line in done.stdout.splitlines() if "chosen" in line)
    assert "On new rows like these, expect" in " ".join(done.stdout.split())
    assert "Notice (column_left_out)" in done.stdout
    files = "card.json leaderboard.csv model.foldwise model.joblib model.onnx predictor.json report.html spec.json"
    files += " training-rows.npz"
    assert sorted(path.name for path in (root / "out").iterdir()) == files.split()


def test_a_pipe_gets_a_page_with_learners_by_name_and_only_the_settings_that_differ(foldwise, ran, here):
    fixed = {"learner": "hist_gradient_boosting", "max_iter": 3, "min_samples_leaf": 5, "l2_regularization": 0.12345}
    spec = json.dumps({"candidates": [fixed | {"max_leaf_nodes": [2, 3]}], "validation": {"folds": 2}})
    printed = foldwise("run", ran[0] / "data.csv", "--target", TARGET, "--spec", spec, "--workers", 1).stdout
    assert re.search(r"^ +[12]  \D+ boosting +max_leaf_nodes=3 +\d", printed, re.M)
    assert [line for line in printed.splitlines() if len(line) > 100 or line.endswith(" ")] == []


def test_a_column_name_is_neither_markup_nor_a_control_sequence(ran):
    assert "[blink]" in ran[1].stdout
    assert "\x9b" not in ran[1].output


def test_predict_writes_safe_csv_in_the_files_order(foldwise, ran, here):
    new = awkward("many", rows=9, seed=3)
    new.iloc[:, ::-1].to_csv("new.csv", sep=";", decimal=",", index=False)
    done = foldwise("predict", ran[0] / "out", "new.csv", "--keep", COUNT)
    header, *rows = csv.reader(io.StringIO(done.stdout_bytes.decode("utf-8-sig")))
    g = joblib.load(ran[0] / "out/model.joblib")
    labels = g.predict(new.rename(columns={CATEGORY: g.feature_names_in_[1]}))
    assert header[:3] == ["row", f"'{COUNT}", "prediction"]
    assert [row[1:3] for row in rows] == [
        [str(count), f"'{label}" if label[0] == "+" else label] for count, label in zip(new[COUNT], labels, strict=True)
    ]


def test_a_terminal_gets_labels_as_text(ran, here, monkeypatch):
    awkward("many", rows=3).to_csv("new.csv", index=False)
    ours, theirs = pty.openpty()
    monkeypatch.setenv("COLUMNS", "200")
    with open(theirs, "w", encoding="utf-8") as terminal, redirect_stdout(terminal):
        app(["predict", str(ran[0] / "out"), "new.csv"], standalone_mode=False)
    shown = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as screen:
        while chunk := screen.read(4096):
            shown += chunk
    assert "\x9b" not in shown.decode()
    assert "\\x9b2Jнет" in shown.decode()
    assert "[/x] $5" in shown.decode()


def test_predict_loses_no_row_and_no_file(foldwise, ran, here):
    lines = (
        awkward("many", rows=40)
        .drop(columns=TARGET)
        .assign(**{CATEGORY: "東京 [bold]"})
        .to_csv(index=False)
        .split("\n")
    )
    (here / "new.csv").write_text("\n".join([*lines[:20], "1,2,3,4,5", *lines[20:]]), encoding="utf-8")
    assert "would not line up" in foldwise("predict", ran[0] / "out", "new.csv", code=2).stderr
    assert "would be lost" in foldwise("predict", ran[0] / "out", "new.csv", "--out", "./new.csv", code=2).stderr


def test_predict_unpickles_only_the_g_that_run_saved(foldwise, ran, here):
    shutil.copytree(ran[0] / "out", "copy")
    joblib.dump("another", "copy/model.foldwise")
    assert "is not the file that the run saved" in foldwise("predict", "copy", ran[0] / "data.csv", code=2).stderr


def test_a_refused_format_still_saves_the_rest_in_a_new_folder(foldwise, ran, here):
    (here / "data-results").mkdir()
    spec = '{"candidates": [{"learner": "decision_tree"}]}'
    flags = ["--target", TARGET, "--spec", spec, "--folds", 2, "--feature", COUNT, "--format", "json", "--json"]
    answer = json.loads(foldwise("run", ran[0] / "data.csv", *flags, code=1).stdout)
    assert (answer["spec"]["validation"]["folds"], answer["spec"]["features"]) == (2, [COUNT])
    assert "linear model" in answer["refused"][0]
    assert "data-results-2/model.joblib" in answer["files"]


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ([], 2, "--target: it is required"),
        (["--target", "[red]x"], 2, "no column '[red]x'"),
        (["--target", TARGET, "--folds", 1], 2, "validation.folds"),
        (["--target", TARGET, "--format", "onx"], 2, "Did you mean 'onnx'"),
        (["--target", TARGET, "--detach"], 2, "Give --url"),
        (["--spec", "absent.yaml"], 2, "there is no file 'absent.yaml'"),
        (["--spec", '{"target": "a", "target": "b"}'], 2, "'target' stands twice"),
        (["--spec", "{seed: 1, seed: 2}"], 2, "'seed' stands twice"),
        (["--spec", "{target: [}"], 2, "line 1, column 11"),
        (["--spec", "{target: !!python/name:os.getcwd ''}"], 2, "neither JSON nor YAML"),
        (
            ["--target", TARGET, "--spec", "{candidates: [{learner: svm, gamma: 1e30, kernel: poly}]}"],
            1,
            "No candidate finished",
        ),
    ],
)
def test_what_goes_wrong_gives_a_message_and_a_code_and_leaves_nothing(foldwise, ran, here, flags, code, message):
    done = foldwise("run", ran[0] / "data.csv", *flags, "--json", code=code)
    assert message in done.stderr
    assert message in json.loads(done.stdout)["error"]
    assert not list(here.iterdir())


@pytest.mark.parametrize("name", ["spec.json", "card.json", "reasons.json", "segments.json"])
def test_a_file_of_the_users_own_is_not_replaced(foldwise, ran, here, name):
    (here / name).write_text(spec := json.dumps({"target": TARGET}))
    done = foldwise("run", ran[0] / "data.csv", "--spec", name, "--out", ".", code=2)
    assert f"'{name}' would be replaced" in done.stderr
    assert (here / name).read_text() == spec


def test_the_environments_limits_hold(foldwise, ran, here):
    assert "max_rows" in foldwise("run", ran[0] / "data.csv", "--target", TARGET, code=2, FOLDWISE_MAX_ROWS="9").stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "target: größe\npositive_label: no\nname: 2024-01-31\nalpha: [1e-3, 5, .5, null, true]\n",
        '{\n\t"target": "größe", "positive_label": "no", "name": "2024-01-31",\n\t"alpha": [1e-3, 5, 0.5, null, true]}',
    ],
)
def test_a_spec_file_means_what_it_says(tmp_path, text, encoding):
    (tmp_path / "spec").write_text(text, encoding=encoding)
    expected = {"target": "größe", "positive_label": "no", "name": "2024-01-31", "alpha": [0.001, 5, 0.5, None, True]}
    assert read_document(str(tmp_path / "spec"), "--spec") == expected
