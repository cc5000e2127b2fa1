"""A storage and its database: which may start together, and which files are ever deleted."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from sqlalchemy import select, update

from foldwise.process.settings import Settings
from foldwise.store import datasets, jobs, open_store
from foldwise.store.db.migrate import migrate
from foldwise.store.db.schema import DiscardRow
from foldwise.store.errors import Unavailable
from foldwise.store.files import discards
from foldwise.store.files.backups import back_up, restore
from foldwise.store.files.pairing import Mismatch, adopt, require_paired
from foldwise.store.files.verification import verify
from tests.operations.test_releases import VERSIONS, unpack
from tests.services import environment, run_foldwise
from tests.store.test_backups import submit, work

LONG_AGO = time.time() - 10 * 86_400


@pytest.fixture
def open_pair(tmp_path):
    """Opens the SQLite database in one folder with the storage in another."""
    with ExitStack() as opened:

        def open_(data, storage):
            settings = Settings(data_dir=tmp_path / data, storage_url=str(tmp_path / storage))
            migrate((store := opened.enter_context(closing(open_store(settings)))).database)
            return store

        yield open_


def files(folder):
    """The stored files, which are made to look old."""
    found = sorted(folder.glob("*/*/*"))
    for path in found:
        os.utime(path, (LONG_AGO, LONG_AGO))
    return found


def a_day_later(store):
    with store.database.write() as session:
        session.execute(update(DiscardRow).values(due_at=DiscardRow.due_at - discards.GRACE_SECONDS))
    discards.delete_due_files(store)


def test_no_command_runs_on_an_old_storage_with_a_new_database(tmp_path):
    unpack("1.1.0", "sqlite", tmp_path)
    stored = files(storage := tmp_path / "data" / "storage")
    env = environment(data_dir=tmp_path / "elsewhere", storage_url=storage)
    for command in "serve --port 0 --workers 1", "api --port 0", "worker --workers 1", "prune --older-than 0":
        done = run_foldwise(*command.split(), env=env, check=False)
        assert done.returncode == 1
        assert f"{tmp_path}/elsewhere/foldwise.db and the storage {storage} do not belong together" in done.stderr
    assert files(storage) == stored
    run_foldwise("adopt-storage", env=env)
    assert stored[0].parent.name in run_foldwise("verify", env=env).stderr
    assert files(storage) == stored


@pytest.mark.parametrize("version", [each for each in VERSIONS if each.startswith("1.")])  # Later ones bear a mark.
def test_an_old_storage_goes_to_its_own_database_alone(open_pair, tmp_path, version):
    unpack(version, "sqlite", tmp_path)
    submit(open_pair("busy", "busy/storage"))
    for data, storage in ("new", "data/storage"), ("busy", "data/storage"), ("data", "empty"), ("data", "busy/storage"):
        with pytest.raises(Mismatch):
            require_paired(open_pair(data, storage))
    require_paired(open_pair("data", "data/storage"))
    with pytest.raises(Mismatch, match=f"another database, which was at {tmp_path}/data/foldwise.db"):
        require_paired(open_pair("new", "data/storage"))
    with pytest.raises(Mismatch, match=f"They were in {tmp_path}/data/storage"):
        require_paired(open_pair("data", "empty"))
    shutil.move(tmp_path / "data" / "storage", tmp_path / "moved")
    require_paired(open_pair("data", "moved"))


def test_an_empty_database_may_change_its_storage_but_cannot_go_back_once_it_has_files(open_pair):
    require_paired(open_pair("data", "first"))
    require_paired(store := open_pair("data", "second"))
    submit(store)
    with pytest.raises(Mismatch, match="none of the database's files"):
        require_paired(open_pair("data", "first"))


def test_a_sample_that_two_services_share_does_not_pair_them(open_pair):
    for name in "ab":
        datasets.get_dataset(store := open_pair(name, f"{name}/storage"), "ann", "sample_iris")
        submit(store)
    with pytest.raises(Mismatch, match="knows none of them"):
        require_paired(open_pair("a", "b/storage"))


def test_hosts_of_one_database_may_start_at_once(make_store):
    def start(store):
        require_paired(store)
        submit(store)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(start, [make_store() for _ in range(4)]))
    assert len(jobs.list_jobs(make_store(), "ann", 10).items) == 4


def test_of_two_databases_that_claim_a_storage_at_once_the_later_is_refused(open_pair, monkeypatch):
    slow, quick = open_pair("slow", "storage"), open_pair("quick", "storage")
    put = slow.blobs.put
    monkeypatch.setattr(slow.blobs, "put", lambda *arguments: require_paired(quick) or put(*arguments))
    with pytest.raises(Mismatch, match="quick"):
        require_paired(slow)
    require_paired(quick)


def test_a_database_of_last_week_starts_and_deletes_nothing_newer(open_pair, tmp_path):
    require_paired(store := open_pair("data", "storage"))
    submit(store)
    store.close()
    shutil.copytree(tmp_path / "data", tmp_path / "last-week")
    newer = submit(store)
    work(store)
    stored = files(tmp_path / "storage")

    require_paired(earlier := open_pair("last-week", "storage"))
    a_day_later(earlier)

    assert files(tmp_path / "storage") == stored
    assert verify(earlier).unknown == [f"datasets/{newer.dataset_id}", f"jobs/{newer.id}"]


def test_a_restore_takes_over_the_backups_own_storage_and_no_other(open_pair, tmp_path):
    for name in "old", "other":
        require_paired(store := open_pair(name, f"{name}/storage"))
        submit(store)
    back_up(old := open_pair("old", "old/storage"), tmp_path / "backup")
    with pytest.raises(Mismatch):
        restore(open_pair("new", "other/storage"), tmp_path / "backup")

    restore(new := open_pair("new", "old/storage"), tmp_path / "backup")
    require_paired(new)
    # The old service, if it still runs, can no longer delete from it.
    (job,) = jobs.list_jobs(old, "ann", 10).items
    jobs.delete_job(old, "ann", job.id)
    datasets.delete_dataset(old, "ann", job.dataset_id)
    assert (verify(new).checked, verify(new).damaged) == (2, [])
    with pytest.raises(Mismatch):
        require_paired(old)
    adopt(old)
    require_paired(old)


def test_a_deletion_outlasts_an_outage_and_takes_what_a_late_worker_wrote(store, monkeypatch):
    job = submit(store)
    work(store)
    folder = store.blobs.folder / "jobs" / job.id

    def down(prefix):
        raise Unavailable("storage")

    with monkeypatch.context() as patched:
        patched.setattr(store.blobs, "delete", down)
        jobs.delete_job(store, "ann", job.id)
    assert folder.exists()
    discards.delete_due_files(store)
    assert not folder.exists()
    store.blobs.put(f"jobs/{job.id}", b"late")
    a_day_later(store)
    with store.database.read() as session:
        assert (folder.exists(), session.scalars(select(DiscardRow)).all()) == (False, [])


def test_the_files_of_an_upload_that_crashed_go_a_day_later_and_cannot_be_kept_then(store):
    kept = submit(store)
    # Entered and not left, as by a process that was killed or is frozen.
    (upload := discards.provisional(store, "datasets/unfinished")).__enter__()
    path = store.blobs.open(store.blobs.put("datasets/unfinished", b"x")).path
    discards.delete_due_files(store)
    assert path.exists()
    a_day_later(store)
    assert not path.exists()
    with pytest.raises(Unavailable), store.database.write() as session:
        discards.keep(session, "datasets/unfinished")
    upload.__exit__(None, None, None)
    assert store.blobs.prefixes() == {f"datasets/{kept.dataset_id}"}
