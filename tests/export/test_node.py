"""An ONNX export gives the model's answers in another language's runtime, with nothing of Python's."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest

import foldwise
from tests.preprocessing.tables import shop

FOLDER = Path(__file__).parent / "node"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("node") and (FOLDER / "node_modules").exists()),
        reason="needs Node.js, and `npm ci --ignore-scripts` in tests/export/node",
    ),
]
DENSE = {"dates": "parts", "text": "svd", "text_components": 3, "categories": "hybrid"}
NATIVE = DENSE | {"categories": "native", "missing": "native"}
MEMBERS = [
    {"learner": "lightgbm", "n_estimators": 40, "min_child_samples": 5, "min_data_per_group": 5, **NATIVE},
    {"learner": "catboost", "iterations": 40, "depth": 3, "learning_rate": 0.2, **NATIVE},
    {"learner": "nystroem", "kernel": "laplacian", "n_components": 60, **DENSE},
    {"learner": "extra_trees", "n_estimators": 10, **DENSE},
]


def in_node(selection, rows, folder):
    selection.export(path := folder / "model.onnx")
    [metadata] = onnx.load(path).metadata_props
    cells = json.loads(rows.to_json(orient="records", date_format="iso", double_precision=15))
    given = json.dumps({"columns": json.loads(metadata.value), "rows": cells})
    done = subprocess.run(["node", FOLDER / "predict.js", path], input=given, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def typed(rows, classes, seed):
    table = shop(rows, classes, seed).drop(columns=["member", "engine", "torque"])
    return table.assign(when=pd.to_datetime(table.when, dayfirst=True))


def test_an_ensemble_with_an_interval(tmp_path):
    candidates = [*MEMBERS, {"learner": "ridge", "text": "tfidf", "target_transform": "log1p"}]
    keys = {"ensemble": True, "interval": 0.8, "validation": {"folds": 2}}
    selection, rows = foldwise.select(typed(240, 0, 0), target="y", candidates=candidates, **keys), typed(70, 0, 1)
    assert len(selection.result.ensemble.members) > 1
    found, expected = in_node(selection, rows, tmp_path), selection.predict(rows)
    for output, column in (("predictions", "prediction"), ("low", "low"), ("high", "high")):
        np.testing.assert_allclose(found[output], expected[column], rtol=1e-7)


@pytest.mark.parametrize("block", MEMBERS, ids=lambda block: block["learner"])
def test_a_classifier(tmp_path, block):
    selection = foldwise.select(typed(240, 3, 0), target="y", candidates=[block], validation={"folds": 2})
    assert selection.result.best.params["learner"] == block["learner"]
    rows = typed(70, 3, 1)
    found = in_node(selection, rows, tmp_path)
    assert found["predictions"] == list(selection.model.predict(rows))
    np.testing.assert_allclose(found["probabilities"], selection.model.predict_proba(rows).ravel(), atol=1e-7)
