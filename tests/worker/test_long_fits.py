"""Fits that would hold a process for long."""

import httpx
import pytest
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain

from tests.app.calls import body, get_job, items, problem, submit, succeed, table, upload
from tests.services import eventually, serve
from tests.worker.test_limits import HOLDOUT, STUCK

FOREST = {"learner": "random_forest", "n_estimators": 100_000}


@pytest.mark.service
def test_a_short_job_ends_while_every_process_is_in_a_huge_fit(tmp_path):
    with serve(tmp_path, workers=1) as server, httpx.Client(base_url=server.url, timeout=90) as http:
        huge = submit(http, {**HOLDOUT, "candidates": [STUCK]}, table(500))
        eventually(lambda: get_job(http, huge)["progress"]["total"] > 1)
        succeed(http)
        assert get_job(http, huge)["status"] == "running"
        family = server.family()
        server.process.terminate()
        server.process.wait()
        eventually(lambda: not any(each.is_running() and each.status() != "zombie" for each in family), seconds=10)


def test_a_job_is_refused_only_if_plainly_no_candidate_can_finish(make_api):
    api = make_api(max_fit_seconds=1)
    spec = {**HOLDOUT, "dataset_id": upload(api)["id"]}
    assert (
        "time limit is 1 seconds" in problem(api.post("/v1/jobs", json=spec | {"candidates": [FOREST]}), 422)["detail"]
    )
    for doubtful in {"n_estimators": 10_000}, {"min_samples_leaf": 0.5}:
        body(api.post("/v1/jobs/dry-run", json=spec | {"candidates": [FOREST | doubtful]}))


def test_a_hopeless_candidate_fails_without_a_fit_and_alone(make_api, tmp_path):
    api = make_api(max_fit_seconds=1)
    job = submit(api, {**HOLDOUT, "candidates": [FOREST | {"n_estimators": [2, 100_000]}]})
    drain(api.app.state.store, Slot(tmp_path))
    best, other = items(api, f"/v1/jobs/{job['id']}/candidates")
    assert (best["params"]["n_estimators"], best["status"], other["status"]) == (2, "ok", "failed")
    assert "one fit would take about" in other["error"]
