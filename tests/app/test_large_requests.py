"""Large requests leave the API's own memory alone, take turns, and answer as small ones do."""

import asyncio
import io
import json
import multiprocessing
import tracemalloc
from contextlib import contextmanager

import pandas as pd
import pytest
from foldwise.app.threads import Turns, current_owner
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain

from foldwise.store import large_work, models, stored_jobs
from foldwise.store.owners import DEFAULT_OWNER
from foldwise.store.registry import catalogue, lookup
from tests.app.calls import RIDGE, as_file, body, items, problem, submit, table, upload

pytestmark = pytest.mark.slow

JSON = {"Content-Type": "application/json"}


@contextmanager
def allocating_at_most(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 1e6
    finally:
        tracemalloc.stop()


@contextmanager
def answering_into(path, app):
    """Bodies go to a file, since the test's client would hold them in this process."""
    stack = app.middleware_stack

    async def diverted(scope, receive, send):
        async def save(message):
            file.write(message.pop("body", b""))
            await send(message)

        await stack(scope, receive, save)

    with path.open("wb") as file, pytest.MonkeyPatch.context() as patch:
        patch.setattr(app, "middleware_stack", diverted)
        yield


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
    assert items(api, "/v1/jobs") == [job]


def test_a_wide_models_card_and_spec_are_not_made_in_the_api(make_api, tmp_path, monkeypatch):
    api = make_api()
    job, store = submit(api, RIDGE), api.app.state.store
    drain(store, Slot(tmp_path))
    body(api.post("/v1/models/wide/versions", json={"job_id": job["id"]}), 201)
    monkeypatch.setattr(models, "MOST_COLUMNS", 1)
    for module in (catalogue, lookup):
        monkeypatch.setattr(module, "MOST_JSON_BYTES", 100)
    for work in (
        lambda: models.exportable_model(store, DEFAULT_OWNER, job["id"]),
        lambda: catalogue.card_of(store, DEFAULT_OWNER, "wide", 1),
        lambda: lookup.training_of(store, lookup.find_version(store, DEFAULT_OWNER, "wide")),
    ):
        with large_work.attempt_in_api(), pytest.raises(large_work.LargeWork):
            work()


def test_a_forecast_for_many_new_series_is_not_made_in_the_api(make_api, tmp_path):
    api, past = make_api(), pd.DataFrame({"shop": ["a"] * 200 + ["b"] * 200, "t": [*range(200)] * 2, "y": [3, 4] * 200})
    forecast = {"time_column": "t", "horizon": 100, "series": ["shop"], "seasons": [1]}
    job = submit(api, {"target": "y", "forecast": forecast, "candidates": [{"learner": "seasonal_naive"}]}, past)
    drain(api.app.state.store, Slot(tmp_path))
    body(api.post("/v1/models/demand/versions", json={"job_id": job["id"]}), 201)
    file = as_file(pd.DataFrame({"shop": [f"new {number}" for number in range(4_000)], "t": 199, "y": 7}))
    for place in (f"jobs/{job['id']}", "models/demand"):
        # One column of the answer takes 3 MB, and making it takes ten times that.
        with allocating_at_most(10):
            reply = api.post(f"/v1/{place}/forecast", files=file, params={"format": "parquet"})
        assert pd.read_parquet(io.BytesIO(reply.content)).prediction.value_counts().to_dict() == {7: 400_000, 4: 200}


def test_a_child_process_gives_the_same_answers_and_errors(make_api, tmp_path, monkeypatch):
    api = make_api()
    job = submit(api)
    drain(api.app.state.store, Slot(tmp_path))
    paths = ["report/held-out", "candidates/0/held-out", "comparison?first=0&second=1", "splits", "candidates/9"]

    def answers():
        replies = [api.get(f"/v1/jobs/{job['id']}/{path}", headers={"X-Request-ID": "same"}) for path in paths]
        return [(reply.status_code, reply.headers, reply.content) for reply in replies]

    here = answers()
    monkeypatch.setattr(stored_jobs, "leave_api_if", lambda _: large_work.leave_api_if(True))
    stored_jobs.forget_job_data(api.app.state.store, job["id"])
    assert answers() == here
    assert [status for status, *_ in here] == [200, 200, 200, 200, 404]
    compared = {"first": job["id"], "second": job["id"], "dataset_id": upload(api)["id"]}
    assert body(api.post("/v1/comparisons", json=compared))["prior_uses"] == 0


def test_only_an_explanation_of_many_rows_waits_for_a_child(make_api, tmp_path):
    api, rows = make_api(), table(100).to_dict("records")
    path = f"/v1/jobs/{submit(api)['id']}/predictions"
    drain(api.app.state.store, Slot(tmp_path))
    for count, children in (1, 0), (100, 1):
        before = set(multiprocessing.active_children())
        assert len(body(api.post(path, json={"rows": rows[:count], "explain": True}))["contributions"]) == count
        assert len(set(multiprocessing.active_children()) - before) == children


def test_a_job_that_a_child_accepted_is_waited_for(http):
    spec = RIDGE | {"dataset_id": upload(http)["id"]}
    padded = json.dumps(spec) + " " * large_work.MOST_JSON_BYTES
    reply = http.post("/v1/jobs", params={"wait": 60}, content=padded, headers=JSON)
    assert body(reply, 202)["status"] == "succeeded"
    assert body(http.get(reply.headers["location"])) == reply.json()


def test_a_request_that_has_written_is_not_started_again(make_api):
    database = make_api().app.state.store.database
    with large_work.attempt_in_api():
        with database.read():
            pass
        assert large_work.may_leave_api()
        with database.write() as session:
            session.connection()
        assert not large_work.may_leave_api()


def test_millions_of_bad_values_get_a_short_refusal_in_little_memory(make_api):
    api, ones = make_api(max_request_memory_bytes=300 * 2**20), ",".join(["1"] * 4_000_000)
    keys = ",".join(f'"k{number}":1' for number in range(500_000))
    for path, text, status, field in [
        ("/v1/jobs/any/predictions", f'{{"rows": [{{}}, {ones}]}}', 422, "rows.1"),
        ("/v1/jobs/any/predictions", f'{{"rows": [{{}}], {keys}}}', 413, "body"),
        ("/v1/jobs", f'{{"target": "y", "features": [{ones}]}}', 413, "body"),
    ]:
        content = text.encode()
        with allocating_at_most(40):
            refusal = problem(api.post(path, content=content, headers=JSON), status)
        assert [error["field"] for error in refusal["errors"]] == [field]


def test_rows_sent_as_json_obey_the_limit_on_a_cells_length(make_api, tmp_path):
    api = make_api(max_cell_length=30)
    path, row = f"/v1/jobs/{submit(api)['id']}/predictions", {"a": 1, "b": 2, "kind": "é" * 30}
    drain(api.app.state.store, Slot(tmp_path))
    assert len(body(api.post(path, json={"rows": [row]}))["predictions"]) == 1
    for cell, field in [("é" * 31, "kind"), (["red"] * 9, "kind"), ({"of": "x" * 31}, "kind.of")]:
        refusal = problem(api.post(path, json={"rows": [row, row | {"kind": cell}]}), 413)
        assert (refusal["errors"][0]["field"], "max_cell_length" in refusal["detail"]) == (f"rows.1.{field}", True)


@pytest.mark.parametrize(("limit", "value"), [("max_request_seconds", 0.01), ("max_request_memory_bytes", 2**25)])
def test_a_request_past_its_time_or_memory_is_refused_and_the_next_is_answered(make_api, limit, value):
    api = make_api(**{limit: value})
    spec = RIDGE | {"dataset_id": upload(api, table(20_000))["id"], "validation": {"folds": 2, "repeats": 1000}}
    assert limit.upper() in problem(api.post("/v1/jobs", json=spec), 422)["detail"]
    assert items(api, "/v1/jobs") == []


def test_an_owner_with_many_requests_delays_another_by_one_turn():
    async def served():
        turns, order = Turns(each=2, in_all=2), []

        async def request(owner):
            current_owner.set(owner)
            async with turns.turn():
                order.append(owner)
                await asyncio.sleep(0)

        await asyncio.gather(*map(request, ["ann"] * 20 + ["bob"]))
        return order

    assert asyncio.run(served()).index("bob") == 2


def test_many_rows_of_many_classes_are_predicted_in_little_memory(make_api, tmp_path):
    api, frame = make_api(), table(300).assign(y=[f"class {row % 100}" for row in range(300)])
    job = submit(api, {"target": "y", "validation": {"folds": 2}, "candidates": [{"learner": "lda"}]}, frame)
    drain(api.app.state.store, Slot(tmp_path))
    path, new = f"/v1/jobs/{job['id']}/predictions", table(20_000)[["a", "b", "kind"]]
    rows, file = new.head(5_000).to_dict("records"), as_file(new)
    few = body(api.post(path, json={"rows": rows[-3:]}))
    with allocating_at_most(45):
        as_json = api.post(path, json={"rows": rows})
    # The answer alone takes 20 MB.
    with answering_into(tmp_path / "answer", api.app), allocating_at_most(15):
        api.post(f"{path}/file", files=file, params={"format": "parquet"})
    many, written = body(as_json), pd.read_parquet(tmp_path / "answer")
    assert many.keys() == few.keys()
    assert (many["predictions"][-3:], many["probabilities"][-1]) == (
        few["predictions"],
        pytest.approx(few["probabilities"][-1]),
    )
    assert (len(written), written.prediction[:5_000].tolist()) == (len(new), many["predictions"])
