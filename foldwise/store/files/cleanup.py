"""Retention, and the size of this host's cache."""

import shutil
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from sqlalchemy import ColumnElement, delete, exists, select

from foldwise.store import Store
from foldwise.store.db.dependants import is_its_sealed_set
from foldwise.store.db.model_schema import AliasMoveRow, AliasRow, ServedRow, VersionRow
from foldwise.store.db.schema import DatasetRow, JobRow, Now, OwnerRow
from foldwise.store.files import disk
from foldwise.store.files.blobs import KINDS
from foldwise.store.files.discards import GRACE_SECONDS, deleting
from foldwise.store.files.inventory import known_prefixes
from foldwise.store.owners import SAMPLE_OWNER

EVERY_SECONDS = 600
_IN_USE_SECONDS = 600


def apply_retention(store: Store) -> None:
    """Delete what is older than the operator keeps things."""
    if store.settings.retention_days is not None:
        prune(store, store.settings.retention_days)


def prune(store: Store, days: float) -> Counter[str]:
    """Delete jobs that ended that long ago, and datasets and model versions unused for as long. Count them by kind."""
    deleted: Counter[str] = Counter()
    cutoff = Now() - days * 86_400
    first_day = time.strftime("%Y-%m-%d", time.gmtime(max(0, time.time() - days * 86_400)))
    with store.database.read() as session:
        owners = session.scalars(select(OwnerRow.name).where(OwnerRow.name != SAMPLE_OWNER)).all()
    for owner in owners:
        old_jobs = delete(JobRow).where(JobRow.owner == owner, JobRow.ended_at < cutoff)
        unused = ~exists().where(JobRow.dataset_id == DatasetRow.id) & ~exists(JobRow.id).where(is_its_sealed_set())
        old_datasets = delete(DatasetRow).where(DatasetRow.owner == owner, DatasetRow.created_at < cutoff, unused)
        old_versions = delete(VersionRow).where(VersionRow.owner == owner, _is_retired(cutoff, first_day))
        with deleting(store) as (session, prefixes):
            session.get(OwnerRow, owner, with_for_update={"key_share": True})
            prefixes += [f"jobs/{each}" for each in session.scalars(old_jobs.returning(JobRow.id))]
            prefixes += [f"datasets/{each}" for each in session.scalars(old_datasets.returning(DatasetRow.id))]
            prefixes += [f"models/{each}" for each in session.scalars(old_versions.returning(VersionRow.id))]
        deleted.update(prefix.partition("/")[0] for prefix in prefixes)
    return deleted


def _is_retired(cutoff: ColumnElement[float], first_day: str) -> ColumnElement[bool]:
    """A version that was made, last named by an alias and last called before then. So a rollback finds its version."""
    named = exists().where(AliasRow.version_id == VersionRow.id)
    left = (AliasMoveRow.model_id == VersionRow.model_id) & (AliasMoveRow.from_version == VersionRow.number)
    named_lately = exists().where(left, AliasMoveRow.created_at >= cutoff)
    called_lately = exists().where(ServedRow.version_id == VersionRow.id, ServedRow.day >= first_day)
    return (VersionRow.created_at < cutoff) & ~named & ~named_lately & ~called_lately


def trim_cache(store: Store) -> None:
    """Drop this host's copies of what was deleted, then the least recently used until the rest fit the disk."""
    cache = store.blobs.cache.folder
    cached = [path for kind in KINDS for path in cache.glob(f"{kind}/*")]
    known = known_prefixes(store.database) if cached else set()
    for path in cached:
        if f"{path.parent.name}/{path.name}" not in known and _age(path) > _IN_USE_SECONDS:
            shutil.rmtree(path, ignore_errors=True)
    for path in (*cache.glob("scratch/*"), *store.settings.data_dir.glob("run/*")):
        if _age(path) > GRACE_SECONDS:
            shutil.rmtree(path, ignore_errors=True)
    room = store.settings.cache_bytes if cache.exists() and disk.has_room(cache, disk.TO_HOLD_RESERVE) else 0
    for path in sorted((path for kind in KINDS for path in cache.glob(f"{kind}/*/*")), key=_unused_for):
        with suppress(FileNotFoundError):
            room -= path.stat().st_size
            if room < 0 and _unused_for(path) > _IN_USE_SECONDS:
                path.unlink()


def _age(path: Path, since: str = "st_mtime") -> float:
    try:
        return time.time() - float(getattr(path.stat(), since))
    except FileNotFoundError:
        return 0


def _unused_for(path: Path) -> float:
    return _age(path, "st_atime")
