"""Requests on large jobs leave the API's own memory alone, and answer as on small ones."""

import tracemalloc
from contextlib import contextmanager

import pytest
from foldwise.app import large_jobs
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain

from tests.app.calls import RIDGE, body, problem, submit, table, upload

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
    paths = ["report/held-out", "candidates/0/held-out", "comparison?first=0&second=1", "candidates/9/held-out"]

    def answers():
        replies = [api.get(f"/v1/jobs/{job['id']}/{path}", headers={"X-Request-ID": "same"}) for path in paths]
        return [(reply.status_code, reply.content) for reply in replies]

    here = answers()
    monkeypatch.setattr(large_jobs, "MOST_NUMBERS", 0)
    assert answers() == here
    assert [status for status, _ in here] == [200, 200, 200, 404]
