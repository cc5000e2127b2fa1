"""The API and two workers in separate folders, sharing only Postgres, Redis and an S3 server."""

import io
import shutil

import httpx
import joblib
import numpy as np
import pytest

from benchmarks.caller import Caller
from benchmarks.service.faults import FRAME, ROWS, SPECS
from tests.operations.s3 import bucket, spread_stack
from tests.services import environment, eventually, run_foldwise


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosts")
    with spread_stack(folder, lease_seconds=2) as running, Caller(running.url) as caller:
        yield running, caller, folder


def stored(running, prefix):
    return [item["path"] for batch in bucket(running.s3).list(f"service/{prefix}") for item in batch]


def test_a_job_outlives_a_host_and_its_disk(hosts):
    running, caller, folder = hosts
    spec = SPECS[0] | {"dataset_id": caller.upload(FRAME)}
    eventually(lambda: "foldwise_worker_processes 2" in caller.call("GET", "/metrics").text, "both workers")
    undisturbed = caller.findings(caller.submit(spec), ROWS)
    for host in "worker-0", "worker-1":
        assert list((folder / host).glob("data/cache/datasets/*/*")), f"{host} took no part"
    assert not list(folder.glob("*/data/storage"))

    job_id = caller.submit(spec)
    eventually(lambda: caller.job(job_id)["progress"]["done"] >= 1)
    running.workers[0].kill()
    assert caller.job(job_id)["status"] == "running"
    shutil.rmtree(folder / "worker-0")
    shutil.rmtree(folder / "api" / "data" / "cache")

    assert caller.findings(job_id, ROWS) == undisturbed
    g = joblib.load(io.BytesIO(caller.call("GET", f"/v1/jobs/{job_id}/model").content))
    np.testing.assert_allclose(undisturbed["predictions"]["predictions"], g.predict(FRAME.head(20)), rtol=1e-12)


def test_a_backup_of_postgres_and_s3_restores_to_a_data_folder(hosts, tmp_path):
    running, caller, _ = hosts
    job_id = caller.submit({"dataset_id": caller.upload(FRAME), "target": "y", "candidates": [{"learner": "ridge"}]})
    caller.ended(job_id)

    run_foldwise("backup", tmp_path / "backup", env=running.env)
    said = run_foldwise("restore", tmp_path / "backup", env=environment(data_dir=tmp_path / "data")).stdout

    in_bucket = stored(running, "datasets") + stored(running, "jobs")
    storage = tmp_path / "data" / "storage"
    assert {f"service/{path.relative_to(storage)}" for path in storage.glob("*/*/*")} == set(in_bucket)
    assert f"Jobs: {len(caller.items('/v1/jobs'))}. Files: {len(in_bucket)}." in said


def test_deleting_takes_the_files_out_of_the_bucket_past_one_page_of_keys(hosts):
    running, caller, _ = hosts
    prefix = f"datasets/{(dataset_id := caller.upload(FRAME))}"
    objects = bucket(running.s3)
    # S3 lists and deletes at most 1,000 keys a request.
    for number in range(1_001):
        objects.put(f"service/{prefix}/{number}", b"")
    assert len(stored(running, prefix)) == 1_003
    caller.call("DELETE", f"/v1/datasets/{dataset_id}")
    assert not stored(running, prefix)


def test_another_database_does_not_start_on_the_bucket(hosts, tmp_path):
    running, _, _ = hosts
    env = running.env | {"FOLDWISE_DATA_DIR": str(tmp_path), "FOLDWISE_DATABASE_URL": ""}
    refusal = run_foldwise("serve", "--port", 0, env=env, check=False).stderr
    assert f"{tmp_path}/foldwise.db and the storage s3://foldwise/service do not belong together" in refusal
    assert f"which was at {running.postgres.url}" in refusal


def test_readiness_names_storage_when_the_s3_server_is_gone(hosts):
    running, _, _ = hosts
    running.s3.kill()
    reply = httpx.get(f"{running.url}/readyz", timeout=60)
    assert (reply.status_code, reply.json()["detail"]) == (503, "The storage is unavailable.")
