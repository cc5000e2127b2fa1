import numpy as np
import pandas as pd
from sqlalchemy import update

from foldwise.store.db.schema import JobRow
from tests.app.calls import RIDGE, body, problem, submit, succeed, table, upload


def names(api, kind="jobs", **query):
    return [each["name"] for each in body(api.get(f"/v1/history/{kind}", params=query))["items"]]


def test_jobs_are_searched_filtered_sorted_and_paged(make_api):
    api = make_api()
    jobs = [submit(api, RIDGE | {"name": name}) for name in ("Straße 100%", "apples", "ÉTÉ apples")]
    api.post(f"/v1/jobs/{jobs[1]['id']}/cancel")
    assert names(api) == ["ÉTÉ apples", "apples", "Straße 100%"] == names(api, order="oldest")[::-1]
    assert names(api, order="name") == ["apples", "Straße 100%", "ÉTÉ apples"]
    assert (names(api, search="APPLES été"), names(api, search="%")) == (["ÉTÉ apples"], ["Straße 100%"])
    assert names(api, status="cancelled") == names(api, search=jobs[1]["id"]) == ["apples"]
    assert (names(api, search=jobs[1]["id"][:16]), names(api, search=jobs[1]["id"][-8:])) == (["apples"], [])
    page = body(api.get("/v1/history/jobs", params={"limit": 2}))
    assert (page["total"], names(api, cursor=page["next_cursor"])) == (3, ["Straße 100%"])


def test_a_leaking_job_is_marked_beside_an_honest_one_with_its_test(http):
    frame = table(60).assign(leak=lambda rows: rows.y * 2)
    leaking = succeed(http, RIDGE | {"name": "history of a leak"}, frame)
    honest = succeed(http, RIDGE | {"name": "history of a leak mended", "exclude": ["leak"]}, frame)
    test = body(http.post(f"/v1/jobs/{honest['id']}/tests", json={"dataset_id": upload(http, table(30))["id"]}))
    first, second = body(http.get("/v1/history/jobs", params={"search": "history leak", "order": "error"}))["items"]
    assert (first["e_out"], first["warnings"][0]["code"]) == (leaking["result"]["e_out"], "target_leak")
    assert "target_leak" not in [each["code"] for each in second["warnings"]]
    assert (first["test"], second["test"]["e_test"]) == (None, test["e_test"])


def test_a_new_name_shows_everywhere_and_changes_nothing_else(http):
    job = succeed(http)
    renamed = body(http.post(f"/v1/jobs/{job['id']}/rename", json={"name": " Renamed job "}))
    assert renamed == job | {"spec": job["spec"] | {"name": "Renamed job"}}
    body(http.post(f"/v1/datasets/{job['dataset_id']}/rename", json={"name": "Renamed table"}))
    assert names(http, "datasets", search="renamed TABLE") == ["Renamed table"]
    assert all(name in http.get(f"/v1/jobs/{job['id']}/report").text for name in ("Renamed job", "Renamed table"))
    assert body(http.get(f"/v1/jobs/{job['id']}/model/card"))["name"] == "Renamed job"
    problem(http.post(f"/v1/jobs/{job['id']}/rename", json={"name": " "}), 422)
    problem(http.post("/v1/datasets/sample_iris/rename", json={"name": "Mine"}), 409)


def test_histograms_are_numpys_for_numbers_and_dates(make_api):
    api, values = make_api(), np.random.default_rng(0).exponential(size=200).round(6)
    days = pd.date_range("2024-01-01", periods=200)
    dataset = upload(api, pd.DataFrame({"word": ["a", "b"] * 100, "x": values, "day": days, "same": 7}))
    assert body(api.get(f"/v1/datasets/{dataset['id']}/histograms")) == [
        {"position": 1, "counts": np.histogram(values, 20)[0].tolist()},
        {"position": 2, "counts": [10] * 20},
        {"position": 3, "counts": [200]},
    ]


def test_a_spec_comes_back_as_given_and_a_job_of_release_1_without_what_was_filled_in(make_api):
    api = make_api()
    job = submit(api, given := {"target": "y", "seed": 0, "candidates": [{"learner": "ridge"}]})
    path = f"/v1/jobs/{job['id']}"
    body(api.post(f"{path}/rename", json={"name": "March"}))
    assert body(api.get(f"{path}/given-spec")) == given | {"name": "March"}

    old = submit(api, given | {"defaults": 1})
    with api.app.state.store.database.write() as session:
        session.execute(update(JobRow).values(given_spec=None))
    nearest = body(api.get(f"/v1/jobs/{old['id']}/given-spec"))
    assert "metric" not in nearest
    assert body(api.post("/v1/jobs", json=nearest | {"dataset_id": old["dataset_id"]}), 202)["spec"] == old["spec"]
