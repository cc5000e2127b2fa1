import json

import pytest
from fastapi.routing import iter_route_contexts
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain

from foldwise.store import owners
from tests.app.calls import RIDGE, as_file, body, get_job, items, problem, submit, table, upload

OPEN_TO_ALL = {
    "/",
    "/workbench",
    "/healthz",
    "/readyz",
    "/docs",
    "/docs/oauth2-redirect",
    "/docs/static",
    "/openapi.json",
    "/v1/sign-in",
}


def bearer(api, owner):
    return {"Authorization": f"Bearer {owners.create_key(api.app.state.store.database, owner)}"}


def requests_for_every_route(api, job):
    """A sound request for each route of the table, and whether it names something of the job's owner."""
    ids = {"job_id": job["id"], "dataset_id": job["dataset_id"], "index": 0, "section": "search", "table": "members"}
    ids |= {"name": "anns-model", "version": 1, "alias": "live"}
    bodies = {
        "upload_dataset": {"files": as_file(table())},
        "list_sheets": {"files": as_file(table())},
        "upload_and_submit_job": {"files": as_file(table()), "data": {"spec": json.dumps(RIDGE)}},
        "split_off_test_set": {"json": {}},
        "submit_job": {"json": job["spec"]},
        "dry_run_job": {"json": job["spec"]},
        "rerun_job": {"files": as_file(table())},
        "compare_jobs": {"json": {"first": job["id"], "second": job["id"]}},
        "rename_job": {"json": {"name": "Bob's"}},
        "rename_dataset": {"json": {"name": "Bob's"}},
        "predict_rows": {"json": {"rows": [{"a": 1}]}},
        "predict_file": {"files": as_file(table())},
        "predict_rows_by_name": {"json": {"rows": [{"a": 1}]}},
        "predict_file_by_name": {"files": as_file(table())},
        "forecast_from_file": {"files": as_file(table())},
        "forecast_from_file_by_name": {"files": as_file(table())},
        "list_segments": {"params": {"column": "a"}},
        "add_model_version": {"json": {"job_id": job["id"]}},
        "move_alias": {"json": {"version": 1}},
        "retrain_model": {"files": as_file(table())},
        "evaluate_model": {"json": {"dataset_id": job["dataset_id"]}},
        "compare_candidates": {"params": {"first": 0, "second": 1}},
    }
    for route in iter_route_contexts(api.app.routes):
        if route.path not in OPEN_TO_ALL:
            for method in route.methods:
                options = bodies.get(route.name, {})
                path = route.path.format(**ids)
                private = any(ids[name] in f"{path} {options.get('json')}" for name in ("job_id", "dataset_id", "name"))
                yield method, path, options, private


def test_every_route_with_data_refuses_a_missing_a_revoked_and_another_owners_key(make_api, tmp_path):
    api = make_api("keys")
    ann, bob, revoked = bearer(api, "ann"), bearer(api, "bob"), bearer(api, "ann")
    owners.revoke_key(api.app.state.store.database, revoked["Authorization"].split("_")[1])
    api.headers.update(ann)
    job = submit(api, {**RIDGE, "name": "Ann's secret"})
    drain(api.app.state.store, Slot(tmp_path))
    job = get_job(api, job)
    body(api.post("/v1/models/anns-model/versions", json={"job_id": job["id"]}), 201)
    del api.headers["Authorization"]
    requests = list(requests_for_every_route(api, job))
    assert len(requests) > 25
    for method, path, options, private in requests:
        for headers in ({}, revoked, {"Authorization": "Bearer fw_guess"}, {"Authorization": "Basic !"}):
            problem(api.request(method, path, headers=headers, **options), 401)
        reply = api.request(method, path, headers=bob, **options)
        api.cookies.clear()
        if private:
            assert problem(reply, 404)["type"].endswith("not-found"), path
        else:
            assert reply.is_success, (path, reply.text)
            assert not any(secret in reply.text for secret in (job["id"], job["dataset_id"], "s secret", "anns")), path
    assert body(api.get(f"/v1/jobs/{job['id']}", headers=ann)) == job


def test_owners_share_no_seals_counts_secrets_or_idempotency_keys(make_api):
    api, frame = make_api("keys"), table()
    api.headers.update(bearer(api, "ann") | {"Idempotency-Key": "same"})
    hers, secret = upload(api, frame, sealed="true"), body(api.get("/v1/webhook-secret"))
    api.headers.update(bearer(api, "bob"))
    assert upload(api, frame)["id"] != hers["id"]
    assert submit(api, frame=frame)["prior_candidates"] == 0
    assert body(api.get("/v1/webhook-secret")) != secret
    assert [dataset["sealed"] for dataset in items(api, "/v1/datasets")] == [False, False]


def test_the_key_serves_as_a_password_though_no_browser_is_asked_for_one(make_api):
    api = make_api("keys")
    key = owners.create_key(api.app.state.store.database, "ann")
    assert api.get("/v1/jobs", headers={"Accept": "text/html"}).headers["www-authenticate"].startswith("Bearer")
    assert api.get("/v1/jobs").headers["www-authenticate"].startswith("Bearer")
    assert api.get("/v1/jobs", auth=("anything", key)).status_code == 200
    problem(api.post("/v1/datasets", auth=("", key), headers={"Origin": "https://other.example"}), 403)
    assert [api.get(path).status_code for path in ("/healthz", "/docs", "/openapi.json")] == [200] * 3


def test_keys_are_stored_only_as_hashes(make_api, tmp_path):
    key = owners.create_key(make_api("keys").app.state.store.database, "ann")
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("foldwise.db*"))
    _, key_id, secret = key.encode().split(b"_")
    assert key_id in stored
    assert secret not in stored


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1", "Origin": "http://[::1]:1"}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_keys_other_sites_pages_are_refused(http, headers, status):
    assert http.get("/v1/learners", headers=headers).status_code == status


def test_one_owners_haste_does_not_limit_another(make_api):
    api = make_api("keys", max_requests_per_minute=3)
    ann, bob = bearer(api, "ann"), bearer(api, "bob")
    replies = [api.get("/v1/jobs", headers=headers) for headers in (ann, ann, ann, ann, bob)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429, 200]
    assert 0 < int(replies[3].headers["retry-after"]) <= 20


def test_a_sample_is_everyones_to_use_and_nobodys_to_list_or_delete(make_api):
    api = make_api("keys")
    for owner in ("ann", "bob"):
        api.headers.update(bearer(api, owner))
        job = body(api.post("/v1/jobs", json={**RIDGE, "dataset_id": "sample_diabetes"}), 202)
        assert (job["prior_candidates"], items(api, "/v1/jobs", dataset_id="sample_diabetes")) == (0, [job])
        assert (body(api.get("/v1/datasets/sample_diabetes"))["rows"], items(api, "/v1/datasets")) == (442, [])
        problem(api.delete("/v1/datasets/sample_diabetes"), 409)
    problem(api.get("/v1/datasets/sample_unknown"), 404)
