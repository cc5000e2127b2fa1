"""Every file's name begins with the SHA-256 of its bytes, and nothing is read from it before they are compared."""

import hashlib
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from foldwise.store.errors import Unavailable


class CheckedFile:
    """A file that has been hashed. It stays open while this object lives, so it outlasts its own deletion."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self.descriptor)
        self.version = version_of(self.descriptor)
        with open(self.descriptor, "rb", closefd=False) as file:
            self.digest = stream_hash(file)
            file.seek(0)

    def __reduce__(self) -> tuple[object, ...]:
        """A descriptor means nothing to another process."""
        return CheckedFile, (self.path,)

    @property
    def open_path(self) -> Path:
        """A path to the very file that was hashed, whereas another process may put a new copy at `path`."""
        return Path(f"/dev/fd/{self.descriptor}")

    def matches_its_name(self) -> bool:
        return self.digest == key_hash(self.path.name)

    def is_unchanged(self) -> bool:
        """Whether the file has not been written to since. A mapping of it would show such a write."""
        return version_of(self.descriptor) == self.version

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """A block whose answer or error gives way to `Unavailable` if the file was changed meanwhile."""
        try:
            yield
        finally:
            if not self.is_unchanged():
                raise Unavailable("storage")

    def discard(self) -> None:
        """Delete a damaged copy. Its new time of writing tells every process that still has it open."""
        os.utime(self.descriptor)
        self.path.unlink()


def version_of(file: Path | int) -> tuple[int, int, int]:
    """Numbers that differ once the file has been written to or replaced."""
    status = os.stat(file)
    return status.st_ino, status.st_size, status.st_mtime_ns


def file_hash(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return stream_hash(file)


def stream_hash(file: IO[bytes]) -> str:
    """The SHA-256 of what is left of an open file."""
    digest = hashlib.sha256()
    while chunk := file.read(2**20):
        digest.update(chunk)
    return digest.hexdigest()


def key_hash(key: str) -> str:
    """The SHA-256 that a key promises."""
    return key.rpartition("/")[2].partition(".")[0]
