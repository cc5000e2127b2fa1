"""Room that is kept in reserve, so that the service can start, cancel and delete on a full disk.

Foldwise stops storing before the disk is full. Against other programs that fill it, a placeholder file holds the
reserve, and is deleted when SQLite would otherwise have nowhere to write.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from foldwise.store.errors import DiskFull

_RESERVE_BYTES = 2**24
_PLACEHOLDER = "reserve"
# The free space that each use needs, in reserves. The cache may dip into it, so that users can save their results.
TO_HOLD_RESERVE, TO_STORE, TO_CACHE, _TO_COMMIT = 4, 2, 0.5, 0.25


def has_room(folder: Path, reserves: float, more: int = 0) -> bool:
    """Whether that many reserves stay free after `more` bytes are written."""
    usage = shutil.disk_usage(folder)
    return usage.free - more >= reserves * _reserve_bytes(usage.total)


def require_room(folder: Path, reserves: float, more: int = 0) -> None:
    if not has_room(folder, reserves, more):
        raise DiskFull("storage")


def hold_reserve(folder: Path) -> None:
    """Write the placeholder, once there is ample room for it."""
    if not (folder / _PLACEHOLDER).exists() and has_room(folder, TO_HOLD_RESERVE):
        # Random, since some file systems store zeros in no space.
        with suppress(OSError):
            (folder / _PLACEHOLDER).write_bytes(os.urandom(_reserve_bytes(shutil.disk_usage(folder).total)))


def release_reserve_if_full(folder: Path) -> bool:
    """Return whether the disk was full."""
    with suppress(OSError):
        if not has_room(folder, _TO_COMMIT):
            (folder / _PLACEHOLDER).unlink(missing_ok=True)
            return True
    return False


def _reserve_bytes(total: int) -> int:
    return min(_RESERVE_BYTES, total // 16)
