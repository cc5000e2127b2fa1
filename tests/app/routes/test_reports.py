import pytest
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain

from tests.app.calls import ENDLESS, RIDGE, body, get_job, problem, submit, succeed, table, upload
from tests.report.reports import AWKWARD, generated, parsed
from tests.services import eventually


def page_at(http, path, **options):
    reply = http.get(path, **options)
    assert (reply.status_code, reply.headers["content-type"]) == (200, "text/html; charset=utf-8"), reply.text
    assert "default-src 'none'" in reply.headers["content-security-policy"]
    return parsed(reply.text)


def report_of(http, job):
    return page_at(http, f"/v1/jobs/{job['id']}/report")


def reloads(page):
    return any(meta.attributes.get("http-equiv") == "refresh" for meta in page.all("meta"))


def test_the_report_shows_a_test_without_using_it_up_and_outlives_its_dataset(http):
    job, fresh = succeed(http), upload(http, table(30), name="March")
    test = {"url": f"/v1/jobs/{job['id']}/tests", "json": {"dataset_id": fresh["id"]}}
    body(http.post(**test))
    page = report_of(http, job)
    assert "Tested on the 30 rows of “March”" in page.by_id("answer").text
    assert "Separator commas" in page.by_id("data").text
    assert not reloads(page)
    assert body(http.post(**test))["prior_uses"] == 1
    http.delete(f"/v1/datasets/{fresh['id']}").raise_for_status()
    assert "Tested on the 30 rows of “a deleted dataset”" in report_of(http, job).by_id("answer").text
    listed = body(http.get(f"/v1/jobs/{job['id']}/report/tests"))
    assert ["test_reused" in [notice["code"] for notice in each["notices"]] for each in listed] == [False, True]


def test_each_section_is_data_that_the_page_shows(http, ridge_job):
    def section(name):
        return body(http.get(f"/v1/jobs/{ridge_job['id']}/report/{name}"))

    page, result = report_of(http, ridge_job), ridge_job["result"]
    assert section("answer")["verdict"]["expect"] in page.by_id("answer").text
    assert {each["kind"]: each["error"] for each in section("estimates")}["e_out"] == result["e_out"]["estimate"]
    assert [(each["index"], each["weight"]) for each in section("search")["members"]] == [(result["best"]["index"], 1)]
    assert [f"By {each['key']}" for each in section("parameters")] == list(page.by_id("parameters").plots)
    assert len(section("held-out")["numbers"]["sample"]["x"]) == result["rows"]
    assert section("data")["columns"][0]["role"] == "target"


def test_the_tables_that_the_workbench_gets_are_those_of_the_page(http, ridge_job):
    path, page = f"/v1/jobs/{ridge_job['id']}/report", report_of(http, ridge_job)

    def figures(address, **params):
        return [
            [cell["text"] for cell in row[-2:]] for row in body(http.get(f"{path}/{address}", params=params))["rows"]
        ]

    assert figures("leaderboard") == [row[-2:] for row in page.by_id("leaderboard").rows]
    assert figures("leaderboard", limit=1, cursor="1") == figures("leaderboard")[1:2]
    assert [row[1] for row in figures("tables/coefficients")] == [row[1] for row in page.by_id("model").rows]
    assert body(http.get(f"{path}/tables/classes")) is None
    assert (
        problem(http.get(f"{path}/tables/segments", params={"column": "none"}), 422)["errors"][0]["field"] == "column"
    )


def test_a_running_job_has_a_page_that_reloads_until_the_job_ends(http):
    job = submit(http, ENDLESS)
    try:
        eventually(lambda: get_job(http, job)["status"] == "running")
        running = report_of(http, job)
    finally:
        http.post(f"/v1/jobs/{job['id']}/cancel")
    cancelled = report_of(http, job)
    assert ("This job is running" in running.text, reloads(running)) == (True, True)
    assert ("This job was cancelled" in cancelled.text, reloads(cancelled)) == (True, False)


def test_a_failed_job_has_a_page_that_says_why(http):
    overflowing = {"learner": "linear_regression", "scale": "none", "transform": "polynomial", "degree": 4}
    job = submit(http, RIDGE | {"candidates": [overflowing]}, table().eval("a = a * 1e100"), wait=60)
    page = report_of(http, job)
    assert f"This job failed {' '.join(job['error'].split())}" in page.text
    assert not reloads(page)


def test_a_queued_job_has_a_page_with_its_name_as_text(make_api):
    api = make_api()
    page = report_of(api, submit(api, RIDGE | {"name": AWKWARD[0]}))
    assert (page.all("h1")[0].text, page.all("h2")[0].text) == (AWKWARD[0], "This job is queued")
    assert not page.all("script")


def test_an_unknown_job_has_no_report(make_api):
    assert "job" in problem(make_api().get("/v1/jobs/nothing/report"), 404)["detail"]


def test_a_worker_measures_the_importances_once_and_only_when_they_are_asked_for(make_api, tmp_path):
    api = make_api()
    path = f"/v1/jobs/{submit(api, RIDGE, generated())['id']}"
    problem(api.get(f"{path}/importances"), 409)
    drain(api.app.state.store, Slot(tmp_path))
    job = body(api.get(path))
    assert "Importances" not in parsed(api.get(f"{path}/report").text).plots
    for _ in range(2):
        assert problem(api.get(f"{path}/importances?wait=0"), 503)["type"].endswith("rebuilding")
    drain(api.app.state.store, Slot(tmp_path))

    found = body(api.get(f"{path}/importances?wait=0"))["items"]
    assert [each["column"] for each in found] == ["strong", "weak", "noise"]
    assert body(api.get(f"{path}/reasons?wait=0"))["importances"] == found
    assert {"Importances", "The effect of strong"} <= set(parsed(api.get(f"{path}/report").text).plots)
    assert body(api.get(path)) == job


def test_contributions_come_only_on_request_and_add_up(http, ridge_job):
    url, row = f"/v1/jobs/{ridge_job['id']}/predictions", dict.fromkeys(ridge_job["spec"]["features"])
    plain, said = (body(http.post(url, json={"rows": [row], "explain": asked})) for asked in (False, True))
    assert said.keys() - plain.keys() == {"base", "contributions"}
    assert said["base"] + sum(said["contributions"][0].values()) == pytest.approx(plain["predictions"][0])
    assert "explain" in problem(http.post(url, json={"rows": [row], "explain_label": "a"}), 422)["detail"]


def test_importances_that_cannot_be_measured_are_refused_with_the_reason(make_api, tmp_path):
    api, frame = make_api(), generated(classes=2)
    frame.loc[119, "y"] = "last"
    spec = {"target": "y", "candidates": [{"learner": "knn"}], "validation": {"scheme": "holdout", "shuffle": False}}
    path = f"/v1/jobs/{submit(api, spec, frame)['id']}"
    for _ in range(2):
        drain(api.app.state.store, Slot(tmp_path))
        reply = api.get(f"{path}/importances?wait=0")
    assert "no split has every class" in problem(reply, 409)["detail"]
