"""Retention, files that no row names, and the size of this host's cache."""

import logging
import shutil
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from sqlalchemy import delete, exists, select

from foldwise.store import Store, disk
from foldwise.store.db.rows import is_id
from foldwise.store.db.schema import DatasetRow, JobRow, Now, OwnerRow
from foldwise.store.errors import Unavailable
from foldwise.store.owners import SAMPLE_OWNER

EVERY_SECONDS = 600
# Files are written before their row is committed, so young ones are left alone.
GRACE_SECONDS = 86_400
_IN_USE_SECONDS = 600
_KINDS: dict[str, type[DatasetRow] | type[JobRow]] = {"datasets": DatasetRow, "jobs": JobRow}

log = logging.getLogger(__name__)


def discard_files(store: Store, prefix: str) -> None:
    """Remove the files of a row that is gone. If storage is down, they are orphans for later."""
    try:
        store.blobs.delete(prefix)
    except Unavailable:
        log.warning("Could not delete %s yet", prefix)


def apply_retention(store: Store) -> None:
    """Delete what is older than the operator keeps things."""
    if store.settings.retention_days is not None:
        prune(store, store.settings.retention_days)


def prune(store: Store, days: float) -> Counter[str]:
    """Delete jobs that ended that long ago, then datasets as old that no job uses. Count them by kind."""
    deleted: Counter[str] = Counter()
    cutoff = Now() - days * 86_400
    with store.database.read() as session:
        owners = session.scalars(select(OwnerRow.name).where(OwnerRow.name != SAMPLE_OWNER)).all()
    for owner in owners:
        old_jobs = delete(JobRow).where(JobRow.owner == owner, JobRow.ended_at < cutoff)
        unused = ~exists().where(JobRow.dataset_id == DatasetRow.id)
        old_datasets = delete(DatasetRow).where(DatasetRow.owner == owner, DatasetRow.created_at < cutoff, unused)
        with store.database.write() as session:
            session.get(OwnerRow, owner, with_for_update={"key_share": True})
            prefixes = [f"jobs/{job_id}" for job_id in session.scalars(old_jobs.returning(JobRow.id))]
            prefixes += [f"datasets/{each}" for each in session.scalars(old_datasets.returning(DatasetRow.id))]
        for prefix in prefixes:
            discard_files(store, prefix)
            deleted[prefix.partition("/")[0]] += 1
    return deleted


def remove_orphans(store: Store) -> None:
    """Delete stored files whose dataset or job is gone, or never came to be."""
    for folder in _KINDS:
        newest: dict[str, float] = {}
        for key, _, written in store.blobs.listing(folder):
            row_id = key.split("/")[1]
            newest[row_id] = max(written, newest.get(row_id, 0))
        known = _known_ids(store, folder)
        for row_id, written in newest.items():
            if is_id(row_id) and row_id not in known and written < time.time() - GRACE_SECONDS:
                store.blobs.delete(f"{folder}/{row_id}")


def trim_cache(store: Store) -> None:
    """Drop this host's copies of what was deleted, then the least recently used until the rest fit the disk."""
    cache = store.blobs.cache.folder
    for folder in _KINDS:
        cached = list(cache.glob(f"{folder}/*"))
        known = _known_ids(store, folder) if cached else set()
        for path in cached:
            if path.name not in known and _age(path) > _IN_USE_SECONDS:
                shutil.rmtree(path, ignore_errors=True)
    for path in (*cache.glob("scratch/*"), *store.settings.data_dir.glob("run/*")):
        if _age(path) > GRACE_SECONDS:
            shutil.rmtree(path, ignore_errors=True)
    room = store.settings.cache_bytes if cache.exists() and disk.has_room(cache, disk.TO_HOLD_RESERVE) else 0
    for path in sorted((path for folder in _KINDS for path in cache.glob(f"{folder}/*/*")), key=_unused_for):
        with suppress(FileNotFoundError):
            room -= path.stat().st_size
            if room < 0 and _unused_for(path) > _IN_USE_SECONDS:
                path.unlink()


def _known_ids(store: Store, folder: str) -> set[str]:
    with store.database.read() as session:
        return set(session.scalars(select(_KINDS[folder].id)))


def _age(path: Path, since: str = "st_mtime") -> float:
    try:
        return time.time() - float(getattr(path.stat(), since))
    except FileNotFoundError:
        return 0


def _unused_for(path: Path) -> float:
    return _age(path, "st_atime")
