"""Immutable files in a folder or on S3.

A key is `<datasets|jobs|models>/<id>/<SHA-256 of the bytes><suffix>`: writing one twice is harmless, a copy is never
stale, and deleting a prefix cannot take another row's file.
"""

import errno
import hashlib
import io
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from obstore.store import LocalStore, S3Store

from foldwise.process.settings import Settings
from foldwise.store.errors import DamagedFile, storage_errors
from foldwise.store.files import disk
from foldwise.store.files.cache import Cache
from foldwise.store.files.checksums import CheckedFile, file_hash, key_hash

KINDS = ("datasets", "jobs", "models")
_CLIENT_OPTIONS = (
    *("allow_http", "allow_invalid_certificates", "http1_only", "http2_only", "root_certificate", "user_agent"),
    *("proxy_url", "proxy_ca_certificate", "proxy_excludes"),
    *("connect_timeout", "read_timeout", "pool_idle_timeout", "pool_max_idle_per_host"),
)

log = logging.getLogger(__name__)


class Blobs:
    """The storage. A file that is lost or damaged raises `DamagedFile`, and every other failure `Unavailable`."""

    def __init__(self, settings: Settings) -> None:
        self.cache = Cache(settings.data_dir / "cache")
        self.folder = _folder(settings)
        self.address = str(self.folder or settings.storage_url)
        self._store: LocalStore | S3Store
        if self.folder is None:
            self._store = S3Store.from_url(
                str(settings.storage_url),
                client_options=_client_options(),
                # Give up early: a unit is handed back, and a caller is told to retry.
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
            )
        else:
            with storage_errors():
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._store = LocalStore(self.folder)

    def put(self, prefix: str, source: Path | bytes, suffix: str = "") -> str:
        """Store a file durably, and return its key."""
        with storage_errors():
            self.require_room(len(source) if isinstance(source, bytes) else source.stat().st_size)
            digest = hashlib.sha256(source).hexdigest() if isinstance(source, bytes) else file_hash(source)
            key = f"{prefix}/{digest}{suffix}"
            self._store.put(key, source)
            if self.folder is not None:
                # The row that names this file is about to be committed, and must not outlive it in a power cut.
                for path in (self.folder / key, self.folder / prefix, (self.folder / prefix).parent):
                    _flush(path)
        return key

    def open(self, key: str) -> CheckedFile:
        """The file on this host, fetched if need be, and checked against its hash."""
        if self.folder is None:
            return self.cache.get(key, lambda draft: self._download(key, draft), key_hash(key))
        with self._reading(key):
            if not (file := CheckedFile(self.folder / key)).matches_its_name():
                raise _damaged(key)
            return file

    @contextmanager
    def stored_copy(self, key: str) -> Iterator[Path]:
        """What storage itself holds, checked. It stays out of the cache, where all of a bucket might not fit."""
        if self.folder is not None:
            yield self.open(key).path
        else:
            with self.scratch() as folder:
                self._download(key, folder / "copy")
                yield folder / "copy"

    def scratch(self) -> AbstractContextManager[Path]:
        """A folder for the length of a block."""
        return self.cache.scratch()

    def listing(self, prefix: str) -> Iterator[tuple[str, int, float]]:
        """The key, size and time of writing of each file under a prefix."""
        with storage_errors():
            for batch in self._store.list(prefix):
                yield from ((item["path"], item["size"], item["last_modified"].timestamp()) for item in batch)

    def prefixes(self) -> set[str]:
        """The folders of all rows. Unlike `listing`, this does not go through their files."""
        with storage_errors():
            return {each for kind in KINDS for each in self._store.list_with_delimiter(kind)["common_prefixes"]}

    def delete_file(self, key: str) -> None:
        with storage_errors(), suppress(FileNotFoundError):
            self._store.delete(key)

    def delete(self, prefix: str) -> None:
        """Remove all files under a prefix, and this host's copies."""
        shutil.rmtree(self.cache.folder / prefix, ignore_errors=True)
        if self.folder is not None:
            # Unlike the store's own listing, this also takes what a killed writer left half done.
            with storage_errors(), suppress(FileNotFoundError):
                shutil.rmtree(self.folder / prefix)
        elif keys := [key for key, _, _ in self.listing(prefix)]:
            with storage_errors():
                self._store.delete(keys)

    def require_room(self, more: int = 0) -> None:
        """Raise `DiskFull` if storing that many bytes would eat into the reserve."""
        if self.folder is not None:
            with storage_errors():
                disk.require_room(self.folder, disk.TO_STORE, more)

    def check(self) -> None:
        """Raise unless a file can be written."""
        self.require_room()
        with storage_errors():
            self._store.put("probe", io.BytesIO(b"Foldwise writes this file to see that it can.\n"))

    def _download(self, key: str, path: Path) -> None:
        with self._reading(key):
            body = self._store.get(key)
        with storage_errors(key):
            with path.open("wb") as file:
                file.writelines(body.stream())
            if file_hash(path) != key_hash(key):
                raise _damaged(key)

    @contextmanager
    def _reading(self, key: str) -> Iterator[None]:
        """A file is lost only if the rest of storage is there. A volume that is not mounted must fail no job."""
        with storage_errors(key):
            try:
                yield
            except OSError as error:
                if not isinstance(error, FileNotFoundError) and error.errno != errno.EIO:
                    raise
                if self.folder is None:
                    # Raises if the bucket is gone.
                    next(self.listing(key.rpartition("/")[0]), None)
                elif not any((self.folder / kind).is_dir() for kind in KINDS):
                    raise
                raise _damaged(key) from error


def copy_to(source: IO[bytes], path: Path) -> None:
    """Write an open file to a path."""
    with storage_errors(), path.open("wb") as file:
        shutil.copyfileobj(source, file, 2**20)


def _client_options() -> Any:
    """The S3 client's options. Only a silence is timed, since `timeout` covers a whole body, however large."""
    # obstore drops the variables' options when it is given any.
    given = {
        name: os.environ[variable] for name in _CLIENT_OPTIONS if (variable := f"AWS_{name.upper()}") in os.environ
    }
    return {"timeout": "1d", "read_timeout": "30s", **given}


def _damaged(key: str) -> DamagedFile:
    log.warning("%s is missing, or does not match its hash", key)
    return DamagedFile(key)


def _folder(settings: Settings) -> Path | None:
    if settings.storage_url is None:
        return settings.data_dir / "storage"
    address = urlsplit(settings.storage_url)
    if address.scheme == "s3":
        return None
    return Path(url2pathname(address.path) if address.scheme else settings.storage_url).resolve()


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
