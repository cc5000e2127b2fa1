"""Uses counted by rows, reruns and comparisons."""

import json

import numpy as np
import pandas as pd
import pytest
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain
from scipy.stats import ks_2samp
from typer.testing import CliRunner

import foldwise
from foldwise.cli import app
from tests.app.calls import RIDGE, as_file, body, problem, table, upload
from tests.app.test_new_rows import finished


def codes(answer):
    return {notice["code"] for notice in answer["notices"]}


def tried(api, job, dataset):
    return body(api.post(f"{job}/tests", json={"dataset_id": dataset["id"]}))


def test_uses_follow_the_rows_into_other_tables(make_api):
    api, frame = make_api(), table(60)
    job, first = finished(api, table()), upload(api, frame)
    tried(api, job, first)
    api.delete(f"/v1/datasets/{first['id']}")
    others = (frame.assign(unused=1), frame[::-1][:30], pd.concat([frame, table(200)]), table(60))
    assert [tried(api, job, upload(api, other))["prior_uses"] for other in others] == [1, 2, 3, 0]


@pytest.mark.parametrize("split", [True, False])
def test_a_job_on_the_parent_of_a_sealed_part_is_warned_and_counted(make_api, split):
    api, frame = make_api(), table(200)
    if split:
        frame = (frame[["a", "b", "y"]] > 0).astype(int)  # So few values that only the split shows the kinship.
        sealed = body(api.post(f"/v1/datasets/{upload(api, frame)['id']}/split", json={}), 201)["test"]
    else:
        sealed = upload(api, frame[150:], sealed="true")
    other = finished(api, (table()[["a", "b", "y"]] > 0).astype(int) if split else frame[:150], task="regression")
    assert "sealed_rows" not in codes(body(api.get(other)))
    assert "test_seen" not in codes(tried(api, other, sealed))
    assert "sealed_rows" in codes(body(api.get(finished(api, frame, task="regression"))))
    assert "test_seen" in codes(tried(api, other, sealed))
    spec = {"dataset_id": upload(api, frame)["id"], "target": "y"}
    assert "sealed_rows" in codes(body(api.post("/v1/jobs/dry-run", json=spec)))


def test_training_rows_that_were_left_out_cast_no_doubt_on_the_rest(make_api):
    api, frame = make_api(), table(100)
    test = tried(api, finished(api, frame), upload(api, pd.concat([frame, table(60)])))
    assert (test["rows"], test["left_out"], codes(test) & {"shared_rows", "test_seen"}) == (60, 100, {"shared_rows"})


def month(seed, shift=0):
    frame = table(200, seed).assign(code=np.arange(200) % 3, a=lambda frame: frame.a + shift)
    frame.loc[:19, "y"] = -200
    return frame


OPTIONS = {"missing": [-200], "column_types": {"code": "category"}}


def test_a_rerun_reads_as_before_and_names_the_drift(make_api):
    api = make_api()
    form = {"spec": json.dumps(RIDGE | {"options": OPTIONS})}
    old = body(api.post("/v1/jobs/upload", files=as_file(month(1)), data=form), 202)
    new = body(api.post(f"/v1/jobs/{old['id']}/rerun", files=as_file(month(2, shift=2))), 202)
    assert new["spec"] == old["spec"] | {"dataset_id": new["dataset_id"]}
    columns = {column["name"]: column for column in body(api.get(f"/v1/datasets/{new['dataset_id']}"))["columns"]}
    assert (columns["y"]["missing"], columns["code"]["type"]) == (20, "category")
    drifted = [each for each in new["rerun"]["drift"] if each["drifted"]]
    exact = ks_2samp(month(1).a, month(2, shift=2).a).statistic
    assert [(each["column"], each["distance"]) for each in drifted] == [("a", pytest.approx(exact, abs=0.05))]
    assert (new["rerun"]["of"], "column_drift" in codes(new)) == (old["id"], True)
    lacking = api.post(f"/v1/jobs/{old['id']}/rerun", files=as_file(month(2).drop(columns="b")))
    assert "no column 'b'" in problem(lacking, 422)["detail"]


