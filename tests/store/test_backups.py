"""Backup and restore, from each kind of database to each."""

import io
import secrets
import stat

import pytest
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain
from sqlalchemy import event, select

from foldwise.errors import FoldwiseError, InvalidInput
from foldwise.process.settings import Settings
from foldwise.schemas.api import JobSpec
from foldwise.store import datasets, jobs, open_store, owners, stored_jobs
from foldwise.store.db.migrate import migrate
from foldwise.store.db.schema import Base
from foldwise.store.errors import Conflict
from foldwise.store.files.backups import back_up, restore
from foldwise.store.idempotency import Origin
from foldwise.store.queue import leases
from tests.app.calls import RIDGE, table


@pytest.fixture
def new_store(tmp_path):
    """Opens a SQLite store in a new folder. The fixture `store` is the other side, on each database in turn."""
    opened = []

    def new():
        opened.append(open_store(Settings(data_dir=tmp_path / secrets.token_hex(4))))
        return opened[-1]

    yield new
    for each in opened:
        each.close()


def submit(store, owner="ann"):
    upload = datasets.Upload(io.BytesIO(table(40).to_csv(index=False).encode()), "naïve\0.csv")
    dataset = datasets.create_dataset(store, Origin(owner), upload, None, False)
    return jobs.submit_job(store, Origin(owner), JobSpec(**RIDGE, dataset_id=dataset.id))


def work(store):
    with store.blobs.scratch() as folder:
        drain(store, Slot(folder))


def contents(store):
    with store.database.read() as session:
        rows = {
            each.name: session.execute(select(each).order_by(*each.primary_key)).all()
            for each in Base.metadata.sorted_tables
            if each.name not in ("service", "discards")
        }
    return rows, {path.relative_to(store.blobs.folder): path.read_bytes() for path in store.blobs.folder.glob("*/*/*")}


def test_a_restored_service_has_every_row_and_file(store, new_store, tmp_path):
    key = owners.create_key(store.database, "ann")
    submit(store)
    work(store)
    submit(store, "bob")

    manifest = back_up(store, tmp_path / "backup")
    restore(restored := new_store(), tmp_path / "backup")

    assert (manifest.datasets, manifest.jobs, len(manifest.files)) == (2, 2, len(contents(store)[1]))
    assert contents(restored) == contents(store)
    assert owners.key_identity(restored.database, key).owner == "ann"
    assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o700


def test_a_restored_service_finishes_what_was_running_and_takes_new_jobs(store, new_store, tmp_path):
    migrate((source := new_store()).database)
    running = submit(source)
    held = leases.claim(source)
    back_up(source, tmp_path / "backup")
    leases.hand_back(source, held.lease)
    work(source)

    restore(store, tmp_path / "backup")
    later = submit(store)
    work(store)

    assert stored_jobs.leaderboard(store, running.id) == stored_jobs.leaderboard(source, running.id)
    listed = jobs.list_jobs(store, "ann", 10).items
    assert [(job.id, job.status) for job in listed] == [(later.id, "succeeded"), (running.id, "succeeded")]


def test_the_rows_are_those_of_one_moment(store, tmp_path):
    submit(store)

    interruptions = [submit]

    @event.listens_for(store.database.engine, "before_cursor_execute")
    def submit_before_the_jobs_are_read(connection, cursor, statement, *more):
        if "FROM jobs" in statement and interruptions:
            interruptions.pop()(store)

    manifest = back_up(store, tmp_path / "backup")
    assert (manifest.datasets, manifest.jobs, len(jobs.list_jobs(store, "ann", 10).items)) == (1, 1, 2)


def test_what_is_deleted_during_a_backup_is_left_out_whole(store, new_store, tmp_path, monkeypatch):
    kept, doomed = submit(store), submit(store)
    work(store)
    listing = store.blobs.listing

    def delete_after_listing(prefix):
        listed = list(listing(prefix))
        if prefix == "jobs":
            jobs.delete_job(store, "ann", doomed.id)
            datasets.delete_dataset(store, "ann", doomed.dataset_id)
        return listed

    monkeypatch.setattr(store.blobs, "listing", delete_after_listing)
    back_up(store, tmp_path / "backup")
    restore(restored := new_store(), tmp_path / "backup")
    assert [job.id for job in jobs.list_jobs(restored, "ann", 10).items] == [kept.id]
    assert contents(restored) == contents(store)


@pytest.fixture
def source(new_store):
    migrate((made := new_store()).database)
    submit(made)
    work(made)
    return made


def lose(path):
    path.unlink()


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-10])


@pytest.mark.parametrize("harm", [lose, cut_short])
@pytest.mark.parametrize("which", ["datasets/*/*.parquet", "jobs/*/*.npy"])
def test_no_backup_is_made_of_damaged_storage(source, tmp_path, harm, which):
    harmed = sorted(source.blobs.folder.glob(which))
    for path in harmed:
        harm(path)
    with pytest.raises(Conflict, match=harmed[0].parent.name):
        back_up(source, tmp_path / "backup")
    assert not (tmp_path / "backup").exists()


@pytest.mark.parametrize("harm", [lose, cut_short])
@pytest.mark.parametrize("which", ["backup.json", "foldwise.db", "storage/jobs/*/*.joblib"])
def test_a_damaged_backup_is_refused_and_a_sound_one_can_follow(source, new_store, tmp_path, harm, which):
    for name in "damaged", "sound":
        back_up(source, tmp_path / name)
    (path,) = (tmp_path / "damaged").glob(which)
    harm(path)
    with pytest.raises(InvalidInput, match=path.name):
        restore(target := new_store(), tmp_path / "damaged")
    restore(target, tmp_path / "sound")
    assert contents(target)[0] == contents(source)[0]


def test_neither_command_overwrites_anything(source, new_store, tmp_path):
    back_up(source, tmp_path / "backup")
    with pytest.raises(FoldwiseError, match="Name a new folder"):
        back_up(source, tmp_path / "backup")
    migrate((with_key := new_store()).database)
    owners.create_key(with_key.database, "bob")
    for target in source, with_key:
        before = contents(target)
        with pytest.raises(Conflict, match="already has data or keys"):
            restore(target, tmp_path / "backup")
        assert contents(target) == before
