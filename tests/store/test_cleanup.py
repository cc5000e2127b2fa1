import os
import time

import pytest
from sqlalchemy import select, update

from foldwise.schemas.api import JobSpec
from foldwise.schemas.splits import SplitOff
from foldwise.store import datasets, jobs
from foldwise.store.db.schema import DatasetRow, JobRow
from foldwise.store.errors import Conflict
from foldwise.store.files import cleanup
from foldwise.store.idempotency import Origin
from tests.app.calls import RIDGE
from tests.store.test_backups import submit
from tests.store.test_queue import add_job

LONG_AGO = time.time() - 10 * 86_400


def put(store, job_id):
    return store.blobs.open(store.blobs.put(f"jobs/{job_id}", b"x")).path


def test_retention_takes_old_ended_jobs_and_the_datasets_that_they_leave_unused(make_store):
    store = make_store(retention_days=5)
    old, recent = (add_job(store, 1, status="succeeded", ended_at=when) for when in (LONG_AGO, time.time()))
    waiting = add_job(store, 1, created_at=LONG_AGO)
    files = [put(store, job_id) for job_id in (old, recent, waiting)]
    with store.database.write() as session:
        session.execute(update(DatasetRow).values(created_at=LONG_AGO))
    cleanup.apply_retention(make_store())
    assert files[0].exists()
    cleanup.apply_retention(store)
    with store.database.read() as session:
        assert set(session.scalars(select(JobRow.id))) == {recent, waiting}
        assert set(session.scalars(select(DatasetRow.id))) == set(session.scalars(select(JobRow.dataset_id)))
    assert [path.exists() for path in files] == [False, True, True]


def test_the_cache_keeps_what_was_used_last(make_store):
    store = make_store(cache_bytes=250)
    keys = [f"jobs/{add_job(store, 1)}/{name}" for name in "abc"]
    paths = [store.blobs.cache.get(key, lambda draft: draft.write_bytes(bytes(100))).path for key in keys]
    for age, path in enumerate(paths):
        os.utime(path, (LONG_AGO - age, LONG_AGO - age))
    assert store.blobs.cache.get(keys[2], write=None).path == paths[2]
    cleanup.trim_cache(store)
    assert [path.exists() for path in paths] == [True, False, True]


def test_a_sealed_set_is_neither_pruned_nor_deleted_unawares_while_a_job_rests_on_it(store):
    whole, unrelated = submit(store), submit(store)
    parts = datasets.split_dataset(store, Origin("ann"), whole.dataset_id, SplitOff(fraction=0.25))
    job = jobs.submit_job(store, Origin("ann"), JobSpec(**RIDGE, dataset_id=parts.train.id, name="Prices"))
    assert not cleanup.prune(store, 0)
    for dataset in parts.train, parts.test:
        with pytest.raises(Conflict, match=f"1 of your jobs: {job.id} .*Prices") as refusal:
            datasets.delete_dataset(store, "ann", dataset.id)
        assert unrelated.id not in str(refusal.value)
    datasets.delete_dataset(store, "ann", parts.test.id, force=True)
    assert f"datasets/{parts.test.id}" not in store.blobs.prefixes()
