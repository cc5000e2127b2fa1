"""The analyst's commands against a real service."""

import json
import re

import httpx
import pandas as pd

from tests.export.awkward import TARGET, awkward
from tests.services import free_port

SPEC = json.dumps({"target": TARGET, "candidates": [{"learner": "ridge", "alpha": [0.1, 10]}]})
ENDLESS = json.dumps({"target": TARGET, "candidates": [{"learner": "gradient_boosting", "n_estimators": 100_000}]})


def test_a_service_gives_what_a_local_run_does_and_its_pickle_is_not_loaded(foldwise, service_url, here):
    awkward().to_csv("data.csv", index=False)
    run = ["run", "data.csv", "--spec", SPEC, "--json", "--out", "out"]
    local = json.loads(foldwise(*run).stdout)
    foldwise("predict", "out", "data.csv", "--out", "local.parquet")
    remote = json.loads(foldwise(*run, "--url", service_url).stdout)
    foldwise("predict", remote["id"], "data.csv", "--out", "remote.parquet", FOLDWISE_URL=service_url)

    for name in ("predictor.json", "model.foldwise", "training-rows.npz"):
        local["files"].remove(f"out/{name}")
    assert remote | {"id": None} == local
    pd.testing.assert_frame_equal(pd.read_parquet("remote.parquet"), pd.read_parquet("local.parquet"), check_exact=True)
    assert "give its ID" in foldwise("predict", "out", "data.csv", code=2).stderr

    foldwise("download", remote["id"], "--format", "json", "--url", service_url)
    assert json.loads((here / f"{remote['id']}-results/model.json").read_text(encoding="utf-8"))["target"] == TARGET
    assert "had already succeeded" in foldwise("cancel", remote["id"], "--url", service_url).stdout


def test_a_detached_job_is_listed_as_text_and_can_be_cancelled(foldwise, service_url, here):
    awkward().to_csv("data.csv", index=False)
    url, name = {"FOLDWISE_URL": service_url}, "[b]\x1b]0;x\x07\n:smile: 名"
    job = foldwise("run", "data.csv", "--spec", ENDLESS, "--name", name, "--detach", **url).stdout.strip()
    assert foldwise("cancel", job, **url).stdout == f"{job} is cancelled.\n"
    listed = foldwise("list", "--status", "cancelled", "--limit", 1, **url).stdout.splitlines()[-1]
    assert listed.startswith(job)
    assert r"[b]\x1b]0;x\x07\n:smile: 名" in listed
    assert json.loads(foldwise("list", "--json", **url).stdout)["items"][0]["spec"]["name"] == name
    assert json.loads(foldwise("watch", job, "--json", code=5, **url).stdout)["status"] == "cancelled"


def test_a_stopped_job_abandons_its_endless_fits_and_prints_its_best(foldwise, service_url, here):
    awkward().to_csv("data.csv", index=False)
    spec, url = json.loads(ENDLESS), {"FOLDWISE_URL": service_url}
    spec["candidates"].append({"learner": "ridge"})
    job = foldwise("run", "data.csv", "--spec", json.dumps(spec), "--detach", **url).stdout.strip()
    while httpx.get(f"{service_url}/v1/jobs/{job}?wait=0.2").json()["progress"]["done"] == 0:
        pass
    answer = json.loads(foldwise("stop", job, "--json", **url).stdout)
    assert [each["status"] for each in answer["candidates"]] == ["ok", "dropped"]
    assert "the only one of 2 candidates that finished" in answer["verdict"]
    assert "a service decides" in foldwise("run", "data.csv", "--spec", SPEC, "--workers", 2, code=2, **url).stderr


def test_the_example_prints_a_leaderboard_and_addresses_that_answer(foldwise, service_url):
    printed = foldwise("example", "--url", f"{service_url}/").stdout
    assert "chosen" in printed
    assert "=" not in printed.partition("Open this job")[0]
    assert [line for line in printed.splitlines() if len(line) > 100 and service_url not in line] == []
    job = re.search(r"job_\w+", printed)[0]
    assert "alpha=" in foldwise("watch", job, "--top", 20, "--url", service_url).stdout
    addresses = [word for word in printed.split() if word.startswith(service_url)]
    assert addresses[-2:] == [f"{service_url}/docs", f"{service_url}/"]
    assert all(httpx.get(address, timeout=60).is_success for address in addresses)


def test_exit_codes_tell_a_mistake_from_an_outage(foldwise, service_url, here):
    foldwise("download", "job_absent", "--url", service_url, code=2)
    assert (
        "No answer from" in foldwise("example", "--wait", 0, "--url", f"http://127.0.0.1:{free_port()}", code=3).stderr
    )
    assert not list(here.iterdir())
