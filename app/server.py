"""Running the API under uvicorn."""

from types import FrameType

import uvicorn
from fastapi import FastAPI


class Server(uvicorn.Server):
    """On SIGTERM or Ctrl-C it answers the requests that wait on jobs, and returns."""

    def __init__(self, app: FastAPI) -> None:
        # Idle connections outlast a client's, so that it never sends on one that is being closed.
        config = uvicorn.Config(
            app, log_config=None, access_log=False, timeout_graceful_shutdown=5, timeout_keep_alive=75
        )
        super().__init__(config)
        self._app = app

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # uvicorn's own would raise the signal again on the way out, before the workers are stopped.
        self.force_exit, self.should_exit = self.should_exit, True
        self._app.state.watcher.close()
