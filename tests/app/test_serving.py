"""Predictions from memory, and the counts of what was served."""

import itertools
import time

import numpy as np
import pytest
from fastapi.testclient import TestClient
from foldwise.app.main import create_app
from sqlalchemy import event

from foldwise.process.settings import Settings
from tests.app.calls import RIDGE, as_file, body, problem, succeed, table
from tests.services import eventually

_names = (f"served-{number}" for number in itertools.count())
ROW = {"rows": [{"a": 1, "b": 0, "kind": "blue"}]}


def named(http, *jobs):
    name = next(_names)
    for job in jobs:
        body(http.post(f"/v1/models/{name}/versions", json={"job_id": job["id"]}), 201)
    return f"/v1/models/{name}"


@pytest.fixture
def other_api(service):
    """A second API process on the same database."""
    app = create_app(Settings(data_dir=service.options["env"]["FOLDWISE_DATA_DIR"]), "none")
    with TestClient(app, base_url="http://127.0.0.1") as client:
        yield client


def test_a_version_answers_as_its_job_does_and_says_which_it_is(http, ridge_job):
    model, rows = named(http, ridge_job), table(5, seed=1).drop(columns="y")
    for some in (rows[:1], rows):
        asked = {"rows": some.to_dict("records"), "warnings": True}
        by_job = body(http.post(f"/v1/jobs/{ridge_job['id']}/predictions", json=asked))
        assert body(http.post(f"{model}/predictions", json=asked)) == by_job | {"version": 1}
    reply = http.post(f"{model}/predictions/file", files=as_file(rows))
    assert reply.headers["foldwise-version"] == "1"
    assert [float(line.split(",")[1]) for line in reply.text.split()[1:]] == pytest.approx(by_job["predictions"])


def test_the_usual_request_makes_no_query(http, ridge_job, other_api):
    routes, queries = [f"{named(http, ridge_job)}/predictions", f"/v1/jobs/{ridge_job['id']}/predictions"], []

    @event.listens_for(other_api.app.state.store.database.engine, "before_cursor_execute")
    def note(connection, cursor, statement, *rest):
        queries.append(statement)

    def asks_nothing():
        queries.clear()
        for route in routes:
            body(other_api.post(route, json=ROW))
        return all("revision" in query or query.startswith("BEGIN") for query in queries)

    assert not asks_nothing()
    eventually(asks_nothing, seconds=20)


def test_another_process_follows_an_alias_and_a_deletion_within_a_second(http, ridge_job, other_api):
    model = named(http, ridge_job, job := succeed(http))
    of_job = f"/v1/jobs/{job['id']}"
    time.sleep(0.3)
    assert body(other_api.post(f"{model}/predictions", json=ROW))["version"] == 1
    body(other_api.post(f"{of_job}/predictions", json=ROW))
    body(http.put(f"{model}/aliases/live", json={"version": 2}))
    assert http.delete(of_job).status_code == 204
    time.sleep(1)
    assert body(other_api.post(f"{model}/predictions", json=ROW))["version"] == 2
    problem(other_api.post(f"{of_job}/predictions", json=ROW), 404)
    assert "deleted" in problem(http.post(f"{model}/predictions", json=ROW | {"explain": True}), 409)["detail"]


def test_usage_counts_requests_and_finds_the_columns_that_drifted(http):
    model = named(http, succeed(http, frame=table(400)))
    assert body(http.get(f"{model}/usage")).items() >= {"requests": 0, "latency": None, "drift": []}.items()
    rows = table(300).drop(columns="y").assign(a=lambda frame: frame.a + 1, kind="secret-level")
    for row in rows[:20].to_dict("records"):
        body(http.post(f"{model}/predictions", json={"rows": [row]}))
    body(http.post(f"{model}/predictions", json={"rows": rows[20:100].to_dict("records")}))
    assert http.post(f"{model}/predictions/file", files=as_file(rows[100:])).is_success
    problem(http.post(f"{model}/predictions", json={"rows": [{"c": 1}]}), 422)

    reply = http.get(f"{model}/usage")
    usage = body(reply)
    assert (usage["requests"], usage["rows"], usage["refused"]) == (22, 300, 1)
    assert 0 < usage["latency"]["median"] <= usage["latency"]["p99"]
    drift = {each["column"]: each for each in usage["drift"]}
    assert {name: each["drifted"] for name, each in drift.items()} == {"kind": True, "a": True, "b": False}
    # Two normal distributions one deviation apart differ by 2Φ(½) − 1 at most.
    assert (drift["a"]["distance"], drift["kind"]["distance"]) == (pytest.approx(0.383, abs=0.1), 1)
    assert "a new level is 100%" in drift["kind"]["message"]
    assert "secret" not in reply.text


def test_every_type_of_column_is_counted_however_its_rows_come(http):
    frame = table(120).assign(
        rooms=np.arange(120) % 5,
        day=[f"2024-03-{1 + row % 28:02}" for row in range(120)],
        note=[f"caller {row} said that order {7 * row} came late" for row in range(120)],
    )
    model = named(http, succeed(http, RIDGE | {"group_column": False}, frame))
    rows = frame.drop(columns="y").to_dict("records")
    for some in (
        rows[:1],
        rows[1:60],
        [rows[60] | {"rooms": 2.5}, rows[61]],
        [rows[62] | {"rooms": None, "day": None}],
    ):
        body(http.post(f"{model}/predictions", json={"rows": some}))
    usage = body(http.get(f"{model}/usage"))
    assert usage["rows"] == 63
    assert {each["column"] for each in usage["drift"]} == set(rows[0])
    assert not any(each["drifted"] for each in usage["drift"] if each["column"] in ("rooms", "day"))


def test_a_request_that_a_child_process_answers_is_counted(http, ridge_job):
    model, rows = named(http, ridge_job), table(3_000).drop(columns="y").assign(b=np.nan)
    body(
        http.post(
            f"{model}/predictions",
            content=f'{{"rows": {rows.to_json(orient="records")}}}',
            headers={"content-type": "application/json"},
        )
    )
    usage = body(http.get(f"{model}/usage"))
    assert (usage["requests"], usage["rows"]) == (1, 3_000)
    assert usage["drift"][0]["message"] == "'b': missing in 100% of the rows, and before in 0%."
