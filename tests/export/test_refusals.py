import json
import operator
import platform
import sys
from hashlib import sha256
from io import StringIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import skops.io

import foldwise
from foldwise.export import export
from foldwise.export.carried import carried_hash, carried_sources
from foldwise.export.readers import from_skops
from tests.export.awkward import TARGET, awkward
from tests.export.loading import by_snippet, exports_of


def fitted(frame, **block):
    return foldwise.select(frame, target=frame.columns[-1], validation={"folds": 2}, candidates=[block])


@pytest.mark.parametrize(
    ("kind", "learner", "shift", "reason"),
    [
        ("regression", "ridge", 1e-5, "predicts otherwise on"),
        ("two", "logistic_regression", 1e-5, "gives other probabilities on"),
        ("two", "ridge", 3, "predicts otherwise on"),
    ],
)
def test_an_export_that_differs_is_refused_and_overwrites_nothing(tmp_path, monkeypatch, kind, learner, shift, reason):
    write_weights = export.write_weights

    def slightly_off(model, path):
        write_weights(model, path)
        document = json.loads(path.read_text(encoding="utf-8"))
        document["intercept"][0] += shift
        path.write_text(json.dumps(document))

    monkeypatch.setattr(export, "write_weights", slightly_off)
    (path := tmp_path / "model.json").write_text("earlier")
    with pytest.raises(foldwise.InvalidInput, match=reason):
        fitted(awkward(kind), learner=learner).export(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_neighbours_that_tie_are_refused_as_onnx(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.integers(0, 30, 200), "b": random.integers(0, 30, 200), "y": random.random(200)})
    with pytest.raises(foldwise.InvalidInput, match="equal distances"):
        fitted(frame, learner="knn").export(tmp_path / "model.onnx")


def test_a_format_that_cannot_hold_g_names_those_that_can(tmp_path):
    found = fitted(awkward(), learner="decision_tree")
    with pytest.raises(foldwise.InvalidInput, match=r"linear model .* Use one of joblib, skops, onnx\."):
        found.export(tmp_path / "model.json")
    with pytest.raises(foldwise.InvalidInput, match="'pkl' is no model format"):
        found.export(tmp_path / "model.pkl")


def test_without_onnxruntime_only_onnx_is_lost(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    found = fitted(awkward(), learner="ridge")
    assert set(exports_of(found, tmp_path)) == {"joblib", "skops", "json"}
    with pytest.raises(foldwise.InvalidInput, match="needs onnxruntime"):
        found.export(tmp_path / "model.onnx")


def test_an_attribute_that_scikit_learn_no_longer_has_refuses_onnx(tmp_path):
    found = fitted(awkward(), learner="hist_gradient_boosting", max_iter=2)
    del found._model.pipeline[-1]._baseline_prediction
    with pytest.raises(foldwise.InvalidInput, match="has no `_baseline_prediction`"):
        found.export(tmp_path / "model.onnx")


def test_a_type_that_no_learner_declares_refuses_skops(tmp_path):
    found = fitted(awkward(), learner="ridge")
    found._model.pipeline[-1].extra_ = operator.methodcaller("upper")
    with pytest.raises(foldwise.InvalidInput, match=r"not told to trust: 'operator\.methodcaller'"):
        found.export(tmp_path / "model.skops")


def test_the_card_names_a_column_whose_levels_pandas_would_garble(tmp_path):
    frame = pd.DataFrame({"code": ["250.1", "250.10", "7"] * 10, "y": [1.0, 2.5, 4.0] * 10})
    options = {"column_types": {"code": "category"}}
    spec = {"target": "y", "task": "regression", "validation": {"folds": 2}, "candidates": [{"learner": "ridge"}]}
    found = foldwise.select(frame, options=options, **spec)
    assert any("different levels of 'code'" in note for note in found.card().notes)
    for predict in exports_of(found, tmp_path).values():
        np.testing.assert_allclose(predict(frame)[0], frame.y, atol=0.3)


@pytest.mark.parametrize("levels", [["250.1", "250.10", "7"], ["None", "Brick", "Stone"]])
def test_no_format_predicts_for_levels_that_pandas_has_garbled(levels, tmp_path):
    frame = pd.DataFrame({"code": levels * 10, "y": [1.0, 2.5, 4.0] * 10})
    spec = {"target": "y", "task": "regression", "validation": {"folds": 2}, "candidates": [{"learner": "ridge"}]}
    exports = exports_of(foldwise.select(frame, options={"column_types": {"code": "category"}}, **spec), tmp_path)
    assert len(exports) == 4
    for predict in exports.values():
        with pytest.raises(ValueError, match="column 'code'"):
            predict(pd.read_csv(StringIO(frame.to_csv(index=False))))


def test_a_skops_file_whose_source_was_changed_runs_none_of_it(tmp_path):
    found = fitted(awkward(), learner="ridge")
    found.export(tmp_path / "model.skops")
    with ZipFile(tmp_path / "model.skops") as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    changed = json.dumps(carried_sources() | {"errors": f"open({str(tmp_path / 'ran')!r}, 'w')"}).encode()
    renamed = entries["schema.json"].replace(carried_hash()[:12].encode(), sha256(changed).hexdigest()[:12].encode())
    with ZipFile(tmp_path / "changed.skops", "w") as archive:
        for name, content in (entries | {from_skops.SOURCES: changed, "schema.json": renamed}).items():
            archive.writestr(name, content)
    with pytest.raises(TypeError, match="other code"):
        by_snippet(found.card().snippets["skops"], tmp_path / "changed.skops")
    loaded = from_skops.load_pipeline(str(tmp_path / "changed.skops"), sources=carried_sources())
    np.testing.assert_array_equal(loaded.predict(awkward()), found.model.predict(awkward()))
    assert not (tmp_path / "ran").exists()


def test_an_export_that_misreads_the_training_files_dates_is_refused(tmp_path):
    days = pd.date_range("2023-01-01", periods=90, freq="4D")
    found = fitted(pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "y": days.month + 0.5}), learner="ridge")
    found._model.pipeline["inputs"].columns[0].patterns.insert(0, "%m/%d/%Y")
    with pytest.raises(foldwise.InvalidInput, match="given the cells of a file"):
        found.export(tmp_path / "model.joblib")


def test_the_skops_snippet_refuses_a_type_that_no_g_has(tmp_path):
    skops.io.dump({"step": json.loads}, tmp_path / "model.skops")
    with pytest.raises(TypeError, match=r"json\.loads"):
        from_skops.load(str(tmp_path / "model.skops"))


def test_the_card_says_what_g_takes_gives_and_will_do():
    frame = awkward("many")
    found = fitted(frame, learner="logistic_regression", regularizer="symmetry")
    card = found.card()
    assert [each.type for each in card.inputs] == ["number", "category", "number"]
    assert [each.name for each in card.inputs] == list(found.model.feature_names_in_)
    assert (card.inputs[2].minimum, card.inputs[2].maximum, len(card.inputs[1].levels)) == (0, 8, 4)
    assert (card.target, card.labels) == (TARGET, list(found.model.classes_))
    assert (card.e_out, card.dataset_hash) == (found.result.e_out, found.dataset.content_hash)
    assert {"scikit-learn", "pandas", "skops", "onnxruntime"} <= set(card.versions)
    assert card.requirements[0] == f"# Python {platform.python_version()}"
    assert {"pyarrow", "onnxruntime", "skops", "joblib"} <= {line.split("==")[0] for line in card.requirements}
    assert {(each.kind, each.count) for each in card.retains if each.column == card.inputs[1].name} >= {("levels", 4)}
    assert any("only carries the weights" in note for note in card.notes)
