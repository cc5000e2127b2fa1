"""A dataset's files: the original, the typed table as Parquet, and this host's copy to map into memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeVar

import pyarrow.parquet as pq

from foldwise.errors import InvalidInput, TooLarge
from foldwise.schemas.datasets import Profile
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.store import Store
from foldwise.store.child_process import in_child
from foldwise.store.db.schema import DatasetRow
from foldwise.store.errors import storage_errors
from foldwise.store.files.blobs import copy_to
from foldwise.store.files.checksums import CheckedFile
from foldwise.tables import Table, open_mapped, read_table, write_mapped, write_parquet

Read = TypeVar("Read")

_ORIGINAL, _PARQUET, _MAPPED = "original", "table.parquet", "table.arrow"
# A larger file is read in a process of its own, which cannot hold the API's GIL and gives its memory back.
_READ_APART_BYTES, _UNPACK_APART_BYTES = 2**21, 2**24


@dataclass(frozen=True)
class Staged:
    """A table whose files lie in a scratch folder, and are not yet stored."""

    table: Table
    folder: Path

    @property
    def original(self) -> Path | None:
        return self.folder / _ORIGINAL if (self.folder / _ORIGINAL).exists() else None

    @property
    def mapped(self) -> Path:
        return self.folder / _MAPPED

    @property
    def bytes(self) -> int:
        """What it will take in storage, or in a host's cache if that is more, as it is for a file that packs well."""
        stored = sum(path.stat().st_size for path in (self.original, self.folder / _PARQUET) if path)
        return max(stored, self.mapped.stat().st_size)


@contextmanager
def staged_upload(store: Store, file: IO[bytes], options: ReadOptions | None) -> Iterator[Staged]:
    """An uploaded file, read. Nothing of it outlasts the block unless it is published."""
    limits = store.settings.limits
    with store.blobs.scratch() as folder:
        copy_to(file, folder / _ORIGINAL)
        if (size := (folder / _ORIGINAL).stat().st_size) > limits.max_upload_bytes:
            raise TooLarge("file", f"it has {size:,} bytes; the limit is {limits.max_upload_bytes:,}. Send fewer rows.")
        profile = read_in_child(_read, folder / _ORIGINAL, limits, options)
        yield Staged(open_mapped(folder / _MAPPED, profile), folder)


@contextmanager
def staged_table(store: Store, table: Table) -> Iterator[Staged]:
    """The same for a table that came from another."""
    with store.blobs.scratch() as folder:
        _write(table, folder)
        yield Staged(table, folder)


def publish(store: Store, staged: Staged, row: DatasetRow) -> None:
    """Put the files in storage, and their keys in the row that is about to be committed."""
    prefix = f"datasets/{row.id}"
    row.table_key = store.blobs.put(prefix, staged.folder / _PARQUET, ".parquet")
    row.original_key = store.blobs.put(prefix, staged.original, ".original") if staged.original else None
    store.blobs.cache.add(f"{prefix}/{_MAPPED}", staged.mapped)


@contextmanager
def opened_table(store: Store, row: DatasetRow) -> Iterator[Table]:
    """A stored table, mapped: the processes of a host share one copy."""
    table, file = open_table_and_file(store, row)
    with file.unchanged():
        yield table


def open_table_and_file(store: Store, row: DatasetRow) -> tuple[Table, CheckedFile]:
    """For one who keeps the table, and so must see that the file behind it stays as it is."""

    def write(draft: Path) -> None:
        stored = store.blobs.open(row.table_key)
        with stored.unchanged(), pq.ParquetFile(stored.open_path) as parquet:
            write_mapped(parquet.read(use_threads=False), draft)

    file = store.blobs.cache.get(f"datasets/{row.id}/{_MAPPED}", write)
    with storage_errors(), file.unchanged():
        return open_mapped(file.open_path, Profile.model_validate_json(row.profile)), file


def read_in_child(read: Callable[..., Read], path: Path, limits: Limits, *more: object) -> Read:
    """`read(path, limits, *more)`, in a process of its own unless the file is small, also when it is unpacked."""
    if path.stat().st_size < _READ_APART_BYTES:
        with suppress(TooLarge):
            small = min(limits.max_unpacked_bytes, _UNPACK_APART_BYTES)
            return read(path, limits.model_copy(update={"max_unpacked_bytes": small}), *more)
    remedy = "Send fewer rows or columns, or the same table as CSV or Parquet."
    ended = InvalidInput("file", f"reading it ended the reader, perhaps for lack of memory. {remedy}")
    return in_child(ended, read, path, limits, *more)


def _read(path: Path, limits: Limits, options: ReadOptions | None) -> Profile:
    table = read_table(path, options, limits)
    _write(table, path.parent)
    return table.profile


def _write(table: Table, folder: Path) -> None:
    with storage_errors():
        write_parquet(table, folder / _PARQUET)
        write_mapped(table.data, folder / _MAPPED)
