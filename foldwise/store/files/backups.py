"""A backup of the whole service as one folder, the same whatever the database and the storage.

backup.json    written last, so a folder without it is no backup
foldwise.db    the rows as they stood at one moment, in SQLite
storage/       the files of those rows, each named by its hash
"""

import os
import shutil
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from pydantic import ValidationError
from sqlalchemy import delete, func, insert, select, update
from sqlalchemy.orm import Session

from foldwise.errors import InvalidInput
from foldwise.process.settings import Settings
from foldwise.schemas.base import Value
from foldwise.store import Store
from foldwise.store.db.database import Database
from foldwise.store.db.migrate import migrate
from foldwise.store.db.model_schema import AliasRow, ModelRow
from foldwise.store.db.schema import (
    Base,
    ContentRow,
    DatasetRow,
    DiscardRow,
    KeyRow,
    Now,
    OwnerRow,
    SessionRow,
    UnitRow,
)
from foldwise.store.errors import Conflict, DamagedFile, Unavailable, storage_errors
from foldwise.store.files.blobs import KINDS, Blobs
from foldwise.store.files.checksums import file_hash, key_hash
from foldwise.store.files.inventory import ROWS_WITH_FILES, all_keys, known_prefixes
from foldwise.store.files.pairing import Mismatch, adopt, holds_files_of, require_paired
from foldwise.store.owners import OPERATORS_KEYS

_MANIFEST, _DATABASE = "backup.json", "foldwise.db"
# Parents first. Those left out are about the processes and the storage of the moment.
_TABLES = [table for table in Base.metadata.sorted_tables if table.name not in ("workers", "service", "discards")]
_ROWS_AT_ONCE, _FILES_AT_ONCE = 200, 8


class Manifest(Value):
    """What a backup holds."""

    format_version: Literal[1] = 1
    foldwise_version: str
    created_at: datetime
    database_sha256: str
    datasets: int
    jobs: int
    model_versions: int = 0
    files: list[str]


def back_up(store: Store, folder: Path) -> Manifest:
    """Copy the service into a new folder while it runs. Every job accepted before the call is in the copy."""
    with _new_folder(folder):
        with closing(Database(_as_data_dir(folder))) as copy:
            migrate(copy)
            created_at = datetime.now(UTC)
            with store.database.read() as source, copy.write() as target:
                _copy_rows(source, target)
            files = _back_up_files(store, copy, Blobs(_as_data_dir(folder)))
            kinds = [prefix.partition("/")[0] for prefix in known_prefixes(copy)]
        manifest = Manifest(
            foldwise_version=version("foldwise"),
            created_at=created_at,
            database_sha256=file_hash(folder / _DATABASE),
            datasets=kinds.count("datasets"),
            jobs=kinds.count("jobs"),
            model_versions=kinds.count("models"),
            files=files,
        )
        with (folder / _MANIFEST).open("w") as file:
            print(manifest.model_dump_json(indent=1), file=file, flush=True)
            os.fsync(file)
    return manifest


def restore(store: Store, folder: Path) -> Manifest:
    """Fill an empty service from a backup. The rows go in last and all together, so it can be tried again."""
    manifest = _read_manifest(folder)
    migrate(store.database)
    with store.database.read() as session:
        _require_empty(session)
    # The backup itself is only read. A copy of its database is brought to this release's schema.
    with store.blobs.scratch() as scratch:
        with storage_errors():
            shutil.copyfile(folder / _DATABASE, scratch / _DATABASE)
        with closing(Database(_as_data_dir(scratch))) as copy:
            migrate(copy)
            try:
                require_paired(store)
            except Mismatch:
                # The backup's own storage passes to the new database, as when only the database is lost or replaced.
                if not holds_files_of(store, copy):
                    raise
            if unread := _copy_files(Blobs(_as_data_dir(folder)), store.blobs, manifest.files):
                raise InvalidInput("folder", f"its file storage/{unread[0]} is missing or damaged. Use another backup.")
            adopt(store)
            with copy.read() as source, store.database.write() as target:
                _require_empty(target)
                _copy_rows(source, target)
    return manifest


