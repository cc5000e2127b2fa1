"""The pool's processes, as the supervisor sees them from outside. Nothing here waits for the database."""

import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from foldwise.process.imports import ONE_THREAD
from foldwise.process.settings import Settings
from foldwise.store.queue.leases import Lease

from .slots import Activity, read_slot

_RESTART_SECONDS = 1

Cause = Literal["died", "overran", "interrupted"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AbandonedLease:
    """A lease whose process is gone."""

    lease: Lease
    cause: Cause


class Pool:
    """Keeps Celery running, and ends its processes that freeze or pass the time limit."""

    def __init__(self, settings: Settings, size: int, module: Literal["pool", "spare"] = "pool") -> None:
        self.abandoned: deque[AbandonedLease] = deque()
        self._settings, self._size, self._module = settings, size, module
        (settings.data_dir / "run").mkdir(mode=0o700, parents=True, exist_ok=True)
        self.slots = Path(tempfile.mkdtemp(dir=settings.data_dir / "run"))
        self._lock = threading.RLock()
        self._children: dict[int, psutil.Process] = {}
        self._frozen_since: dict[int, float] = {}
        self._closed = False
        self._start()

    def activities(self) -> dict[int, Activity]:
        """What each child that can work is doing, by process ID."""
        with self._lock:
            return {pid: self._activity(pid) for pid in self._children if pid not in self._frozen_since}

    def is_responsive(self) -> bool:
        """Whether Celery's main process is there to pass wake-ups on."""
        return self._main.poll() is None and self._main.pid not in self._frozen_since

    def has_worked_since(self, moment: float) -> bool:
        """Whether any child has been woken since that time of day."""
        with self._lock:
            return any(path.stat().st_mtime > moment for path in self.slots.iterdir())

    def inspect(self) -> None:
        """Look once at every process."""
        with self._lock:
            if self._closed:
                return
            if self._main.poll() is not None or self._long_frozen(psutil.Process(self._main.pid)):
                if time.monotonic() > self._started + _RESTART_SECONDS:
                    log.error("Celery's main process ended or froze; starting another")
                    self.restart("died")
                return
            ready = [int(path.name) for path in self.slots.iterdir()]
            for pid in ready:
                try:
                    self._inspect_child(pid)
                except psutil.Error:
                    self._reap(pid, "died")
            if len(ready) < self._size:
                self._inspect_starting(ready)

    def interrupt(self, pid: int, lease: Lease) -> None:
        """End a child that is still computing for a lease that has lapsed. Celery replaces it."""
        with self._lock:
            activity = self._activity(pid)
            if activity.lease == lease and activity.computing:
                self._reap(pid, "interrupted")

    def restart(self, cause: Cause) -> None:
        """Replace every process."""
        with self._lock:
            if not self._closed:
                self._end(cause)
                self._start()

    def close(self) -> None:
        """End every process. Their leases are left in `abandoned`."""
        with self._lock:
            self._closed = True
            self._end("interrupted")
            shutil.rmtree(self.slots, ignore_errors=True)

    def _start(self) -> None:
        # Arrow's own allocator reserves gigabytes, which would count against a fit's memory.
        environment = {**os.environ, **ONE_THREAD, "ARROW_DEFAULT_MEMORY_POOL": "system"}
        command = [sys.executable, "-P", "-m", f"{__package__}.{self._module}", str(self.slots), str(self._size)]
        self._main = subprocess.Popen(
            command, stdin=subprocess.PIPE, bufsize=0, env=environment, start_new_session=True
        )
        self._started = time.monotonic()
        assert self._main.stdin is not None
        with suppress(BrokenPipeError):
            self._main.stdin.write(self._settings.model_dump_json().encode() + b"\n")

    def _end(self, cause: Cause) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._main.pid, signal.SIGKILL)
        self._main.wait()
        assert self._main.stdin is not None
        self._main.stdin.close()
        self._frozen_since.pop(self._main.pid, None)
        for path in list(self.slots.glob("*")):
            self._reap(int(path.name), cause)

    def _inspect_child(self, pid: int) -> None:
        if pid not in self._children:
            if (found := psutil.Process(pid)).ppid() != self._main.pid:
                raise psutil.NoSuchProcess(pid)
            self._children[pid] = found
        child = self._children[pid]
        if not child.is_running() or child.status() == psutil.STATUS_ZOMBIE or self._long_frozen(child):
            self._reap(pid, "died")
        elif pid not in self._frozen_since and (activity := self._activity(pid)).deadline < time.monotonic():
            self._reap(pid, "overran", of=activity.lease)

    def _inspect_starting(self, ready: list[int]) -> None:
        """A child can freeze before it has made its slot, and Celery would wait for it."""
        with suppress(psutil.Error):
            for child in psutil.Process(self._main.pid).children():
                if child.pid not in ready and self._long_frozen(child):
                    child.kill()
                    self._reap(child.pid, "died")

    def _long_frozen(self, process: psutil.Process) -> bool:
        if process.status() != psutil.STATUS_STOPPED:
            self._frozen_since.pop(process.pid, None)
            return False
        # Well within a lease: it may hold SQLite's lock, and then no other lease can be renewed.
        since = self._frozen_since.setdefault(process.pid, time.monotonic())
        return time.monotonic() - since > self._settings.lease_seconds / 3

    def _reap(self, pid: int, cause: Cause, of: Lease | None = None) -> None:
        if (child := self._children.pop(pid, None)) is not None:
            with suppress(psutil.Error):
                child.kill()
        if (lease := self._activity(pid).lease) is not None:
            # It may have moved on to an innocent unit just before the kill.
            self.abandoned.append(AbandonedLease(lease, cause if of in (None, lease) else "interrupted"))
        (self.slots / str(pid)).unlink(missing_ok=True)
        self._frozen_since.pop(pid, None)

    def _activity(self, pid: int) -> Activity:
        return read_slot(self.slots / str(pid))
