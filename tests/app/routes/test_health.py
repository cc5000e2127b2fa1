import json

from prometheus_client.parser import text_string_to_metric_families

from tests.app.calls import RIDGE, as_file, body, items, problem, submit, succeed, table
from tests.services import eventually, free_port


def test_readiness_names_what_is_down_and_a_job_is_accepted_without_a_broker(make_api):
    api = make_api(broker_url=f"redis://127.0.0.1:{free_port()}")
    assert problem(api.get("/readyz"), 503)["detail"] == "The worker and the broker are unavailable."
    assert api.get("/healthz").status_code == 200
    assert submit(api)["status"] == "queued"


def test_failing_storage_is_a_503_that_stores_nothing(make_api, tmp_path):
    api = make_api()
    (tmp_path / "storage").rename(tmp_path / "away")
    (tmp_path / "storage").touch()
    reply = api.post("/v1/datasets", files=as_file(table()))
    assert problem(reply, 503)["detail"] == "The storage is unavailable."
    assert reply.headers["retry-after"]
    assert "storage" in problem(api.get("/readyz"), 503)["detail"]
    assert items(api, "/v1/datasets") == []


def test_metrics_count_requests_by_route_and_jobs_by_status(make_api):
    api = make_api()
    api.get(f"/v1/jobs/{submit(api)['id']}")
    families = text_string_to_metric_families(api.get("/metrics").text)
    values = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert values["foldwise_requests_total", "GET", "/v1/jobs/{job_id}", "200"] == 1
    assert values["foldwise_jobs", "queued"] == values["foldwise_units", "waiting"] == 1
    assert values["foldwise_worker_processes",] == 0


def test_logs_are_json_with_ids_and_no_data(http, service):
    frame = table().rename(columns={"a": "private_column"})
    job = succeed(http, {**RIDGE, "name": "private_name"}, frame)
    body(http.get("/v1/jobs", params={"name": "private_name"}))
    http.get("/private_address")
    body(http.get(f"/v1/jobs/{job['id']}", headers={"X-Request-ID": "mine-1", "Authorization": "Bearer private_key"}))
    eventually(lambda: "mine-1" in service.log.read_text())
    _address, _access, *lines = service.log.read_text().splitlines()
    about_it = [entry for entry in map(json.loads, lines) if entry.get("job_id") == job["id"]]
    assert {"POST /v1/jobs/upload", "The job succeeded"} <= {entry["message"] for entry in about_it}
    assert about_it[-1]["request_id"] == "mine-1"
    assert "private_" not in "".join(lines)
