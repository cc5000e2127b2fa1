"""A dataset's files: the original, the typed table as Parquet, and this host's copy to map into memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import pyarrow.parquet as pq

from foldwise.errors import TooLarge
from foldwise.schemas.datasets import Profile
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.store import Store
from foldwise.store.db.schema import DatasetRow
from foldwise.store.errors import storage_errors
from foldwise.store.files.blobs import copy_to
from foldwise.store.files.checksums import CheckedFile
from foldwise.store.large_work import MOST_JSON_BYTES, leave_api_if, leave_api_if_large_table, read_within_bounds
from foldwise.tables import Table, open_mapped, read_table, write_mapped, write_parquet

_ORIGINAL, _PARQUET, _MAPPED = "original", "table.parquet", "table.arrow"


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
        """Its size in storage, or in a host's cache if that is more, as it is for a file that packs well."""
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
        profile = read_within_bounds(partial(_read, folder / _ORIGINAL, options), folder / _ORIGINAL, limits)
        leave_api_if_large_table((folder / _MAPPED).stat().st_size, profile)
        yield Staged(open_mapped(folder / _MAPPED, profile), folder)


@contextmanager
def staged_table(store: Store, table: Table) -> Iterator[Staged]:
    """A table that came from another, staged as an upload is."""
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
    """A stored table and its file. A caller that keeps the table must check that the file is unchanged."""

    def write(draft: Path) -> None:
        stored = store.blobs.open(row.table_key)
        with stored.unchanged(), pq.ParquetFile(stored.open_path) as parquet:
            write_mapped(parquet.read(use_threads=False), draft)

    leave_api_if(len(row.profile) > MOST_JSON_BYTES)
    leave_api_if_large_table(row.bytes, profile := Profile.model_validate_json(row.profile))
    file = store.blobs.cache.get(f"datasets/{row.id}/{_MAPPED}", write)
    with storage_errors(), file.unchanged():
        return open_mapped(file.open_path, profile), file


def _read(path: Path, options: ReadOptions | None, limits: Limits) -> Profile:
    table = read_table(path, options, limits)
    _write(table, path.parent)
    return table.profile


def _write(table: Table, folder: Path) -> None:
    with storage_errors():
        write_parquet(table, folder / _PARQUET)
        write_mapped(table.data, folder / _MAPPED)
