"""Files to predict and to test on, through the service and through `select`."""

import io
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain

import foldwise
from tests.app.calls import as_file, body, problem, upload
from tests.tables.files import as_parquet

SPEC = {"target": "y", "validation": {"folds": 3}, "candidates": [{"learner": "ridge", "alpha": 0.001}]}
LEVELS = ["250.1", "250.10", "Average"]


def training(rows=60):
    random, place = np.random.default_rng(1), np.arange(rows) % 3
    return pd.DataFrame({"c": np.take(LEVELS, place), "x": random.normal(size=rows), "y": 10.0 * (place + 1)})


def finished(api, frame, **keys):
    job = body(api.post("/v1/jobs/upload", files=as_file(frame), data={"spec": json.dumps(SPEC | keys)}), 202)
    drain(api.app.state.store, Slot(api.app.state.store.settings.data_dir))
    return f"/v1/jobs/{job['id']}"


def test_a_file_comes_back_with_true_numbers_its_ids_and_warnings(make_api):
    api = make_api()
    job = finished(api, training())
    text = "ref,c,x\n7.10,250.10,0\nref,c,x\n+4400001,250.1,0\n12E3,new,99\nC70001,Average,0\n"
    reply = api.post(f"{job}/predictions/file", files={"file": ("new", text)}, params={"keep": "ref", "warnings": True})
    found = pd.read_csv(io.BytesIO(reply.content), dtype={"ref": str}, keep_default_na=False)
    assert (list(found.row), list(found.ref)) == ([0, 2, 3, 4], ["7.10", "+4400001", "12E3", "C70001"])
    assert found.prediction[[0, 1, 3]].tolist() == pytest.approx([20, 10, 30], abs=0.01)
    rows = [{"c": "250.1", "x": 0}, {"c": "new", "x": 99}]
    said = body(api.post(f"{job}/predictions", json={"rows": rows, "warnings": True}))["warnings"]
    assert [len(each) for each in said] == [0, 2]
    assert list(found.warnings) == ["", "", " ".join(said[1]), ""]
    assert "warnings" not in body(api.post(f"{job}/predictions", json={"rows": rows}))


def test_a_test_set_is_read_as_a_file_to_predict_is(make_api):
    api = make_api()
    other = pd.DataFrame({"c": ["250.1", "250.10"] * 5, "x": np.arange(10) / 10, "y": [10, 20] * 5})
    tested = body(api.post(f"{finished(api, training())}/tests", json={"dataset_id": upload(api, other)["id"]}))
    assert tested["e_test"] == pytest.approx(0, abs=1e-4)


def test_after_feature_selection_only_the_chosen_columns_are_needed():
    frame = training().assign(z=np.arange(60) % 7, y=lambda frame: 3 * frame.x)
    found = foldwise.select(frame, SPEC, candidates=[{"learner": "ridge", "select": 1}])
    assert found.predict(frame[["x"]]).equals(found.predict(frame))
    fresh = frame.assign(x=frame.x + 0.123)
    assert found.test(fresh[["x", "y"]]).e_test == found.test(fresh).e_test
    with pytest.raises(foldwise.InvalidInput, match="has no column 'x'"):
        found.predict(frame[["c", "z"]])


def test_dates_and_text_are_typed_by_the_training_table(tmp_path):
    days = pd.date_range("2024-01-01", periods=150)
    frame = pd.DataFrame({"day": days.strftime("%m/%d/%Y"), "note": [f"{k:03} w{k % 5}" for k in range(150)]})
    frame.loc[:2, "note"] = ["007", "1.50", "12"]
    candidates = [{"learner": "ridge", "dates": "parts", "text": "svd"}]
    found = foldwise.select(frame.assign(y=days.month + np.arange(150) % 5), SPEC, candidates=candidates)
    frame[:3].to_csv(path := tmp_path / "new.csv", index=False)
    typed = found.model.predict(frame[:3].assign(day=days[:3]))
    assert found.predict(path, keep=["note"]).to_dict("list") == {
        "note": ["007", "1.50", "12"],
        "prediction": pytest.approx(list(typed)),
    }


def test_rows_that_differ_in_an_unused_column_are_not_shared():
    random = np.random.default_rng(0)
    length = random.integers(5, 400, 600)
    frame = pd.DataFrame({"message": [f"w{k} {n}" for k, n in enumerate(length)], "length": length, "y": length // 20})
    found = foldwise.select(frame[:300].reset_index(), SPEC)
    others = (
        frame[300:].assign(length=length[:300], y=frame.y[:300].to_numpy()),
        frame[200:400].reset_index(drop=True),
    )
    said = [[n.message for n in found.test(other.reset_index()).notices if n.code == "shared_rows"] for other in others]
    assert (said[0], said[1][0][:16]) == ([], "100 of these 200")


@pytest.mark.parametrize("name", ["customer_id", "n"])
@pytest.mark.parametrize("slip", [None, 1000])
def test_an_id_with_one_gap_or_repeat_is_pointed_out(name, slip):
    frame = training().assign(**{name: [slip if k == 1050 else k for k in range(1000, 1060)]})
    assert [n.column for n in foldwise.select(frame, SPEC).notices if n.code == "possible_id"] == [name]


@pytest.mark.slow
def test_a_small_file_counts_by_the_table_that_it_unpacks_to(make_api):
    api = make_api(max_storage_bytes=10**7)
    packed = as_parquet(pa.table({"a": np.arange(1_500_000) % 2, "b": np.ones(1_500_000)}))
    assert len(packed) < 10**6
    assert "would take 24,0" in problem(api.post("/v1/datasets", files={"file": ("t", packed)}), 403)["detail"]
    assert sum(path.stat().st_size for path in api.app.state.store.settings.data_dir.rglob("*")) < 10**7
