"""The tie between a storage and its database.

A storage bears one mark, `database/<hash>.<the database's ID>`, which holds the database's address for messages. A
storage without a mark, as releases 1.0 and 1.1 left it, goes to the database that knows its files.
"""

import time
from contextlib import closing, suppress

from sqlalchemy import select, update

from foldwise.process.settings import Settings
from foldwise.store import Store, open_store
from foldwise.store.db.database import Database
from foldwise.store.db.schema import DiscardRow, ServiceRow
from foldwise.store.errors import Conflict, DamagedFile, DiskFull, Unavailable
from foldwise.store.files.inventory import known_prefixes

_MARKS = "database"


class Mismatch(Conflict):
    """The storage is not this database's."""


def check_at_start(settings: Settings, wait_seconds: float) -> None:
    """Raise `Mismatch` unless the two belong together. A storage that is down is waited for only if it is new."""
    deadline = time.monotonic() + wait_seconds
    with closing(open_store(settings)) as store:
        while True:
            try:
                return require_paired(store)
            except Unavailable:
                if _service(store.database).storage == store.blobs.address:
                    return None
                if time.monotonic() >= deadline:
                    raise
            time.sleep(0.5)


def require_paired(store: Store) -> None:
    """Raise `Mismatch` unless the two belong together, and mark a storage that has no mark yet."""
    service = _service(store.database)
    if not (marks := _marks(store)):
        problem = _why_not_adopted(store, service)
        # Another host may have marked the storage, and begun to fill it, since the first look.
        if not (marks := _marks(store)):
            if problem:
                raise _mismatch(store, problem)
            marks = _claim(store, service.id)
    if others := [key for key in marks if not key.endswith(f".{service.id}")]:
        raise _mismatch(store, f"The storage belongs to another database{_address_in(store, others[0])}.")
    if marks and service.storage != store.blobs.address:
        # It may be one that the database had before, while it was still empty.
        if problem := _why_incomplete(store, service):
            raise _mismatch(store, problem)
        _remember_storage(store)


def adopt(store: Store) -> None:
    """Give the storage to this database, whichever had it. No other file is touched."""
    service, earlier = _service(store.database), _marks(store)
    mark = _put_mark(store, service.id)
    for key in set(earlier) - {mark}:
        store.blobs.delete_file(key)
    _remember_storage(store)


def holds_files_of(store: Store, database: Database) -> bool:
    """Whether the storage has a folder that this database has a record of."""
    with database.read() as session:
        discarded = set(session.scalars(select(DiscardRow.prefix)))
    return bool((known_prefixes(database) | discarded) & _without_samples(store.blobs.prefixes()))


def _why_not_adopted(store: Store, service: ServiceRow) -> str | None:
    if _without_samples(store.blobs.prefixes()) and not holds_files_of(store, store.database):
        return "The storage holds files, and the database knows none of them."
    return _why_incomplete(store, service)


def _why_incomplete(store: Store, service: ServiceRow) -> str | None:
    # Every dataset and version has files, which were written before its row.
    needed = {prefix for prefix in known_prefixes(store.database) if not prefix.startswith("jobs/")}
    if needed <= store.blobs.prefixes() or holds_files_of(store, store.database):
        return None
    earlier = f" They were in {service.storage}." if service.storage not in (None, store.blobs.address) else ""
    return f"The storage holds none of the database's files.{earlier}"


def _without_samples(prefixes: set[str]) -> set[str]:
    """Samples are the same in every service, so they prove nothing."""
    return {prefix for prefix in prefixes if not prefix.startswith("datasets/sample_")}


def _claim(store: Store, service_id: str) -> list[str]:
    """The marks after writing ours. Of two databases that claim a storage at once, at least one sees the other."""
    # A full disk must not keep the service from starting, since only it can delete.
    with suppress(DiskFull):
        mark = _put_mark(store, service_id)
        marks = _marks(store)
        if not all(key.endswith(f".{service_id}") for key in marks):
            store.blobs.delete_file(mark)
        return marks
    return []


def _put_mark(store: Store, service_id: str) -> str:
    return store.blobs.put(_MARKS, f"{store.database.address}\n".encode(), f".{service_id}")


def _marks(store: Store) -> list[str]:
    return [key for key, _, _ in store.blobs.listing(_MARKS)]


def _address_in(store: Store, mark: str) -> str:
    with suppress(DamagedFile), store.blobs.stored_copy(mark) as path:
        return f", which was at {path.read_text().strip()}"
    return ""


def _service(database: Database) -> ServiceRow:
    with database.read() as session:
        return session.scalars(select(ServiceRow)).one()


def _remember_storage(store: Store) -> None:
    with store.database.write() as session:
        session.execute(update(ServiceRow).values(storage=store.blobs.address))


def _mismatch(store: Store, problem: str) -> Mismatch:
    return Mismatch(
        f"The database {store.database.address} and the storage {store.blobs.address} do not belong together. "
        f"{problem} Nothing was deleted. Check FOLDWISE_DATA_DIR, FOLDWISE_DATABASE_URL and FOLDWISE_STORAGE_URL. "
        "If you do mean these two, run `foldwise adopt-storage`."
    )