@pytest.mark.parametrize("deleted", [False, True])
def test_a_worker_compares_a_rerun_with_the_earlier_job_unless_that_is_gone(make_api, deleted):
    api, old, new = make_api(), table(200), table(100)
    earlier = finished(api, old, **RIDGE)
    job = body(api.post(f"{earlier}/rerun", files=as_file(pd.concat([old, new]))), 202)
    if deleted:
        assert api.delete(earlier).is_success
    drain(api.app.state.store, Slot(api.app.state.store.settings.data_dir))
    job = body(api.get(f"/v1/jobs/{job['id']}"))
    assert (job["status"], "no_comparison" in codes(job)) == ("succeeded", deleted)
    if not deleted:
        local = foldwise.select(old, RIDGE).rerun(pd.concat([old, new])).result.against_earlier
        found = job["result"]["against_earlier"]
        assert (found["rows"], found["difference"]) == (100, pytest.approx(local.difference))
        assert "100 rows that neither had seen" in api.get(f"/v1/jobs/{job['id']}/report").text


def test_a_comparison_is_one_use_and_agrees_with_select(make_api):
    api, frame, fresh = make_api(), table(200), table(200)
    jobs = [finished(api, frame, **RIDGE, features=names) for names in (["a", "b"], ["a"])]
    pair = {"first": jobs[0].split("/")[-1], "second": jobs[1].split("/")[-1]}
    sealed = upload(api, fresh, sealed="true")
    said = body(api.post("/v1/comparisons", json=pair | {"dataset_id": sealed["id"]}))
    full, partial = (foldwise.select(frame, RIDGE, features=names) for names in (["a", "b"], ["a"]))
    errors = [((each.predict(fresh).prediction - fresh.y) ** 2).mean() for each in (full, partial)]
    assert said["difference"] == pytest.approx(errors[0] - errors[1]) == full.compare(partial, fresh).difference
    assert said["low"] < said["difference"] < said["high"] < 0
    listed = [body(api.get(f"{job}/tests"))["items"] for job in jobs]
    assert [[test["e_test"] for test in tests] for tests in listed] == [[pytest.approx(each)] for each in errors]
    assert (said["prior_uses"], tried(api, jobs[1], sealed)["prior_uses"]) == (0, 1)
    held = body(api.post("/v1/comparisons", json=pair))
    expected = [max(each.result.best.e_cv, each.result.e_out.estimate) for each in (full, partial)]
    assert held["difference"] == pytest.approx(expected[0] - expected[1])
    with pytest.raises(foldwise.InvalidInput, match="`metric`"):
        full.compare(foldwise.select(frame, RIDGE, metric="mae"))


@pytest.mark.parametrize(
    "keys",
    [
        {"ensemble": True, "weight_column": "w"},
        {"group_column": "g"},
        {"validation": {"scheme": "time_series", "time_column": "g", "folds": 3}},
        {"target": "kind", "metric": "log_loss", "candidates": [{"learner": "lda"}]},
    ],
    ids=["ensemble", "groups", "time", "classes"],
)
def test_rerun_and_compare_in_python(keys):
    old, new, fresh = (table(120, seed).assign(w=np.arange(120) % 3 + 1, g=np.arange(120) // 3) for seed in range(3))
    first = foldwise.select(old, RIDGE | keys)
    second = first.rerun(new)
    assert second.result.best == foldwise.select(new, RIDGE | keys).result.best
    assert [each.drifted for each in second.drift] == [False] * (len(first.spec.features) + 1)
    found = first.compare(second, fresh)
    assert found.difference == pytest.approx(first.test(fresh).e_test - second.test(fresh).e_test)
    assert found.low < found.difference < found.high
    reseeded = first.compare(foldwise.select(old, RIDGE | keys, seed=1))
    assert reseeded.low <= 0 <= reseeded.high
    with pytest.raises(foldwise.InvalidInput, match="same rows"):
        first.compare(second)


@pytest.mark.slow
def test_a_saved_folder_and_its_spec_keep_the_reading_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    month(1).to_csv("old.csv", index=False)
    month(2, shift=2).to_csv("new.csv", index=False)

    def run(*arguments):
        result = CliRunner().invoke(app, [*arguments, "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    run("run", "old.csv", "--spec", json.dumps(RIDGE), "--options", json.dumps(OPTIONS), "--out", "old")
    again = run("rerun", "old", "new.csv")
    assert (again["result"]["rows"], "column_drift" in codes(again)) == (180, True)
    assert foldwise.select("new.csv", json.loads((tmp_path / "old/spec.json").read_text())).result.rows == 180
    assert again["result"]["against_earlier"]["rows"] == 180
    pd.concat([month(1), month(2, shift=2), month(3)]).to_csv("all.csv", index=False)
    assert run("test", "old", "all.csv")["rows"] == 360
    assert run("compare", "old", "new-results", "--test", "all.csv")["rows"] == 180
