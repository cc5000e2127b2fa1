import json
from concurrent.futures import ThreadPoolExecutor

from tests.app.calls import ENDLESS, RIDGE, as_file, body, get_job, items, problem, submit, table, upload


def test_a_job_is_accepted_at_once_and_waited_for(http):
    reply = http.post("/v1/jobs", json={"dataset_id": upload(http)["id"], **RIDGE})
    accepted = body(reply, 202)
    assert (accepted["status"], accepted["result"]) == ("queued", None)
    job = body(http.get(reply.headers["location"], params={"wait": 60}))
    assert job["status"] == "succeeded"
    assert job["progress"]["done"] == job["progress"]["total"] > 1
    assert job["created_at"] <= job["started_at"] <= job["ended_at"]


def test_the_filled_spec_repeats_the_job(http, ridge_job):
    assert (ridge_job["spec"]["metric"], ridge_job["spec"]["task"]) == ("mse", "regression")
    again = body(http.post("/v1/jobs", json=ridge_job["spec"], params={"wait": 60}), 202)
    assert (again["spec"], again["result"]) == (ridge_job["spec"], ridge_job["result"])


def test_a_spec_may_be_attached_as_a_file(make_api):
    files = as_file(table()) | {"spec": ("spec.json", json.dumps(RIDGE))}
    assert body(make_api().post("/v1/jobs/upload", files=files), 202)["spec"]["validation"]["folds"] == 5


def test_a_wait_that_runs_out_gives_the_job_as_it_is(make_api):
    assert submit(make_api(), wait=0.05)["status"] == "queued"


def test_a_dry_run_stores_nothing(make_api):
    api = make_api()
    spec = {"dataset_id": upload(api)["id"], **RIDGE}
    assert len(body(api.post("/v1/jobs/dry-run", json=spec))["candidates"]) == 3
    assert items(api, "/v1/jobs") == []
    assert body(api.post("/v1/jobs", json=spec), 202)["prior_candidates"] == 0


def test_learners_are_listed(http):
    assert {"constant", "ridge", "knn"} <= {learner["name"] for learner in items(http, "/v1/learners", limit=5)}


def test_concurrent_retries_make_one_job(http):
    frame, name = table(), "retried"

    def post(_):
        form = {"spec": json.dumps({**RIDGE, "name": name})}
        return body(
            http.post("/v1/jobs/upload", files=as_file(frame), data=form, headers={"Idempotency-Key": "a"}), 202
        )

    with ThreadPoolExecutor(6) as threads:
        assert len({(job["id"], job["dataset_id"]) for job in threads.map(post, range(6))}) == 1
    assert len(items(http, "/v1/jobs", name=name)) == 1


def test_an_idempotency_key_stands_for_one_request(make_api, tmp_path):
    api, key, file = make_api(), {"Idempotency-Key": "a"}, as_file(table())
    first, second = (body(api.post("/v1/datasets", files=file, headers=key), 201) for _ in range(2))
    assert first == second
    assert len(list(tmp_path.glob("storage/datasets/*"))) == 1
    refused = problem(api.post("/v1/datasets", files=as_file(table()), headers=key), 422)
    assert refused["errors"][0]["field"] == "Idempotency-Key"


def test_the_job_list_is_filtered(make_api):
    api = make_api()
    first, second, third = (submit(api, {**RIDGE, "name": name}) for name in ("één", "two", "één"))
    api.post(f"/v1/jobs/{second['id']}/cancel")

    def found(**filters):
        return [job["id"] for job in items(api, "/v1/jobs", **filters)]

    assert found(name="één") == found(status="queued") == [third["id"], first["id"]]
    assert found(status=["cancelled", "failed"]) == found(dataset_id=second["dataset_id"]) == [second["id"]]
    assert found(created_after=first["created_at"], created_before=third["created_at"]) == [second["id"]]


def test_events_follow_a_job_to_its_end(http):
    job = submit(http)
    reply = http.get(f"/v1/jobs/{job['id']}/events")
    assert reply.headers["content-type"].startswith("text/event-stream")
    events = [dict(line.split(": ", 1) for line in part.splitlines()) for part in reply.text.strip().split("\n\n")]
    *progress, end = [event for event in events if "event" in event]
    done = [json.loads(event["data"])["progress"]["done"] for event in progress]
    assert {event["event"] for event in progress} == {"progress"}
    assert done == sorted(done)
    assert (end["event"], json.loads(end["data"])) == ("end", get_job(http, job))


def test_a_cancelled_job_has_a_leaderboard_and_no_model(make_api):
    api = make_api()
    address = f"/v1/jobs/{submit(api, ENDLESS)['id']}"
    assert "Wait" in problem(api.get(f"{address}/model"), 409)["detail"]
    assert body(api.post(f"{address}/cancel"))["status"] == "cancelled"
    assert [candidate["status"] for candidate in items(api, f"{address}/candidates")] == ["pending", "pending"]
    assert body(api.get(f"{address}/candidates/1"))["fold_errors"] is None
    assert "cancelled" in problem(api.get(f"{address}/model"), 409)["detail"]


def test_cancelling_a_job_that_has_ended_changes_nothing(http, ridge_job):
    assert body(http.post(f"/v1/jobs/{ridge_job['id']}/cancel")) == ridge_job
