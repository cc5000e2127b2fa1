"""The API's child processes. Each has the same routes, and answers one large request at a time, from file to file."""

import asyncio
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass, field
from multiprocessing import forkserver
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil
from fastapi import FastAPI
from starlette.types import Message, Scope

from foldwise.errors import FoldwiseError, InvalidInput
from foldwise.process.logs import configure_logging, logged_field, logged_with
from foldwise.process.settings import Settings
from foldwise.store.errors import storage_errors
from foldwise.store.large_work import memory_limit

from .problems import Unexpected
from .server import collect_seldom
from .threads import Turns, in_own_thread

# The files of a request's folder.
REQUEST_BODY, ANSWER_BODY = "request", "answer"
CHUNK_BYTES = 2**18

# A child is kept for the next request, with the models and tables that it has opened, unless it has grown too much.
_IDLE_SECONDS, _MOST_KEPT_BYTES = 60, 2**30
# Until then the workers load their own libraries.
_PREPARE_AFTER_SECONDS = 10
_SCOPE_KEYS = ("type", "asgi", "http_version", "method", "scheme", "path", "root_path", "query_string", "headers")
_REMEDY = "Use fewer rows or columns, or ask the operator to raise"


@dataclass
class Answer:
    """A child's answer without its body."""

    status: int = 500
    headers: list[tuple[bytes, bytes]] = field(default_factory=list)
    state: dict[str, Any] = field(default_factory=dict)
    """The request's `state`, as the route left it."""


def request_part(scope: Scope) -> dict[str, Any]:
    """The part of an ASGI scope that describes the request, without what routing has added."""
    return {key: scope[key] for key in (*_SCOPE_KEYS, "state") if key in scope}


class Children:
    """The children of one API process. They start when they are needed, and owners take turns with them."""

    def __init__(self, settings: Settings, make_app: Callable[[], FastAPI]) -> None:
        """`make_app` is pickled, and called in each child."""
        self._settings, self._make_app = settings, make_app
        forkserver.set_forkserver_preload([f"{__package__}.main"])
        each = max(2, (os.cpu_count() or 1) // 2)
        self._turns = Turns(each, 2 * each)
        self._idle: dict[_Child, asyncio.TimerHandle] = {}

    async def answer(self, scope: Scope, folder: Path) -> Answer:
        """The answer to the request whose body is in the folder."""
        request = request_part(scope)
        async with self._turns.turn():
            child = self._idle_child() or await in_own_thread(lambda: _Child(self._settings, self._make_app))
            try:
                answer = await in_own_thread(lambda: child.ask(request, folder, self._settings.max_request_seconds))
            except BaseException:
                child.end()
                raise
            if child.has_room():
                self._idle[child] = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._retire, child)
            else:
                child.end()
            return answer

    async def prepare(self) -> None:
        """Start the process from which children are forked, so that no request waits while it loads its libraries."""
        await asyncio.sleep(_PREPARE_AFTER_SECONDS)
        with suppress(OSError):  # The first child tries again.
            await asyncio.to_thread(forkserver.ensure_running)

    def close(self) -> None:
        for child in list(self._idle):
            self._retire(child)

    def _idle_child(self) -> "_Child | None":
        while self._idle:
            child, timer = self._idle.popitem()
            timer.cancel()
            if child.has_room():
                return child
            child.end()
        return None

    def _retire(self, child: "_Child") -> None:
        self._idle.pop(child).cancel()
        child.end()


class _Child:
    def __init__(self, settings: Settings, make_app: Callable[[], FastAPI]) -> None:
        context = multiprocessing.get_context("forkserver")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, settings, make_app), daemon=True)
        with theirs:
            self._process.start()

    def ask(self, scope: Scope, folder: Path, seconds: float) -> Answer:
        with suppress(EOFError, ConnectionError):
            self._connection.send((scope, folder, logged_field("request_id")))
            if not self._connection.poll(seconds):
                raise InvalidInput("request", f"it took over {seconds:g} s. {_REMEDY} FOLDWISE_MAX_REQUEST_SECONDS.")
            answer: Answer | FoldwiseError = self._connection.recv()
            if isinstance(answer, FoldwiseError):
                raise answer
            return answer
        raise InvalidInput(
            "request",
            f"it ran out of memory, or else ended its process. {_REMEDY} FOLDWISE_MAX_REQUEST_MEMORY_BYTES.",
        )

    def has_room(self) -> bool:
        """Whether it is alive, and small enough to be asked again."""
        with suppress(psutil.Error):
            return self._process.is_alive() and psutil.Process(self._process.pid).memory_info().rss < _MOST_KEPT_BYTES
        return False

    def end(self) -> None:
        self._process.kill()


def _serve(connection: Connection, settings: Settings, make_app: Callable[[], FastAPI]) -> None:
    """The life of a child."""
    gc.freeze()
    collect_seldom()
    # Ctrl-C reaches every process of the terminal, and the API ends its children itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    configure_logging(settings.log_level)
    app = make_app()
    # Waiting for a job is left to the API, where it holds no process.
    app.state.watcher.close()
    with (
        asyncio.Runner() as runner,
        suppress(EOFError, ConnectionError, MemoryError),
        memory_limit(settings.max_request_memory_bytes),
    ):
        while True:
            scope, folder, request_id = connection.recv()
            with logged_with(request_id=request_id):
                connection.send(_outcome(runner, app, scope, folder))


def _outcome(runner: asyncio.Runner, app: FastAPI, scope: Scope, folder: Path) -> Answer | FoldwiseError:
    """The answer, or an error that no route has turned into one."""
    try:
        return runner.run(_answer(app, scope, folder), context=copy_context())
    except MemoryError:
        raise
    except Exception as error:
        return error if isinstance(error, FoldwiseError) else Unexpected.logged(error)


async def _answer(app: FastAPI, scope: Scope, folder: Path) -> Answer:
    answer, has_ended = Answer(state=scope.setdefault("state", {})), False
    with (folder / REQUEST_BODY).open("rb") as request, (folder / ANSWER_BODY).open("ab") as body:

        async def receive() -> Message:
            nonlocal has_ended
            if has_ended:
                # All that could still come is a disconnection.
                await asyncio.Event().wait()
            has_ended = not (chunk := request.read(CHUNK_BYTES))
            return {"type": "http.request", "body": chunk, "more_body": not has_ended}

        async def send(message: Message) -> None:
            if message["type"] == "http.response.start":
                answer.status, answer.headers = message["status"], list(message["headers"])
            with storage_errors():
                body.write(message.get("body", b""))
                body.flush()

        await app(scope, receive, send)
    return answer


def _end_with_parent() -> None:
    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os._exit(1)
