import pytest
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain

from tests.app.calls import RIDGE, body, problem, submit
from tests.report.reports import generated, parsed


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
