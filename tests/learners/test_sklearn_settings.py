"""A caller's `sklearn.set_config` changes no result."""

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn

import foldwise
from tests.preprocessing.tables import shop

SETTINGS = {
    "enable_metadata_routing": True,
    "transform_output": "pandas",
    "sparse_interface": "sparray",
    "assume_finite": True,
    "enable_cython_pairwise_dist": False,
    "pairwise_dist_chunk_size": 32,
    "working_memory": 1,
}
STEPS = {"text": "svd", "text_components": 2, "categories": "hybrid"}
BLOCKS = [
    {"learner": "nystroem", "n_components": 20, "distribution": "normal", **STEPS},
    {"learner": "catboost", "iterations": 10, "learning_rate": 0.3, "depth": 2, **STEPS, "categories": "native"},
    {"learner": "hist_gradient_boosting", "max_iter": 10, **STEPS, "categories": "native"},
    {"learner": "mlp", "max_iter": 20, "hidden_layer_sizes": 4, "text": "tfidf", "splines": 3, "select": 30},
]


def everything(table, folder, **keys):
    """What each of a Python caller's doors gives."""
    spec = {"target": "y", "weight_column": "w", "candidates": BLOCKS, "ensemble": True, "validation": {"folds": 2}}
    found, rows = foldwise.select(table[20:], spec | keys), table[:20]
    for name in ("model.joblib", "model.onnx"):
        found.export(folder / name)
    return {
        "result": found.result,
        "errors": [each.e_cv for each in found.candidates],
        "predictions": found.predict(rows).to_dict(),
        "pipeline": found.model.predict(rows).tolist(),
        "file": joblib.load(folder / "model.joblib").predict(rows).tolist(),
        "test": found.test(rows),
        "explanation": found.explain(rows.head(1)),
    }


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("classes", "keys"), [(0, {"interval": 0.8}), (2, {"calibrate": True, "metric": "log_loss"})])
def test_the_callers_settings_change_nothing(tmp_path, classes, keys):
    table = shop(120, classes).drop(columns=["engine", "torque"]).assign(w=1 + np.arange(120) % 3)
    table["when"] = pd.to_datetime(table.when, dayfirst=True)
    expected = everything(table, tmp_path, **keys)
    assert None not in expected["errors"]
    with sklearn.config_context(**SETTINGS):
        found = everything(table, tmp_path, **keys)
        assert SETTINGS.items() <= sklearn.get_config().items()
    assert found == expected


def test_a_job_runs_with_metadata_routing_on():
    table = shop(120, 2).drop(columns=["engine", "torque", "when"]).assign(w=1 + np.arange(120) % 3)
    blocks = [{"learner": "logistic_regression", "categories": "target", "select": 3}]
    spec = {"target": "y", "weight_column": "w", "candidates": blocks, "calibrate": True, "validation": {"folds": 2}}
    expected = foldwise.select(table, spec).result
    with sklearn.config_context(enable_metadata_routing=True):
        assert foldwise.select(table, spec).result == expected
