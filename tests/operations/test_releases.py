"""What each release stored must open in this one. Never make an old release's files again to pass these."""

import json
import shutil
import subprocess
from contextlib import ExitStack, closing

import pytest

from benchmarks.caller import Caller
from foldwise.process.settings import Settings
from foldwise.store import jobs, open_store
from foldwise.store.files.backups import restore
from tests.operations.make_release import RELEASES, held_out
from tests.services import STACKS, postgres_server, program, serve

VERSIONS = sorted(folder.name for folder in RELEASES.iterdir())


def unpack(version, kind, folder):
    shutil.unpack_archive(RELEASES / version / f"{kind}.zip", folder)
    return json.loads((folder / "answers.json").read_text())


def assert_still_says(now, then, tolerance=0.0, where="answer"):
    """A later release may add fields and notices. It may not drop or change any."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert name in now, f"{where}.{name} is gone"
            if name == "notices":
                assert {each["code"] for each in value} <= {each["code"] for each in now[name]}, where
            else:
                assert_still_says(now[name], value, tolerance, f"{where}.{name}")
    elif isinstance(then, list):
        for at, pair in enumerate(zip(now, then, strict=True)):
            assert_still_says(*pair, tolerance, f"{where}[{at}]")
    else:
        assert now == (pytest.approx(then, rel=tolerance, abs=tolerance) if isinstance(then, float) else then), where


@pytest.mark.parametrize("kind", STACKS)
@pytest.mark.parametrize("version", VERSIONS)
def test_a_stored_release_is_read_predicts_and_finishes_its_jobs(version, kind, tmp_path):
    stored = unpack(version, kind, tmp_path)
    with ExitStack() as running:
        settings = {"auth": "keys"}
        if kind == "postgres":
            settings["database_url"] = url = running.enter_context(postgres_server()).url
            load = [program("psql"), "--no-psqlrc", "--set", "ON_ERROR_STOP=1", "--file", tmp_path / "dump.sql", url]
            subprocess.run(load, check=True, capture_output=True)
        caller = running.enter_context(Caller(running.enter_context(serve(tmp_path, 1, **settings)).url))
        caller.http.headers["Authorization"] = f"Bearer {stored['key']}"

        assert_still_says(caller.items("/v1/datasets"), stored["datasets"])
        for job_id, said in stored["finished"].items():
            for path, answer in said["routes"].items():
                assert_still_says(caller.call("GET", path).json(), answer, where=path)
            assert_still_says(held_out(caller, job_id), said["held_out"], tolerance=1e-12)
            # Under another scikit-learn the caller waits here while g is rebuilt.
            predicted = caller.call("POST", f"/v1/jobs/{job_id}/predictions", json={"rows": stored["rows"]})
            assert_still_says(predicted.json(), said["predicted"], tolerance=1e-5)

        for job_id, twin in stored["unended"].items():
            expected = stored["finished"][twin]["routes"][f"/v1/jobs/{twin}"]["result"]["best"]
            best = caller.ended(job_id)["result"]["best"]
            assert_still_says(best, {name: expected[name] for name in ("params", "e_cv")}, tolerance=1e-6)

        assert caller.job(stored["cancelled"])["status"] == "cancelled"
        assert caller.submit(stored["retry"]["spec"], stored["retry"]["key"]) == stored["retry"]["job"]
        tested = f"/v1/jobs/{next(iter(stored['finished']))}"
        assert caller.call("POST", f"{tested}/tests", json={"dataset_id": stored["sealed"]}).json()["prior_uses"] == 1
        if kind == "sqlite":
            assert "<svg" in caller.call("GET", f"{tested}/report").text


@pytest.mark.parametrize("version", VERSIONS)
def test_the_backup_of_a_stored_release_is_restored(version, tmp_path):
    stored = unpack(version, "sqlite", tmp_path)
    with closing(open_store(Settings(data_dir=tmp_path / "restored"))) as store:
        restore(store, tmp_path / "backup")
        restored = {
            job.id: job.model_dump(mode="json", by_alias=True) for job in jobs.list_jobs(store, "ann", 99).items
        }
    assert restored.keys() == {*stored["finished"], *stored["unended"], stored["cancelled"]}
    for job_id, said in stored["finished"].items():
        assert_still_says(restored[job_id], said["routes"][f"/v1/jobs/{job_id}"])