@contextmanager
def _new_folder(folder: Path) -> Iterator[None]:
    """A folder that only its maker may enter, since it holds every owner's data. A failure takes it away again."""
    try:
        folder.mkdir(mode=0o700, parents=True)
    except OSError as error:
        raise InvalidInput("folder", f"cannot make {folder}: {error.strerror}. Name a new folder.") from None
    try:
        yield
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _as_data_dir(folder: Path) -> Settings:
    return Settings(data_dir=folder, database_url=None, storage_url=None)


def _read_manifest(folder: Path) -> Manifest:
    try:
        manifest = Manifest.model_validate_json((folder / _MANIFEST).read_bytes())
        intact = file_hash(folder / _DATABASE) == manifest.database_sha256
    except OSError as error:
        remedy = "Name a folder that `foldwise backup` has finished."
        raise InvalidInput("folder", f"cannot read {error.filename}: {error.strerror}. {remedy}") from None
    except ValidationError:
        raise InvalidInput(
            "folder", f"its {_MANIFEST} is damaged, or from a later Foldwise. Use another backup, or upgrade."
        ) from None
    if not intact:
        raise InvalidInput("folder", f"its {_DATABASE} has changed since the backup. Use another backup.")
    return manifest


def _require_empty(session: Session) -> None:
    found = (OPERATORS_KEYS, *(select(row.owner) for row in (DatasetRow, ContentRow, ModelRow)))
    if any(session.scalar(query.limit(1)) for query in found):
        raise Conflict("This service already has data or keys. Restore into a new data folder or an empty database.")


def _copy_rows(source: Session, target: Session) -> None:
    if source.get_bind().dialect.name == "postgresql":
        # One snapshot for all the tables, as every transaction has on SQLite.
        source.connection(execution_options={"isolation_level": "REPEATABLE READ"})
    # An earlier record of a deletion must not reach the files that come back.
    for row in DiscardRow, SessionRow, KeyRow, OwnerRow:
        target.execute(delete(row))
    for table in _TABLES:
        for rows in source.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE)).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
        if (serial := table.autoincrement_column) is not None and target.get_bind().dialect.name == "postgresql":
            target.execute(select(func.setval(func.pg_get_serial_sequence(table.name, serial.name), func.max(serial))))
    # No process holds these leases where the copy will run.
    target.execute(update(UnitRow).where(UnitRow.status == "running").values(status="waiting", due_at=Now()))


def _back_up_files(store: Store, copy: Database, target: Blobs) -> list[str]:
    """Copy the files, and return their keys. Files go after their rows, so a row that is still there had them all."""
    prefixes = known_prefixes(copy)
    listed = (key for kind in KINDS for key, _, _ in store.blobs.listing(kind))
    keys = sorted({key for key in listed if _prefix(key) in prefixes} | set(all_keys(copy)))
    unread = _copy_files(store.blobs, target, keys)
    with copy.read() as session:
        # Leaving one of these out would take an alias with it.
        named = {f"models/{each}" for each in session.scalars(select(AliasRow.version_id))}
    deleted = prefixes - known_prefixes(store.database) - named
    if lost := [key for key in unread if _prefix(key) not in deleted]:
        raise Conflict(
            f"{len(lost):,} of the stored files are missing, damaged or out of reach, among them {lost[0]}. "
            "No backup was made. `foldwise verify` lists them, and says what can be done."
        )
    # In reverse, since jobs must go before their datasets.
    for prefix in sorted(deleted, reverse=True):
        kind, _, row_id = prefix.partition("/")
        row = ROWS_WITH_FILES[kind]
        with copy.write() as session:
            session.execute(delete(row).where(row.id == row_id))
        target.delete(prefix)
    return [key for key in keys if _prefix(key) not in deleted]


def _copy_files(source: Blobs, target: Blobs, keys: Collection[str]) -> list[str]:
    """Return the keys whose files could not be read, or do not match their hashes."""

    def copied(key: str) -> bool:
        with ExitStack() as opened:
            try:
                path = opened.enter_context(source.stored_copy(key))
            except (DamagedFile, Unavailable):
                return False
            try:
                return target.put(_prefix(key), path, key.partition(key_hash(key))[2]) == key
            except Unavailable:
                if path.exists():
                    raise
                return False

    with ThreadPoolExecutor(_FILES_AT_ONCE) as threads:
        return [key for key, done in zip(keys, threads.map(copied, keys), strict=True) if not done]


def _prefix(key: str) -> str:
    return key.rpartition("/")[0]
