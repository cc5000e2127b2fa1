"""Running the API under uvicorn."""

import ctypes
import gc
import platform
import signal
import sys
from types import FrameType

import uvicorn
from fastapi import FastAPI

_M_ARENA_MAX = -8  # From glibc's malloc.h.


def collect_seldom() -> None:
    """Spare a parser the searches for cycles that otherwise take most of its time on a million small lists."""
    gc.set_threshold(20_000)


class Server(uvicorn.Server):
    """The API's server. On SIGTERM or Ctrl-C it answers the requests that wait on jobs, and returns."""

    def __init__(self, app: FastAPI) -> None:
        # Idle connections outlast a client's, so that it never sends on one that is being closed.
        config = uvicorn.Config(
            app, log_config=None, access_log=False, timeout_graceful_shutdown=5, timeout_keep_alive=75
        )
        super().__init__(config)
        self._app = app
        # A quick request needs Python's lock dozens of times, and each time waits this long for a thread that computes.
        sys.setswitchinterval(0.0005)
        collect_seldom()
        # glibc gives each thread a heap of its own, and with requests on many threads their unused parts keep growing.
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # uvicorn's own would raise the signal again on the way out, before the workers are stopped.
        # Only a second Ctrl-C is impatience. A SIGTERM may come twice, from a parent and to its whole group.
        self.force_exit, self.should_exit = self.should_exit and sig == signal.SIGINT, True
        self._app.state.watcher.close()
