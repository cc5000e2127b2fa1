"""Logs as one JSON object a line, with the IDs of the request or job at hand, and no data or secrets."""

import json
import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

_context: ContextVar[dict[str, object] | None] = ContextVar("log_context", default=None)
_INNERMOST_FRAMES = 15

# At `info` these log every task, and the whole address of every webhook.
_TALKATIVE = (
    "alembic",
    "asyncio",
    "celery",
    "httpcore",
    "httpx",
    "kombu",
    "matplotlib",
    "numba",
    "python_multipart",
    "uvicorn",
)


@contextmanager
def logged_with(**fields: object) -> Iterator[None]:
    """Add fields to every line that is logged inside the block."""
    token = _context.set({**(_context.get() or {}), **fields})
    try:
        yield
    finally:
        _context.reset(token)


def logged_field(name: str) -> str | None:
    """A field that an enclosing block has added."""
    value = (_context.get() or {}).get(name)
    return None if value is None else str(value)


class JsonFormatter(logging.Formatter):
    """An exception's message may quote a caller's data, so it is left out unless asked for."""

    def __init__(self, error_messages: bool) -> None:
        super().__init__()
        self._error_messages = error_messages

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **(_context.get() or {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = repr(error) if self._error_messages else type(error).__name__
            frames = traceback.extract_tb(error.__traceback__)[-_INNERMOST_FRAMES:]
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line, default=str)


def configure_logging(level: str) -> None:
    """Send this process's logs and warnings to standard error."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(error_messages=level == "debug"))
    logging.basicConfig(handlers=[handler], level=level.upper(), force=True)
    logging.captureWarnings(True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.getLogger().level))
