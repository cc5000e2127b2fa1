"""kombu's folder of messages, made safe against kills and fit for Celery's event loop."""

import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads

_POLL_SECONDS = 0.025


class Channel(filesystem.Channel):
    """The stock channel shows a message before it is written, and keeps bindings in a file that a kill can tear."""

    supports_fanout = False

    def get_table(self, exchange: str) -> list[tuple[str, str, str]]:
        return [(exchange, "", exchange)]

    def _queue_bind(self, *binding: Any) -> None:
        """There is one queue, named as its exchange is."""

    def _put(self, queue: str, message: Any, **options: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4().hex}")
        draft.write_text(dumps(message))
        draft.replace(f"{draft}.{queue}.msg")

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            # Whoever removes the file has the message. One that a power cut left empty is dropped.
            with suppress(FileNotFoundError, ValueError):
                message = path.read_bytes()
                path.unlink()
                return loads(message)
        raise Empty


class Transport(filesystem.Transport):
    """Without the event loop, Celery's children share one lock, and killing an idle child stalls the others."""

    Channel = Channel
    implements = filesystem.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        loop.call_repeatedly(_POLL_SECONDS, self._deliver_waiting)

    def _deliver_waiting(self) -> None:
        with suppress(Empty):
            while self.cycle is not None:
                self.cycle.get(self._deliver)
