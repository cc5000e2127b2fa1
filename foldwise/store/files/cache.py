"""This host's copies of files that can be fetched or made again.

The key `jobs/<id>/<name>` is kept as `jobs/<id>/<SHA-256>.<name>`. A copy that does not match is dropped, so a
damaged one costs only the time to make another, and none needs flushing to disk.
"""

import glob
import logging
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from foldwise.store.errors import storage_errors
from foldwise.store.files import disk
from foldwise.store.files.checksums import CheckedFile

log = logging.getLogger(__name__)


class Cache:
    """The folder of copies. Every failure is raised as `Unavailable`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str, write: Callable[[Path], object], digest: str | None = None) -> CheckedFile:
        """The copy, which `write` makes unless a sound one is here. A known `digest` spares a search for it."""
        if found := self._find(key, digest):
            return found
        with self.scratch() as folder, storage_errors():
            write(folder / "draft")
            return self.add(key, folder / "draft")

    def add(self, key: str, draft: Path) -> CheckedFile:
        """Move a file in from a scratch folder."""
        with storage_errors():
            disk.require_room(self.folder, disk.TO_CACHE)
            file, place = CheckedFile(draft), self.folder / key
            place.parent.mkdir(parents=True, exist_ok=True)
            file.path = draft.replace(place.with_name(f"{file.digest}.{place.name}"))
            return file

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder beside the copies, for the length of the block."""
        with storage_errors():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.folder / "scratch").mkdir(exist_ok=True)
            folder = Path(tempfile.mkdtemp(dir=self.folder / "scratch"))
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _find(self, key: str, digest: str | None) -> CheckedFile | None:
        place = self.folder / key
        with storage_errors(), suppress(FileNotFoundError):
            if digest:
                paths = [place.with_name(f"{digest}.{place.name}")]
            else:
                paths = list(place.parent.glob(f"{'?' * 64}.{glob.escape(place.name)}"))
            for path in paths:
                # The time of access keeps a copy from being trimmed, whatever the file system itself records.
                os.utime(path, ns=(time.time_ns(), path.stat().st_mtime_ns))
                if (file := CheckedFile(path)).matches_its_name():
                    return file
                log.warning("The cached copy of %s was damaged", key)
                file.discard()
        return None
