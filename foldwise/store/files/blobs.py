"""Immutable files in a folder or on S3, and this host's cache of them.

A key is `<datasets|jobs>/<id>/<SHA-256 of the bytes><suffix>`: writing one twice is harmless, a copy is never
stale, and deleting a prefix cannot take another row's file.
"""

import hashlib
import io
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit
from urllib.request import url2pathname

from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store

from foldwise.settings import Settings
from foldwise.store.errors import Unavailable

log = logging.getLogger(__name__)


class Blobs:
    """Every failure, a full disk included, is raised as `Unavailable`."""

    def __init__(self, settings: Settings) -> None:
        self.cache = settings.data_dir / "cache"
        self.folder = _folder(settings)
        self._store: LocalStore | S3Store
        if self.folder is None:
            # Give up early: a unit is handed back, and a caller is told to retry.
            self._store = S3Store.from_url(
                str(settings.storage_url), retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)}
            )
        else:
            with storage_errors():
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._store = LocalStore(self.folder)

    def put(self, prefix: str, source: Path | bytes, suffix: str = "") -> str:
        """Store a file durably, and return its key."""
        with storage_errors():
            digest = hashlib.sha256(source).hexdigest() if isinstance(source, bytes) else file_hash(source)
            key = f"{prefix}/{digest}{suffix}"
            self._store.put(key, source)
            if self.folder is not None:
                # The row that names this file is about to be committed, and must not outlive it in a power cut.
                for path in (self.folder / key, self.folder / prefix, (self.folder / prefix).parent):
                    _flush(path)
        return key

    def path(self, key: str) -> Path:
        """The file on this host, fetched if need be. Open it soon: the cache is trimmed."""
        with storage_errors(key):
            if self.folder is not None:
                return (self.folder / key).resolve(strict=True)
            if not self.is_cached(key):
                with self.caching(key) as draft, storage_errors(key):
                    with draft.open("wb") as file:
                        file.writelines(self._store.get(key).stream())
                    if file_hash(draft) != key_hash(key):
                        raise OSError(f"{key} does not match its hash")
            return self.cache / key

    def is_cached(self, key: str) -> bool:
        """Asking counts as a use, which keeps the file from being trimmed."""
        with storage_errors(), suppress(FileNotFoundError):
            os.utime(self.cache / key)
            return True
        return False

    @contextmanager
    def caching(self, key: str) -> Iterator[Path]:
        """A path to write to, which enters the cache whole or not at all."""
        with self.scratch() as folder, storage_errors():
            yield folder / "draft"
            _flush(folder / "draft")
            (self.cache / key).parent.mkdir(parents=True, exist_ok=True)
            (folder / "draft").replace(self.cache / key)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder beside the cache, for the length of the block."""
        with storage_errors():
            self.cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.cache / "scratch").mkdir(exist_ok=True)
            folder = Path(tempfile.mkdtemp(dir=self.cache / "scratch"))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def listing(self, prefix: str) -> Iterator[tuple[str, int, float]]:
        """The key, size and time of writing of each file under a prefix."""
        with storage_errors():
            for batch in self._store.list(prefix):
                yield from ((item["path"], item["size"], item["last_modified"].timestamp()) for item in batch)

    def delete(self, prefix: str) -> None:
        """Remove all files under a prefix, and this host's copies."""
        shutil.rmtree(self.cache / prefix, ignore_errors=True)
        if self.folder is not None:
            # Unlike the store's own listing, this also takes what a killed writer left half done.
            with storage_errors(), suppress(FileNotFoundError):
                shutil.rmtree(self.folder / prefix)
        elif keys := [key for key, _, _ in self.listing(prefix)]:
            with storage_errors():
                self._store.delete(keys)

    def check(self) -> None:
        """Raise unless a file can be written."""
        with storage_errors():
            self._store.put("probe", io.BytesIO(b"Foldwise writes this file to see that it can.\n"))


@contextmanager
def storage_errors(key: str | None = None) -> Iterator[None]:
    """Tell trouble with files apart from a fault in the work."""
    try:
        yield
    except (OSError, BaseError) as error:
        # A file that is lost for good holds its job up until the operator restores it, so name it.
        log.warning("Storage failed on %s: %s", key or "a file", getattr(error, "strerror", "") or type(error).__name__)
        raise Unavailable("storage") from error


def copy_to(source: IO[bytes], path: Path) -> None:
    """Write an open file to a path."""
    with storage_errors(), path.open("wb") as file:
        shutil.copyfileobj(source, file, 2**20)


def file_hash(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return stream_hash(file)


def stream_hash(file: IO[bytes]) -> str:
    """The same for what is left of an open file."""
    digest = hashlib.sha256()
    while chunk := file.read(2**20):
        digest.update(chunk)
    return digest.hexdigest()


def key_hash(key: str) -> str:
    """The SHA-256 that a key promises."""
    return key.rpartition("/")[2].partition(".")[0]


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
