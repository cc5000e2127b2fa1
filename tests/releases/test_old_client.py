"""The client of 1.0.0, installed from its commit, against today's service."""

import json
import sys
from pathlib import Path

import pytest

from benchmarks.caller import Caller
from tests.operations.installing import ROOT, pip_environment, run
from tests.releases.jobs import RIDGE, block, spec, table
from tests.services import environment, program

COMMIT = "7235732"
WITH_NEW_KEYS = [
    spec("y", block("ridge", dates="parts", select=3, missing="indicator"), features=["a", "b", "day"]),
    spec("y", block("lightgbm", n_estimators=5, categories="native")),
    spec("y", RIDGE, block("knn"), ensemble=True, interval=0.8, also=["mae"]),
    spec("bought", block("logistic_regression"), costs={"true": {"false": 5}}, threshold="tune", calibrate=True),
    {"target": "y", "features": ["a", "b"], "auto": True, "effort": "quick", "time_budget": 2},
]


@pytest.fixture
def old_release(tmp_path):
    run(program("git"), "-C", ROOT, "archive", "--output", tmp_path / "source.tar", COMMIT)
    run("tar", "--extract", "--one-top-level", "--file", "source.tar", cwd=tmp_path)
    install = ["install", "--no-deps", "--no-compile", "--target", tmp_path / "installed", tmp_path / "source"]
    run(sys.executable, "-m", "pip", *install, env=pip_environment(tmp_path), cwd=tmp_path)
    return tmp_path / "installed"


@pytest.mark.packaging
def test_the_first_client_runs_jobs_and_reads_those_that_use_new_keys(old_release, service_url, tmp_path):
    (here := tmp_path / "caller").mkdir()
    frame = table(130)
    frame.to_csv(tmp_path / "table.csv", index=False)
    with Caller(service_url) as caller:
        dataset = {"dataset_id": caller.upload(table())}
        later = [caller.ended(job_id) for job_id in [caller.submit(each | dataset) for each in WITH_NEW_KEYS]]
        plain = spec("y", RIDGE)
        arguments = [service_url, tmp_path / "table.csv", json.dumps(plain), *(job["id"] for job in later)]
        env = environment() | {"PYTHONPATH": str(old_release)}
        seen = json.loads(run(sys.executable, Path(__file__).with_name("old_caller.py"), *arguments, env=env, cwd=here))
        job = caller.job(seen["job"])

    assert Path(seen["module"]).is_relative_to(old_release)
    assert seen["e_cv"] == [job["result"]["best"]["e_cv"]] * 3
    assert (seen["held_out"], seen["tested"], seen["refused"]) == (110, 20, "target")
    assert seen["loaded"] == pytest.approx(seen["predicted"])
    assert seen["files"] == ["model.json", "report.html"]
    assert {job["id"], *(each["id"] for each in later)} <= set(seen["jobs"])
    assert dataset["dataset_id"] in seen["datasets"]
    for each in later:
        e_cv = each["result"]["best"]["e_cv"]
        assert seen["later"][each["id"]] == [e_cv, e_cv, each["result"]["rows"]]

    # 1.0.0's `Spec` refuses keys that it does not know, so a job that uses none must show none.
    released = json.loads((ROOT / "tests/interfaces/1.0.0.json").read_text())["openapi"]["components"]["schemas"]
    assert job["spec"].keys() == released["JobSpec"]["properties"].keys()
    assert job["spec"]["validation"].keys() == released["VFold"]["properties"].keys()
