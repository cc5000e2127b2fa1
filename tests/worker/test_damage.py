"""Files that are lost or damaged: each is made again with the same bits, or named."""

import hashlib
import os
import shutil
from contextlib import closing

import pytest
from fastapi.responses import FileResponse
from foldwise.worker import units
from typer.testing import CliRunner

from foldwise.cli import app
from foldwise.process.settings import Settings
from foldwise.store import datasets, jobs, open_store
from foldwise.store.files.artifacts import JobArtifacts
from foldwise.store.files.cache import Cache
from tests.app.calls import RIDGE, as_file, body, get_job, items, problem, submit, table

FRAME = table(200, seed=3)
ROWS = {"rows": FRAME.head(3).to_dict("records")}


def zero(path):
    """In place, and past the header, so that the file still opens."""
    size = path.stat().st_size
    with path.open("r+b") as file:
        file.seek(max(128, size // 4))
        file.write(bytes(size // 2))


def cut_short(path):
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size // 2)


def lose(path):
    path.unlink()


each_harm = pytest.mark.parametrize("harm", [zero, cut_short, lose])


@pytest.fixture
def harmed(tmp_path):
    def run(harm, pattern):
        paths = sorted(tmp_path.glob(pattern))
        assert paths
        for path in paths:
            harm(path)
        return [str(path.relative_to(tmp_path)).removeprefix("storage/") for path in paths]

    return run


@pytest.fixture
def findings(api, work):
    def answer(method, path, **request):
        if (reply := api.request(method, path, **request)).status_code == 503:
            assert "computing it again" in problem(reply, 503)["detail"]
            work()
            reply = api.request(method, path, **request)
        assert reply.status_code == 200, reply.text
        return reply.content

    def of(job):
        path = f"/v1/jobs/{job['id']}"
        found = [answer("GET", f"{path}/candidates/1{rest}") for rest in ("", "/held-out")]
        job = get_job(api, job)
        return job["result"], job["progress"], found, answer("POST", f"{path}/predictions", json=ROWS)

    return of


@pytest.fixture
def expected(api, work, findings):
    job = submit(api, RIDGE, FRAME)
    work()
    found = findings(job)
    api.delete(f"/v1/jobs/{job['id']}")
    api.delete(f"/v1/datasets/{job['dataset_id']}")
    return found


@pytest.fixture
def verify(tmp_path):
    return lambda *flags: CliRunner().invoke(app, ["verify", *flags, "--data-dir", str(tmp_path)])


@each_harm
@pytest.mark.parametrize("pattern", ["storage/jobs/*/*", "cache/datasets/*/*"])
def test_damage_to_a_running_job_changes_nothing(api, work, expected, findings, harmed, harm, pattern):
    job = submit(api, RIDGE, FRAME)
    work(most=2)
    harmed(harm, pattern)
    work()
    assert findings(job) == expected


def test_damage_while_a_unit_reads_the_table_changes_nothing(api, work, expected, findings, harmed, monkeypatch):
    job, run_unit = submit(api, RIDGE, FRAME), units.run_unit

    def run_on_damage(*given):
        monkeypatch.setattr(units, "run_unit", run_unit)
        harmed(zero, "cache/datasets/*/*")
        return run_unit(*given)

    monkeypatch.setattr(units, "run_unit", run_on_damage)
    work()
    work()
    assert findings(job) == expected


def test_damage_to_a_copy_that_replaced_the_checked_one_changes_nothing(
    api, work, expected, findings, harmed, monkeypatch, tmp_path
):
    job, get = submit(api, RIDGE, FRAME), Cache.get

    def get_while_another_process_adds(*given):
        file = get(*given)
        os.replace(shutil.copy(file.path, tmp_path / "draft"), file.path)
        return file

    with monkeypatch.context() as patch:
        patch.setattr(Cache, "get", get_while_another_process_adds)
        work(most=1)
    harmed(zero, "cache/datasets/*/*")
    work()
    assert findings(job) == expected


def test_damage_that_leaves_no_trace_is_seen_by_all_once_one_has_found_it(api, work, expected, findings, harmed):
    def zero_silently(path):
        before = path.stat()
        zero(path)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    job = submit(api, RIDGE, FRAME)
    work(most=1)
    harmed(zero_silently, "cache/datasets/*/*")
    body(api.get(f"/v1/datasets/{job['dataset_id']}/histograms"))
    work()
    assert findings(job) == expected


@pytest.mark.parametrize(("module", "reader"), [(jobs, "plan_job"), (datasets, "split_off")])
def test_a_request_whose_table_is_damaged_meanwhile_stores_nothing(api, harmed, monkeypatch, module, reader):
    dataset_id, read = body(api.post("/v1/datasets", files=as_file(FRAME)), 201)["id"], getattr(module, reader)
    path, request = {
        "plan_job": ("/v1/jobs", RIDGE | {"dataset_id": dataset_id}),
        "split_off": (f"/v1/datasets/{dataset_id}/split", {}),
    }[reader]

    def read_damaged(*given):
        monkeypatch.setattr(module, reader, read)
        harmed(zero, "cache/datasets/*/*")
        return read(*given)

    monkeypatch.setattr(module, reader, read_damaged)
    problem(api.post(path, json=request), 503)
    assert (len(items(api, "/v1/datasets")), items(api, "/v1/jobs")) == (1, [])
    assert api.post(path, json=request).is_success


@each_harm
def test_a_finished_jobs_files_are_computed_again(api, work, expected, findings, harmed, harm, verify):
    job = submit(api, RIDGE, FRAME)
    work()
    assert verify().exit_code == 0
    keys = harmed(harm, "storage/jobs/*/*")
    assert (verify().exit_code, sorted(verify().stdout.split())) == (1, keys)
    assert findings(job) == expected
    assert verify().exit_code == 0


def test_verify_has_a_jobs_files_repaired(api, work, harmed, verify):
    candidates = [{"learner": "ridge"}, {"learner": "knn"}, {"learner": "random_forest", "n_estimators": 3}]
    frame = FRAME.assign(y=FRAME.y + 2 * (FRAME.a * FRAME.b).abs())
    job = submit(api, RIDGE | {"candidates": candidates}, frame)
    work()
    harmed(lose, "storage/jobs/*/*")
    assert verify("--repair").exit_code == 1
    work()
    assert verify().exit_code == 0
    body(api.post(f"/v1/jobs/{job['id']}/predictions", json=ROWS))


def test_importances_wait_for_a_lost_file_to_be_repaired(api, work, harmed):
    job = submit(api)
    work()
    harmed(lose, "storage/jobs/*/*")
    api.get(path := f"/v1/jobs/{job['id']}/importances", params={"wait": 0})
    work()
    work()
    assert items(api, path)[0]["column"] == "a"


@each_harm
def test_a_cached_download_is_made_again(api, work, findings, harmed, harm):
    job = submit(api)
    work()
    before = findings(job)
    harmed(harm, "cache/*/*/*")
    assert findings(job) == before
    reply = api.get(f"/v1/jobs/{job['id']}/candidates/1/held-out")
    assert reply.headers["etag"] == f'"{hashlib.sha256(reply.content).hexdigest()}"'


@each_harm
def test_a_datasets_own_file_is_named_and_fails_the_job(api, work, harmed, harm):
    job = submit(api)
    harmed(lose, "cache/datasets/*/*")
    original, typed = harmed(harm, "storage/datasets/*/*.original") + harmed(harm, "storage/datasets/*/*.parquet")
    work()
    assert get_job(api, job)["status"] == "failed"
    assert typed in get_job(api, job)["error"]
    for what, key in ("file", original), ("table", typed):
        assert key in problem(api.get(f"/v1/datasets/{job['dataset_id']}/{what}"), 409)["detail"]


def test_storage_that_keeps_losing_a_file_fails_the_job_and_names_it(api, work, monkeypatch, tmp_path):
    job, save = submit(api), JobArtifacts.save_array

    def save_and_lose(*given):
        lose(tmp_path / "storage" / (key := save(*given)))
        return key

    monkeypatch.setattr(JobArtifacts, "save_array", save_and_lose)
    work()
    assert f"jobs/{job['id']}/" in get_job(api, job)["error"]


@pytest.mark.parametrize(
    ("kind", "method", "status"), [(JobArtifacts, "load_array", 404), (FileResponse, "__call__", 200)]
)
def test_a_download_whose_job_is_deleted_is_whole_or_a_404(api, work, monkeypatch, tmp_path, kind, method, status):
    job, original = submit(api, RIDGE, FRAME), getattr(kind, method)
    work()

    def after_deleting(*given):
        monkeypatch.setattr(kind, method, original)
        with closing(open_store(Settings(data_dir=tmp_path))) as store:
            jobs.delete_job(store, "default", job["id"])
        return original(*given)

    monkeypatch.setattr(kind, method, after_deleting)
    reply = api.get(f"/v1/jobs/{job['id']}/candidates/0/held-out")
    assert reply.status_code == status
    assert status == 404 or len(reply.text.splitlines()) == len(FRAME) + 1
