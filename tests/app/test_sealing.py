import io
import json

import pandas as pd
import pytest

from tests.app.calls import RIDGE, as_file, body, items, problem, submit, succeed, table, upload


def codes(answer):
    return {notice["code"] for notice in answer["notices"]}


def test_sealed_content_never_trains_however_it_comes_back(make_api):
    api, frame = make_api(), table()
    before, sealed = upload(api, frame), upload(api, frame, sealed="true")
    api.delete(f"/v1/datasets/{sealed['id']}")
    after = upload(api, frame)
    assert [dataset["sealed"] for dataset in items(api, "/v1/datasets")] == [True, True]
    for reply in (
        api.post("/v1/jobs", json={"dataset_id": before["id"], **RIDGE}),
        api.post("/v1/jobs", json={"dataset_id": after["id"], **RIDGE}),
        api.post("/v1/jobs/upload", files=as_file(frame), data={"spec": json.dumps(RIDGE)}),
        api.post(f"/v1/datasets/{after['id']}/split", json={}),
    ):
        assert "sealed" in problem(reply, 422)["detail"]
    assert len(items(api, "/v1/datasets")) == 2


def test_content_that_has_selected_cannot_be_sealed(make_api):
    api, frame = make_api(), table()
    submit(api, frame=frame)
    assert (
        "3 candidates"
        in problem(api.post("/v1/datasets", files=as_file(frame), data={"sealed": "true"}), 409)["detail"]
    )


def test_a_split_parts_the_rows_and_seals_the_test_part(make_api):
    api, frame = make_api(), table()
    address, key = f"/v1/datasets/{upload(api, frame)['id']}/split", {"Idempotency-Key": "a"}
    parts = body(api.post(address, json={"fraction": 0.3}, headers=key), 201)
    assert body(api.post(address, json={"fraction": 0.3}, headers=key), 201) == parts
    assert [(part["rows"], part["sealed"]) for part in parts.values()] == [(70, False), (30, True)]
    train, test = (
        pd.read_parquet(io.BytesIO(api.get(f"/v1/datasets/{p['id']}/table").content)) for p in parts.values()
    )
    assert sorted([*train.a, *test.a]) == sorted(frame.a)
    assert "test_seen" not in codes(parts["test"])
    problem(api.get(f"/v1/datasets/{parts['test']['id']}/file"), 404)


def test_a_part_split_off_too_late_says_so(make_api):
    api = make_api()
    assert "test_seen" in codes(body(api.post(f"/v1/datasets/{submit(api)['dataset_id']}/split", json={}), 201)["test"])


def test_uses_of_a_test_set_are_counted_by_content_and_a_retry_is_no_use(http):
    job, frame = succeed(http), table(50)
    address = f"/v1/jobs/{job['id']}/tests"
    dataset = upload(http, frame, sealed="true")
    first, retried = (
        body(http.post(address, json={"dataset_id": dataset["id"]}, headers={"Idempotency-Key": job["id"]}))
        for _ in range(2)
    )
    assert job["id"] in problem(http.delete(f"/v1/datasets/{dataset['id']}"), 409)["detail"]
    assert http.delete(f"/v1/datasets/{dataset['id']}", params={"force": True}).status_code == 204
    second = body(http.post(address, json={"dataset_id": upload(http, frame)["id"]}))
    assert retried == first
    assert [(each["prior_uses"], "test_reused" in codes(each)) for each in (first, second)] == [(0, False), (1, True)]
    assert items(http, address, limit=1) == [second, first]
    predicted = body(http.post(f"/v1/jobs/{job['id']}/predictions", json={"rows": frame.to_dict("records")}))
    assert first["e_test"] == pytest.approx(((frame.y - predicted["predictions"]) ** 2).mean(), rel=1e-12)


def test_candidates_tried_on_a_content_are_counted_past_deletion(make_api):
    api, frame = make_api(), table()
    first = submit(api, frame=frame)
    api.delete(f"/v1/jobs/{first['id']}")
    api.delete(f"/v1/datasets/{first['dataset_id']}")
    later = [submit(api, frame=frame), submit(api, frame=frame), submit(api)]
    assert [job["prior_candidates"] for job in (first, *later)] == [0, 3, 6, 0]


def test_a_job_on_a_whole_sample_is_told_of_the_part_that_its_owner_sealed(make_api):
    api, spec = make_api(), {"dataset_id": "sample_iris", "target": "species", "candidates": [{"learner": "lda"}]}
    body(api.post("/v1/datasets/sample_iris/split", json={"fraction": 0.2}), 201)
    for route, status in ("/v1/jobs/dry-run", 200), ("/v1/jobs", 202):
        assert "sealed_rows" in [each["code"] for each in body(api.post(route, json=spec), status)["notices"]]
