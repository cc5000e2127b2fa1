"""What each child is doing, in a small file that the supervisor can read even while the child is stuck inside C."""

import math
import os
import struct
import time
from dataclasses import dataclass
from pathlib import Path

from foldwise.store.queue.leases import Lease

# Unit, attempt, and the deadline by the monotonic clock, which the processes of one host share.
_LAYOUT = struct.Struct("qqd")


@dataclass(frozen=True)
class Activity:
    """With no lease the child is idle; with no deadline it is talking to the database, and not computing."""

    lease: Lease | None = None
    deadline: float = math.inf

    @property
    def computing(self) -> bool:
        return self.deadline < math.inf


class Slot:
    """A child's side: the file named by its process ID."""

    def __init__(self, folder: Path) -> None:
        self._file = os.open(folder / str(os.getpid()), os.O_CREAT | os.O_WRONLY, 0o600)
        self.show(None)

    def show(self, lease: Lease | None, seconds: float = math.inf) -> None:
        """Say which lease to keep alive, and how long the computation that starts now may take."""
        unit_id, attempt = (0, 0) if lease is None else (lease.unit_id, lease.attempt)
        os.pwrite(self._file, _LAYOUT.pack(unit_id, attempt, time.monotonic() + seconds), 0)


def read_slot(path: Path) -> Activity:
    """The supervisor's side."""
    try:
        unit_id, attempt, deadline = _LAYOUT.unpack(path.read_bytes())
    except (FileNotFoundError, struct.error):
        return Activity()
    return Activity(Lease(unit_id, attempt), deadline) if attempt else Activity()
