"""A target of true and false is predicted as booleans."""

import json

import joblib
import numpy as np
import onnxruntime
import pandas as pd
import pytest

import foldwise

X = np.random.default_rng(0).normal(size=120)
NEW = pd.DataFrame({"x": [-3.0, 3.0]})
SPEC = {
    "target": "y",
    "candidates": [{"learner": "logistic_regression"}],
    "validation": {"scheme": "vfold", "folds": 3},
}


def table(no, yes):
    return pd.DataFrame({"x": X, "y": [yes if x > 0.3 else no for x in X]})


@pytest.fixture(scope="module")
def selection():
    return foldwise.select(table("false", "TRUE"), SPEC, costs={"TRUE": {"false": 2}, "False": {"true": 1}})


def test_predictions_tests_and_the_report(selection, tmp_path):
    predicted = selection.predict(NEW)
    assert (predicted.prediction.dtype, predicted.prediction.tolist()) == (bool, [False, True])
    assert (predicted["probability:true"] > 0.5).tolist() == [False, True]
    assert selection.spec.positive_label is True
    numbers, booleans = (selection.test(table(*pair).assign(x=X + 1e-3)) for pair in ((0, 1), (False, True)))
    assert numbers.e_test == booleans.e_test < 0.2
    assert selection.explain(NEW, label="true").model_dump() == selection.explain(NEW, label=True).model_dump()
    selection.report(tmp_path / "report.html")


def test_exports(selection, tmp_path):
    foldwise.select(table(False, True), SPEC).export(tmp_path / "model.json")
    for suffix in ("joblib", "onnx"):
        selection.export(tmp_path / f"model.{suffix}")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for labels in (
        joblib.load(tmp_path / "model.joblib").predict(NEW),
        session.run(None, {"numbers": NEW.to_numpy()})[0],
    ):
        assert (labels.dtype, labels.ravel().tolist()) == (bool, [False, True])
    assert json.dumps(json.loads((tmp_path / "model.json").read_text())["labels"]) == "[false, true]"


def test_the_old_defaults_keep_the_words_as_written():
    old = foldwise.select(table("False", "True"), SPEC, defaults=1)
    for predicted in old.predict(NEW), old.rerun(table(False, True)).predict(NEW):
        assert list(predicted) == ["prediction", "probability:False", "probability:True"]
        assert predicted.prediction.tolist() == ["False", "True"]
    assert old.test(table(False, True).assign(x=X + 1e-3)).e_test < 0.2


def test_a_rerun_keeps_booleans_and_words_apart(selection):
    assert selection.rerun(table(0, 1)).predict(NEW).prediction.dtype == bool
    words = foldwise.select(table("late", "on time"), SPEC).rerun(table("Late", "On Time"))
    assert words.predict(NEW).prediction.tolist() == ["late", "on time"]
