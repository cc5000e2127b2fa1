"""Requests on large jobs leave the API's own memory alone, and answer as on small ones."""

import io
import tracemalloc
from contextlib import contextmanager

import pandas as pd
import pytest
from foldwise.app import large_requests
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain

from tests.app.calls import RIDGE, as_file, body, problem, submit, table, upload

pytestmark = pytest.mark.slow


@contextmanager
def allocating_at_most(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


def test_the_splits_of_many_repeats_are_not_made_in_the_api(make_api):
    api = make_api()
    spec = RIDGE | {"dataset_id": upload(api, table(20_000))["id"], "validation": {"folds": 2, "repeats": 150}}
    # The rows of these splits alone take 24 MB.
    with allocating_at_most(12):
        assert body(api.post("/v1/jobs/dry-run", json=spec))["split_count"] == 300
        job = body(api.post("/v1/jobs", json=spec), 202)
        (split,) = body(api.get(f"/v1/jobs/{job['id']}/splits", params={"limit": 1}))["items"]
    assert len(split["validation"]) == 10_000
    assert problem(api.post("/v1/jobs", json=spec | {"target": "z"}), 422)["errors"][0]["field"] == "target"


def test_a_child_process_gives_the_same_answers_and_errors(make_api, tmp_path, monkeypatch):
    api = make_api()
    job = submit(api)
    drain(api.app.state.store, Slot(tmp_path))
    paths = [
        "report/held-out",
        "model",
        "candidates/0/held-out",
        "comparison?first=0&second=1",
        "candidates/9/held-out",
    ]

    def answers():
        replies = [api.get(f"/v1/jobs/{job['id']}/{path}", headers={"X-Request-ID": "same"}) for path in paths]
        return [(reply.status_code, reply.content) for reply in replies]

    here = answers()
    monkeypatch.setattr(large_requests, "MOST_NUMBERS", 0)
    assert answers() == here
    assert [status for status, _ in here] == [200, 200, 200, 200, 404]
    body(api.post(f"/v1/jobs/{job['id']}/tests", json={"dataset_id": upload(api)["id"]}))
    assert body(api.post(f"/v1/datasets/{job['dataset_id']}/split", json={}), 201)["test"]["sealed"]


def test_many_rows_of_many_classes_are_predicted_in_little_memory(make_api, tmp_path):
    api, frame = make_api(), table(300).assign(y=[f"class {row % 100}" for row in range(300)])
    job = submit(api, {"target": "y", "validation": {"folds": 2}, "candidates": [{"learner": "lda"}]}, frame)
    drain(api.app.state.store, Slot(tmp_path))
    path, new = f"/v1/jobs/{job['id']}/predictions", table(20_000)[["a", "b", "kind"]]
    rows, file = new.head(5_000).to_dict("records"), as_file(new)
    few = body(api.post(path, json={"rows": rows[-3:]}))
    with allocating_at_most(45):
        as_json = api.post(path, json={"rows": rows})
    with allocating_at_most(60):
        as_parquet = api.post(f"{path}/file", files=file, params={"format": "parquet"})
    many, written = body(as_json), pd.read_parquet(io.BytesIO(as_parquet.content))
    assert many.keys() == few.keys()
    assert (many["predictions"][-3:], many["probabilities"][-1]) == (
        few["predictions"],
        pytest.approx(few["probabilities"][-1]),
    )
    assert (len(written), written.prediction[:5_000].tolist()) == (len(new), many["predictions"])
