import json

import pytest

from tests.app.calls import RIDGE, as_file, items, problem, submit, table, upload

BAD_SPECS = [
    ({"target": None}, "target", "None"),
    ({"target": "why"}, "target", "'why'"),
    ({"metrik": "mse"}, "metrik", "Did you mean 'metric'?"),
    ({"validation": {"fold": 3}}, "validation.fold", "Did you mean 'folds'?"),
    ({"validation": {"scheme": "holdout", "sise": 3}}, "validation.sise", "Did you mean 'size'?"),
    ({"validation": {"scheme": "predefined"}}, "validation.column", "required"),
    ({"validation": {"scheme": "hold_out"}}, "validation", "Did you mean 'holdout'?"),
    ({"validation": {"folds": 1}}, "validation.folds", "1 will not do. It should be greater than or equal to 2."),
    ({"validation": {"folds": 500}}, "validation.folds", "500"),
    ({"seed": float("nan")}, "seed", "nan"),
    ({"features": ["a", 7]}, "features.1", "7"),
    ({"task": "classification"}, "task", "continuous"),
    ({"candidates": [{"learner": "rigde"}]}, "candidates.0.learner", "Did you mean 'ridge'?"),
    ({"candidates": [{"learner": "ridge", "alpah": 1}]}, "candidates.0.alpah", "Did you mean 'alpha'?"),
    ({"webhook_url": "http://127.0.0.1:1/hook"}, "webhook_url", "FOLDWISE_WEBHOOK_ALLOW"),
]


def test_a_bad_spec_names_the_field_and_leaves_nothing_stored(make_api, tmp_path):
    api, file = make_api(), as_file(table())
    dataset = upload(api)
    for change, field, words in BAD_SPECS:
        alone = json.dumps({**RIDGE, "dataset_id": dataset["id"], **change})
        for reply in (
            api.post("/v1/jobs", content=alone, headers={"Content-Type": "application/json"}),
            api.post("/v1/jobs/upload", files=file, data={"spec": json.dumps(RIDGE | change)}),
        ):
            (error,) = problem(reply, 422)["errors"]
            assert error["field"] == field, error
            assert words in error["message"], error
    assert (items(api, "/v1/jobs"), items(api, "/v1/datasets")) == ([], [dataset])
    assert len(list(tmp_path.glob("storage/*/*"))) == 1
    assert not list(tmp_path.glob("cache/scratch/*"))


@pytest.mark.parametrize(
    ("request_", "field", "words"),
    [
        ({"files": {"file": ("a.csv", b"")}}, "file", ""),
        ({"files": {"file": ("a.png", bytes(range(256)) * 10_000)}}, "file", ""),
        ({"data": {"name": "a"}}, "file", "required"),
        ({"data": {"file": "a,b"}}, "file", "Attach"),
        ({"files": as_file(table(5)), "data": {"separator": ";"}}, "body", "`options`"),
        ({"files": as_file(table(5)), "data": {"seal": "true"}}, "body", "Did you mean 'sealed'?"),
        ({"files": as_file(table(5)), "data": {"options": "{"}}, "options", "not valid JSON"),
        ({"files": as_file(table(5)), "data": {"options": '{"shet": 1}'}}, "options.shet", "Did you mean 'sheet'?"),
        ({"files": [*as_file(table(5)).items()] * 2}, "file", "more than once"),
    ],
)
def test_a_bad_upload_names_the_field(http, request_, field, words):
    (error,) = problem(http.post("/v1/datasets", **request_), 422)["errors"]
    assert error["field"] == field
    assert words in error["message"]


@pytest.mark.parametrize(
    ("content", "media_type", "status", "words"),
    [
        (b'{"target": ', "application/json", 422, "body: it is not valid JSON"),
        (b'{"target": "y"}', "application/x-www-form-urlencoded", 422, "Content-Type: application/json"),
        (b'{"target": "y", "dataset_id": "a", "\\ud800": 1}', "application/json", 422, ""),
        (b'{"target": "y", "dataset_id": "\\u0000"}', "application/json", 404, "no dataset"),
        (b"[" * 100_000, "application/json", 422, "recursion"),
    ],
    ids=["cut short", "not declared", "half a surrogate", "NUL", "deep"],
)
def test_a_bad_body_is_a_problem(http, content, media_type, status, words):
    assert (
        words in problem(http.post("/v1/jobs", content=content, headers={"Content-Type": media_type}), status)["detail"]
    )


def test_unknown_addresses_and_bad_parameters_are_problems(http, ridge_job):
    problem(http.get("/v1/nothing"), 404)
    problem(http.put("/v1/jobs"), 405)
    problem(http.get(f"/v1/jobs/{ridge_job['id']}/candidates/3"), 404)
    assert problem(http.get(f"/v1/jobs/{ridge_job['id']}?wait=61"), 422)["errors"][0]["field"] == "wait"
    assert problem(http.get("/v1/jobs?cursor=-1"), 422)["errors"][0]["field"] == "cursor"


def test_too_much_is_refused_with_the_limit(make_api):
    api = make_api(max_upload_bytes=1_000, max_json_bytes=500)
    for reply, limit in [
        (api.post("/v1/datasets", files=as_file(table())), "1,000"),
        (api.post("/v1/datasets", files={"file": ("a.csv", b"1\n" * 2**20)}), "1,000"),
        (api.post("/v1/jobs", json={"target": "y" * 600}), "500"),
        (api.post("/v1/jobs", content=iter([b" " * 400] * 2)), "500"),
        (api.post("/v1/jobs", files=as_file(table(10))), "500"),
    ]:
        assert limit in problem(reply, 413)["detail"]


def test_an_owner_past_a_limit_is_told_whether_to_wait(make_api):
    api = make_api(max_queued_jobs=1, max_storage_bytes=40_000)
    job = submit(api)
    refused = api.post("/v1/jobs/upload", files=as_file(table()), data={"spec": json.dumps(RIDGE)})
    assert problem(refused, 429)
    assert int(refused.headers["retry-after"]) > 0
    api.post(f"/v1/jobs/{job['id']}/cancel")
    submit(api)
    full = api.post("/v1/datasets", files=as_file(table(1_000)))
    assert "40,000" in problem(full, 403)["detail"]
    assert "retry-after" not in full.headers
    assert len(items(api, "/v1/datasets")) == 2


def test_odd_json_anywhere_in_a_spec_is_a_422(make_api):
    api = make_api()
    start = json.dumps({**RIDGE, "dataset_id": upload(api)["id"]})[:-1]
    places = ['"target": @', '"features": [@]', '"positive_label": @', '"validation": {"scheme": @}', '"metric": @']
    places += ['"candidates": [{"learner": @}]', '"candidates": [{"learner": "ridge", "alpha": @}]']
    odd = [
        '"\\ud800"',
        '{"\\ud800": 1}',
        '"\\u0000"',
        "NaN",
        "1e999",
        "9" * 400,
        *("[" * n + "]" * n for n in (190, 400)),
    ]
    headers = {"Content-Type": "application/json", "Idempotency-Key": "a"}
    answers = {
        (place, value[:12], len(value)): api.post(
            "/v1/jobs", content=f"{start}, {place.replace('@', value)}}}", headers=headers
        )
        for place in places
        for value in odd
    }
    assert {case: reply.status_code for case, reply in answers.items() if reply.status_code != 422} == {}
