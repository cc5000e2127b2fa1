import json

import numpy as np
import pandas as pd
import pytest
import skops.io

import foldwise
from foldwise.export import export
from foldwise.export.readers import from_skops
from tests.export.awkward import TARGET, awkward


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

    def slightly_off(model, target, path):
        write_weights(model, target, path)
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
    with pytest.raises(foldwise.InvalidInput, match="'pkl' is no format"):
        found.export(tmp_path / "model.pkl")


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
    assert any("only carries the weights" in note for note in card.notes)
