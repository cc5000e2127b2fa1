import base64
import hashlib
import io
import json
from urllib.parse import unquote

import pandas as pd
import pytest

from tests.app.calls import RIDGE, as_file, body, items, problem, submit, table, upload


@pytest.mark.parametrize("rows", [20, 40_000], ids=["read in a thread", "read in a process"])
def test_an_upload_comes_back_as_it_was_sent_and_as_a_typed_table(http, rows):
    frame = table(rows)
    frame.loc[3, "a"] = None
    reply = http.post("/v1/datasets", files=as_file(frame))
    dataset, address = body(reply, 201), reply.headers["location"]
    assert body(http.get(address)) == dataset
    assert (dataset["name"], dataset["rows"], dataset["sealed"]) == ("table.csv", rows, False)
    columns = [(column["name"], column["type"], column["missing"]) for column in dataset["columns"]]
    assert columns == [("a", "number", 1), ("b", "number", 0), ("kind", "category", 0), ("y", "number", 0)]
    assert http.get(f"{address}/file").content == as_file(frame)["file"][1]
    typed = pd.read_parquet(io.BytesIO(http.get(f"{address}/table").content))
    pd.testing.assert_frame_equal(typed, frame, check_exact=True)


def test_options_have_the_last_word(http):
    options = {"missing": ["red"], "column_types": {"b": "category"}}
    frame = table(30)
    dataset = upload(http, frame, name="Mine", options=json.dumps(options))
    assert dataset["name"] == "Mine"
    assert dataset["columns"][1]["type"] == "category"
    assert dataset["columns"][2]["missing"] == (frame.kind == "red").sum()


def test_a_download_has_a_checksum_and_is_not_sent_twice(http):
    address = f"/v1/datasets/{upload(http)['id']}/table"
    reply = http.get(address)
    digest = hashlib.sha256(reply.content)
    assert reply.headers["etag"] == f'"{digest.hexdigest()}"'
    assert reply.headers["repr-digest"] == f"sha-256=:{base64.b64encode(digest.digest()).decode()}:"
    again = http.get(address, headers={"If-None-Match": f'"other", W/{reply.headers["etag"]}'})
    assert (again.status_code, again.content) == (304, b"")
    assert http.get(address, headers={"If-None-Match": '"other"'}).status_code == 200


@pytest.mark.parametrize(
    ("sent", "plain", "full"),
    [
        ("売上 €.csv", "__ _.csv", "売上 €.csv"),
        ("../../.profile", "profile", "profile"),
        ("a;b=$(c)\u202e.csv", "a_b__(c)_.csv", "a;b=$(c)_.csv"),
    ],
)
def test_a_file_name_stays_a_name(http, sent, plain, full):
    dataset = body(http.post("/v1/datasets", files=as_file(table(5), sent)), 201)
    kind, first, second = http.get(f"/v1/datasets/{dataset['id']}/file").headers["content-disposition"].split("; ")
    assert (kind, first, unquote(second)) == ("attachment", f'filename="{plain}"', f"filename*=UTF-8''{full}")


def test_lists_are_newest_first_and_pages_neither_skip_nor_repeat(make_api):
    api = make_api()
    ids = [upload(api, table(5))["id"] for _ in range(5)]
    first = body(api.get("/v1/datasets", params={"limit": 2}))
    upload(api, table(5))
    rest = items(api, "/v1/datasets", limit=2, cursor=first["next_cursor"])
    assert [each["id"] for each in first["items"] + rest] == ids[::-1]


def test_a_dataset_is_deleted_with_its_files_once_no_job_uses_it(make_api, tmp_path):
    api = make_api()
    job = submit(api, RIDGE)
    address = f"/v1/datasets/{job['dataset_id']}"
    assert "1 of your jobs" in problem(api.delete(address), 409)["detail"]
    assert api.delete(f"/v1/jobs/{job['id']}").status_code == api.delete(address).status_code == 204
    problem(api.get(address), 404)
    assert not list(tmp_path.glob("*/datasets/*"))
